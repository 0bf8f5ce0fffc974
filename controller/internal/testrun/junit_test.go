package testrun

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestReadJUnit(t *testing.T) {
	const java = "src/test/java/p/PagerTest.java"
	places := newLocator("/ws", []string{java, "test/a.test.js", "tests/test_a.py", "docs/use.rst", "docs/use.py"})
	suite := func(cases string) string { return `<testsuite name="group">` + cases + `</testsuite>` }
	pytest := func(message, raisedIn string) string {
		return suite(fmt.Sprintf(`<testcase classname="tests.test_a" name="test_b" file="tests/test_a.py"><failure message=%q>E&#10;&#10;%s:3: SomeError</failure></testcase>`, message, raisedIn))
	}
	plain := suite("\r\n<testcase classname=\"c\" name=\"é\"/>\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + plain)
	for name, c := range map[string]struct{ report, want string }{
		"BOM and CRLF": {"\uFEFF<?xml version=\"1.0\"?>\r\n" + plain, "c: é passed"},
		"UTF-16":       {wide, "c: é passed"},
		"Latin-1":      {`<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.Replace(plain, "é", "\xe9", 1), "c: é passed"},
		"colours":      {suite("<testcase classname=\"c\" name=\"\x1b[31ma&#x1B;[0m\"><failure>\x00&#8;</failure></testcase>"), "c: a failed"},
		"other XML":    {"<html/>", "it is not JUnit XML: it starts with <html>"},
		"cut off":      {"<testsuite>", "it is not JUnit XML: XML syntax error on line 1: unexpected EOF"},

		"Surefire": {
			suite(`<testcase classname="p.PagerTest" name="a"><flakyFailure/></testcase><testcase classname="p.PagerTest$Inner" name="b"><error/><rerunError/></testcase>`),
			java + ": a passed; " + java + ": Inner.b failed",
		},
		"Surefire 2, a skipped class": {suite(`<testcase classname="p.PagerTest" name="p.PagerTest"><skipped/></testcase>`), java + " skipped"},
		"Surefire 3, a failed class":  {suite(`<testcase classname="p.PagerTest" name=""><error/></testcase>`), java + " failed"},
		"Gradle, a failed class":      {suite(`<testcase classname="p.PagerTest" name="initializationError"><failure/></testcase>`), java + " failed"},
		"Gradle, cases of two tests":  {suite(strings.Repeat(`<testcase classname="p.PagerTest" name="[1] 5"/>`, 2)), java + ": [1] 5 passed; " + java + ": [1] 5 (2) passed"},

		"jest-junit":            {suite(`<testcase classname="group a" name="group a"/>`), "group: group a passed"},
		"jest-junit with files": {suite(`<testcase classname="group a" name="group a" file="test/a.test.js"/>`), "test/a.test.js: group a passed"},
		"jest-junit, no import": {suite(`<testcase classname="Test suite failed to run" name="test/a.test.js"><error/></testcase>`), "test/a.test.js broken"},
		"Vitest":                {suite(`<testcase classname="test/a.test.js" name="a &gt; b"><skipped/></testcase>`), "test/a.test.js: a > b skipped"},
		"Vitest, no import":     {suite(`<testcase classname="test/a.test.js" name="test/a.test.js"><failure/></testcase>`), "test/a.test.js broken"},
		"Mocha":                 {suite(`<testcase classname="a" name="b" file="/ws/test/a.test.js"/>`), "test/a.test.js: a.b passed"},
		"Node, to do":           {suite(`<testcase classname="test" name="a"><skipped type="todo"/><failure/></testcase>`), "test: group > a skipped"},
		"Node, a failed file":   {`<testsuites><testcase classname="test" name="/ws/test/a.test.js"><failure/></testcase></testsuites>`, "test/a.test.js failed"},

		"pytest, a page of doctests": {suite(`<testcase classname="docs.use.rst" name="use.rst" file="docs/use.rst"/>`), "docs/use.rst: use.rst passed"},
		"pytest, a new parameter":    {pytest("TypeError: f() got an unexpected keyword argument 'x'", "tests/test_a.py"), "tests/test_a.py: test_b broken"},
		"pytest, a new method":       {pytest("AttributeError: 'Pager' object has no attribute 'x'", "tests/test_a.py"), "tests/test_a.py: test_b broken"},
		"pytest, --tb=short":         {strings.Replace(pytest("AttributeError: 'A' object has no attribute 'x'", "tests/test_a.py"), "SomeError", "in test_b&#10;E", 1), "tests/test_a.py: test_b broken"},
		"pytest, a bug in the code":  {pytest("AttributeError: 'Pager' object has no attribute 'x'", "pager.py"), "tests/test_a.py: test_b failed"},
		"pytest, a wrong result":     {pytest("AttributeError: 'NoneType' object has no attribute 'x'", "tests/test_a.py"), "tests/test_a.py: test_b failed"},
	} {
		tests, err := readJUnit(strings.NewReader(c.report), places)
		var lines []string
		for _, test := range tests {
			lines = append(lines, test.String()+" "+string(test.Outcome))
		}
		if err != nil {
			lines = append(lines, err.Error())
		}
		if got := strings.Join(lines, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
