package stage

import (
	"cmp"
	"context"
	"errors"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Workspace is where the implementer works.
type Workspace interface {
	// Capture fills in the attempt's tree and patch.
	Capture(context.Context, *record.Attempt) error
	// HasEdits reports whether the workspace differs from an attempt, or from the base if that is nil.
	HasEdits(context.Context, *record.Attempt) bool
}

// capture stores the workspace as what would be the run's next attempt. The work is paid for, so Ctrl-C waits for that.
func capture(ctx context.Context, w Workspace, run *record.Run, attempt *record.Attempt) error {
	attempt.Number, attempt.Title = len(run.Attempts)+1, markdown.OneLine(attempt.Title)
	return w.Capture(context.WithoutCancel(ctx), attempt)
}

// Implement makes the next attempt, from the one before.
func Implement(agents Agents, w Workspace, note func(format string, args ...any)) Func {
	return func(ctx context.Context, run *record.Run, before *record.Attempt) (o pipeline.Outcome, _ error) {
		model, failures := pipeline.Implementer(run)
		if before != nil && before.Model != "" && before.Model != model.Model {
			note("%s takes over from %s after %d failed attempts", model.Model, before.Model, failures)
		}
		conversations := len(run.Invocations)
		err := agents.RunRole(ctx, role.Implementer, model, before)
		said := role.Of(run).Implementation
		if failure, _ := errors.AsType[*agent.Failure](err); failure != nil && failure.Kind == agent.FailureLoop {
			o.Signal, o.Summary = pipeline.Looped, "It was cut short: "+failure.Cause+"."
			said = &role.Implementation{Outcome: role.Changed, Summary: o.Summary}
		} else if err != nil && len(run.Invocations) > conversations {
			return o, keepUnfinished(ctx, w, run, before, model, err)
		} else if err != nil {
			return o, err
		}
		change := record.Attempt{Model: model.Model, Status: record.AttemptPending, Title: cmp.Or(said.Title, run.Task.Title), Summary: said.Summary}
		if err := capture(ctx, w, run, &change); err != nil {
			return o, err
		}
		switch {
		// A repair of a project is a small part of what its commit holds.
		case run.Project != nil && said.Outcome != role.Blocked && o.Signal != pipeline.Looped:
			change.Title, change.Summary = role.Of(run).Breakdown.Describe(run.Project)
		// Such a summary explains why the repair did nothing, and would become the commit's message.
		case said.Outcome == role.NoChangeNeeded && change.Patch != "" && before != nil && before.Tree == change.Tree && before.Status != record.AttemptBlocked:
			change.Title, change.Summary = before.Title, before.Summary
		}
		run.Attempts, o.Change = append(run.Attempts, change), change.Number
		return o, nil
	}
}

// keepUnfinished stores the edits of a conversation that a cap stopped, for the next to go on from. It returns cause.
func keepUnfinished(ctx context.Context, w Workspace, run *record.Run, before *record.Attempt, model config.Model, cause error) error {
	capped := stop.CauseOf(stop.Interruption(ctx, cause)) == record.CauseBudget || stop.StateOf(cause) == record.Waiting
	if !capped || !w.HasEdits(context.WithoutCancel(ctx), before) {
		return cause
	}
	unfinished := record.Attempt{
		Model: model.Model, Status: record.AttemptInterrupted, Title: run.Task.Title, Summary: "The work is unfinished: it was stopped here, and goes on from these edits.",
	}
	if err := capture(ctx, w, run, &unfinished); err != nil {
		return err
	}
	run.Attempts = append(run.Attempts, unfinished)
	return cause
}
