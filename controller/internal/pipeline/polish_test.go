package pipeline_test

import (
	"errors"
	"testing"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

func polished(a *record.Attempt) { a.Polish = true }

func weakens() attemptEdit {
	return func(a *record.Attempt) {
		a.Proof.Weakened = append(a.Proof.Weakened, record.Weakening{Kind: record.WeakenedDeleted, Subject: "TestA"})
	}
}

// green is a first attempt whose polish has begun.
func green(edits ...attemptEdit) edit {
	return func(run *record.Run) {
		pending(edits...)(run)
		run.Settings.Polish.Enabled, run.Polish = true, &record.Polishing{Status: record.PolishPending, Green: 1}
	}
}

// simplified is the polisher's attempt.
func simplified(outcome role.Outcome, edits ...attemptEdit) edit {
	return func(run *record.Run) {
		said(role.Polishing{Implementation: role.Implementation{Outcome: outcome}})(run)
		pending(append(edits, polished)...)(run)
		run.Verification = record.Unverified
	}
}

func TestWhichChangeIsPolished(t *testing.T) {
	const not = "test, polish="
	decide(t, []row{
		{"the first green one", at(record.Prove, polishOn, failed, pending()), worked, "polish, polish=pending"},
		{"a large one on the direct route", at(record.Prove, polishOn, onDirect, pending(func(a *record.Attempt) { a.ChangedLines = 101 })), worked, "polish, route=direct"},
		{"a small one there", at(record.Prove, polishOn, onDirect, pending(func(a *record.Attempt) { a.ChangedLines = 100 })), worked, not},
		{"switched off", at(record.Prove, pending()), worked, not},
		{"docs", at(record.Prove, polishOn, pending(func(a *record.Attempt) { a.Files = []string{"README.md"} })), worked, not},
		{"a repair after a review", at(record.Prove, polishOn, rejected, said(role.Review{}), pending()), worked, not},
		{"a revision", at(record.Prove, polishOn, published, pending()), worked, not},
		{"a project", at(record.Prove, polishOn, project, pending()), worked, not},
		{"unverified", at(record.Prove, polishOn, unverified, pending()), worked, not},
		{"accepted as unproven", at(record.Prove, polishOn, proofRequired, maxAttempts(1), pending(unproven), approval("unproven t1")), worked, not},
		{"only once", at(record.Prove, green(), func(run *record.Run) { run.Polish.Status = record.PolishSkipped }), worked, "test, polish=skipped"},
	})
}

func TestPolishGetsHalfOfWhatIsLeft(t *testing.T) {
	got := next(t, at(record.Prove, polishOn, failed, pending()), pipeline.Outcome{Used: config.Budget{MaxUSD: 2, MaxTokens: 400, MaxMinutes: 10}}).Run.Polish
	if want := (config.Budget{MaxUSD: 6, MaxTokens: 700, MaxMinutes: 35, MaxAttempts: 6}); got.Cap != want || got.Green != 2 {
		t.Errorf("got %+v, want the cap %+v from attempt 2", got, want)
	}
}

func TestPolish(t *testing.T) {
	const (
		greenGoesOn = ", attempts=1, tree=t1, status=pending, warnings=1, setback=false"
		dropped     = "test, polish=dropped" + greenGoesOn
		skipped     = "test, polish=skipped" + greenGoesOn
	)
	with := func(stage record.State, edits ...attemptEdit) *record.Run {
		return at(stage, green(), simplified(role.Changed, edits...))
	}
	oldFailures := func(n int) attemptEdit {
		return checked(record.Check{AlreadyFailing: true, Counts: &record.TestCounts{Passed: 1, Failed: n}})
	}
	decide(t, []row{
		{"simplified", with(record.Polish), made(2), "gate, polish=pending, tree=t2"},
		{"nothing to simplify", at(record.Polish, green(), said(role.Polishing{}), unverified), worked, "test, polish=unchanged, verification=verified, warnings=0"},
		{"no guidance", at(record.Polish, green()), signal(pipeline.Unpolished), "test, polish=skipped"},
		{"the model fails", at(record.Polish, green()), pipeline.Outcome{Err: errors.New("503")}, skipped + ", text~503"},
		{"its half is spent", at(record.Polish, green()), pipeline.Outcome{Err: stop.Holdf(record.CauseBudget, "cap")}, skipped + ", text~its half"},
		{"the polisher gives up", at(record.Polish, green(), simplified(role.Blocked)), made(2), dropped},
		{"it undoes the change", with(record.Polish, empty), made(2), dropped},
		{"an interrupted pass starts again", with(record.Polish), pipeline.Entering{}, "polish, attempts=1"},
		{"waiting decides nothing", with(record.Test), pipeline.Outcome{Err: stop.Wait("the day's cap")}, "waiting, polish=pending, attempts=2"},

		{"passes the gate", with(record.Gate), worked, "verify, polish=pending"},
		{"leaves the plan", with(record.Gate, violates(record.GateScope)), worked, dropped},
		{"holds a secret", with(record.Gate, violates(record.GateSecret)), worked, dropped},
		{"fails a check", with(record.Verify, failing), worked, dropped + ", verification=verified, text~make test"},
		{"breaks what was mended", with(record.Verify, oldFailures(1)), worked, dropped + ", verification=verified"},
		{"breaks a part of it", at(record.Verify, green(oldFailures(1)), simplified(role.Changed, oldFailures(2))), worked, dropped},
		{"fails only as before", at(record.Verify, green(oldFailures(1)), simplified(role.Changed, oldFailures(1))), worked, "prove, polish=pending"},
		{"has as good a proof", with(record.Prove), worked, "test, polish=pending"},
		{"a weaker one", with(record.Prove, func(a *record.Attempt) { a.Proof.Status = record.ProvenByBuild }), worked, dropped},
		{"weakens a check", with(record.Prove, weakens()), worked, dropped + ", text~TestA"},
		{"that was weakened before", at(record.Prove, green(weakens()), simplified(role.Changed, weakens())), worked, "test, polish=pending"},
		{"has fewer tests", with(record.Prove, func(a *record.Attempt) { a.Proof.After.Passed-- }), worked, dropped},
		{"its tester fails", with(record.Test), pipeline.Outcome{Err: errors.New("503")}, dropped},
		{"approved", with(record.Review, reviewed(true, true)), worked, "done, polish=kept, tree=t2, status=approved"},
		{"rejected", with(record.Review, reviewed(false, false)), worked, dropped},
		{"a drop is no failure of the direct route", at(record.Verify, onDirect, green(), simplified(role.Changed, failing)), worked, dropped + ", route=direct"},
	})
}

func TestDroppedPolishTakesItsReviewWithIt(t *testing.T) {
	run := next(t, at(record.Review, green(), simplified(role.Changed, reviewed(false, false)), reviewersFinding, personsFinding), worked).Run
	if len(run.Findings) != 1 || run.Findings[0].ID != "P1" || len(pipeline.ReviewRounds(&run)) != 0 {
		t.Errorf("left the findings %+v, and %d rounds", run.Findings, len(pipeline.ReviewRounds(&run)))
	}
	if p := run.Polish; p.Dropped == nil || p.Dropped.Tree != "t2" || len(p.Findings) == 0 || p.Findings[0].ID != "F1" {
		t.Errorf("the record of the pass is %+v", p)
	}
}

func TestCancellingLeavesPolishAsItStands(t *testing.T) {
	run := at(record.Review, publishing, green(), simplified(role.Changed, reviewed(true, true)))
	judged := next(t, run, worked).Run
	cancel := pipeline.Ended{Cause: stop.Cancelled}
	decide(t, []row{
		{"before its review ended", run, cancel, "cancelled, polish=pending, tree=t2, stage=review"},
		{"after it", &judged, cancel, "cancelled, polish=kept, tree=t2, stage=publish"},
	})
}

func TestChangeIsTheGreenOneOnlyWhileItIsPolished(t *testing.T) {
	for stage, want := range map[record.State]int{record.Polish: 1, record.Gate: 2} {
		if got := pipeline.Change(at(stage, green(), simplified(role.Changed))).Number; got != want {
			t.Errorf("at %s: attempt %d, want %d", stage, got, want)
		}
	}
}
