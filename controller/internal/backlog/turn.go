package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/record"
)

// turn is one go at an issue.
type turn struct {
	number int
	// A fresh turn serves ask. Any other resumes an unfinished run.
	ask   *trigger.Trigger
	fresh bool
	// counted is whether it took one of the day's runs.
	counted bool
	run     *record.Run
	// dispatched is set once the workflow has the issue.
	dispatched *trigger.Dispatched
	err        error
}

func (w *worker) beginTurn(runs context.Context, number int, issue *tracked) {
	e := &engine.Engine{Machine: w.engine.ObservedAs(fmt.Sprint("#", number)), Host: w}
	ctx, interrupt := context.WithCancelCause(runs)
	t, earlier := turn{number: number, ask: issue.ask, fresh: !issue.unfinished, counted: issue.mayStartRun()}, issue.run
	issue.stop, issue.cancelled = interrupt, false
	if w.busy == 0 && !w.Remote {
		_ = w.agents.Start(runs, w.target, engine.NewRun(w.Request, w.target)) // The run tries for itself, and says what is wrong.
	}
	w.busy++
	go func() {
		defer interrupt(nil)
		if t.fresh {
			handler := &trigger.Handler{Trigger: *t.ask, Engine: e, Polled: true, Earlier: earlier, HandsOver: w.Remote, Drain: w.Drain}
			t.run, t.err = handler.Handle(ctx, fmt.Sprint(w.quota.name, "-", number))
			if t.dispatched = handler.Dispatched; !isTemporary(t.err) && !w.isSetupFault(t) && ctx.Err() == nil && t.ask.Command != trigger.CommandRepair {
				t.err = handler.Explain(ctx, t.run, t.err)
			}
		} else if run, err := e.Store.Load(earlier); err != nil || !isUnfinished(run) {
			t.err = &trigger.IgnoredError{Reason: "run " + earlier + " went on without the worker"}
		} else {
			e.Delivery = run.Ask
			t.run, t.err = e.Resume(ctx, earlier, engine.Resumption{Script: w.Request.Script})
		}
		if t.run == nil && t.dispatched == nil && ctx.Err() != nil {
			t.err = stop.Taken(context.Cause(ctx).Error())
		}
		w.ended <- t
	}()
}

// isTemporary tells what a later turn may not meet: another run that holds the task, or a GitHub that is out of order.
func isTemporary(err error) bool {
	return errors.As(err, new(stop.Taken)) || errors.As(err, new(*forge.Failure)) && !forge.IsRefusal(err)
}

// isSetupFault tells a fault of the setup from one of the issue's, such as its open pull request, which comes before a run.
func (w *worker) isSetupFault(t turn) bool {
	return t.err != nil && !isTemporary(t.err) && (t.run != nil || w.Remote && stop.IsSetup(t.err))
}

// endTurn takes note of a turn that has ended. It returns a fault that every issue would meet.
func (w *worker) endTurn(t turn) (fault error) {
	issue := w.issues[t.number]
	issue.stop, issue.notBefore = nil, time.Time{}
	w.busy--
	handled := Handled{Issue: t.number, Outcome: "skipped"}
	served, counts := t.fresh && !issue.cancelled, t.dispatched != nil
	switch {
	case t.run != nil:
		counts = t.run.ID != issue.run
		fault = w.countFailure(t.run)
		issue.run, issue.unfinished = t.run.ID, isUnfinished(t.run)
		handled.Outcome, handled.Reason, handled.Run = string(t.run.State), t.run.Reason, t.run.ID
		if t.run.PullRequest != nil {
			handled.URL = t.run.PullRequest.URL
			w.watch(t.number, t.run, w.nextLook())
			fault = cmp.Or(fault, w.noteHeard(t.run))
		}
	case t.dispatched != nil:
		handled.Outcome, handled.Reason, handled.URL = "dispatched", t.dispatched.Conclusion, t.dispatched.URL
	case isTemporary(t.err) || w.isSetupFault(t) || !t.fresh && !errors.As(t.err, new(*trigger.IgnoredError)):
		handled.Outcome, handled.Reason, served = "deferred", t.err.Error(), false
	default:
		handled.Reason, issue.unfinished = t.err.Error(), false
	}
	if w.isSetupFault(t) {
		fault = t.err
	}
	if issue.unfinished || handled.Outcome == "deferred" {
		issue.notBefore = w.nextLook()
	}
	if t.counted && !counts {
		fault = cmp.Or(fault, w.quota.refund())
	}
	if served {
		fault = cmp.Or(fault, w.quota.serve(t.ask))
	}
	// Nobody asked, and the failure was not the change's.
	if t.fresh && t.ask.Command == trigger.CommandRepair && errors.Is(t.err, publish.ErrNothingToRevise) {
		return fault
	}
	handled.Reason = w.target.Redactor().String(handled.Reason)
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
	return stop.Setupf("%d runs in a row have failed, the last with: %s\nMend that, start again, and resume them", w.failures, run.Reason)
}
