package backlog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/remark"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/record"
)

// watched is a pull request that the worker opened.
type watched struct {
	issue int
	// opener is the run that keeps its fate.
	opener string
	lookAt time.Time
	// quiet is its time of update when its comments last asked for nothing.
	quiet time.Time
}

// watch begins to follow the pull request of a run that opened one.
func (w *worker) watch(issue int, run *record.Run, lookAt time.Time) {
	if s := run.Summary(); s.Fate == record.FateOpen && !w.Remote && w.pulls[s.Pull] == nil {
		w.pulls[s.Pull] = &watched{issue: issue, opener: run.ID, lookAt: lookAt}
	}
}

// nextLook is never, for a worker that ends when nothing is left.
func (w *worker) nextLook() time.Time {
	if w.Once {
		return time.Now().AddDate(1, 0, 0)
	}
	return time.Now().Add(w.Interval)
}

// watchPulls gives a turn to each pull request that needs one. A fault with one keeps no other waiting.
func (w *worker) watchPulls(ctx, runs context.Context) error {
	for _, number := range slices.Sorted(maps.Keys(w.pulls)) {
		pull := w.pulls[number]
		issue := w.issues[pull.issue]
		if time.Now().Before(pull.lookAt) || w.mustWait(issue) {
			continue
		}
		pull.lookAt = w.nextLook()
		ask, err := w.nextAsk(ctx, number, pull, issue.stop != nil || issue.unfinished)
		switch {
		case ctx.Err() != nil || forge.IsExpired(err):
			return err
		case err != nil:
			w.engine.Announce(fmt.Sprintf("pull request %d is not watched for now: %v", number, err))
			pull.lookAt = pull.lookAt.Add(5 * w.Interval)
			continue
		case ask != nil:
			issue.ask, issue.seen = ask, time.Time{} // The issue's own is read again.
		case !issue.unfinished || w.pulls[number] == nil:
			continue
		}
		if err := w.consider(runs, pull.issue, issue); err != nil {
			return err
		}
	}
	return nil
}

// nextAsk returns what has yet to be served on a pull request, or nil. While a run is under way, that can only be a command.
func (w *worker) nextAsk(ctx context.Context, number int, known *watched, underWay bool) (*trigger.Trigger, error) {
	pull, err := w.target.GitHub.Pull(ctx, forge.Reference{Repo: w.target.Repo.Repo, Number: number})
	if err != nil {
		return nil, err
	} else if !pull.Open {
		return nil, w.stopWatching(ctx, pull, known)
	}
	base := trigger.Trigger{Repository: w.target.Repo.Qualified(), Pull: number, Request: w.Request}
	if !known.quiet.Equal(pull.UpdatedAt) {
		if ask, err := w.askInComments(ctx, pull, base, underWay); ask != nil || err != nil {
			return ask, err
		}
		// Times are whole seconds, and lists can lag.
		if !underWay && time.Since(pull.UpdatedAt) > 10*time.Second {
			known.quiet = pull.UpdatedAt
		}
	}
	// A run that has stopped waits for a person.
	if last, err := w.engine.Store.Load(w.issues[known.issue].run); underWay || err == nil && last.State != record.Done {
		return nil, nil
	}
	base.Command, base.Implicit, base.Delivery = trigger.CommandRepair, true, trigger.Delivery("conflict", pull.Head+pull.BaseCommit, trigger.FirstAttempt)
	if pull.Conflicts && !w.quota.hasServed(&base) {
		return &base, nil
	}
	checks, err := w.target.GitHub.Checks(ctx, w.target.Repo.Repo, pull.Head)
	failed := ""
	for _, check := range checks {
		switch check.State {
		case record.CheckPending:
			return nil, nil
		case record.CheckFailed:
			failed += check.Name + check.URL
		}
	}
	base.Failed, base.Delivery = true, trigger.Delivery("red CI", pull.Head+failed, trigger.FirstAttempt)
	if err != nil || failed == "" || w.quota.hasServed(&base) {
		return nil, err
	}
	return &base, nil
}

// askInComments is a writer's newest command, or else a request that no turn was given to.
func (w *worker) askInComments(ctx context.Context, pull forge.Pull, base trigger.Trigger, onlyCommands bool) (*trigger.Trigger, error) {
	acts, err := w.target.GitHub.Conversation(ctx, pull.Reference)
	if err != nil {
		return nil, err
	}
	if ask, err := w.latestOf(ctx, acts, base); err != nil || ask != nil && !w.quota.hasServed(ask) {
		return ask, err
	} else if onlyCommands {
		return nil, nil
	}
	review, err := w.target.GitHub.Requests(ctx, pull.Reference)
	for _, request := range review.Requests {
		last := request.Last()
		base.Command, base.Implicit, base.Actor = trigger.CommandRevise, true, last.Author
		base.Delivery = commentDelivery(last.ID)
		if (!request.Conversation || remark.AsksForWork(last.Text)) && !w.quota.hasServed(&base) {
			return &base, nil
		}
	}
	return nil, err
}

// commentDelivery is the name by which the Action also knows an ordinary comment.
func commentDelivery(id int64) string {
	return trigger.Delivery(trigger.CommentEvent, strconv.FormatInt(id, 10), trigger.FirstAttempt)
}

// noteHeard keeps the other requests that a stopped run holds from starting one each.
func (w *worker) noteHeard(run *record.Run) (err error) {
	for _, feedback := range run.Publishing.Feedback {
		if ask := (&trigger.Trigger{Pull: run.PullRequest.Number, Delivery: commentDelivery(feedback.Comment)}); feedback.Comment != 0 && !w.quota.hasServed(ask) {
			err = cmp.Or(err, w.quota.serve(ask))
		}
	}
	return err
}

func (w *worker) stopWatching(ctx context.Context, pull forge.Pull, known *watched) error {
	if run, err := w.engine.Store.Load(known.opener); err == nil { // One that was cleaned away keeps no fate.
		if err := publish.NoteFate(ctx, *w.target, run, pull); err != nil {
			return err
		}
	}
	delete(w.pulls, pull.Number)
	return w.quota.forget(pull.Number)
}
