package pipeline_test

import (
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

func noCI(run *record.Run) { run.Settings.CI.Enabled = false }

func ci(outcome record.CIOutcome) edit {
	return func(run *record.Run) { run.PullRequest.CI = &record.CIResult{Outcome: outcome} }
}

func TestOnlyAReviewedTreeIsPublished(t *testing.T) {
	enter, late := pipeline.Entering{}, attempt(record.AttemptApproved, reviewed(false, true))
	with := func(edits ...edit) *record.Run { return at(record.Publish, append(edits, publishing)...) }
	decide(t, []row{
		{"approved", with(approved), enter, "publish"},
		{"no change", with(), enter, "refused"},
		{"rejected", with(rejected), enter, "refused"},
		{"a newer tree", with(approved, pending()), enter, "refused"},
		{"failing checks", with(attempt(record.AttemptApproved, failing)), enter, "refused"},
		{"no checks", with(attempt(record.AttemptApproved, asFirst)), enter, "refused"},
		{"another tree's checks", with(attempt(record.AttemptApproved, func(a *record.Attempt) { a.Checks.Tree = "other" })), enter, "refused"},
		{"a person's finding", with(approved, personsFinding), enter, "refused"},
		{"without the reviewer's word", with(late), enter, "hold pull_request, subjects=publish t1, next=approve"},
		{"with a person's in its place", with(late, approval("publish t1")), enter, "publish"},
		{"the publish job finds a violation", with(approved), pipeline.UploadRefused{Violations: []record.Violation{{Message: "a key"}}},
			"failed, stage=gate, status=gate_failed, next=start_again, text~a key"},
	})
}

func TestPublish(t *testing.T) {
	run := at(record.Publish, approved, publishing)
	decide(t, []row{
		{"pushed", run, worked, "ci"},
		{"CI is not watched", at(record.Publish, approved, publishing, noCI), worked, "done"},
		{"but others' commits still count", at(record.Publish, approved, publishing, noCI), signal(pipeline.Merged), "profile"},
		{"offered as a patch", run, signal(pipeline.Finished), "done"},
		{"others' commits", run, signal(pipeline.Merged), "profile"},
		{"feedback to answer", run, signal(pipeline.Rework), "implement"},
	})
}

func TestPublishRequested(t *testing.T) {
	for _, c := range []struct {
		name  string
		edits []edit
		stage record.State
		done  bool
	}{
		{"the first time", []edit{publishing, held(record.CausePullRequest)}, record.Publish, false},
		{"again", []edit{published}, record.CI, false},
		{"again, without CI", []edit{published, noCI}, record.CI, true},
		{"after a failure", []edit{published, noCI, ended(record.Failed)}, record.CI, false},
		{"a newer tree", []edit{published, noCI, approved}, record.Publish, false},
		{"feedback is unanswered", []edit{published, feedback}, record.Publish, false},
		{"a dismissal has to show", []edit{published, noCI, dismissedFinding}, record.Publish, false},
	} {
		d := next(t, at(record.Review, append([]edit{approved, ended(record.Done)}, c.edits...)...), pipeline.PublishRequested{})
		if d.Run.Stage != c.stage || d.Done != c.done || d.Run.Hold != nil || d.Stop != nil {
			t.Errorf("%s: stage %s, done %t, hold %v, stop %v", c.name, d.Run.Stage, d.Done, d.Run.Hold, d.Stop)
		}
	}
}

func TestCI(t *testing.T) {
	watched := pipeline.Outcome{Feedback: []record.Feedback{{ID: "C1"}}, HowToRevise: "/factory revise"}
	with := func(outcome record.CIOutcome, edits ...edit) *record.Run {
		return at(record.CI, append([]edit{approved, published, ci(outcome)}, edits...)...)
	}
	repairs := func(earlier, own int) edit {
		return func(run *record.Run) { run.Publishing.Earlier.CIRepairs, run.Publishing.CIRepairs = earlier, own }
	}
	// The repair of this commit came back with nothing to push.
	again := next(t, with(record.CIFailed), watched).Run
	again.State, again.Stage = record.CI, record.CI
	const needsPerson = "hold ci, next=resume, ci_repairs=0, feedback=0"
	decide(t, []row{
		{"green", with(record.CIGreen), watched, "done, warnings=0, stage=ci"},
		{"fails on the base", with(record.CIFailsOnBase), watched, "done, feedback=0"},
		{"superseded", with(record.CISuperseded), watched, "done"},
		{"none", with(record.CINone), watched, "done, warnings=1"},
		{"pending", with(record.CIPending), watched, "waiting, next=resume"},
		{"awaits approval", with(record.CIAwaitingApproval), watched, needsPerson + ", text~example.com/pull/1"},
		{"cancelled", with(record.CICancelled), watched, needsPerson},
		{"infrastructure", with(record.CIInfrastructure), watched, needsPerson + ", text~pull/1/checks"},
		{"failed", with(record.CIFailed), watched, "implement, ci_repairs=1, feedback=1, setback=true"},
		{"the same commit again", &again, watched, "hold ci, ci_repairs=1, text~nothing to change"},
		{"the third repair", with(record.CIFailed, repairs(1, 1)), watched, "implement, ci_repairs=2"},
		{"no fourth in all the task's runs", with(record.CIFailed, repairs(2, 1)), watched, "hold ci, text~/factory revise"},
		{"the base moved", at(record.CI, approved, published), signal(pipeline.Merged), "profile"},
	})
}

func TestAChaseAfterAMovingBranchEnds(t *testing.T) {
	run := at(record.Publish, pending(), pending(carried, func(a *record.Attempt) { a.Tasks = []string{"a"} }))
	for range 10 {
		if err := pipeline.CheckMerges(run); err != nil {
			t.Fatal(err)
		}
		pending(carried)(run)
	}
	if err := pipeline.CheckMerges(run); stop.CauseOf(err) != record.CausePullRequest {
		t.Errorf("after ten merges: %v", err)
	}
}
