package testrun

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func TestGoMessage(t *testing.T) {
	for output, want := range map[string]string{
		"    a_test.go:3: wrong\n        more\n":                                     "a_test.go:3: wrong",
		"    a_test.go:3: \n        --- Got:\n        2\n    a_test.go:4: another\n": "a_test.go:3: --- Got: 2",
		"    a_test.go:3: \n": "a_test.go:3:",
		"    a_test.go:3: \n        \tError Trace:\t/ws/a_test.go:3\n        \t    \t/ws/b_test.go:9\n        \tError:  \tShould be true\n": "a_test.go:3: Error: Should be true",
	} {
		var events, report bytes.Buffer
		emit := func(action, test, output string) {
			if err := json.NewEncoder(&events).Encode(goEvent{Action: action, Package: "p", Test: test, Output: output}); err != nil {
				t.Fatal(err)
			}
		}
		for line := range strings.Lines(output + "--- FAIL: TestA (0.00s)\n") {
			emit("output", "TestA", line)
			emit("output", "TestParallel", "        another test's\n")
		}
		emit("fail", "TestA", "")
		emit("fail", "", "")
		if err := (&goStream{out: io.Discard, report: &report, workspace: t.TempDir()}).follow(&events); err != nil {
			t.Fatal(err)
		}
		if tests, err := readOwn(&report, locator{}); err != nil || len(tests) != 1 || tests[0].Message != want {
			t.Errorf("%q: got %#v, %v; want %q", output, tests, err, want)
		}
	}
}
