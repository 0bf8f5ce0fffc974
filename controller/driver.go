package controller

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// driver takes one run through the pipeline. What must outlive it is in the record.
type driver struct {
	*checker
	agents *agents
	// needAgents starts them, unless that is done.
	needAgents func() error
	// models waits for the account's list, and account is that list once a stage has needed it.
	models  func() (modelChoice, error)
	account []agent.Model
	spent   spending
	// written are the files that models created or edited with a file tool.
	written []string
	// editing is set once the workspace is in the hands of the present attempt.
	editing bool
	// calledModel is whether this process has spent anything.
	calledModel bool
	// ledger is nil unless the run holds its task on GitHub.
	ledger *ledger
	// triedTasks are those of a project that this process has driven, each with what kept it from running, if anything.
	triedTasks map[string]error
}

func (c *Controller) drive(parent context.Context, run *record.Run, lease *record.Lease, s site, crew *agents) (*record.Run, error) {
	return c.driveBy(parent, run, lease, s, crew, (*driver).advance)
}

func (c *Controller) driveBy(parent context.Context, run *record.Run, lease *record.Lease, s site, crew *agents, advance func(*driver, context.Context) error) (*record.Run, error) {
	upgrade(run, s.settings.Policy)
	// A project's tasks are merged there.
	if run.Project != nil && s.relay == nil {
		if err := c.openRelay(parent, &s, run.ID); err != nil {
			return nil, asSetupError(err)
		}
	}
	recorder, history, err := c.newRecorder(run, lease, s)
	if err != nil {
		return nil, asSetupError(err)
	}
	defer recorder.close()
	d := &driver{checker: &checker{recorder: recorder, site: s, dir: c.workDir(run.ID)}, agents: crew, spent: recorder.recoverSpending(history)}
	d.policy, d.triedTasks = d, map[string]error{}
	if s.github != nil && run.Parent == "" {
		s.github.Patience, s.github.Waiting = time.Duration(run.Settings.Timeouts.GitHub), func(notice string) { d.note("%s", notice) }
	}

	ctx, stop := context.WithCancelCause(parent)
	var background sync.WaitGroup
	d.models = crew.askForModels(ctx, run)
	d.needAgents = sync.OnceValue(func() error {
		if err := c.startAgents(parent, crew, run, s.settings.Operator); err != nil {
			return err
		}
		background.Go(func() {
			// There is no use in finishing a long baseline for a run that cannot go on.
			if _, err := d.models(); err != nil {
				stop(err)
			}
		})
		return nil
	})
	background.Go(func() {
		if lease.AwaitCancel(ctx) {
			stop(errCancelled)
		}
	})
	err = interruption(ctx, advance(d, ctx))
	stop(nil)
	background.Wait()
	if parent.Err() != nil && errors.Is(err, context.Cause(parent)) && !errors.As(err, new(parked)) {
		err = errCancelled
	}
	return d.end(parent, err)
}

// interruption replaces the words in which whatever was interrupted reports that.
func interruption(ctx context.Context, err error) error {
	if _, held := errors.AsType[*hold](err); err != nil && !held && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (d *driver) advance(ctx context.Context) error {
	if err := d.takeUp(ctx); err != nil {
		return err
	}
	if err := d.mendPatches(ctx); err != nil {
		return err
	}
	if d.run.Hold != nil {
		return &hold{Hold: *d.run.Hold}
	}
	if p := d.run.Publishing; p != nil && p.Revision && d.run.Stage == record.Prepare && d.controller.phase() != PhaseBuild {
		if err := d.takeUpBranch(ctx); err != nil {
			return err
		}
	}
	if err := d.runStages(ctx); err != nil {
		return err
	}
	return d.mendPatches(context.WithoutCancel(ctx)) // The workspace is about to go.
}

// runStages commits the record after each stage, until the run is done or one stops it.
func (d *driver) runStages(ctx context.Context) error {
	for ctx.Err() == nil {
		stage := pipeline()[d.run.Stage]
		result, err := d.perform(ctx, stage)
		if d.run.Polishing() {
			result, err = d.guardPolish(ctx, result, err)
		} else if d.run.Route == record.RouteDirect {
			result, err = d.leaveDirectRoute(result, err)
		}
		if err != nil {
			return err
		}
		d.emit(record.Event{Kind: record.EventResult, Text: result.summary, Failed: slices.Contains([]signal{repair, replan, reroute}, result.signal)})
		if result.signal == green {
			d.beginPolish()
		}
		next := stage.after(result.signal)
		if next != record.Done {
			d.run.State, d.run.Stage = next, next
		}
		if err := d.saveStage(next); err != nil {
			return err
		}
		if !followFindings(d.run) && next == record.Done {
			return nil
		}
		if err := d.renewClaim(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// saveStage leaves the last stage's commit to the run's ending, and then only looks for what people have added.
func (d *driver) saveStage(next record.State) error {
	if next != record.Done {
		return d.save()
	}
	d.readEdits()
	return nil
}

// perform gives a stage what it needs, and runs it.
func (d *driver) perform(ctx context.Context, stage stage) (result, error) {
	if !d.controller.offers(stage.needs) {
		return result{}, parked("the " + string(d.run.Stage) + " stage is the next job's")
	}
	if stage.needs == needsGitHub {
		d.emit(record.Event{Kind: record.EventStage})
		return stage.run(d, ctx)
	}
	if err := d.needAgents(); err != nil {
		return result{}, err
	}
	ctx, cancel := d.withTimeBudget(ctx)
	defer cancel()
	err := ctx.Err()
	if err == nil && d.place == nil && d.run.Stage != record.Prepare {
		if err = d.openWorkplace(ctx); err == nil {
			err = d.restoreCommands()
		}
	}
	if err != nil {
		return result{}, interruption(ctx, err)
	}
	d.emit(record.Event{Kind: record.EventStage})
	// The first three stages call no model, and run while the account is asked.
	if !slices.Contains([]record.State{record.Prepare, record.Profile, record.Baseline}, d.run.Stage) {
		if err := d.chooseModels(); err != nil {
			return result{}, interruption(ctx, err)
		}
	}
	result, err := stage.run(d, ctx)
	return result, interruption(ctx, err)
}

// takeUp marks the run as going, here and on GitHub.
func (d *driver) takeUp(ctx context.Context) error {
	d.run.State, d.run.Reason, d.run.Next = d.run.Stage, "", d.controller.resumeCommand(d.run)
	if d.controller.worker != nil {
		d.run.Ask = d.controller.delivery
	}
	d.emit(record.Event{Kind: record.EventRun, Text: d.run.ID})
	if err := d.save(); err != nil {
		return asSetupError(err)
	}
	if err := d.lease.WriteFile(record.TaskFile, []byte(d.redactor.String(string(taskFile(d.run.Task))))); err != nil {
		return asSetupError(err)
	}
	c, p := d.controller, d.run.Publishing
	if c.phase() != PhasePublish && d.run.Parent == "" {
		d.warnOfOtherSettings()
	}
	d.warn(d.site.warnings...)
	var err error
	switch {
	case p == nil:
	case c.phase() == PhaseBuild:
		_, err = c.openLedger(ctx, &d.site, d.run)
	default:
		if err = d.claim(ctx); err == nil && c.phase() != PhasePublish {
			d.postStatus(ctx)
		}
	}
	if err != nil {
		return asSetupError(err)
	}
	return c.checkCopilotToken(d.site, d.run, func() bool { return d.site.github.CheckPush(ctx, d.site.repo.Repo) == nil })
}
