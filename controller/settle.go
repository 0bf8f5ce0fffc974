package controller

import (
	"strings"
	"time"

	"gh-factory/controller/record"
)

// settle applies a person's approval or answer to the run's hold, and clears a hold that is thereby settled.
func settle(run *record.Run, with Resumption) error {
	if run.Hold != nil && isCheckedAgain(run.Hold.Cause, with) {
		run.Hold = nil
	}
	if note := strings.TrimSpace(unixLines(with.Note)); with.Note != "" {
		run.Task.Notes = append(run.Task.Notes, note)
		if note == "" {
			return setupErrorf("the note is empty: give --note some words")
		} else if len(taskFile(run.Task)) > maxTaskBytes {
			return setupErrorf("with this note, %w", errTaskTooLong)
		} else if err := checkText("note", with.Note); err != nil {
			return err
		}
	}
	answer := strings.TrimSpace(unixLines(with.Answer))
	switch {
	case with.Approve && with.Answer != "":
		return setupErrorf("--approve accepts the work as it stands, and --answer asks for a change: give one of them")
	case with.Approve:
		return settleByApproval(run)
	case answer != "":
		return settleByAnswer(run, answer)
	case with.Answer != "":
		return setupErrorf("the answer is empty: give --answer some words")
	}
	return nil
}

// isCheckedAgain tells the holds that a resumed run meets again by itself, before any call, if their cause remains.
func isCheckedAgain(cause record.Cause, with Resumption) bool {
	return cause == record.CauseBudget || cause == record.CauseCI || cause == record.CauseAttempts ||
		(cause == record.CausePullRequest || cause == record.CauseTasks) && !with.Approve
}

func settleByApproval(run *record.Run) error {
	if run.Hold == nil || len(run.Hold.Subjects) == 0 {
		return setupErrorf("run %s has nothing to approve%s", run.ID, instead(run))
	}
	for _, subject := range run.Hold.Subjects {
		run.Approvals = append(run.Approvals, record.Approval{Subject: subject, At: time.Now().UTC()})
	}
	run.Hold = nil
	return nil
}

func settleByAnswer(run *record.Run, answer string) error {
	if run.Hold == nil || !takesAnswer(run, *run.Hold) {
		return setupErrorf("run %s is not waiting for an answer%s", run.ID, instead(run))
	}
	if err := checkText("answer", answer); err != nil {
		return err
	}
	question := strings.Join(append([]string{run.Hold.Reason}, run.Hold.Questions...), "\n")
	run.Task.Answers = append(run.Task.Answers, record.Answer{Question: question, Text: answer})
	if len(taskFile(run.Task)) > maxTaskBytes {
		return setupErrorf("with this answer, %w", errTaskTooLong)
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

func takesAnswer(run *record.Run, held record.Hold) bool {
	switch held.Cause {
	case record.CauseQuestions, record.CauseDeclined, record.CauseRisk, record.CauseBreakdown:
		return true
	case record.CauseBlocked, record.CauseGate, record.CauseProof:
		return run.PullRequest != nil || taskTally(run).Attempts < run.Settings.Budget.MaxAttempts
	}
	return false
}

func instead(run *record.Run) string {
	if run.Next == "" {
		return ": it is " + string(run.State)
	}
	return "; it goes on with: " + run.Next
}
