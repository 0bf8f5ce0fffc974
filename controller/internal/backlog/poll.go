package backlog

import (
	"context"
	"errors"
	"slices"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/record"
)

// poll finds work. Turns that end in quick succession share a list, for as long as that has any.
func (w *worker) poll(ctx, runs context.Context) error {
	if time.Since(w.listedAt) < min(w.Interval, 10*time.Second) {
		if err := w.giveTurns(ctx, runs); err != nil || w.busy > 0 {
			return err
		}
	}
	// The first list is served by the CLI that has just been tried.
	if !w.listedAt.IsZero() {
		w.restAgents()
	}
	listed, err := w.target.GitHub.Labelled(ctx, w.target.Repo.Repo, w.Label)
	if err != nil {
		return err
	}
	w.listed, w.listedAt = listed, time.Now()
	// People wait on a pull request, so that comes before a new issue.
	if err := w.watchPulls(ctx, runs); err != nil {
		return err
	}
	return w.giveTurns(ctx, runs)
}

// giveTurns begins as many issues as there is room for, oldest first. Their runs live by the context runs.
func (w *worker) giveTurns(ctx, runs context.Context) error {
	for _, entry := range w.listed {
		if w.issues[entry.Number] == nil {
			w.issues[entry.Number] = &tracked{}
		}
		issue := w.issues[entry.Number]
		if w.mustWait(issue) {
			continue
		}
		if err := w.refresh(ctx, entry, issue); err != nil {
			// The next polls reach the issues after it.
			issue.notBefore = time.Now().Add(5 * w.Interval)
			return err
		}
		if err := w.consider(runs, entry.Number, issue); err != nil {
			return err
		}
	}
	return nil
}

// mustWait reports whether the issue is passed over for now. One that is under way needs no room, and is still read for a cancel.
func (w *worker) mustWait(issue *tracked) bool {
	return w.draining() || issue.stop == nil && (w.busy >= w.Concurrency || time.Now().Before(issue.notBefore))
}

func (w *worker) consider(runs context.Context, number int, issue *tracked) error {
	asked := issue.ask != nil && !w.quota.hasServed(issue.ask)
	switch {
	case asked && issue.ask.Command == trigger.CommandCancel:
		// Whatever is not here is the Action's to cancel.
		if issue.stop != nil {
			issue.stop(stop.Cancelled)
		} else if issue.unfinished {
			if _, err := w.engine.Cancel(runs, issue.run); err != nil {
				w.engine.Announce(err.Error())
			}
		}
		issue.unfinished, issue.cancelled = false, true
		return w.quota.serve(issue.ask)
	case issue.stop != nil || !asked && !issue.unfinished:
		return nil
	}
	if err := w.quota.reserve(issue.mayStartRun()); stop.StateOf(err) == record.Waiting {
		if w.capped != err.Error() {
			w.engine.Announce(err.Error())
		}
		w.capped = err.Error()
		return nil
	} else if err != nil {
		return err
	}
	w.capped = ""
	w.beginTurn(runs, number, issue)
	return nil
}

// mayStartRun is false when the issue's next turn can only take a run on, which the cap on runs allows.
func (issue *tracked) mayStartRun() bool {
	return !issue.unfinished && !trigger.IsResponse(*issue.ask)
}

// refresh reads the issue's history, unless it has not changed.
func (w *worker) refresh(ctx context.Context, entry forge.Listed, issue *tracked) (err error) {
	// Times are whole seconds, and the timeline can lag, so a history that was read soon after a change is read again.
	if issue.seen.Equal(entry.UpdatedAt) && (issue.readAt.After(w.listedAt) || issue.readAt.Sub(entry.UpdatedAt) > 10*time.Second) {
		return nil
	}
	if issue.ask, err = w.latestAsk(ctx, entry.Number); err == nil {
		issue.seen, issue.readAt = entry.UpdatedAt, time.Now()
	} else {
		issue.seen = time.Time{}
	}
	return err
}

// latestAsk is the newest command or label of someone who may trigger a run, or nil.
func (w *worker) latestAsk(ctx context.Context, number int) (*trigger.Trigger, error) {
	acts, err := w.target.GitHub.SinceLabel(ctx, forge.Reference{Repo: w.target.Repo.Repo, Number: number}, w.Label)
	if err != nil {
		return nil, err
	}
	return w.latestOf(ctx, acts, trigger.Trigger{Repository: w.target.Repo.Qualified(), Issue: number, Label: w.Label, Request: w.Request})
}

// latestOf fills base in from the newest act that asks for something, and is by someone who may.
func (w *worker) latestOf(ctx context.Context, acts []forge.Act, base trigger.Trigger) (*trigger.Trigger, error) {
	refused := map[string]bool{} // A stranger's many comments cost one call.
	for _, act := range slices.Backward(acts) {
		t := base
		t.Command, t.Delivery, t.Since = trigger.CommandRetry, trigger.LabelDelivery(act.At), act.At
		if act.Comment != "" {
			// The workflow hears comments itself.
			if t.Delivery = trigger.Delivery(trigger.CommentEvent, act.Comment, trigger.FirstAttempt); w.Remote || !t.ReadCommand(act.Text) {
				continue
			}
		}
		if t.SetActor(act.Actor, act.Bot, w.AllowedBots); t.Actor == "" || refused[t.Actor] {
			continue // A deleted account has no name.
		}
		err := trigger.Authorize(ctx, w.target, t)
		if !errors.As(err, new(*trigger.IgnoredError)) {
			return &t, err
		}
		refused[t.Actor] = true
	}
	return nil, nil
}
