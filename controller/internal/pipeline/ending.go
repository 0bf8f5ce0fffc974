package pipeline

import (
	"cmp"
	"errors"
	"path/filepath"

	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

// Ended is the one way in which a run ends. Cause is nil when it is done.
type Ended struct{ Cause error }

func (e Ended) decide(t *transition) {
	run, how := t.run, &stop.Stop{State: record.Failed}
	if e.Cause == nil {
		how.State = record.Done
	}
	errors.As(e.Cause, &how)
	next := record.Step{Action: record.ActionResume}
	switch run.State = how.State; how.State {
	case record.Done:
		if run.Reason, next = run.Standing().Reason, (record.Step{}); run.PullRequest == nil {
			next.Action = record.ActionApply
		}
	case record.Waiting:
		run.Reason = e.Cause.Error()
	case record.NeedsHuman:
		run.Reason, run.Hold = how.Hold.Reason, how.Hold
		next = cmp.Or(how.Next, record.Step{Action: t.actionForHold()})
	case record.Cancelled:
		// A hold stays in place, and with it the step that settles it.
		if run.Reason = "cancelled at the " + string(run.Stage) + " stage"; run.Hold != nil {
			return
		}
	default:
		if run.Reason, next = stop.WithDiskHint(e.Cause).Error(), cmp.Or(how.Next, next); OnGitHub(run) {
			run.Reason += "\nThe patch is safe in " + filepath.Join(run.Dir, record.PatchFile)
		}
	}
	t.advise(next)
}

func (t *transition) actionForHold() record.Action {
	switch run := t.run; {
	case run.Hold.Cause == record.CauseBudget || run.Hold.Cause == record.CauseCI:
		return record.ActionResume
	case len(run.Hold.Subjects) > 0:
		return record.ActionApprove
	case TakesAnswer(run):
		return record.ActionAnswer
	case run.Reviewed():
		return record.ActionApply
	case run.Tree != "" && run.PullRequest == nil:
		return record.ActionApplyUnreviewed
	}
	return record.ActionStartAgain
}

// advise offers a project's task and a replay nothing but to resume, as neither delivers a change, and offers to apply only a change that there is, and only once.
func (t *transition) advise(next record.Step) {
	applies := next.Action == record.ActionApply || next.Action == record.ActionApplyUnreviewed
	if (t.run.Parent != "" || t.run.Replay != nil) && !next.Resumes() || applies && (t.run.Tree == "" || t.run.AppliedBranch() != "") {
		next = record.Step{}
	}
	t.run.NextStep, t.Advised = next, true
}

// ChangeApplied is a person's taking the change to a local branch.
type ChangeApplied struct{ To record.LocalBranch }

// A run that has a pull request or a project still has that to see to.
func (e ChangeApplied) decide(t *transition) {
	run := t.run
	if run.Applied = &e.To; run.State.Ended() && run.Tree == e.To.Tree && run.PullRequest == nil && run.Parent == "" {
		t.advise(record.Step{})
	}
}
