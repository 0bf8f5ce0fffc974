package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/record"
)

// turn is one go at an issue.
type turn struct {
	number int
	// A fresh turn serves ask. Any other resumes an unfinished run.
	ask   *Trigger
	fresh bool
	// counted is whether it took one of the day's runs.
	counted bool
	run     *record.Run
	// dispatched is set once the workflow has the issue.
	dispatched *Dispatched
	err        error
}

func (w *worker) begin(runs context.Context, number int, issue *tracked) {
	c := w.controller.observedAs(fmt.Sprint("#", number))
	ctx, stop := context.WithCancelCause(runs)
	t, earlier := turn{number: number, ask: issue.ask, fresh: !issue.unfinished, counted: issue.mayStartRun()}, issue.run
	issue.stop, issue.cancelled = stop, false
	if w.busy == 0 && !w.Remote {
		_ = c.startAgents(runs, w.agents, w.Request.newRun(w.site), w.site.settings.Operator) // The run tries for itself, and says what is wrong.
	}
	w.busy++
	go func() {
		defer stop(nil)
		if t.fresh {
			a := &admission{Controller: c, Trigger: *t.ask, earlier: earlier}
			t.run, t.err = a.admit(ctx, fmt.Sprint(w.day.name, "-", number))
			if t.dispatched = a.dispatched; !isPassing(t.err) && !w.meetsEveryIssue(t) && ctx.Err() == nil {
				t.err = a.explain(ctx, t.run, t.err)
			}
		} else if run, err := c.store.Load(earlier); err != nil || !goesOnAlone(run) {
			t.err = ignoredf("run %s went on without the worker", earlier)
		} else {
			c.delivery = run.Ask
			t.run, t.err = c.Resume(ctx, earlier, Resumption{Script: w.Request.Script})
		}
		if t.run == nil && t.dispatched == nil && ctx.Err() != nil {
			t.err = takenError(context.Cause(ctx).Error())
		}
		w.ended <- t
	}()
}

// isPassing tells what a later turn may not meet: another run that holds the task, or a GitHub that is out of order.
func isPassing(err error) bool {
	return errors.As(err, new(takenError)) || errors.As(err, new(*forge.Failure)) && !forge.IsRefusal(err)
}

// meetsEveryIssue tells a fault of the setup from one of the issue's, such as its open pull request, which comes before a run.
func (w *worker) meetsEveryIssue(t turn) bool {
	return t.err != nil && !isPassing(t.err) && (t.run != nil || w.Remote && errors.As(t.err, new(*SetupError)))
}

// settle takes note of a turn that has ended. It returns a fault that every issue would meet.
func (w *worker) settle(t turn) (fault error) {
	issue := w.issues[t.number]
	issue.stop, issue.notBefore = nil, time.Now().Add(w.Interval)
	w.busy--
	handled := Handled{Issue: t.number, Outcome: "skipped"}
	served, counts := t.fresh && !issue.cancelled, t.dispatched != nil
	switch {
	case t.run != nil:
		counts = t.run.ID != issue.run
		fault = w.countFailure(t.run)
		issue.run, issue.unfinished = t.run.ID, goesOnAlone(t.run)
		handled.Outcome, handled.Reason, handled.Run = string(t.run.State), t.run.Reason, t.run.ID
		if t.run.PullRequest != nil {
			handled.URL = t.run.PullRequest.URL
		}
	case t.dispatched != nil:
		handled.Outcome, handled.Reason, handled.URL = "dispatched", t.dispatched.Conclusion, t.dispatched.URL
	case isPassing(t.err) || w.meetsEveryIssue(t) || !t.fresh && !errors.As(t.err, new(*IgnoredError)):
		handled.Outcome, handled.Reason, served = "deferred", t.err.Error(), false
	default:
		handled.Reason, issue.unfinished = t.err.Error(), false
	}
	if w.meetsEveryIssue(t) {
		fault = t.err
	}
	if w.Once && (issue.unfinished || handled.Outcome == "deferred") {
		issue.notBefore = time.Now().AddDate(1, 0, 0)
	} else if !issue.unfinished && handled.Outcome != "deferred" {
		issue.notBefore = time.Time{}
	}
	if t.counted && !counts {
		fault = cmp.Or(fault, w.day.refund())
	}
	if served {
		fault = cmp.Or(fault, w.day.serve(t.ask))
	}
	handled.Reason = w.controller.redactorFor(w.site).String(handled.Reason)
	w.Report(handled)
	return fault
}

// countFailure ends a worker whose runs all fail, as in a model's outage, before that uses up the backlog.
func (w *worker) countFailure(run *record.Run) error {
	const most = 3
	if w.failures++; run.State != record.Failed {
		w.failures = 0
	}
	if w.failures < most {
		return nil
	}
	return setupErrorf("%d runs in a row have failed, the last with: %s\nMend that, start again, and resume them", w.failures, run.Reason)
}
