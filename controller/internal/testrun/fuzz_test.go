package testrun

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func FuzzJUnit(f *testing.F) {
	fuzzReport(f, readJUnit, `<testsuites><testsuite name="s"><testcase classname="a.b" name="t"/><testcase classname="a.b" name="t"/>`+
		`<testcase name="u" file="a/b.py"><failure message="AttributeError: x">a/b.py:1: E</failure></testcase></testsuite></testsuites>`)
}

func FuzzJest(f *testing.F) {
	fuzzReport(f, readJest, `{"testResults": [{"name": "a.js", "status": "failed", "message": "SyntaxError", "assertionResults": [`+
		`{"ancestorTitles": ["g"], "title": "t", "status": "failed", "failureMessages": ["TypeError: f is not a function\n    at a.js:1"]}]}]}`)
}

func FuzzGoStream(f *testing.F) {
	workspace := f.TempDir()
	fuzzReport(f, func(events io.Reader, _ locator) (tests []Test, err error) {
		var report bytes.Buffer
		err = (&goStream{out: io.Discard, report: &report, workspace: workspace}).follow(events)
		for decoder := json.NewDecoder(&report); err == nil && decoder.More(); {
			tests = append(tests, Test{})
			err = decoder.Decode(&tests[len(tests)-1])
		}
		return tests, err
	}, `{"Action":"run","Package":"p","Test":"TestA/b"}
{"Action":"output","Package":"p","Test":"TestA/b","Output":"a_test.go:3: wrong\n"}
{"Action":"fail","Package":"p"}
FAIL q [build failed]`)
}

func fuzzReport(f *testing.F, read func(io.Reader, locator) ([]Test, error), seed string) {
	places := newLocator("/workspace", []string{"a/b.py", "a.js"})
	if tests, err := read(strings.NewReader(seed), places); err != nil || len(tests) == 0 {
		f.Fatalf("the seed gave %v, %v", tests, err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, report string) {
		tests, _ := read(strings.NewReader(report), places)
		for _, test := range tests {
			if test.Outcome == "" || strings.Contains(test.Message, "\n") {
				t.Errorf("got %+v", test)
			}
		}
	})
}
