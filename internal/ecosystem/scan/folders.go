package scan

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IsOwnCode is false for a folder of other people's code, or of code that is only shown or fed to tests.
func IsOwnCode(dir string) bool {
	for name := range strings.SplitSeq(strings.ToLower(dir), "/") {
		if name != "." && strings.HasPrefix(name, ".") || strings.Contains(name, "{{") {
			return false
		}
		switch strings.Trim(name, "_") {
		case "vendor", "vendored", "third_party", "third-party", "thirdparty", "node_modules", "bower_components", "site-packages", "venv",
			"testdata", "test-data", "test_data", "fixture", "fixtures", "test-fixtures", "test_fixtures", "mocks",
			"example", "examples", "sample", "samples", "template", "templates":
			return false
		}
	}
	return true
}

// IsTestFolder takes a folder's name.
func IsTestFolder(name string) bool {
	return slices.Contains([]string{"test", "tests", "__tests__"}, strings.ToLower(name))
}

// holdsProjects also rules out what lies below a test folder, where a manifest is nearly always a fixture.
func holdsProjects(dir string) bool {
	return IsOwnCode(dir) && !slices.ContainsFunc(strings.Split(path.Dir(dir), "/"), IsTestFolder)
}

// MatchesAny tells whether one of a workspace's patterns names dir.
func MatchesAny(root string, patterns []string, dir string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(path.Clean(pattern), Relative(root, dir)) && Within(root, dir) || path.Join(root, pattern) == dir
	})
}

// Upwards yields dir and then each folder above it, ending with ".".
func Upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && at != "."; {
			// path.Dir would clean the path at each step.
			at = cmp.Or(at[:max(strings.LastIndexByte(at, '/'), 0)], ".")
		}
	}
}

// Nearest finds the closest folder at or above dir that has an entry.
func Nearest[T any](entries map[string]T, dir string) (entry T, found bool) {
	for above := range Upwards(dir) {
		if entry, found = entries[above]; found {
			break
		}
	}
	return entry, found
}

// Within tells whether file is dir or lies below it.
func Within(dir, file string) bool {
	rest, found := strings.CutPrefix(file, dir)
	return dir == "." || found && (rest == "" || rest[0] == '/')
}

// Relative gives file's path from dir, which must hold it.
func Relative(dir, file string) string {
	if file == dir {
		return "."
	}
	return strings.TrimPrefix(file, dir+"/")
}
