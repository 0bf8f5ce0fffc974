package controller

import (
	"slices"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// stageForFindings is where people's findings send the run, or empty: to a repair that has yet
// to hear one, or back to the reviewer once all that blocked is dismissed.
func stageForFindings(run *record.Run) record.State {
	last := run.LastAttempt()
	if last == nil || run.Polishing() {
		return ""
	}
	unheard := slices.ContainsFunc(run.Findings, func(f record.Finding) bool {
		return awaitsRepair(run, f) || f.Blocks() && last.Status == record.AttemptApproved
	})
	switch {
	case unheard && slices.Contains([]record.State{record.Test, record.Review, record.Publish, record.CI}, run.Stage):
		return record.Implement
	case run.Stage != record.Implement || slices.ContainsFunc(run.Findings, record.Finding.Blocks):
	case last.Status == record.AttemptRejected:
		return record.Review
	case last.Status == record.AttemptStalled && stalledOnReview(run):
		return record.Gate // Such an attempt has no verdicts of its own.
	}
	return ""
}

// awaitsRepair holds for a blocking finding that a person wrote or changed after the latest repair began.
func awaitsRepair(run *record.Run, f record.Finding) bool {
	said, repairs := f.LastByPerson(), run.Finished(role.Implementer)
	return f.Blocks() && said != nil && (len(repairs) == 0 || said.At.After(repairs[len(repairs)-1].StartedAt))
}

// stalledOnReview is whether the repairs since a rejection have left its tree as it was.
func stalledOnReview(run *record.Run) bool {
	for _, attempt := range slices.Backward(run.Attempts) {
		if attempt.Status != record.AttemptStalled {
			return attempt.Status == record.AttemptRejected && attempt.Tree == run.LastAttempt().Tree
		}
	}
	return false
}

// followFindings takes the run there, out of an ending that no longer holds.
func followFindings(run *record.Run) (moved bool) {
	stage := stageForFindings(run)
	if stage != "" {
		run.State, run.Stage, run.Hold = stage, stage, nil
	}
	return stage != ""
}
