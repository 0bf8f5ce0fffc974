package excerpt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func numbered(format string, count int) (text string) {
	for i := range count {
		text += fmt.Sprintf(format, i)
	}
	return text
}

func TestAChangeComesWithItsWholeMethod(t *testing.T) {
	method := "     def b(self):\n" + numbered("         x%d = 1\n", 10) + "-        return 1\n+        return 2\n"
	whole := " @@\n class A:\n     def a(self):\n" + numbered("         y%d = 1\n", 20) + method + numbered(" z%d = 1\n", 20)
	same(t, Hunks("a.py", whole), "@@ -23,16 +23,16 @@\n"+method+numbered(" z%d = 1\n", around))
	same(t, strings.Count(Hunks("a.txt", whole), "\n"), 3+2*around)
}

func TestWhatAReaderWouldNotSee(t *testing.T) {
	same(t, Visible("+a\u202eb\x00\xe9\rc\té\r\n"), "+a⟦U+202E⟧b⟦U+0000⟧⟦byte E9⟧⟦U+000D⟧c\té\r\n")
	long := strings.Repeat("x", 3*longestLine)
	same(t, strings.Split(Visible(long), "\n\\ "), []string{long[:longestLine], long[:longestLine], long[:longestLine]})
	same(t, Hunks("a.txt", " @@\n-a\n+a\r\n"), "@@ -1 +1 @@\n-a\n+a\r\n\\ The new lines end in CRLF, where the old ones had LF\n")
}

func TestPlacesAndNamesInProse(t *testing.T) {
	same(t, Cited("See `a/b.go:10-20`, and (c.py:L7)."), []record.Lines{{Path: "a/b.go", First: 10, Last: 20}, {Path: "c.py", First: 7, Last: 7}})
	same(t, CodeNames("When pageCount is 0, `slug` and load_env fail in pager.Count, as does parse(1)."), []string{"pageCount", "slug", "load_env", "Count", "parse"})
}

func TestLinesAreGivenOnce(t *testing.T) {
	picked := Pick("1\n2\n3\n4\n5\n6\n")
	same(t, []int{picked.Take(1, 2, 9), picked.Take(2, 3, 9), picked.Take(4, 6, 5), picked.Take(6, 99, 9)}, []int{4, 2, 0, 2})
	same(t, picked.Parts(), []Part{{1, 3, "1\n2\n3\n"}, {6, 6, "6\n"}})
}

func TestOnlyTheFailedTestIsQuoted(t *testing.T) {
	for _, c := range []struct{ suite, name, log string }{
		{".", "TestA", "--- FAIL: TestAB (0s)\n    an old error, at length\n--- FAIL: TestA (0s)\n    got 2\n--- PASS: TestError (0s)\nFAIL\n"},
		{"a.py", "test_a", "a.py::test_error PASSED [ 50%]\n___ test_old ___\nE   old error\n___ test_a ___\n    got 2\n=== short test summary ===\nFAILED a.py::test_a\n"},
		{"a.js", "cart > adds", "  ✓ reports an error\n  ✕ adds (1 ms)\n  ● cart › adds\n\n    got 2\n\n  ● cart › old\n    error\n"},
		{"cart", "tests::a", "test tests::a ... FAILED\n---- tests::a stdout ----\n    got 2\n\nfailures:\n    tests::a\n"},
	} {
		test := testrun.Test{ID: testrun.ID{Suite: c.suite, Name: c.name}, Outcome: testrun.Failed, Message: "got 2"}
		same(t, Failures(c.log, testrun.Results{test}), test.String()+"\n    got 2")
	}
}

func FuzzHunks(f *testing.F) {
	f.Add("a.go", " @@\n func a() {\n-\tb()\n+\tc()\n }\n\\ No newline at end of file")
	f.Fuzz(func(t *testing.T, file, whole string) {
		shown := Hunks(file, whole)
		for _, line := range strings.Split(whole, "\n")[1:] {
			if strings.HasPrefix(line, "+") && !strings.Contains(shown, line+"\n") {
				t.Errorf("%q is left out", line)
			}
		}
		for _, place := range Cited(whole) {
			place = Around(whole, place)
			Pick(whole).Take(place.First, place.Last, len(whole))
		}
	})
}
