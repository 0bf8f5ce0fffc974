package controller

import (
	"context"
	"errors"
	"sync"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
)

// driver takes one run through the pipeline. What must outlive it is in the record.
type driver struct {
	*recorder
	site   site
	agents agents
	// modelsChecked waits until the account is known to have the run's models.
	modelsChecked func() error
	// place is nil until the workspace is open.
	place *workplace
	// commands are the record's, with no secret redacted.
	commands  config.Commands
	installed installation
	spent     spending
	// written are the files that models created or edited with a file tool.
	written []string
	// calledModel is whether this process has spent anything.
	calledModel bool
}

func (c *Controller) drive(parent context.Context, run *record.Run, lease *record.Lease, s site, agents agents) (*record.Run, error) {
	recorder, history, err := c.newRecorder(run, lease, s.settings.Operator)
	if err != nil {
		return nil, asSetupError(err)
	}
	defer recorder.close()
	d := &driver{recorder: recorder, site: s, agents: agents, spent: recorder.recoverSpending(history)}

	ctx, stop := context.WithCancelCause(parent)
	var background sync.WaitGroup
	d.modelsChecked = sync.OnceValue(func() error { return agents.checkModels(ctx, run.Settings.Models) })
	background.Go(func() {
		// There is no use in finishing a long baseline for a run that cannot go on.
		if err := d.modelsChecked(); err != nil {
			stop(err)
		}
	})
	background.Go(func() {
		if lease.AwaitCancel(ctx) {
			stop(errCancelled)
		}
	})
	err = d.advance(ctx)
	stop(nil)
	background.Wait()
	if parent.Err() != nil && errors.Is(err, context.Cause(parent)) {
		err = errCancelled
	}
	return d.end(err)
}

// advance runs stages, and commits the record after each, until the run is done or one stops it.
func (d *driver) advance(ctx context.Context) (err error) {
	ctx, cancel := d.withTimeBudget(ctx)
	defer cancel()
	defer func() {
		// Whatever was interrupted reports that in its own words.
		if _, held := errors.AsType[*hold](err); err != nil && !held && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	if err := d.takeUp(ctx); err != nil {
		return err
	}
	for ctx.Err() == nil {
		d.emit(record.Event{Kind: record.EventStage})
		stage := pipeline()[d.run.Stage]
		result, err := stage.run(d, ctx)
		if err != nil {
			return err
		}
		d.emit(record.Event{Kind: record.EventResult, Text: result.summary, Failed: result.signal == repair || result.signal == replan})
		next := stage.next[result.signal]
		if next == record.Done {
			return nil
		}
		d.run.State, d.run.Stage = next, next
		if err := d.save(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// takeUp marks the run as going, and rebuilds what its finished stages left only in memory.
func (d *driver) takeUp(ctx context.Context) error {
	d.run.State, d.run.Reason, d.run.Next = d.run.Stage, "", d.resumeCommand()
	d.emit(record.Event{Kind: record.EventRun, Text: d.run.ID})
	if err := errors.Join(d.save(), d.lease.WriteFile(record.TaskFile, []byte(d.redactor.String(string(taskFile(d.run.Task)))))); err != nil {
		return err
	}
	d.warnOfOtherSettings()
	if d.run.Hold != nil {
		return &hold{Hold: *d.run.Hold}
	}
	if d.run.Stage == record.Prepare {
		return nil
	}
	if err := d.openWorkplace(ctx); err != nil {
		return err
	}
	return d.restoreCommands()
}
