package stage_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// workspace holds the tree "t". Like git, it does nothing for a context that has ended.
type workspace struct {
	untouched bool
	err       error
}

func (w workspace) Capture(ctx context.Context, attempt *record.Attempt) error {
	attempt.Tree, attempt.Patch = "t", "patch.diff"
	return cmp.Or(ctx.Err(), w.err)
}

func (w workspace) HasEdits(ctx context.Context, _ *record.Attempt) bool {
	return ctx.Err() == nil && !w.untouched
}

func noNote(string, ...any) {}

func TestImplementDescribesItsAttempt(t *testing.T) {
	earlier := func(tree string, status record.AttemptStatus) *record.Run {
		return newRun(record.Attempt{Number: 1, Tree: tree, Status: status, Title: "Earlier", Summary: "earlier"})
	}
	project := func() *record.Run {
		run := newRun()
		run.Project, run.Implied[role.ProjectPlanner] = &record.Project{}, role.StandIns(role.Breakdown{Title: "The goal"})[role.ProjectPlanner]
		return run
	}
	for _, c := range []struct {
		name        string
		run         *record.Run
		outcome     role.Outcome
		title, want string
	}{
		{"in the implementer's words, on one line", newRun(), role.Changed, "Fix\nit", "Fix it"},
		{"or the task's", newRun(), role.Changed, "", "The task"},
		{"a dispute keeps the commit's message", earlier("t", record.AttemptRejected), role.NoChangeNeeded, "Own", "Earlier"},
		{"unless the tree is new", earlier("other", record.AttemptRejected), role.NoChangeNeeded, "Own", "Own"},
		{"or that only said why it was blocked", earlier("t", record.AttemptBlocked), role.NoChangeNeeded, "Own", "Own"},
		{"a project's repair describes the whole", project(), role.Changed, "Own", "The goal"},
		{"unless it is blocked", project(), role.Blocked, "Own", "Own"},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		cancel() // Work that is paid for is stored all the same.
		number, said := len(c.run.Attempts)+1, role.Implementation{Outcome: c.outcome, Title: c.title, Summary: "own"}
		o, err := stage.Implement(agents{run: c.run, artifact: said}, workspace{}, noNote)(ctx, c.run, c.run.LastAttempt())
		check(t, err)
		got := c.run.LastAttempt()
		if o.Change != number || got.Number != number || got.Status != record.AttemptPending || got.Tree != "t" || got.Title != c.want || (got.Summary == "earlier") != (c.want == "Earlier") {
			t.Errorf("%s: got %+v, %+v", c.name, o, got)
		}
	}
}

func TestImplementAfterAFailure(t *testing.T) {
	capped, waiting := stop.Holdf(record.CauseBudget, "cap"), stop.Wait("the day's cap")
	for _, c := range []struct {
		name       string
		agents     agents
		workspace  workspace
		cause, err error
		kept       record.AttemptStatus
	}{
		{name: "a model's failure keeps nothing", agents: agents{err: errBroken}, err: errBroken},
		{name: "nor does Ctrl-C", agents: agents{err: context.Canceled}, cause: stop.Cancelled, err: context.Canceled},
		{name: "a cap keeps the edits", agents: agents{err: capped}, err: capped, kept: record.AttemptInterrupted},
		{name: "so does the time cap", agents: agents{err: context.Canceled}, cause: capped, err: context.Canceled, kept: record.AttemptInterrupted},
		{name: "and a wait", agents: agents{err: waiting}, err: waiting, kept: record.AttemptInterrupted},
		{name: "if there are any", agents: agents{err: capped}, workspace: workspace{untouched: true}, err: capped},
		{name: "and the conversation began", agents: agents{err: capped, refused: true}, err: capped},
		{name: "a tree that cannot be stored", agents: agents{artifact: role.Implementation{}}, workspace: workspace{err: errBroken}, err: errBroken},
		{name: "a loop is an attempt", agents: agents{err: &agent.Failure{Kind: agent.FailureLoop}}, kept: record.AttemptPending},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		if c.cause != nil {
			cancel(c.cause)
		}
		run := newRun()
		c.agents.run = run
		o, err := stage.Implement(c.agents, c.workspace, noNote)(ctx, run, nil)
		cancel(nil)
		if kept := cmp.Or(run.LastAttempt(), &record.Attempt{}).Status; !errors.Is(err, c.err) || kept != c.kept || (o.Signal == pipeline.Looped) != (c.err == nil) {
			t.Errorf("%s: kept %q, with %+v, %v", c.name, kept, o, err)
		}
	}
}

func TestImplementTellsWhoTakesOver(t *testing.T) {
	run := newRun()
	var notes, models []string
	work := stage.Implement(agents{run: run, artifact: role.Implementation{}}, workspace{}, func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) })
	for i := range 4 {
		_, err := work(t.Context(), run, run.LastAttempt())
		check(t, err)
		run.Attempts[i].Status, models = record.AttemptChecksFailed, append(models, run.Invocations[i].Model)
	}
	if !slices.Equal(models, []string{"small", "small", "large", "large"}) || !slices.Equal(notes, []string{"large takes over from small after 2 failed attempts"}) {
		t.Errorf("got %q, %q", models, notes)
	}
}
