package profile

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/runtime/lazy"
)

const catalogSuffix = ".versions.toml"

// A build script is a program, so these find only what it spells out.
var (
	gradleComment  = lazy.Regexp(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|//.*|(?s:/\*.*?\*/)`)
	gradleVariable = lazy.Regexp(`(?m)\b(\w+)(?:["']\]\s*=|["']\s*,|(?:\s*:\s*String)?\s*=|\s+by\s+extra\s*\()\s*["']([^"'$\s]+)["']`)
	gradleProperty = lazy.Regexp(`(?m)^[ \t]*([\w.-]+)[ \t]*[=:][ \t]*(\S+)`)
	gradleUse      = lazy.Regexp(`\$\{[^}]*?(\w+)\W*\}|\$(?:\w+\.)*(\w+)`)
	gradleCall     = `\b(?:\w*(?:[iI]mplementation|[aA]pi|[cC]ompile(?:Only)?|[rR]untime(?:Only)?|[pP]rocessor|[dD]evelopmentOnly|[pP]latform)|kapt\w*|ksp\w*|classpath|mavenBom|errorprone|checkstyle|pmd|spotbugs\w*|detektPlugins|coreLibraryDesugaring)\s*\(?\s*`
	gradleLiteral  = lazy.Regexp(gradleCall + `["']([\w.-]+:[\w.-]+)(?::((?:\$\{[^}]*\}|[^"':@])+))?[^"']*["']`)
	gradleNamed    = lazy.Regexp(gradleCall + `group\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)["'](?:\s*,\s*version\s*[:=]\s*(?:["']([^"']+)["']|(\w+)))?`)
	gradlePlugin   = lazy.Regexp(`\b(id|kotlin)\s*\(?\s*["']([\w.-]+)["']\s*\)?[\s.]*version\s*\(?\s*["']([^"']+)["']`)
	gradleJava     = lazy.Regexp(`(?:JavaLanguageVersion\.of\(|jvmToolchain\(|options\.release(?:\.set\(|\s*=)|sourceCompatibility\s*=?)\s*(?:JavaVersion\.VERSION_|["'])?(\d[\d._]*)`)
	gradleProject  = lazy.Regexp(`\bgroup\s*=?\s*["']([\w.-]+)["']\s*(?:[;}\n]|$)`)
)

// readGradleBuild fills in the variables that a script, or a script or gradle.properties above it, sets to a literal.
func (s *scanner) readGradleBuild(build *gradleBuild) []Dependency {
	texts, variables := map[string]string{}, map[string]map[string]string{}
	var groups []string
	for _, file := range build.scripts {
		text, _ := s.text(file)
		texts[file] = gradleComment().ReplaceAllStringFunc(text, func(match string) string {
			if match[0] == '/' {
				return " "
			}
			return match
		})
		dir := path.Dir(file)
		if variables[dir] == nil {
			variables[dir] = s.gradleProperties(dir)
			groups = append(groups, variables[dir]["group"], variables[dir]["GROUP"])
		}
		for _, match := range gradleVariable().FindAllStringSubmatch(texts[file], -1) {
			variables[dir][match[1]] = match[2]
		}
		groups = append(groups, firstGroup(gradleProject(), texts[file]))
	}
	var found []Dependency
	for _, file := range build.scripts {
		known := map[string]string{}
		for _, dir := range slices.Backward(slices.Collect(upwards(path.Dir(file)))) {
			maps.Copy(known, variables[dir])
		}
		found = append(found, gradleDependencies(file, texts[file], known)...)
		for _, match := range gradleJava().FindAllStringSubmatch(texts[file], -1) {
			s.tool("java", javaRelease(match[1]), file)
		}
	}
	for _, file := range build.catalogs {
		found = append(found, s.readCatalog(file)...)
	}
	// The names of a build's own artifacts are computed, so its whole group counts as its own.
	for i, d := range found {
		group, _, _ := strings.Cut(d.Name, ":")
		found[i].Own = slices.Contains(groups, group)
	}
	return found
}

func (s *scanner) gradleProperties(dir string) map[string]string {
	properties := map[string]string{}
	if s.has(dir, "gradle.properties") {
		text, _ := s.text(path.Join(dir, "gradle.properties"))
		for _, match := range gradleProperty().FindAllStringSubmatch(text, -1) {
			properties[match[1]] = match[2]
		}
	}
	return properties
}

func gradleDependencies(file, text string, variables map[string]string) []Dependency {
	var found []Dependency
	add := func(name, declared string) {
		version := gradleUse().ReplaceAllStringFunc(declared, func(use string) string {
			match := gradleUse().FindStringSubmatch(use)
			// Other variables may hold anything, even a password.
			if value := variables[match[1]+match[2]]; normalRange(value) != "" {
				return value
			}
			return use
		})
		found = append(found, Dependency{Name: name, Declared: declared, Range: strings.TrimSuffix(version, "!!"), Manifest: file})
	}
	for _, match := range gradleLiteral().FindAllStringSubmatch(text, -1) {
		add(match[1], match[2])
	}
	for _, match := range gradleNamed().FindAllStringSubmatch(text, -1) {
		if match[4] != "" {
			match[3] = "$" + match[4]
		}
		add(match[1]+":"+match[2], match[3])
	}
	for _, match := range gradlePlugin().FindAllStringSubmatch(text, -1) {
		if match[1] == "kotlin" {
			match[2] = "org.jetbrains.kotlin." + match[2]
		}
		add(pluginName(match[2]), match[3])
	}
	return found
}

// pluginName gives the artifact by which Gradle finds a plugin.
func pluginName(id string) string { return id + ":" + id + ".gradle.plugin" }

// readCatalog lists all of a version catalog, whether or not a script uses it.
func (s *scanner) readCatalog(file string) []Dependency {
	catalog := s.document(file, toml.Unmarshal)
	s.watchWhole(file)
	var found []Dependency
	for _, section := range []string{"libraries", "plugins"} {
		for _, alias := range catalog.at(section).keys() {
			entry := catalog.at(section, alias)
			name := cmp.Or(entry.text(), entry.at("module").text(), entry.at("id").text(), entry.at("group").text()+":"+entry.at("name").text())
			name, rest, _ := strings.Cut(name, ":")
			if section == "plugins" {
				name = pluginName(name)
			} else {
				artifact, version, _ := strings.Cut(rest, ":")
				name, rest = name+":"+artifact, version
			}
			version := entry.at("version")
			if reference := version.at("ref").text(); reference != "" {
				version = catalog.at("versions", reference)
			}
			declared := cmp.Or(rest, version.text(), version.at("strictly").text(), version.at("require").text(), version.at("prefer").text())
			found = append(found, Dependency{Name: name, Declared: declared, Range: strings.TrimSuffix(declared, "!!"), Manifest: file})
		}
	}
	return found
}
