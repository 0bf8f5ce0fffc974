package jvm

import (
	"path"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

// gradleBuild is a folder with Gradle's settings, or with a lone build script, and the files below it.
type gradleBuild struct {
	dir               string
	scripts, catalogs []string
	// locks gives the locked versions by a lock file's folder, and then by name.
	locks map[string]map[string][]string
}

// kotlinsOwn are the plugins and libraries that are released with the compiler.
var kotlinsOwn = lazy.Regexp(`^org\.jetbrains\.kotlin[.:]`)

func isGradleScript(name string) bool {
	return strings.HasSuffix(name, ".gradle") || strings.HasSuffix(name, ".gradle.kts")
}

// scanGradle takes no file apart for InstallChanges: each is watched whole.
func scanGradle(s *scan.Scanner) {
	builds := map[string]*gradleBuild{}
	var ordered []*gradleBuild
	for _, dir := range s.FoldersWith("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts") {
		hasSettings := s.Has(dir, "settings.gradle") || s.Has(dir, "settings.gradle.kts")
		// Without a wrapper of its own, a build inside another is a part of it, as buildSrc is.
		if _, inside := scan.Nearest(builds, dir); (!inside || hasSettings && s.Has(dir, "gradlew")) && s.StartsProject(dir, "build.gradle") {
			builds[dir] = &gradleBuild{dir: dir, locks: map[string]map[string][]string{}}
			ordered = append(ordered, builds[dir])
		}
	}
	for _, file := range s.Candidates {
		dir, name := path.Dir(file), path.Base(file)
		switch build, found := scan.Nearest(builds, dir); {
		case !found || !s.StartsProject(dir, name):
		case isGradleScript(name):
			build.scripts = append(build.scripts, file)
		case strings.HasSuffix(name, catalogSuffix):
			build.catalogs = append(build.catalogs, file)
		case name == "gradle.lockfile":
			text, _ := s.Text(file)
			build.locks[dir] = parseGradleLock(text)
		}
	}
	for _, build := range ordered {
		s.Uses("Java", "gradle")
		addWrapper(s, "gradle", build.dir, "gradle/wrapper/gradle-wrapper.properties")
		found := readGradleBuild(s, build)
		for _, d := range found {
			d.Resolved = build.locked(d)
			if kotlinsOwn().MatchString(d.Name) {
				s.Profile.Technologies = append(s.Profile.Technologies, "Kotlin")
				s.Tool("kotlin", scan.NormalRange(d.Range), d.Manifest)
			}
			addJavaDependency(s, d)
		}
		// Where a folder has both builds, one is enough.
		if s.Projects[scan.PackageID{Ecosystem: registry, Name: build.dir}] == nil {
			addGradleCommands(s, build, slices.ContainsFunc(found, func(d scan.Dependency) bool { return strings.HasPrefix(d.Name, "com.android.") }))
		}
	}
}

func parseGradleLock(text string) map[string][]string {
	versions := map[string][]string{}
	for line := range strings.Lines(text) {
		module, _, _ := strings.Cut(strings.TrimSpace(line), "=")
		if parts := strings.Split(module, ":"); len(parts) == 3 {
			name := parts[0] + ":" + parts[1]
			versions[name] = append(versions[name], parts[2])
		}
	}
	return versions
}

// locked goes by the lock file beside a script. What a catalog or a shared script declares may be in any.
func (b *gradleBuild) locked(d scan.Dependency) string {
	versions := b.locks[path.Dir(d.Manifest)][d.Name]
	if versions == nil {
		for _, lock := range b.locks {
			versions = append(versions, lock[d.Name]...)
		}
	}
	return scan.Newest(versions)
}

// gradleFetch is an init script, as Gradle has no task that downloads all that a build needs.
const gradleFetch = `allprojects { p -> p.tasks.register("fetchDependencies") { doLast { ` +
	`p.configurations.findAll { it.canBeResolved }.each { it.incoming.artifactView { lenient(true) }.files.files } } } }`

func addGradleCommands(s *scan.Scanner, build *gradleBuild, android bool) {
	gradle := "gradle --no-daemon "
	if s.Has(build.dir, "gradlew") && s.Has(build.dir, "gradle/wrapper/gradle-wrapper.jar") {
		gradle = "bash ./gradlew --no-daemon "
	}
	const script = `"${TMPDIR:-/tmp}/fetch-$$.gradle"`
	write, fetch := "echo "+scan.Quote(gradleFetch)+" >"+script, gradle+"-Dorg.gradle.configuration-cache=false --init-script "+script+" fetchDependencies"
	project := s.Project(registry, build.dir)
	s.Command(project, scan.Installing, write, fetch)
	if len(build.locks) > 0 {
		fetch += " --write-locks"
	}
	s.Command(project, scan.Updating, write, fetch)
	// Android's plugin has no such task.
	if !android {
		s.Command(project, scan.Building, gradle+"--offline testClasses")
	}
	s.Command(project, scan.Verifying, gradle+"--offline --continue test")
}
