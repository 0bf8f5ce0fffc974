package ci

import (
	"strings"
	"testing"
)

func TestExcerptFindsAFailureInTheMiddleOfALongStep(t *testing.T) {
	passed := strings.Repeat("2026-01-02T03:04:05.6789012Z --- PASS: TestError (0.00s)\n", 5000)
	log := "\ufeff2026-01-02T03:04:05.6789012Z error in an earlier step\n##[group]Run go test\nenv: x\n##[endgroup]\n" +
		passed + "--- FAIL: TestPages\n    got 2, want 3\n" + passed + "##[error]Process completed with exit code 1.\nPost job cleanup: error\n"
	got := Excerpt(log)
	for _, want := range []string{"$ go test\n[4998 lines left out]\n", "--- FAIL: TestPages\n    got 2, want 3\n", "Error: Process completed with exit code 1."} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
	if strings.Contains(got, "earlier step") || strings.Contains(got, "cleanup") || strings.Contains(got, "2026") || strings.Count(got, "\n") > 40 {
		t.Errorf("too much is kept:\n%s", got)
	}
}

func TestExcerptIsBounded(t *testing.T) {
	for _, log := range []string{strings.Repeat("error: again\n", maxExcerpt), strings.Repeat("x", 8*maxExcerpt), strings.Repeat("fail\n"+strings.Repeat("\n", 10), maxExcerpt/2)} {
		if got := len(Excerpt(log)); got == 0 || got > 4*maxExcerpt {
			t.Errorf("the excerpt of %.20q has %d bytes", log, got)
		}
	}
}

func TestOnlyTheRunnerCanReportInfrastructure(t *testing.T) {
	const words = "The runner has received a shutdown signal."
	if !IsInfrastructure("2026-01-02T03:04:05.6Z ##[error]"+words, nil) || IsInfrastructure("want: "+words+"\n##[error]exit code 1", nil) {
		t.Error("the runner's words and a test's are not told apart")
	}
}

func TestFailuresLeavesOutWhatPassed(t *testing.T) {
	const failed = "--- FAIL: TestB (0.00s)\n    b_test.go:9: ok is false\nFAIL\tb\t0.1s\ntests/test_a.py .F.   [ 60%]\nE   assert 1 == 2\n  ✖ adds\ntest b ... FAILED"
	const passed = "ok  \ta\t0.1s\n?   \tc\t[no test files]\n=== RUN   TestA\n--- PASS: TestA (0.00s)\ntests/test_b.py ..s.   [ 40%]\n" +
		"tests/test_c.py::test_a PASSED   [ 50%]\n  ✔ subtracts (1ms)\nPASS src/a.test.js\ntest a ... ok\n   Compiling pager v0.1.0\n"
	if got := Failures(passed + failed + "\n" + passed); got != failed {
		t.Errorf("got:\n%s", got)
	}
}

func TestFailuresKeepsTheFailureAmongNoise(t *testing.T) {
	errors, plain := strings.Repeat("level=error msg=retrying\n", 1000), strings.Repeat("working\n", 2000)
	for _, c := range []struct{ noise, failure string }{
		{errors, "--- FAIL: TestPages (0.00s)\n    pages_test.go:9: got 2, want 3\n"},
		{errors, "  ● pages › counts\n"},
		{errors, "E       KeyError: 'id'\n"},
		{plain, "pages.go:3:9: undefined: total\n"},
		{plain, "TypeError: x is not a function\n"},
		{plain, "--- FAIL: TestPages (0.00s)\n" + strings.Repeat("      same\n", 30) + "    - 2\n    + 3\n"},
	} {
		if got := Failures(c.noise + c.failure + c.noise); !strings.Contains(got, c.failure) {
			t.Errorf("%q is missing", c.failure)
		}
	}
}

func TestTellingLinesHoldTheCause(t *testing.T) {
	noise := strings.Repeat("noise\n", 30)
	for want, output := range map[string]string{
		"got 2, want 3":        noise + "--- FAIL: TestPages (0.00s)\n    pages_test.go:9: got 2, want 3\n" + noise,
		"E   assert 2 == 3":    "=== FAILURES ===\n___ test_pages ___\n" + noise + ">   assert pages() == 3\nE   assert 2 == 3\n" + noise,
		"...\nE   ValueError":  "___ test_pages ___\n>   assert pages(\n" + noise + ">   raise ValueError\nE   ValueError\n" + noise,
		"Received: 2":          "FAIL pages.test.js\n" + noise + "  ● counts pages\n\n    Expected: 3\n    Received: 2\n" + noise,
		"undefined: total":     noise + "./pages.go:3:9: undefined: total\n" + noise,
		"the only odd ending.": noise + "the only odd ending.\n",
	} {
		if got := Telling(output); len(got) > 6 || !strings.Contains(strings.Join(got, "\n"), want) {
			t.Errorf("want %q among %q", want, got)
		}
	}
}
