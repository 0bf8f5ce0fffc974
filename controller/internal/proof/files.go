package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gh-factory/controller/internal/testrun"
	"gh-factory/internal/ecosystem"
	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/skills/profile"
)

// known is what the ecosystems say of their tests and checks.
func known() *descriptor.Tests { return &ecosystem.All().Tests }

func matches(file string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) })
}

// isTestFile goes by name. It takes in what only tests use: helpers, fixtures and snapshots.
func isTestFile(file string, more []string) bool {
	return matches(file, more...) || namesTests(file) || testrun.InTestData(path.Dir(file)) || inSpecs(file) || matches(strings.ToLower(file), known().Support...)
}

// HoldsTests tells a test file, or one of its data, from the code and from what decides how tests run. more are further patterns.
func HoldsTests(file string, more []string) bool {
	return isTestFile(file, more) && !profile.IsManifest(file) && !isCheckConfig(file)
}

// inSpecs tells RSpec's and Jasmine's folder from a package of that name, and from an API's description.
func inSpecs(file string) bool {
	return matches(file, known().Specs...) && !matches(file, known().NotSpecs...)
}

// installsForTests tells the manifest of a test folder from one that is a fixture, as those deeper down are.
func installsForTests(file string) bool {
	return profile.IsManifest(file) && !testrun.InTestData(file) && matches(file, "**/{test,tests,spec}/{*,*/*}")
}

// namesTests tells a file that holds tests from one that supports them.
func namesTests(file string) bool { return matches(file, known().Files...) }

// isInert tells the files that no test could be expected to catch a change to.
func isInert(file string) bool {
	if profile.IsManifest(file) || path.Base(file) == "CMakeLists.txt" {
		return false
	}
	return isCheckConfig(file) || matches(strings.ToLower(file), "**/*.{md,markdown,mdx,rst,adoc,asciidoc}", ".github/**", "**/.{gitignore,editorconfig,mailmap}",
		"**/{readme,license,licence,copying,notice,authors,contributors,changelog,changes,news,history}{,.txt}", "{doc,docs}/**/*.{txt,png,jpg,gif,svg}")
}

// affectedFolder is the folder whose tests a supporting file can affect.
func affectedFolder(file string) string {
	if slices.Contains(known().FolderSetup, path.Base(file)) {
		return path.Dir(file)
	}
	parts := strings.Split(file, "/")
	if i := slices.IndexFunc(parts, func(part string) bool { return part == "testdata" || part == "__snapshots__" }); i > 0 {
		return path.Join(parts[:i]...)
	}
	return "."
}

// TouchesCode reports whether any of the files is more than docs or settings.
func TouchesCode(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return !isInert(file) })
}
