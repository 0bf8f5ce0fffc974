package proof

import (
	"strings"
	"testing"
)

func TestATrialsPurposeGoesByItsName(t *testing.T) {
	for name, want := range map[string]string{
		"red": "on the base", "red-2": "on the base", "red-again": "flaky", "1-run-again": "flaky", "base-tests-control": "should pass",
		"coverage": "changed lines", "coverage-all": "all tests", "all-tests-4": "all tests", "undo-1": "undone", "alone-2": "alone", "mutant-3": "mutant",
		"old-failures": "already failed", "base-tests": "on the change", "again": "", "rerun-1": "", "1-run": "",
	} {
		if got := Purpose(name); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s is for %q, want %q", name, got, want)
		}
	}
}
