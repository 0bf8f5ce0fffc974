package profile

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// IsManifest tells whether a change to a file means that install has to run
// again: a manifest, a lock file or a package manager's settings.
func IsManifest(file string) bool {
	// On macOS a package manager finds these files in any letter case.
	file = strings.ToLower(file)
	switch path.Base(file) {
	case "go.mod", "go.work",
		"package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", ".pnpmfile.mjs", "bunfig.toml", "binding.gyp",
		"pyproject.toml", "setup.py", "setup.cfg", "pipfile", "pip.conf", "pip.ini", "uv.toml", "poetry.toml", "hatch_build.py",
		"cargo.toml", "gemfile", "composer.json",
		"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "gradle.properties",
		"libs.versions.toml", "gradle-wrapper.properties", "maven-wrapper.properties":
		return true
	}
	return ManifestsOf(file) != nil || isRequirements(file) || settingsInFolder.MatchString(file)
}

var settingsInFolder = regexp.MustCompile(`(^|/)(\.yarn/(releases|plugins|patches)/.+|\.cargo/config(\.toml)?|\.mvn/(settings|extensions)\.xml)$`)

// ManifestsOf gives the paths of the manifests beside a lock file that it
// follows, whether or not they exist. It is nil for any other file.
func ManifestsOf(lockPath string) []string {
	var names []string
	switch strings.ToLower(path.Base(lockPath)) {
	case "go.sum":
		names = []string{"go.mod"}
	case "go.work.sum":
		names = []string{"go.work", "go.mod"}
	case "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "bun.lock", "bun.lockb":
		names = []string{"package.json"}
	case "pnpm-lock.yaml":
		names = []string{"package.json", "pnpm-workspace.yaml"}
	case "uv.lock", "poetry.lock", "pdm.lock":
		names = []string{"pyproject.toml"}
	case "pipfile.lock":
		names = []string{"Pipfile"}
	case "cargo.lock":
		names = []string{"Cargo.toml"}
	case "gemfile.lock":
		names = []string{"Gemfile"}
	case "composer.lock":
		names = []string{"composer.json"}
	case "gradle.lockfile":
		names = []string{"build.gradle", "build.gradle.kts"}
	}
	for i, name := range names {
		names[i] = path.Join(path.Dir(lockPath), name)
	}
	return names
}

// scanRemainingManifests watches, as a whole, each manifest that no ecosystem took apart.
func (s *scanner) scanRemainingManifests() {
	parsed := setOf(s.profile.Manifests)
	for _, file := range s.files {
		if parsed[file] || !IsManifest(file) || !s.inProject(file) {
			continue
		}
		switch name := path.Base(file); {
		case name == "go.sum" || name == "go.work.sum":
			// Checksums select nothing.
			s.profile.Manifests = append(s.profile.Manifests, file)
			continue
		case name == "setup.py" && s.isPythonModule(file):
			continue
		case name != strings.ToLower(name) && slices.Contains([]string{"go.mod", "package.json", "pyproject.toml"}, strings.ToLower(name)):
			s.warn("%s gives no commands: its tools look for the name %s", file, strings.ToLower(name))
		}
		if text, ok := s.manifest(file); ok {
			s.profile.InstallInputs = append(s.profile.InstallInputs, InstallInput{file, digest(text), ManifestsOf(file) != nil})
		}
	}
}

// inProject also holds for the settings of a project that counts although its folder would not.
func (s *scanner) inProject(file string) bool {
	owner := strings.TrimSuffix(settingsInFolder.ReplaceAllString(file, "/"), "/")
	if owner == file {
		owner = path.Dir(file)
	}
	return s.members[owner] || holdsProjects(owner)
}
