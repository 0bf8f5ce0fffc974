package controller

import (
	"fmt"
	"slices"
	"strconv"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// The limits of the repair loop. They are counted from the record, so a restart refills nothing.
const (
	failuresPerWorker = 2
	maxReviewRounds   = 3
)

func (d *driver) checkLimits() error {
	if len(reviewed(d.run)) >= maxReviewRounds {
		return &hold{Hold: record.Hold{
			Cause:  record.CauseReviewRounds,
			Reason: fmt.Sprintf("the reviewer still blocks the change after %d rounds: %s", maxReviewRounds, blockingFindings(d.run)),
		}}
	}
	used, limit := taskTally(d.run).Attempts, d.run.Settings.Budget.MaxAttempts
	if used < limit {
		return nil
	}
	held := &hold{Hold: record.Hold{Cause: record.CauseAttempts, Reason: fmt.Sprintf("all %d attempts are used", used)}}
	last := d.run.LastAttempt()
	stuck := last != nil && last.Carried == "" && last.Status != record.AttemptApproved
	if stuck {
		held.Reason += "; in the last, " + shortfall(d.run)
	}
	// Finishing by hand is no way on for a pull request that is open.
	if !stuck || d.run.PullRequest != nil {
		held.raise = []string{"--max-attempts", strconv.Itoa(used + limit)}
	}
	return held
}

// shortfall says what was wrong with the last attempt.
func shortfall(run *record.Run) string {
	attempt := run.LastAttempt()
	switch {
	case attempt.Status == record.AttemptRejected:
		return "the reviewer found: " + blockingFindings(run)
	case attempt.Status == record.AttemptUnproven:
		return attempt.Proof.Reason
	case attempt.Status == record.AttemptStalled && blockingFindings(run) != "":
		return "this stayed open: " + blockingFindings(run)
	case attempt.Status == record.AttemptEmpty:
		return "no file changed"
	case len(attempt.Violations) > 0:
		return messagesOf(attempt.Violations)
	case attempt.Checks != nil:
		return "this failed: " + commandsWhere(attempt.Checks.Results, record.Check.Blocks)
	}
	return "the implementer said: " + attempt.Summary
}

func (d *driver) chooseWorker() config.Model {
	failures := 0
	for _, attempt := range d.run.Attempts {
		if attempt.Status.Failed() {
			failures++
		}
	}
	ladder := d.run.Settings.Models.Ladder(latest[role.Assessment](d.run).Complexity)
	worker := ladder[min(failures/failuresPerWorker, len(ladder)-1)]
	if last := d.run.LastAttempt(); last != nil && last.Model != "" && last.Model != worker.Model {
		d.note("%s takes over from %s after %d failed attempts", worker.Model, last.Model, failures)
	}
	return worker
}

// ownAttempts counts the implementer's turns.
func ownAttempts(run *record.Run) int {
	return len(slices.DeleteFunc(slices.Clone(run.Attempts), func(attempt record.Attempt) bool {
		return attempt.Carried != "" || attempt.Polish || attempt.Status == record.AttemptInterrupted
	}))
}
