package testrun

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gh-factory/runtime/lazy"
)

// junitGroup is a testsuites or a testsuite element.
type junitGroup struct {
	XMLName xml.Name
	Name    string       `xml:"name,attr"`
	File    string       `xml:"file,attr"`
	Groups  []junitGroup `xml:"testsuite"`
	Cases   []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name     string      `xml:"name,attr"`
	Class    string      `xml:"classname,attr"`
	File     string      `xml:"file,attr"`
	Failures []junitNote `xml:"failure"`
	Errors   []junitNote `xml:"error"`
	Skipped  *junitNote  `xml:"skipped"`
}

type junitNote struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// forbidden are the colours and control characters that reporters copy from a message, though XML allows none.
var forbidden = lazy.Regexp(`(?i)(?:\x1b|&#x1b;|&#27;)(?:\[[\d;]*m)?|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*(?:[0-8bcef]|1[\da-f])|0*(?:[0-8]|1[124-9]|2\d|3[01]));`)

func readJUnit(report io.Reader, places locator) ([]Test, error) {
	// A byte order mark overrules the declaration.
	content, err := io.ReadAll(transform.NewReader(report, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(bytes.NewReader(forbidden().ReplaceAll(content, nil)))
	decoder.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return text, nil
		}
		return charset.NewReaderLabel(label, text)
	}
	var top junitGroup
	if err := decoder.Decode(&top); err != nil {
		return nil, fmt.Errorf("it is not JUnit XML: %w", err)
	}
	if !strings.HasPrefix(top.XMLName.Local, "testsuite") {
		return nil, fmt.Errorf("it is not JUnit XML: it starts with <%s>", top.XMLName.Local)
	}
	return numberRepeats(top.tests(places, nil)), nil
}

// tests are given the names of the groups around them.
func (g junitGroup) tests(places locator, around []string) (tests []Test) {
	if g.XMLName.Local == "testsuite" {
		around = append(slices.Clone(around), g.Name)
	}
	for _, c := range g.Cases {
		c.File = cmp.Or(c.File, g.File)
		tests = append(tests, c.test(places, around))
	}
	for _, inner := range g.Groups {
		tests = append(tests, inner.tests(places, around)...)
	}
	return tests
}

func (c junitCase) test(places locator, around []string) Test {
	test := Test{Outcome: Passed}
	var note junitNote
	// Node's runner writes the failure of a test that is still to do, and passes.
	if faults := slices.Concat(c.Failures, c.Errors); len(faults) > 0 && (c.Skipped == nil || c.Skipped.Type != "todo") {
		note = faults[0]
		test.Message = firstLine(cmp.Or(note.Message, note.Text))
		if test.Outcome = failure(test.Message); raisesMissingMember(test.Message, note.Text, c.File) {
			test.Outcome = Broken
		}
	} else if c.Skipped != nil {
		note, test.Outcome = *c.Skipped, Skipped
	}
	switch {
	case c.Class == "" && strings.HasPrefix(note.Message, "collection "): // pytest, of a whole module
		c.Class, c.Name = c.Name, ""
		if lines := strings.Split(strings.TrimSpace(note.Text), "\n"); test.Outcome.Red() {
			test.Outcome, test.Message = Broken, firstLine(strings.TrimPrefix(lines[len(lines)-1], "E "))
		}
	case c.Class == c.Name && test.Outcome.Red() && places.find(c.Name) != "": // Vitest, of a file that does not load
		c.Name, test.Outcome = "", Broken
	case c.Class == "Test suite failed to run": // jest-junit
		c.Class, c.Name, test.Outcome = c.Name, "", Broken
	case c.Class == "test" && places.find(c.Name) != "": // Node's runner, of a whole file
		c.Class, c.Name = c.Name, ""
	case c.Class == "test": // Node's runner, which says the rest by nesting
		c.Name = strings.Join(append(slices.Clone(around), places.relative(c.Name)), " > ")
	}
	file, class := places.class(c.Class)
	if own := places.find(c.File); own != "" && c.Class == strings.ReplaceAll(c.File, "/", ".") {
		file, class = own, "" // pytest, of a file that is no module, such as a page of doctests
	} else if file == "" || c.Class == "test" {
		file, class = places.find(c.File), ""
		if file != "" && c.Class != "test" && !strings.HasPrefix(c.Name, c.Class) {
			class = c.Class
		}
	}
	switch {
	case jvmFile().MatchString(file) && class == "" && slices.Contains([]string{c.Class, "classMethod", "initializationError", "executionError"}, c.Name):
		c.Name = "" // Surefire's and Gradle's names for a class that is skipped, or fails around its tests
	case file == "" && c.Class == c.Name && len(around) > 0:
		c.Class = "" // jest-junit repeats the title there.
	}
	test.File, test.Suite, test.Name = file, cmp.Or(file, c.Class, strings.Join(around, " > ")), c.Name
	if class != "" && c.Name != "" {
		test.Name = class + "." + c.Name
	}
	return test
}

var (
	jvmFile       = lazy.Regexp(`\.(java|kt|groovy|scala)$`)
	missingMember = lazy.Regexp(`^TypeError: .* got an unexpected keyword argument |^AttributeError: '_*[A-Z]\w*' object has no attribute `)
	// pythonFrame knows the long, short and native styles of traceback.
	pythonFrame = lazy.Regexp(`(?m)^(?:(\S.*\.py):\d+: (?:\w*Error|in \S+)|  File "(.+)", line \d+, in \S+)$`)
)

// raisesMissingMember reports whether the test itself uses a parameter or a member that is not there, which a compiler would have refused.
func raisesMissingMember(message, traceback, testFile string) bool {
	frames := pythonFrame().FindAllStringSubmatch(traceback, -1)
	return len(frames) > 0 && isMissingMember(message) && path.Base(strings.Join(frames[len(frames)-1][1:], "")) == path.Base(testFile)
}

var testTraceback = lazy.Regexp(`(?m)^  File "(?:.*/)?(?:test\w*|\w*_test)\.py", line .*\n(?:    .*\n)*(\w+Error: .*)`)

// LacksPythonAPI is raisesMissingMember for the tracebacks in a command's output.
func LacksPythonAPI(output string) bool {
	return slices.ContainsFunc(testTraceback().FindAllStringSubmatch(output, -1), func(match []string) bool { return isMissingMember(match[1]) })
}

func isMissingMember(message string) bool {
	return missingMember().MatchString(message) && !strings.Contains(message, "'NoneType'")
}

// numberRepeats tells apart the tests of one report that share a name.
func numberRepeats(tests []Test) []Test {
	seen := map[ID]int{}
	for i, test := range tests {
		// pytest reports a test twice when its teardown fails too.
		if seen[test.ID]++; seen[test.ID] > 1 && test.Name != "" && !isPython(test.Suite) {
			tests[i].Name = fmt.Sprintf("%s (%d)", test.Name, seen[test.ID])
		}
	}
	return tests
}
