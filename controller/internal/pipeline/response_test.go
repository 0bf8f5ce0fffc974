package pipeline_test

import (
	"reflect"
	"strings"
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

func TestWhatSettlesEachHold(t *testing.T) {
	const stays, refused = "needs_human, held=true", "refused"
	goes := func(stage record.State) string { return "needs_human, held=false, stage=" + string(stage) }
	for _, c := range []struct {
		cause                   record.Cause
		stage                   record.State
		subjects                []string
		resume, approve, answer string
	}{
		{record.CauseQuestions, record.Triage, nil, stays, refused, goes(record.Triage)},
		{record.CauseDeclined, record.Triage, nil, stays, refused, goes(record.Triage)},
		{record.CauseRisk, record.Approve, []string{"plan 3"}, stays, goes(record.Approve), goes(record.Plan)},
		{record.CauseBreakdown, record.Tasks, []string{"breakdown 1"}, stays, goes(record.Tasks), goes(record.Split)},
		{record.CauseBlocked, record.Implement, nil, stays, refused, goes(record.Implement)},
		{record.CauseGate, record.Gate, []string{"scope x"}, stays, goes(record.Gate), goes(record.Implement)},
		{record.CauseGate, record.Gate, nil, stays, refused, goes(record.Implement)},
		{record.CauseProof, record.Prove, []string{"unproven t1"}, stays, goes(record.Prove), goes(record.Implement)},
		{record.CauseReviewRounds, record.Implement, nil, stays, refused, refused},
		{record.CauseAttempts, record.Implement, nil, goes(record.Implement), refused, refused},
		{record.CauseBudget, record.Test, nil, goes(record.Test), refused, refused},
		{record.CauseCI, record.CI, nil, goes(record.CI), refused, refused},
		{record.CausePullRequest, record.Publish, []string{"publish t1"}, goes(record.Publish), goes(record.Publish), refused},
		{record.CauseTasks, record.Tasks, []string{"leave out a"}, goes(record.Tasks), goes(record.Tasks), refused},
	} {
		run, name := at(c.stage, pending(), held(c.cause, c.subjects...)), string(c.cause)
		decide(t, []row{
			{name + " resume", run, pipeline.Response{}, c.resume},
			{name + " approve", run, pipeline.Response{Approve: true}, c.approve},
			{name + " answer", run, pipeline.Response{Answer: "so"}, c.answer},
		})
		if got := pipeline.GoesOnAlone(run); got != (c.resume != stays) {
			t.Errorf("GoesOnAlone is %t for %s", got, name)
		}
	}
}

func TestResponseIsRefusedWithItsCause(t *testing.T) {
	risky, long := at(record.Approve, held(record.CauseRisk, "plan 3")), strings.Repeat("x", taskfile.MaxBytes)
	spent := []edit{maxAttempts(1), pending(), held(record.CauseBlocked)}
	decide(t, []row{
		{"both", risky, pipeline.Response{Approve: true, Answer: "so"}, "refused, text~give one of them"},
		{"a blank answer", risky, pipeline.Response{Answer: " \r\n"}, "refused, text~answer is empty"},
		{"a blank note", risky, pipeline.Response{Note: " \n"}, "refused, text~note is empty"},
		{"a long answer", risky, pipeline.Response{Answer: long}, "refused, text~with this answer"},
		{"a long note", risky, pipeline.Response{Note: long}, "refused, text~with this note"},
		{"an answer that is no text", risky, pipeline.Response{Answer: "a\x00b"}, "refused"},
		{"a note that is no text", risky, pipeline.Response{Note: "a\x00b"}, "refused"},
		{"no hold to approve", at(record.Test, ended(record.Failed)), pipeline.Response{Approve: true}, "refused, text~nothing to approve"},
		{"no hold to answer", at(record.Test, ended(record.Failed)), pipeline.Response{Answer: "so"}, "refused, text~not waiting for an answer"},
		{"no attempt to hear it", at(record.Implement, spent...), pipeline.Response{Answer: "so"}, "refused"},
		{"unless a pull request is open", at(record.Implement, append(spent, published)...), pipeline.Response{Answer: "so"}, "needs_human, held=false"},
	})
}

func TestResponseIsRecorded(t *testing.T) {
	run := at(record.Gate, held(record.CauseGate, "scope x", "scope y"))
	run.Hold.Questions = []string{"Which?"}
	// With room to spare, an append could write into the given run's arrays.
	run.Approvals, run.Task.Answers, run.Task.Notes = make([]record.Approval, 0, 4), make([]record.Answer, 0, 4), make([]string, 0, 4)
	approved := next(t, run, pipeline.Response{Approve: true, At: noon}).Run
	answered := next(t, run, pipeline.Response{Answer: " one\r\ntwo\n", Note: "a\r\nb "}).Run
	for _, c := range [][2]any{
		{approved.Approvals, []record.Approval{{Subject: "scope x", At: noon}, {Subject: "scope y", At: noon}}},
		{answered.Task.Answers, []record.Answer{{Question: "why\nWhich?", Text: "one\ntwo", Cause: record.CauseGate}}},
		{answered.Task.Notes, []string{"a\nb"}},
		{len(answered.Approvals), 0},
		{run.Approvals[:1][0].Subject + run.Task.Answers[:1][0].Text + run.Task.Notes[:1][0], ""},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("got %+v, want %+v", c[0], c[1])
		}
	}
}

func TestWhichRunsARetryResumes(t *testing.T) {
	for _, c := range []struct {
		name string
		stop edit
		next record.Action
		want bool
	}{
		{"failed", ended(record.Failed), record.ActionResume, true},
		{"failed for good", ended(record.Failed), record.ActionStartAgain, false},
		{"done", ended(record.Done), record.ActionApply, false},
		{"out of money", held(record.CauseBudget), record.ActionResume, true},
		{"out of attempts, which a new run would share", held(record.CauseAttempts), record.ActionStartAgain, true},
		{"held by its pull request", held(record.CausePullRequest), record.ActionResume, true},
		{"held by it for good", held(record.CausePullRequest), record.ActionStartAgain, false},
		{"held by it for an approval", held(record.CausePullRequest, "publish t1"), record.ActionApprove, false},
		{"waiting for an answer", held(record.CauseQuestions), record.ActionAnswer, false},
	} {
		run := at(record.Test, c.stop)
		run.NextStep.Action = c.next
		if got := pipeline.RetryResumes(run); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}
