package proof

import (
	"testing"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
)

func TestFailureThatNoTestExplains(t *testing.T) {
	tests := testrun.Results{{ID: testrun.ID{Suite: "a.test.js", Name: "a"}, Outcome: testrun.Passed}}
	expected := Result{Check: record.Check{Passed: true}, Tests: tests}
	for output, want := range map[string]int{
		"a.test-d.ts: wrong type": 1,
		"ERROR: Coverage for lines (90%) does not meet global threshold (100%)":   0,
		`Jest: "global" coverage threshold for lines (100%) not met: 90%`:         0,
		"FAIL Required test coverage of 100% not reached. Total coverage: 90.00%": 0,
	} {
		result := Result{Check: record.Check{ExitCode: 1, Output: output}, Tests: tests}
		if got := failuresOf(0, expected, result, testrun.Selection{}); len(got) != want {
			t.Errorf("%s: got %v", output, got)
		}
	}
}

func TestACommandThatAlsoTestsDoesNotOnlyLint(t *testing.T) {
	for command, want := range map[string]bool{
		"cargo clippy": true, "ruff check .": true, "npm run lint": true,
		"cargo clippy && cargo nextest run": false, "go vet ./... && go test ./...": false, "mypy . && pytest": false, "./check": false,
	} {
		if onlyLints(command, nil) != want {
			t.Errorf("%s only lints: %t", command, !want)
		}
	}
}

func TestACommandThatAlsoTestsIsNotTakenForALinter(t *testing.T) {
	for command, want := range map[string]bool{"ruff check src": true, "./run_tests.sh --no-lint": false, "make lint tests": false} {
		var result Result
		if result.Command = command; SeemsToOnlyLint(result) != want {
			t.Errorf("%s: want %t", command, want)
		}
	}
}
