package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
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
		why := "It changed nothing, so it fails as the last one did."
		if looped {
			why = said.Summary
		}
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
	switch {
	case outcome == role.Blocked || outcome == role.NoChangeNeeded && tookBack(run):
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

// tookBack tells an attempt that undid a change which was refused or is wanted. That is giving up, whatever it is called.
func tookBack(run *record.Run) bool {
	if len(run.Attempts) < 2 || len(run.LastAttempt().Files) > 0 {
		return false
	}
	before := run.Attempts[len(run.Attempts)-2]
	refused := before.Status.Failed() || before.Status == record.AttemptUnproven
	return len(before.Files) > 0 && (refused || run.PullRequest != nil || run.Project != nil)
}
