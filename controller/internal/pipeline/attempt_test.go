package pipeline_test

import (
	"slices"
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

func TestImplement(t *testing.T) {
	noNeed, blocked := implemented(role.NoChangeNeeded), implemented(role.Blocked)
	leftOut := func(a *record.Attempt) { a.LeftOut = []string{"dist/"} }
	decide(t, []row{
		{"changed", at(record.Implement, pending()), made(1), "gate, status=pending, setback=false, warnings=0"},
		{"build output", at(record.Implement, pending(leftOut)), made(1), "gate, warnings=1, text~dist/"},
		{"claims a change that git does not show", at(record.Implement, pending(empty)), made(1), "implement, status=empty, setback=true"},
		{"denies one that git shows", at(record.Implement, noNeed, pending()), made(1), "gate"},
		{"no change is needed", at(record.Implement, noNeed, pending(empty)), made(1), "done, status=no_change_needed"},
		{"nor after an empty attempt", at(record.Implement, noNeed, attempt(record.AttemptEmpty, empty), pending(empty)), made(2), "done"},
		{"blocked", at(record.Implement, blocked, pending()), made(1), "hold blocked, status=blocked, next=answer, text~its account"},
		{"blocked in the last attempt", at(record.Implement, blocked, maxAttempts(1), pending()), made(1), "hold blocked, next=apply_unreviewed"},
		{"takes back a failed change", at(record.Implement, noNeed, failed, pending(empty)), made(2), "hold blocked"},
		{"or an unproven one", at(record.Implement, noNeed, attempt(record.AttemptUnproven), pending(empty)), made(2), "hold blocked"},
		{"or a published one", at(record.Implement, noNeed, approved, published, pending(empty)), made(2), "hold blocked"},
		{"or a project's", at(record.Implement, noNeed, project, pending(carried), pending(empty)), made(2), "hold blocked"},
		{"loops", at(record.Implement, pending()), pipeline.Outcome{Signal: pipeline.Looped, Change: 1, Summary: "cut short"}, "implement, status=stalled, text~cut short"},
		{"leaves failing checks as they were", at(record.Implement, noNeed, failed, pending(asFirst)), made(2), "implement, status=stalled, setback=true"},
		{"leaves a rejected change as it was", at(record.Implement, rejected, pending(asFirst)), made(2), "implement, status=stalled"},
		{"disputes a review", at(record.Implement, noNeed, rejected, pending(asFirst)), made(2), "gate"},
		{"is blocked by failing checks", at(record.Implement, blocked, failed, pending(asFirst)), made(2), "hold blocked"},
		{"repairs", at(record.Implement, failed, pending()), made(2), "gate"},
	})
}

func TestStalledAttemptHandsOnWhatFailed(t *testing.T) {
	run := at(record.Implement, attempt(record.AttemptChecksFailed, failing, violates(record.GateAltered)), pending(asFirst))
	if got := next(t, run, made(2)).Run.Attempts[1]; got.Checks == nil || got.Checks.Results[0].Passed || len(got.Violations) != 1 {
		t.Errorf("it has the checks %v and the violations %v", got.Checks, got.Violations)
	}
}

func TestGate(t *testing.T) {
	scope, protected, secret := violates(record.GateScope), violates(record.GateProtected), violates(record.GateSecret)
	stopped := func(edits ...attemptEdit) edit { return attempt(record.AttemptGateFailed, edits...) }
	rows := []row{
		{"within the plan", at(record.Gate, pending()), worked, "verify"},
		{"after an approval or a wider plan", at(record.Gate, stopped()), worked, "verify, status=pending"},
		{"a protected file that the plan names", at(record.Gate, said(role.Plan{Scope: []string{"./x"}}), pending(protected)), worked, "hold gate, next=approve"},
		{"a protected file twice", at(record.Gate, stopped(protected), pending(protected)), worked, "hold gate, subjects=protected x, next=approve"},
		{"each gate has its own repair", at(record.Gate, stopped(secret), pending(protected)), worked, "implement"},
		{"what is forbidden gets no new plan", at(record.Gate, pending(scope, secret)), worked, "implement, replanned=false"},
		{"nothing is approved beside a secret", at(record.Gate, stopped(secret), pending(scope, secret)), worked, "hold gate, subjects="},
		{"no model widens a person's plan", at(record.Gate, planFirst, pending(scope)), worked, "implement"},
		{"a person's plan is left twice", at(record.Gate, planFirst, stopped(scope), pending(scope)), worked, "hold gate, next=approve"},
	}
	for _, gate := range []record.GateName{record.GateScope, record.GateDependencies} {
		name, v := string(gate), violates(gate)
		rows = append(rows,
			row{name + " gets a new plan", at(record.Gate, pending(v)), worked, "plan, status=gate_failed, replanned=true, setback=true"},
			row{name + " that the new plan refuses", at(record.Gate, stopped(v, replanned)), worked, "implement, replanned=true"},
			row{name + " in a later attempt", at(record.Gate, stopped(v, replanned), pending(v)), worked, "hold gate, subjects=" + name + " x"})
	}
	for _, gate := range []record.GateName{record.GateSecret, record.GateSize, record.GateConflict} {
		name, v := string(gate), violates(gate)
		rows = append(rows,
			row{name + " gets a repair", at(record.Gate, pending(v)), worked, "implement, status=gate_failed, text~" + name + " objects"},
			row{name + " twice", at(record.Gate, stopped(v), pending(v)), worked, "hold gate, subjects=, next=answer"})
	}
	decide(t, rows)
}

func unverified(run *record.Run) { run.Verification = record.Unverified }

func TestVerify(t *testing.T) {
	decide(t, []row{
		{"passes", at(record.Verify, unverified, pending()), worked, "prove, verification=verified"},
		{"fails", at(record.Verify, unverified, pending(failing)), worked, "implement, status=checks_failed, verification=unverified, text~make test"},
		{"fails as on the base", at(record.Verify, pending(checked(record.Check{AlreadyFailing: true, Counts: &record.TestCounts{Passed: 1}}))), worked, "prove, verification=partly_verified"},
		{"and in one more test", at(record.Verify, pending(checked(record.Check{AlreadyFailing: true, NewFailures: []string{"TestA"}}))), worked, "implement"},
		{"is flaky", at(record.Verify, pending(checked(record.Check{Passed: true, Flaky: []string{"TestA"}}))), worked, "prove"},
		{"alters the tree", at(record.Verify, pending(violates(record.GateAltered))), worked, "implement, status=checks_failed"},
	})
}

func TestProve(t *testing.T) {
	repaired := attempt(record.AttemptUnproven, unproven)
	decide(t, []row{
		{"proven", at(record.Prove, proofRequired, pending()), worked, "test"},
		{"a weakened check is the reviewer's", at(record.Prove, pending(weakens())), worked, "test, text~with 1 check weakened"},
		{"old failures are named as the doubt", at(record.Prove, pending(checked(record.Check{Phase: record.PhaseVerify, AlreadyFailing: true}))), worked, "test, text~with failing checks"},
		{"a refactor needs none", at(record.Prove, proofRequired, pending(unproven, func(a *record.Attempt) { a.Proof.Kind = "refactor" })), worked, "test"},
		{"one repair", at(record.Prove, proofRequired, pending(unproven)), worked, "implement, status=unproven"},
		{"and no second", at(record.Prove, repaired, pending(unproven)), worked, "test"},
		{"none once published", at(record.Prove, published, pending(unproven)), worked, "test"},
		{"none without an attempt", at(record.Prove, maxAttempts(1), pending(unproven)), worked, "test"},
		{"none without a command", at(record.Prove, func(run *record.Run) { run.Commands.Verify = nil }, pending(unproven)), worked, "test"},
		{"required", at(record.Prove, proofRequired, repaired, pending(unproven)), worked, "hold proof, subjects=unproven t2, next=approve"},
		{"accepted", at(record.Prove, proofRequired, repaired, pending(unproven), approval("unproven t2")), worked, "test"},
		{"accepted for another tree", at(record.Prove, proofRequired, repaired, pending(unproven), approval("unproven t1")), worked, "hold proof"},
	})
}

func TestLimits(t *testing.T) {
	enter, two := pipeline.Entering{}, maxAttempts(2)
	spentEarlier := func(run *record.Run) { run.Publishing = &record.Publishing{Earlier: record.Tally{Attempts: 6}} }
	decide(t, []row{
		{"one attempt is left", at(record.Implement, two, failed), enter, "implement"},
		{"none is", at(record.Implement, two, failed, failed), enter, "hold attempts, next=resume, text~this failed: make test"},
		{"the last was rejected", at(record.Implement, two, failed, rejected, reviewersFinding), enter, "hold attempts, text~F1 it panics"},
		{"the last stalled on a finding", at(record.Implement, two, rejected, attempt(record.AttemptStalled), reviewersFinding), enter, "hold attempts, text~stayed open: F1"},
		{"the last was unproven", at(record.Implement, two, failed, attempt(record.AttemptUnproven, unproven)), enter, "hold attempts, text~no test fails"},
		{"the last met a gate", at(record.Implement, two, failed, attempt(record.AttemptGateFailed, violates(record.GateSize))), enter, "hold attempts, text~size objects"},
		{"there is no change to finish", at(record.Implement, maxAttempts(1), attempt(record.AttemptEmpty, empty)), enter, "hold attempts, next=resume, text~no file changed"},
		{"an approved change needs more", at(record.Implement, two, failed, approved), enter, "hold attempts, next=resume, raise=4"},
		{"so does a pull request", at(record.Implement, two, approved, published, failed), enter, "hold attempts, next=resume, raise=4"},
		{"earlier runs used them all", at(record.Triage, spentEarlier), enter, "hold attempts, next=resume, raise=12"},
		{"what is no attempt", at(record.Implement, two, failed, pending(carried), pending(polished), attempt(record.AttemptInterrupted)), enter, "implement"},
		{"the last attempt is still judged", at(record.Review, two, failed, pending()), enter, "review"},
		{"two rounds", at(record.Implement, rejected, failed, rejected), enter, "implement"},
		{"three rounds", at(record.Implement, rejected, rejected, rejected, reviewersFinding), enter, "hold review_rounds, next=apply_unreviewed, text~F1 it panics"},
		{"an approval starts afresh", at(record.Implement, rejected, rejected, approved, rejected, rejected), enter, "implement"},
		{"so does a new base", at(record.Implement, rejected, rejected, pending(carried), rejected), enter, "implement"},
	})
}

func TestImplementerMovesUpAfterEveryTwoFailures(t *testing.T) {
	for _, c := range []struct {
		complexity string
		attempts   []edit
		want       string
	}{
		{"L0", []edit{failed}, "small"},
		{"L0", []edit{failed, rejected}, "medium"}, // L1 has the same model as L0.
		{"L0", []edit{failed, attempt(record.AttemptUnproven), attempt(record.AttemptInterrupted), attempt(record.AttemptBlocked)}, "small"},
		{"L0", slices.Repeat([]edit{failed}, 4), "large"},
		{"L2", nil, "medium"},
		{"L2", slices.Repeat([]edit{failed}, 6), "large"},
	} {
		run := at(record.Implement, append(c.attempts, triaged(c.complexity, "R1"))...)
		w := &run.Settings.Models.Workers
		w.L0.Model, w.L1.Model, w.L2.Model, w.L3.Model = "small", "small", "medium", "large"
		if got, _ := pipeline.Implementer(run); got.Model != c.want {
			t.Errorf("%s after %d attempts: %s, want %s", c.complexity, len(run.Attempts), got.Model, c.want)
		}
	}
}
