package testrun

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/lazy"
)

// readPrinted is for the runners that write no report, and name each test in their output.
func readPrinted(output string, places locator) (tests []Test) {
	output = strings.ReplaceAll(output, "\r\n", "\n")
	for _, read := range []func(string, locator) []Test{readCargo, readUnittest, readDescribed, readTAP} {
		if tests = read(output, places); tests != nil {
			break
		}
	}
	return numberRepeats(tests)
}

var (
	cargoSuite  = lazy.Regexp(`^ +(?:Running (unittests )?(.+) \(.*?([^/]+?)(?:-[0-9a-f]{16})?\)|Doc-tests (\S+))$`)
	cargoResult = lazy.Regexp(`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|FAILED|ignored)`)
	cargoPanic  = lazy.Regexp(`(?m)^thread '(\S+)'.* panicked at .*\n(.*)`)
	cargoCrash  = lazy.Regexp(`process didn't exit successfully: .*\(signal`)
)

func readCargo(output string, places locator) (tests []Test) {
	panics := map[string]string{}
	for _, match := range cargoPanic().FindAllStringSubmatch(output, -1) {
		panics[match[1]] = match[2]
	}
	var suite Test
	for line := range strings.SplitSeq(output, "\n") {
		if match := cargoSuite().FindStringSubmatch(line); match != nil {
			// Unit tests and doctests lie all over a crate, so they go by its name.
			if suite = (Test{ID: ID{Suite: cmp.Or(match[3], match[4]+" doctests")}}); match[1]+match[4] == "" {
				suite.File = places.find(match[2])
				suite.Suite = cmp.Or(suite.File, suite.Suite)
			}
		} else if match := cargoResult().FindStringSubmatch(line); match != nil && suite.Suite != "" {
			test := Test{ID: ID{suite.Suite, match[1]}, File: suite.File, Outcome: map[string]Outcome{"ok": Passed, "FAILED": Failed, "ignored": Skipped}[match[2]]}
			if test.Outcome == Failed {
				test.Message = firstLine(cmp.Or(panics[test.Name], "failed"))
			}
			tests = append(tests, test)
		} else if cargoCrash().MatchString(line) && suite.Suite != "" && !slices.ContainsFunc(tests, func(t Test) bool { return t.ID == suite.ID }) {
			tests = append(tests, Test{ID: suite.ID, File: suite.File, Outcome: Failed, Message: firstLine(line)})
		}
	}
	return tests
}

var (
	unittestEnd = lazy.Regexp(`(?m)^Ran \d+ tests? in `)
	// A docstring's first line may stand between a test's name and its result.
	unittestStart = lazy.Regexp(`(?m)^(?:.* \.\.\. )?(\w+) \(([\w.]+)\)(?:\n[^\n]*?)? \.\.\. (skipped)?`)
	unittestFault = lazy.Regexp(`(?ms)^={60,}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\).*?$(.*?)(?:\n\n|\z)`)
	pythonError   = lazy.Regexp(`(?m)^[\w.]*(?:Error|Exception)\b.*`)
)

// readUnittest needs -v, without which only failures have names.
func readUnittest(output string, places locator) (tests []Test) {
	starts := unittestStart().FindAllStringSubmatch(output, -1)
	if starts == nil || !unittestEnd().MatchString(output) {
		return nil
	}
	locate := func(name, place string) Test {
		if strings.HasPrefix(place, "unittest.loader.") {
			name, place = "", name // A module that does not import.
		}
		file, class := places.class(strings.TrimSuffix(place, "."+name))
		return Test{ID: ID{cmp.Or(file, strings.TrimSuffix(place, "."+name)), strings.Trim(class+"."+name, ".")}, File: file, Outcome: Passed}
	}
	for _, start := range starts {
		if test := locate(start[1], start[2]); start[3] != "" {
			test.Outcome = Skipped
			tests = append(tests, test)
		} else if test.Name != "" {
			tests = append(tests, test)
		}
	}
	for _, fault := range unittestFault().FindAllStringSubmatch(output, -1) {
		test := locate(fault[1], fault[2])
		messages := append([]string{"failed"}, pythonError().FindAllString(fault[3], -1)...)
		test.Message = firstLine(messages[len(messages)-1])
		if test.Outcome = failure(test.Message); test.Name == "" || LacksPythonAPI(fault[3]+"\n") {
			test.Outcome = Broken
		}
		tests = append(tests, test)
	}
	return Merge(tests)
}

// readDescribed reads the runners whose ecosystems say what they print. Their tests go by the runner's name.
func readDescribed(output string, _ locator) (tests []Test) {
	for _, tools := range ecosystem.All().Profile.Toolsets {
		for _, runner := range tools.Programs {
			if runner.Prints != "" {
				suite, _, _ := strings.Cut(runner.Names, " ")
				tests = append(tests, readLines(output, suite, regexp.MustCompile(runner.Prints))...)
			}
		}
	}
	return tests
}

func readLines(output, suite string, line *regexp.Regexp) (tests []Test) {
	for _, match := range line.FindAllStringSubmatch(output, -1) {
		test := Test{ID: ID{suite, match[line.SubexpIndex("name")]}}
		for i, group := range line.SubexpNames() {
			if outcome := Outcome(group); outcome.weight() >= 0 && match[i] != "" {
				if test.Outcome = outcome; outcome.Red() {
					test.Message = strings.TrimSpace(match[i])
				}
			}
		}
		tests = append(tests, test)
	}
	return tests
}
