package pipeline_test

import (
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

func TestReview(t *testing.T) {
	decide(t, []row{
		{"the tester sends nothing back", at(record.Test, pending(), said(role.TestReport{Findings: []role.Finding{{}}})), worked, "review, text~1 finding"},
		{"approved", at(record.Review, pending(reviewed(true, true))), worked, "done, status=approved, stage=review"},
		{"approved, to publish", at(record.Review, publishing, pending(reviewed(true, true))), worked, "publish"},
		{"only late findings", at(record.Review, pending(reviewed(false, true))), worked, "done, status=approved, text~advice"},
		{"rejected", at(record.Review, pending(reviewed(false, false)), reviewersFinding), worked, "implement, status=rejected, setback=true, text~F1 it panics"},
		{"approved over a person's finding", at(record.Review, pending(reviewed(true, false)), personsFinding), worked, "implement, status=rejected"},
	})
}

func TestFindingsRead(t *testing.T) {
	read, stalled := pipeline.FindingsRead{}, attempt(record.AttemptStalled, asFirst)
	advice := func(run *record.Run) { run.Findings[0].Blocking = false }
	decide(t, []row{
		{"before any attempt", at(record.Plan, personsFinding), read, "plan, moved=false"},
		{"the checks finish first", at(record.Verify, pending(), personsFinding), read, "verify, moved=false"},
		{"turns back after them", at(record.Test, pending(), personsFinding), read, "implement, moved=true"},
		{"before a push", at(record.Publish, approved, publishing, personsFinding), read, "implement"},
		{"out of a hold", at(record.CI, approved, published, held(record.CauseCI), personsFinding), read, "implement, held=false"},
		{"when done", at(record.Review, approved, ended(record.Done), personsFinding), read, "implement"},
		{"advice", at(record.Test, pending(), personsFinding, advice), read, "test"},
		{"a repair has heard it", at(record.Test, pending(), heardFinding), read, "test"},
		{"but it blocks an approved change", at(record.Review, approved, heardFinding), read, "implement"},
		{"polish is decided first", at(record.Test, green(), simplified(role.Changed), personsFinding), read, "test"},
		{"all that blocked is dismissed", at(record.Implement, rejected, held(record.CauseReviewRounds), dismissedFinding), read, "review, held=false"},
		{"another still blocks", at(record.Implement, rejected, dismissedFinding, reviewersFinding), read, "implement, moved=false"},
		{"dismissed after stalled repairs", at(record.Implement, rejected, stalled, stalled, dismissedFinding), read, "gate"},
		{"a stall that changed the tree", at(record.Implement, rejected, attempt(record.AttemptStalled), dismissedFinding), read, "implement, moved=false"},
		{"a dismissal mends no check", at(record.Implement, failed, stalled, dismissedFinding), read, "implement, moved=false"},
	})
}

func TestFindingEdited(t *testing.T) {
	edited, done := pipeline.FindingEdited{}, ended(record.Done)
	decide(t, []row{
		{"a run that is going", at(record.Test, pending(), personsFinding), edited, "test, advised=false"},
		{"blocks a finished run", at(record.Review, approved, done, personsFinding), edited, "done, next=resume, advised=true"},
		{"is dismissed again", at(record.Review, approved, done, dismissedFinding), edited, "done, next=apply"},
		{"on a pull request", at(record.CI, approved, published, done, dismissedFinding), edited, "done, next=publish"},
		{"frees a held run", at(record.Implement, rejected, held(record.CauseReviewRounds), dismissedFinding), edited, "needs_human, next=resume"},
		{"has no bearing on a hold", at(record.Gate, pending(), held(record.CauseGate), personsFinding), edited, "needs_human, advised=false"},
	})
}

func TestFindingsAreNumberedByTheirAuthor(t *testing.T) {
	findings := []record.Finding{{ID: "F1"}, {ID: "P1"}, {ID: "F2"}}
	if f, p := pipeline.NextFindingID(findings, "F"), pipeline.NextFindingID(findings, "P"); f != "F3" || p != "P2" {
		t.Errorf("got %s and %s", f, p)
	}
}
