package profile

import (
	"path"
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

// IsManifest tells whether a change to a file means that install has to run
// again: a manifest, a lock file or a package manager's settings.
func IsManifest(file string) bool {
	// On macOS a package manager finds these files in any letter case.
	file = strings.ToLower(file)
	return isManifestName(path.Base(file)) || isRequirements(file) || settingsInFolder().MatchString(file)
}

// isManifestName takes a name in lower case. It is asked about nearly every file of a tree.
func isManifestName(name string) bool {
	switch name {
	case "go.mod", "go.work",
		"package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", ".pnpmfile.mjs", "bunfig.toml", "binding.gyp",
		"pyproject.toml", "setup.py", "setup.cfg", "pipfile", "pip.conf", "pip.ini", "uv.toml", "poetry.toml", "hatch_build.py",
		"cargo.toml", "rust-toolchain", "rust-toolchain.toml", "gemfile", "composer.json",
		"pom.xml", "mvnw", "maven-wrapper.properties",
		"gradle.properties", "gradlew", "gradle-wrapper.properties", "gradle-wrapper.jar":
		return true
	}
	manifests, _ := lockFile(name)
	return manifests != "" || isGradleScript(name) || strings.HasSuffix(name, catalogSuffix)
}

var settingsInFolder = lazy.Regexp(`(^|/)(\.yarn/(releases|plugins|patches)/.+|\.cargo/config(\.toml)?|\.mvn/.+)$`)

// lockFile gives the names, between spaces, of the manifests that a lock file follows. It takes a name in
// lower case. The ecosystem is empty where no change to a dependency accounts for one to the lock file.
func lockFile(name string) (manifests string, ecosystem Ecosystem) {
	switch name {
	case "go.sum":
		return "go.mod", Go
	case "go.work.sum":
		return "go.work go.mod", Go
	case "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "bun.lock", "bun.lockb":
		return "package.json", NPM
	case "pnpm-lock.yaml":
		return "package.json pnpm-workspace.yaml", NPM
	case "uv.lock", "poetry.lock", "pdm.lock":
		return "pyproject.toml", PyPI
	case "pipfile.lock":
		return "Pipfile", PyPI
	case "cargo.lock":
		return "Cargo.toml", Cargo
	case "gemfile.lock":
		return "Gemfile", ""
	case "composer.lock":
		return "composer.json", ""
	case "gradle.lockfile":
		return "build.gradle build.gradle.kts", ""
	}
	return "", ""
}

// ManifestsOf gives the paths of the manifests beside a lock file that it
// follows, whether or not they exist. It is nil for any other file.
func ManifestsOf(lockPath string) []string {
	names, _ := lockFile(strings.ToLower(path.Base(lockPath)))
	var manifests []string
	for name := range strings.FieldsSeq(names) {
		manifests = append(manifests, path.Join(path.Dir(lockPath), name))
	}
	return manifests
}

// scanRemainingManifests watches, as a whole, each manifest that no ecosystem took apart.
func (s *scanner) scanRemainingManifests() {
	parsed := setOf(s.profile.Manifests)
	for _, file := range s.manifests {
		if parsed[file] || !s.inProject(file) {
			continue
		}
		name := path.Base(file)
		if name == "setup.py" && s.isPythonModule(file) {
			continue
		}
		// An ignored file is still watched, since a package manager may read it.
		if _, used := s.texts[file]; used || !s.ignored(file) {
			s.profile.Manifests = append(s.profile.Manifests, file)
		}
		if name == "go.sum" || name == "go.work.sum" {
			continue // Checksums select nothing.
		}
		if name != strings.ToLower(name) && slices.Contains([]string{"go.mod", "package.json", "pyproject.toml"}, strings.ToLower(name)) {
			s.warn("%s gives no commands: its tools look for the name %s", file, strings.ToLower(name))
		}
		if text, err := s.text(file); err != nil {
			s.skip(file, err)
		} else {
			_, follows := lockFile(strings.ToLower(name))
			s.profile.InstallInputs = append(s.profile.InstallInputs, InstallInput{file, digest(text), follows})
		}
	}
}

// readLock hands a lock file, if it is there, to parse. One that is broken only costs the resolved versions.
func (s *scanner) readLock(dir, name string, parse func(text string) error) (found bool) {
	if !s.has(dir, name) {
		return false
	}
	file := path.Join(dir, name)
	// scanRemainingManifests reports one that cannot be read.
	if text, err := s.text(file); err == nil && strings.TrimSpace(text) != "" {
		if err := parse(text); err != nil {
			s.warn("%s gives no versions: %v", file, err)
		}
	}
	return true
}

// inProject also holds for the settings of a project that counts although its folder would not.
func (s *scanner) inProject(file string) bool {
	owner := strings.TrimSuffix(settingsInFolder().ReplaceAllString(file, "/"), "/")
	if owner == file {
		owner = path.Dir(file)
	}
	return s.members[owner] || holdsProjects(owner)
}
