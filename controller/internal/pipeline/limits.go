package pipeline

import (
	"fmt"
	"slices"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

// The limits of the repair loop. They are counted from the record, so a restart refills nothing.
const (
	failuresPerModel = 2
	maxReviewRounds  = 3
	// MaxCIRepairs is for all of a task's runs.
	MaxCIRepairs = 3
	// maxMerges ends a chase after a branch that moves faster than the checks run.
	maxMerges = 10
)

func (t *transition) checkLimits() error {
	if len(ReviewRounds(t.run)) >= maxReviewRounds {
		return stop.Holdf(record.CauseReviewRounds, "the reviewer still blocks the change after %d rounds: %s", maxReviewRounds, t.run.BlockingFindings())
	}
	used, limit := budget.TaskTally(t.run).Attempts, t.run.Settings.Budget.MaxAttempts
	if used < limit {
		return nil
	}
	reason, last := fmt.Sprintf("all %d attempts are used", used), "the last"
	if used == 1 {
		reason, last = "its one attempt is used", "that one"
	}
	if t.change != nil && t.change.Carried == "" && t.change.Status != record.AttemptApproved {
		reason += "; in " + last + ", " + shortfall(t.run, t.change)
	}
	held := stop.Holdf(record.CauseAttempts, "%s", reason)
	held.Next = record.Step{Action: record.ActionResume, Raise: config.Budget{MaxAttempts: used + limit}}
	return held
}

// CheckMerges is nil while the change may be merged with others' commits once more.
func CheckMerges(run *record.Run) error {
	merges := slices.DeleteFunc(slices.Clone(run.Attempts), func(attempt record.Attempt) bool { return attempt.Carried == "" || attempt.Tasks != nil })
	if len(merges) >= maxMerges {
		return stop.Holdf(record.CausePullRequest, "the branches have moved %d times while the change was checked", maxMerges)
	}
	return nil
}

// shortfall says what was wrong with an attempt.
func shortfall(run *record.Run, attempt *record.Attempt) string {
	switch {
	case attempt.Status == record.AttemptRejected:
		return "the reviewer found: " + run.BlockingFindings()
	case attempt.Status == record.AttemptUnproven:
		return attempt.Proof.Reason
	case attempt.Status == record.AttemptQuestioned:
		return attempt.Proof.Concerns[0].String()
	case attempt.Status == record.AttemptStalled && run.BlockingFindings() != "":
		return "this stayed open: " + run.BlockingFindings()
	case attempt.Status == record.AttemptEmpty:
		return "no file changed"
	case len(attempt.Violations) > 0:
		return Messages(attempt.Violations)
	case attempt.Checks != nil:
		return "this failed: " + CommandsWhere(attempt.Checks.Results, record.Check.Blocks)
	}
	return "the implementer said: " + attempt.Summary
}

// Implementer is the model whose turn it is, and the number of failures that led to it.
func Implementer(run *record.Run) (model config.Model, failures int) {
	for _, attempt := range run.Attempts {
		if attempt.Status.Failed() {
			failures++
		}
	}
	ladder := run.Settings.Models.Ladder(role.Of(run).Triage.Complexity)
	return ladder[min(failures/failuresPerModel, len(ladder)-1)], failures
}
