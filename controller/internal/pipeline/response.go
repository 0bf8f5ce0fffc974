package pipeline

import (
	"cmp"
	"strings"
	"time"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// Response is what a person brings to a stopped run. It clears a hold that it settles, or that the run will check again.
type Response struct {
	Approve      bool
	Answer, Note string
	At           time.Time
}

func (r Response) decide(t *transition) { t.Stop = r.apply(t.run) }

// apply returns why the response is refused, if it is.
func (r Response) apply(run *record.Run) error {
	if run.Hold != nil && r.isCheckedAgain(run.Hold.Cause) {
		run.Hold = nil
	}
	if note := strings.TrimSpace(taskfile.UnixLines(r.Note)); r.Note != "" {
		run.Task.Notes = append(run.Task.Notes, note)
		if note == "" {
			return stop.Setupf("the note is empty: give --note some words")
		} else if len(taskfile.Render(run.Task)) > taskfile.MaxBytes {
			return stop.Setupf("with this note, %w", taskfile.ErrTooLong)
		} else if err := taskfile.CheckText("note", r.Note); err != nil {
			return err
		}
	}
	answer := strings.TrimSpace(taskfile.UnixLines(r.Answer))
	switch {
	case r.Approve && r.Answer != "":
		return stop.Setupf("--approve accepts the work as it stands, and --answer asks for a change: give one of them")
	case r.Approve:
		return r.approve(run)
	case answer != "":
		return takeAnswer(run, answer)
	case r.Answer != "":
		return stop.Setupf("the answer is empty: give --answer some words")
	}
	return nil
}

// isCheckedAgain tells the holds that a resumed run meets again by itself, before any call, if their cause remains.
func (r Response) isCheckedAgain(cause record.Cause) bool {
	return cause == record.CauseBudget || cause == record.CauseCI || cause == record.CauseAttempts ||
		(cause == record.CausePullRequest || cause == record.CauseTasks) && !r.Approve
}

// GoesOnAlone reports whether a resume needs no approval and no answer to get past the run's hold.
func GoesOnAlone(run *record.Run) bool {
	return run.Hold == nil || Response{}.isCheckedAgain(run.Hold.Cause)
}

// RetryResumes reports whether a retry goes on with the stopped run, and does not start a new one.
func RetryResumes(run *record.Run) bool {
	held := run.Hold
	if held == nil {
		return run.NextStep.Resumes()
	}
	// A new run would share the attempts that are used, so it could only pay for another plan.
	return held.Cause == record.CauseAttempts || run.NextStep.Resumes() && GoesOnAlone(run) && len(held.Subjects) == 0
}

func (r Response) approve(run *record.Run) error {
	if run.Hold == nil || len(run.Hold.Subjects) == 0 {
		return stop.Setupf("run %s has nothing to approve%s", run.ID, stop.Instead(run))
	}
	for _, subject := range run.Hold.Subjects {
		run.Approvals = append(run.Approvals, record.Approval{Subject: subject, At: r.At})
	}
	run.Hold = nil
	return nil
}

func takeAnswer(run *record.Run, answer string) error {
	if !TakesAnswer(run) {
		return stop.Setupf("run %s is not waiting for an answer%s", run.ID, stop.Instead(run))
	}
	if err := taskfile.CheckText("answer", answer); err != nil {
		return err
	}
	question := strings.Join(append([]string{run.Hold.Reason}, run.Hold.Questions...), "\n")
	run.Task.Answers = append(run.Task.Answers, record.Answer{Question: question, Text: answer, Cause: run.Hold.Cause})
	if len(taskfile.Render(run.Task)) > taskfile.MaxBytes {
		return stop.Setupf("with this answer, %w", taskfile.ErrTooLong)
	}
	// An answer to a plan or a change that awaits approval asks for another one.
	switch run.Hold.Cause {
	case record.CauseRisk:
		run.Stage = record.Plan
	case record.CauseBreakdown:
		run.Stage = record.Split
	case record.CauseGate, record.CauseProof:
		run.Stage = record.Implement
	}
	run.Hold = nil
	return nil
}

// TakesAnswer reports whether words can settle the run's hold.
func TakesAnswer(run *record.Run) bool {
	switch cmp.Or(run.Hold, &record.Hold{}).Cause {
	case record.CauseQuestions, record.CauseDeclined, record.CauseRisk, record.CauseBreakdown:
		return true
	case record.CauseBlocked, record.CauseGate, record.CauseProof:
		return run.PullRequest != nil || budget.TaskTally(run).Attempts < run.Settings.Budget.MaxAttempts
	}
	return false
}

// PlanEdited is the plan as a person left it in its file.
type PlanEdited struct{ Plan role.Plan }

func (e PlanEdited) decide(t *transition) {
	e.Plan.Risk = t.Plan.Risk
	t.weighRisk(e.Plan)
	t.run.Planning.Plan = role.StandIns(e.Plan)[role.Planner]
}
