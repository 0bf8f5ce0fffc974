// Package native describes C and C++ with CMake, and shell scripts with bats. A plain Makefile is read as any task runner is.
package native

import (
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

const (
	cmake scan.Ecosystem = "cmake"
	shell scan.Ecosystem = "shell"
	// buildFolder is a name that no repository is likely to use for its source.
	buildFolder = "build/gh-factory"
	// ctestResult takes "Not Run" as broken, since that test's program was not built.
	ctestResult = `(?m)^ *\d+/\d+ Test +#\d+: (?P<name>.+?) \.* *(?:(?P<passed>Passed)|` +
		`\*\*\*(?:(?P<skipped>Skipped|.*?Disabled.*?)|(?P<broken>Not Run)|(?P<failed>.+?))|(?P<failed>Subprocess \w+)\*\*\*.*?) +[\d.]+ sec$`
)

// Describe gives the descriptor.
func Describe() descriptor.Ecosystem {
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans: []func(*scan.Scanner){scanCMake, scanBats},
			Toolsets: []scan.Toolset{{Ecosystem: cmake, Programs: []scan.Program{
				{Names: "ctest", Kind: scan.Test, Reports: true, Prints: ctestResult}, {Names: "cmake", Args: `--target (test|check)\b`, Kind: scan.Test},
				{Names: "cmake meson", Args: `(^|--|--target )install\b`, Kind: scan.Publishes}, {Names: "meson", Args: `^test\b`, Kind: scan.Test},
				{Names: "cmake meson configure autoreconf autogen.sh bootstrap cc gcc g++ c++ clang clang++", Kind: scan.Build},
				{Names: "clang-format", Args: `(^| )-i\b`, Kind: scan.Rewrites}, {Names: "clang-format clang-tidy cppcheck cpplint", Kind: scan.Lint},
				{Names: "lcov gcov gcovr genhtml", Kind: scan.Quiet},
			}}},
		},
		Sandbox: descriptor.Sandbox{Variables: strings.Fields("CC CXX PKG_CONFIG_PATH"), Set: map[string]string{"CTEST_OUTPUT_ON_FAILURE": "1"}},
		Tests: descriptor.Tests{
			Files:      []string{"**/*.bats", "**/{{t,T}est{,s},test{,s}[_-]*,*[_-]{,unit}test{,s},*Test{,s}}.{c,cc,cpp,cxx}"},
			Definition: `@test ["'](.+)["'] \{`, Runner: `bats|ctest`, Linter: `shellcheck|shfmt`,
			Titled: `\.bats$`, TitleSources: `\.bats$`,
			BuildError: `undefined reference to|: (fatal )?error: `,
		},
		Output:   descriptor.Output{Files: []string{"**/*.o"}, Folders: []string{"CMakeFiles"}},
		Workflow: descriptor.Workflow{MissingToolchains: map[string]string{"Shell": "bats"}},
	}
}

var (
	enablesTests = lazy.Regexp(`(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b|add_subdirectory\s*\(\s*\S*tests?\b`)
	testsOption  = lazy.Regexp(`(?i)\boption\s*\(\s*(\w*(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?TEST(?:S|ING)?|\w+_TESTS)\s`)
)

func scanCMake(s *scan.Scanner) {
	text := s.Optional(".", "CMakeLists.txt")
	if text == "" {
		return
	}
	s.Uses("C or C++", "cmake")
	if !enablesTests().MatchString(text) {
		return
	}
	configure := "cmake -S . -B " + buildFolder
	for _, option := range testsOption().FindAllStringSubmatch(text, -1) {
		configure += " -D" + option[1] + "=ON"
	}
	project := s.Project(cmake, ".")
	s.Profile.TestTools = append(s.Profile.TestTools, "ctest")
	s.Command(project, scan.Building, configure, "cmake --build "+buildFolder+" --parallel 4")
	s.Command(project, scan.Verifying, "ctest --test-dir "+buildFolder+" --no-tests=error")
}

func scanBats(s *scan.Scanner) {
	for _, dir := range []string{"test", "tests", "spec"} {
		if slices.ContainsFunc(s.FilesIn(dir), func(file string) bool { return strings.HasSuffix(file, ".bats") }) {
			s.Profile.Technologies, s.Profile.TestTools = append(s.Profile.Technologies, "Shell"), append(s.Profile.TestTools, "bats")
			s.Command(s.Project(shell, "."), scan.Verifying, "bats "+dir)
		}
	}
}
