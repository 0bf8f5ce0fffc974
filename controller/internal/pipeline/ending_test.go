package pipeline_test

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

func TestEnded(t *testing.T) {
	done, fault := pipeline.Ended{}, errors.New("it broke")
	by := func(cause error) pipeline.Ended { return pipeline.Ended{Cause: cause} }
	hold := func(cause record.Cause) pipeline.Ended { return by(stop.Holdf(cause, "why")) }
	toApprove := func(run *record.Run) { run.NextStep.Action = record.ActionApprove }
	decide(t, []row{
		{"approved", at(record.Review, approved), done, "done, next=apply, advised=true, stage=review, text~the reviewer approved"},
		{"with late findings", at(record.Review, attempt(record.AttemptApproved, reviewed(false, true))), done, "done, text~advice"},
		{"no change is needed", at(record.Implement, attempt(record.AttemptNotNeeded, empty)), done, "done, next=, text~no change is needed: its account"},
		{"by any task", at(record.Tasks, project), done, "done, next=, text~project's tasks"},
		{"published", at(record.CI, approved, published, ci(record.CIGreen)), done, "done, next=, text~CI is green"},
		{"and not watched", at(record.Publish, approved, published), done, "done, next=, text~CI was not watched"},
		{"waiting", at(record.Approve), by(stop.Wait("the plan is ready")), "waiting, next=resume, held=false, text~the plan is ready"},
		{"failed", at(record.Plan), by(fault), "failed, next=resume, stage=plan, text~it broke"},
		{"on GitHub", at(record.Publish, approved, publishing), by(fault), "failed, text~/runs/r/patch.diff"},
		{"on a full disk", at(record.Plan), by(syscall.ENOSPC), "failed, text~Free some space"},
		{"beyond a resume", at(record.Baseline), by(stop.Again(fault)), "failed, next=start_again"},
		{"cancelled", at(record.Verify), by(stop.Cancelled), "cancelled, next=resume, text~at the verify stage"},
		{"a hold outlasts that", at(record.Approve, held(record.CauseRisk, "plan 3"), toApprove), by(stop.Cancelled), "cancelled, held=true, next=approve"},
		{"a stop from within a turn", at(record.Plan), by(fmt.Errorf("call: %w", stop.Holdf(record.CauseBudget, "why"))), "needs_human, held=true, next=resume"},
		{"cannot be published", at(record.Publish, approved, publishing), hold(record.CausePullRequest), "needs_human, next=apply"},
		{"an open pull request is not finished by hand", at(record.Implement, rejected, published), hold(record.CauseReviewRounds), "needs_human, next=start_again"},
		{"a project's task is not applied", at(record.Review, ofProject, approved), done, "done, next="},
		{"nor started again", at(record.Baseline, ofProject), by(stop.Again(fault)), "failed, next="},
		{"but answered", at(record.Triage, ofProject), hold(record.CauseQuestions), "needs_human, next=answer"},
	})
}

func TestTakenUp(t *testing.T) {
	run := at(record.Gate, held(record.CauseGate))
	run.Reason = "why"
	got := next(t, run, pipeline.TakenUp{}).Run
	if got.State != record.Gate || got.Reason != "" || got.NextStep.Action != record.ActionResume || got.Hold == nil {
		t.Errorf("state %s, reason %q, next %v, hold %v", got.State, got.Reason, got.NextStep, got.Hold)
	}
}
