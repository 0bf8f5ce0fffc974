package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// The limits of the repair loop. They are counted from the record, so a restart refills nothing.
const (
	failuresPerWorker = 2
	maxReviewRounds   = 3
)

const blockedReason = "the implementer is blocked"

func (d *driver) implement(ctx context.Context) (result, error) {
	if err := d.checkLimits(); err != nil {
		return result{}, err
	}
	worker := d.chooseWorker()
	d.editing = false
	said, err := consult[role.Implementation](ctx, d, worker)
	failure, _ := errors.AsType[*agent.Failure](err)
	looped := failure != nil && failure.Kind == agent.FailureLoop
	if looped {
		said = role.Implementation{Outcome: role.Changed, Summary: "It was cut short: " + failure.Cause + "."}
	} else if err != nil {
		return result{}, d.keepUnfinished(ctx, worker, err)
	}
	attempt := record.Attempt{
		Number: len(d.run.Attempts) + 1, Model: worker.Model, Status: record.AttemptPending,
		Title: markdown.OneLine(cmp.Or(said.Title, d.run.Task.Title)), Summary: said.Summary,
	}
	// The work is paid for, so Ctrl-C waits until it is stored.
	if err := d.capture(context.WithoutCancel(ctx), &attempt); err != nil {
		return result{}, err
	}
	// Such a summary explains why the repair did nothing, and would become the commit's message.
	if last := d.run.LastAttempt(); said.Outcome == role.NoChangeNeeded && attempt.Patch != "" && last != nil && last.Tree == attempt.Tree && last.Status != record.AttemptBlocked {
		attempt.Title, attempt.Summary = last.Title, last.Summary
	}
	// A repair of a project is a small part of what its commit holds.
	if d.run.Project != nil && said.Outcome != role.Blocked && !looped {
		attempt.Title, attempt.Summary = describeProject(d.run)
	}
	stalled := looped || repeatsFailure(d.run.LastAttempt(), &attempt, said.Outcome)
	if last := d.run.LastAttempt(); stalled && last != nil && last.Tree == attempt.Tree {
		// The next attempt needs to hear them again.
		attempt.Checks, attempt.Violations = last.Checks, last.Violations
	}
	d.run.Attempts = append(d.run.Attempts, attempt)
	if stalled {
		d.run.LastAttempt().Status = record.AttemptStalled
		why := map[bool]string{true: said.Summary, false: "It changed nothing, so it fails as the last one did."}[looped]
		return result{repair, fmt.Sprintf("attempt %d: %s", attempt.Number, why)}, nil
	}
	if len(attempt.LeftOut) > 0 {
		d.warn("left out of the change as build output: " + strings.Join(attempt.LeftOut, ", "))
	}
	return judgeAttempt(d.run, said.Outcome)
}

// keepUnfinished stores the edits of a conversation that a cap stopped, for the next to go on from. It returns cause.
func (d *driver) keepUnfinished(ctx context.Context, worker config.Model, cause error) error {
	held, _ := errors.AsType[*hold](interruption(ctx, cause))
	if capped := held != nil && held.Cause == record.CauseBudget || errors.As(cause, new(parked)); !capped || !d.editing {
		return cause
	}
	ctx = context.WithoutCancel(ctx)
	before, beforeErr := d.currentTree(ctx)
	if tree, _, err := d.snapshot(ctx); cmp.Or(beforeErr, err) != nil || tree == before {
		return cause
	}
	attempt := record.Attempt{
		Number: len(d.run.Attempts) + 1, Model: worker.Model, Status: record.AttemptInterrupted,
		Title: markdown.OneLine(d.run.Task.Title), Summary: "The work is unfinished: it was stopped here, and goes on from these edits.",
	}
	if err := d.capture(ctx, &attempt); err != nil {
		return err
	}
	d.run.Attempts = append(d.run.Attempts, attempt)
	return cause
}

// repeatsFailure spares the checks and two roles a tree that they have refused. An implementer may still dispute a review.
func repeatsFailure(last, attempt *record.Attempt, outcome role.Outcome) bool {
	if last == nil || last.Tree != attempt.Tree || len(attempt.Files) == 0 || outcome == role.Blocked || last.Checks == nil {
		return false
	}
	if slices.ContainsFunc(last.Checks.Results, record.Check.Blocks) {
		return true
	}
	return outcome == role.Changed && (last.Status == record.AttemptRejected || last.Status == record.AttemptStalled)
}

// judgeAttempt believes git over the implementer on whether anything changed.
func judgeAttempt(run *record.Run, outcome role.Outcome) (result, error) {
	attempt := run.LastAttempt()
	// Taking back a change that was refused is giving up, whatever it is called.
	gaveUp := outcome == role.NoChangeNeeded && len(attempt.Files) == 0 && len(run.Attempts) > 1 &&
		(run.Attempts[len(run.Attempts)-2].Status.Failed() || run.Attempts[len(run.Attempts)-2].Status == record.AttemptUnproven || run.PullRequest != nil || run.Project != nil) && len(run.Attempts[len(run.Attempts)-2].Files) > 0
	switch {
	case outcome == role.Blocked || gaveUp:
		attempt.Status = record.AttemptBlocked
		return result{}, &hold{Hold: record.Hold{Cause: record.CauseBlocked, Reason: blockedReason + ": " + attempt.Summary}}
	case len(attempt.Files) > 0:
		return result{proceed, fmt.Sprintf("attempt %d changed %s", attempt.Number, text.Pluralize(len(attempt.Files), "file"))}, nil
	case outcome == role.NoChangeNeeded:
		attempt.Status = record.AttemptNotNeeded
		return result{finished, "no change is needed"}, nil
	}
	attempt.Status = record.AttemptEmpty
	return result{repair, fmt.Sprintf("attempt %d changed nothing", attempt.Number)}, nil
}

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
