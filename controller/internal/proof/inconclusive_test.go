package proof

import (
	"strings"
	"testing"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
)

func TestWhatARedCommandHides(t *testing.T) {
	red := func(command string, diagnostics int, tests ...testrun.Test) Result {
		return Result{Check: record.Check{Phase: record.PhaseVerify, Command: command, AlreadyFailing: true, Diagnostics: diagnostics}, Tests: tests}
	}
	test := func(name string, outcome testrun.Outcome, message string) testrun.Test {
		return testrun.Test{ID: testrun.ID{Suite: "a", Name: name}, Outcome: outcome, Message: message}
	}
	build, slow := red("make", 1), red("pytest", 0)
	build.Phase, slow.TimedOut = record.PhaseBuild, true
	for _, c := range []struct {
		result Result
		want   string
	}{
		{red("mvn test", 0), "names no failing test"},
		{red("npm run lint", 0), "names no failing test"},
		{red("npm run lint", 3), ""},
		{red("cargo test", 3), "before any test reports"},
		{red("pytest", 0, test("", testrun.Broken, "no module")), "not all tests of a run"},
		{red("go test", 0, test("TestA", testrun.Failed, "panic: nil")), "not all tests of a run"},
		{red("pytest", 0, test("test_a", testrun.Failed, "")), ""},
		{red("pytest; ./check", 0, test("test_a", testrun.Passed, "")), "names no failing test"},
		{build, "does not build"},
		{slow, "times out"},
	} {
		if got := Hides(c.result, false); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s with %v hides %q, want %q", c.result.Command, c.result.Tests, got, c.want)
		}
	}
}
