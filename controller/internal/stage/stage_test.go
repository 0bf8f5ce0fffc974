package stage_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/record"
)

var errBroken = errors.New("it broke")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRun is a feature of complexity L0.
func newRun(attempts ...record.Attempt) *record.Run {
	run := &record.Run{Task: record.Task{Title: "The task"}, Attempts: attempts, Implied: role.StandIns(role.Assessment{Kind: "feature", Complexity: "L0"})}
	models := &run.Settings.Models
	models.Workers.L0.Model, models.Workers.L1.Model, models.Tester.Model, models.Reviewer.Model = "small", "large", "tests", "reviews"
	return run
}

// agents hand in artifact, or fail with err. With refused, the conversation never begins.
type agents struct {
	run      *record.Run
	artifact role.Artifact
	err      error
	refused  bool
	// shown collects the changes that they were given.
	shown *[]*record.Attempt
}

func (a agents) RunRole(_ context.Context, name string, model config.Model, change *record.Attempt) error {
	if a.shown != nil {
		*a.shown = append(*a.shown, change)
	}
	invocation := record.Invocation{Role: name, Choice: model.Choice(), Status: record.InvocationFailed}
	if a.err == nil {
		invocation.Status, invocation.Artifact = record.InvocationFinished, role.StandIns(a.artifact)[name]
	}
	if !a.refused {
		a.run.Invocations = append(a.run.Invocations, invocation)
	}
	return a.err
}

// checker finds the violation "new", and two commands that fail on the base too.
type checker struct{ err error }

func (c checker) Violations(context.Context, *record.Attempt) ([]record.Violation, error) {
	return []record.Violation{{Message: "new"}}, c.err
}

func (c checker) Check(context.Context, *record.Attempt) (*record.CheckRun, []record.Violation, error) {
	return &record.CheckRun{Results: []record.Check{{Command: "lint", AlreadyFailing: true}, {Command: "test", AlreadyFailing: true}}}, []record.Violation{{Message: "new"}}, c.err
}

func (c checker) Prove(_ context.Context, _ *record.Attempt, kind string) (*record.Proof, error) {
	return &record.Proof{Kind: kind}, c.err
}

func TestRunRoleRunsARoleOnItsOwnModel(t *testing.T) {
	run := newRun()
	for _, name := range []string{"", role.Tester} {
		_, err := stage.RunRole(agents{run: run, artifact: role.TestReport{}}, name)(t.Context(), run, nil)
		check(t, err)
	}
	if len(run.Invocations) != 1 || run.Invocations[0].Role != role.Tester || run.Invocations[0].Model != "tests" {
		t.Errorf("got %+v", run.Invocations)
	}
}

func TestGate(t *testing.T) {
	for _, c := range []struct {
		name, patch string
		err         error
		want        string
	}{
		{"judges afresh", "patch.diff", nil, "new"},
		{"keeps what forbade storing a patch", "", nil, "old"},
		{"keeps the last verdict when it fails", "patch.diff", errBroken, "old"},
	} {
		change := &record.Attempt{Patch: c.patch, Violations: []record.Violation{{Message: "old"}}}
		if _, err := stage.Gate(checker{c.err})(t.Context(), newRun(), change); !errors.Is(err, c.err) || !slices.Equal(change.Violations, []record.Violation{{Message: c.want}}) {
			t.Errorf("%s: got %v, %v", c.name, change.Violations, err)
		}
	}
}

func TestVerifyExcusesNothingThatWasMended(t *testing.T) {
	run, change := newRun(), &record.Attempt{Proof: &record.Proof{}}
	run.Publishing = &record.Publishing{Mended: []string{"test"}}
	if _, err := stage.Verify(checker{errBroken})(t.Context(), run, change); !errors.Is(err, errBroken) || change.Checks != nil {
		t.Fatalf("checks that were cut short left %+v, %v", change.Checks, err)
	}
	_, err := stage.Verify(checker{})(t.Context(), run, change)
	check(t, err)
	if results := change.Checks.Results; results[0].Blocks() || !results[1].Blocks() || len(change.Violations) != 1 {
		t.Errorf("got %+v, %v", results, change.Violations)
	}
	if change.Proof != nil {
		t.Error("a proof outlived the checks that it rests on")
	}
}

func TestProve(t *testing.T) {
	for _, c := range []struct {
		name, kind string
		run        *record.Run
		proof      *record.Proof
		want       string
	}{
		{"takes triage's kind", "", newRun(), nil, "feature"},
		{"unless one is given", "bug", newRun(), nil, "bug"},
		{"needs no triage", "", &record.Run{}, nil, ""},
		{"measures once", "bug", newRun(), &record.Proof{Kind: "earlier"}, "earlier"},
	} {
		change := &record.Attempt{Proof: c.proof}
		if _, err := stage.Prove(checker{}, c.kind)(t.Context(), c.run, change); err != nil || change.Proof.Kind != c.want {
			t.Errorf("%s: got %+v, %v", c.name, change.Proof, err)
		}
	}
	change := &record.Attempt{}
	if _, err := stage.Prove(checker{errBroken}, "")(t.Context(), newRun(), change); !errors.Is(err, errBroken) || change.Proof != nil {
		t.Errorf("a proof that was cut short left %+v, %v", change.Proof, err)
	}
}
