package testrun

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func outcomes(tests []Test) string {
	var lines []string
	for _, test := range Merge(tests) {
		lines = append(lines, fmt.Sprint(test.ID, " ", test.Outcome))
	}
	return strings.Join(lines, "\n")
}

// printed has the forms that the scripts with real runners do not reach.
func printed() map[string]string {
	return map[string]string{
		"TAP version 14\n# Subtest: test/a.js\n    # Subtest: adds\n        ok 1 - equal\n        not ok 2 - equal\n        1..2\n    not ok 1 - adds # time=2ms\n    ok 2 - later # SKIP no\n" +
			"    1..2\nnot ok 1 - test/a.js # time=9ms\n# Subtest: test/b.js\n    1..0\nnot ok 2 - test/b.js\n1..2\n": "test/a.js: adds failed\ntest/a.js: later skipped\ntest/b.js failed",
		"TAP version 13\n# adds\nok 1 equal\nnot ok 2 equal\n# divides\nok 3 equal\n\n1..3\n# tests 3\n":                                                                             "tests: adds failed\ntests: divides passed",
		"TAP version 13\n# adds\nok 1 equal\n# throws\nTypeError: x\n":                                                                                                               "tests: adds passed\ntests: throws failed",
		"1..2\r\nok 1 same\r\nnot ok 2 same\r\n# (in test file)\r\n":                                                                                                                 "tests: same passed\ntests: same (2) failed",
		"     Running unittests src/lib.rs (target/debug/deps/shop-0123456789abcdef)\ntest a::b - should panic ... ok\n   Doc-tests shop\ntest src/lib.rs - c (line 9) ... FAILED\n": "shop: a::b passed\nshop doctests: src/lib.rs - c failed",
		"1/3 Test #1: a b ......   Passed    0.01 sec\n2/3 Test #2: c ...***Exception: SegFault  0.10 sec\n3/3 Test #3: d ....***Not Run   0.00 sec\n":                               "ctest: a b passed\nctest: c failed\nctest: d broken",
		"1/3 Test #1: a ...***Skipped  0.01 sec\n2/3 Test #2: b ...***Not Run (Disabled)  0.00 sec\n3/3 Test #3: c ...Subprocess aborted***Exception:  0.00 sec\n":                   "ctest: a skipped\nctest: b skipped\nctest: c failed",
		"not ok 1 a\nok 2 b\n1..2\n": "tests: a failed\ntests: b passed",
		"TAP version 13\n# a\nnot ok 1\n1..1\nTAP version 13\n# b\nnot ok 1\n1..1\n": "tests: a failed\ntests: b failed",
		"ok 1 is only a log line\n": "",
		"F.\n" + strings.Repeat("=", 70) + "\nFAIL: test_a (m.A.test_a)\n\nRan 2 tests in 0.1s\n": "",
	}
}

func TestPrintedResults(t *testing.T) {
	for output, want := range printed() {
		if got := outcomes(readPrinted(output, newLocator("/w", []string{"test/a.js", "test/b.js"}))); got != want {
			t.Errorf("from\n%s\ngot\n%s\nwant\n%s", output, got, want)
		}
	}
}

func TestAVAFailureSaysWhatDiffered(t *testing.T) {
	const start = "TAP version 13\nnot ok 1 - adds\n  ---\n    name: AssertionError\n    assertion: t.is()\n    details:\n"
	for rest, want := range map[string]string{
		"      'Difference (- actual, + expected):': |-\n        - 2\n        + 3\n    message: ''\n": "AssertionError: Difference (- actual, + expected): - 2 + 3",
		"      'Function returned:': undefined\n    message: ''\n":                                    "AssertionError: Function returned: undefined",
		"      'Function returned:': undefined\n    message: own words\n":                             "own words",
	} {
		if got := readPrinted(start+rest+"    at: test.js:2\n  ...\n\n1..1\n", newLocator("/w", nil)); len(got) != 1 || got[0].Message != want {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

const trx = "\ufeff" + `<?xml version="1.0" encoding="utf-8"?>
<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
<UnitTestResult testId="1" testName="Shop.CartTests.Adds(n: 1)" outcome="Failed"><Output><ErrorInfo><Message>Expected 2</Message></ErrorInfo></Output></UnitTestResult>
<UnitTestResult testId="2" testName="Empties" outcome="Passed"/><UnitTestResult testId="2" testName="Later" outcome="NotExecuted"/></Results>
<TestDefinitions><UnitTest id="1"><TestMethod className="Shop.CartTests"/></UnitTest><UnitTest id="2"><TestMethod className="Shop.CartTests, Shop"/></UnitTest></TestDefinitions></TestRun>`

func TestTRX(t *testing.T) {
	tests, err := readTRX(strings.NewReader(trx), newLocator("/w", []string{"t/CartTests.cs"}))
	if got := outcomes(tests); err != nil || got != "t/CartTests.cs: Adds(n: 1) failed\nt/CartTests.cs: Empties passed\nt/CartTests.cs: Later skipped" {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func TestAnOldErrorHidesNoNewOne(t *testing.T) {
	files := []string{"src/a.x", "src/b.x"}
	for _, form := range []string{
		"%s:%d:5: %s\n", "%s(%d,5): error TS1: %s\n", "\n/w/%s\n  %d:5  error  %s  rule\n", "error: %[3]s\n  --> %[1]s:%[2]d:5\n   |\n",
		"[ERROR] /w/%s:[%d,5] %s\n", "\nIn %s line %d:\necho $x\n     ^-- SC2086 (info): %s\n", "  %s:%d:5\n  ✖  %[2]d:5  %s\n",
	} {
		say := func(file string, line int, message string) string { return fmt.Sprintf(form, file, line, message) }
		base := Diagnostics("checking 2 files\n"+say("src/a.x", 3, "old fault")+"1 problem\n", "/w", files)
		for after, fresh := range map[string]bool{
			say("src/a.x", 40, "old fault") + "took 3s\n": false, "": false,
			say("src/a.x", 3, "other fault"): true, say("src/b.x", 3, "old fault"): true, say("src/a.x", 3, "old fault") + say("src/a.x", 9, "old fault"): true,
		} {
			if got := NewDiagnostics(base, Diagnostics(after, "/w", files), nil); len(base) == 0 || (len(got) > 0) != fresh {
				t.Errorf("in\n%s\nthe new ones are %q, against %v", after, got, base)
			}
		}
		if got := NewDiagnostics(base, Diagnostics(say("src/b.x", 3, "old fault"), "/w", files), map[string]string{"src/a.x": "src/b.x"}); got != nil {
			t.Errorf("a renamed file has the new ones %q", got)
		}
	}
	unformatted := func(output string) []Diagnostic { return Diagnostics(output, "/w", files) }
	for _, form := range []string{"%s\n", "[warn] %s\n", "Would reformat: %s\n"} {
		before := fmt.Sprintf(form, "src/a.x")
		if got := NewDiagnostics(unformatted(before), unformatted(before+fmt.Sprintf(form, "src/b.x")), nil); len(got) != 1 {
			t.Errorf("with %q, the new ones are %q", form, got)
		}
	}
}

func TestWarningsCountOnlyWithoutErrors(t *testing.T) {
	const fault, warning = "a.x:1:1: fault\n", "a.x:2:1: warning: odd\n"
	for _, c := range []struct {
		before, after string
		fresh         int
	}{{fault, fault + warning, 0}, {fault + warning, warning, 0}, {fault, warning, 1}, {fault, fault + "help.x:1:1: fault\n", 1}} {
		files := []string{"a.x", "help.x"}
		if got := NewDiagnostics(Diagnostics(c.before, "/w", files), Diagnostics(c.after, "/w", files), nil); len(got) != c.fresh {
			t.Errorf("from %q to %q, the new ones are %q", c.before, c.after, got)
		}
	}
}

func FuzzPrinted(f *testing.F) {
	for output := range printed() {
		f.Add(output)
	}
	f.Add(trx)
	f.Add("a.x:1:2: fault\n --> a.x:3\n")
	f.Fuzz(func(t *testing.T, output string) {
		places := newLocator("/w", []string{"a.x"})
		fromTRX, _ := readTRX(strings.NewReader(output), places)
		if tests := append(readPrinted(output, places), fromTRX...); slices.ContainsFunc(tests, func(test Test) bool { return test.Outcome == "" }) {
			t.Errorf("one has no outcome: %v", tests)
		}
		if found := Diagnostics(output, "/w", []string{"a.x"}); NewDiagnostics(found, found, nil) != nil {
			t.Errorf("%v is new against itself", found)
		}
	})
}
