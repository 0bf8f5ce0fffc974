package testrun

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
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
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func readJUnit(report io.Reader, places locator) ([]Test, error) {
	decoder := xml.NewDecoder(report)
	decoder.CharsetReader = charset.NewReaderLabel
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
	if faults := slices.Concat(c.Failures, c.Errors); len(faults) > 0 {
		note = faults[0]
		test.Message = firstLine(cmp.Or(note.Message, note.Text))
		test.Outcome = failure(test.Message)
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
	case c.Class == "test": // Node's runner, which says the rest by nesting
		c.Name = strings.Join(append(slices.Clone(around), places.relative(c.Name)), " > ")
	}
	file, class := places.class(c.Class)
	if file == "" || c.Class == "test" {
		file, class = places.find(c.File), ""
		if file != "" && c.Class != "test" && !strings.HasPrefix(c.Name, c.Class) {
			class = c.Class
		}
	}
	test.File, test.Suite, test.Name = file, cmp.Or(file, c.Class, strings.Join(around, " > ")), c.Name
	if class != "" && c.Name != "" {
		test.Name = class + "." + c.Name
	}
	return test
}

// numberRepeats tells apart the tests of one report that share a name.
func numberRepeats(tests []Test) []Test {
	seen := map[ID]int{}
	for i, test := range tests {
		// pytest reports a test twice when its teardown fails too.
		if seen[test.ID]++; seen[test.ID] > 1 && test.Name != "" && !strings.HasSuffix(test.Suite, ".py") {
			tests[i].Name = fmt.Sprintf("%s (%d)", test.Name, seen[test.ID])
		}
	}
	return tests
}
