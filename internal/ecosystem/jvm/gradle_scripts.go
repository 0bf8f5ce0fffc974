package jvm

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/internal/ecosystem/scan"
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
func readGradleBuild(s *scan.Scanner, build *gradleBuild) []scan.Dependency {
	texts, variables := map[string]string{}, map[string]map[string]string{}
	var groups []string
	for _, file := range build.scripts {
		text, _ := s.Text(file)
		texts[file] = gradleComment().ReplaceAllStringFunc(text, func(match string) string {
			if match[0] == '/' {
				return " "
			}
			return match
		})
		dir := path.Dir(file)
		if variables[dir] == nil {
			variables[dir] = gradleProperties(s, dir)
			groups = append(groups, variables[dir]["group"], variables[dir]["GROUP"])
		}
		for _, match := range gradleVariable().FindAllStringSubmatch(texts[file], -1) {
			variables[dir][match[1]] = match[2]
		}
		groups = append(groups, scan.FirstGroup(gradleProject(), texts[file]))
	}
	var found []scan.Dependency
	for _, file := range build.scripts {
		known := map[string]string{}
		for _, dir := range slices.Backward(slices.Collect(scan.Upwards(path.Dir(file)))) {
			maps.Copy(known, variables[dir])
		}
		found = append(found, gradleDependencies(file, texts[file], known)...)
		for _, match := range gradleJava().FindAllStringSubmatch(texts[file], -1) {
			s.Tool("java", javaRelease(match[1]), file)
		}
	}
	for _, file := range build.catalogs {
		found = append(found, readCatalog(s, file)...)
	}
	// The names of a build's own artifacts are computed, so its whole group counts as its own.
	for i, d := range found {
		group, _, _ := strings.Cut(d.Name, ":")
		found[i].Own = slices.Contains(groups, group)
	}
	return found
}

func gradleProperties(s *scan.Scanner, dir string) map[string]string {
	properties := map[string]string{}
	for _, match := range gradleProperty().FindAllStringSubmatch(s.Optional(dir, "gradle.properties"), -1) {
		properties[match[1]] = match[2]
	}
	return properties
}

func gradleDependencies(file, text string, variables map[string]string) []scan.Dependency {
	var found []scan.Dependency
	add := func(name, declared string) {
		version := gradleUse().ReplaceAllStringFunc(declared, func(use string) string {
			match := gradleUse().FindStringSubmatch(use)
			// Other variables may hold anything, even a password.
			if value := variables[match[1]+match[2]]; scan.NormalRange(value) != "" {
				return value
			}
			return use
		})
		found = append(found, scan.Dependency{Name: name, Declared: declared, Range: strings.TrimSuffix(version, "!!"), Manifest: file})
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
func readCatalog(s *scan.Scanner, file string) []scan.Dependency {
	catalog := s.Document(file, toml.Unmarshal)
	s.WatchWhole(file)
	var found []scan.Dependency
	for _, section := range []string{"libraries", "plugins"} {
		for _, alias := range catalog.At(section).Keys() {
			entry := catalog.At(section, alias)
			name := cmp.Or(entry.Text(), entry.At("module").Text(), entry.At("id").Text(), entry.At("group").Text()+":"+entry.At("name").Text())
			name, rest, _ := strings.Cut(name, ":")
			if section == "plugins" {
				name = pluginName(name)
			} else {
				artifact, version, _ := strings.Cut(rest, ":")
				name, rest = name+":"+artifact, version
			}
			version := entry.At("version")
			if reference := version.At("ref").Text(); reference != "" {
				version = catalog.At("versions", reference)
			}
			declared := cmp.Or(rest, version.Text(), version.At("strictly").Text(), version.At("require").Text(), version.At("prefer").Text())
			found = append(found, scan.Dependency{Name: name, Declared: declared, Range: strings.TrimSuffix(declared, "!!"), Manifest: file})
		}
	}
	return found
}
