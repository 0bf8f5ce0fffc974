// Package engine takes a run through the pipeline: it starts, resumes and ends it, wherever it is hosted.
package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/conversation"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/polish"
	"gh-factory/controller/internal/project"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Engine drives the runs of one machine.
type Engine struct {
	*target.Machine
	Host Host
	// Delivery is the label or comment that is being acted on, if any.
	Delivery string
}

// Session is one process's hold on one run. It only wires the parts together: what must outlive it is in the record.
type Session struct {
	Run       *record.Run
	Target    *target.Resolved
	Log       *runlog.Log
	Claim     *ledger.Claim
	Checks    checks.Parts
	Roles     *conversation.Roles
	Polisher  *polish.Polisher
	Publisher *publish.Publisher

	engine *Engine
	meter  *budget.RunMeter
	agents *runtimes.Agents
	tasks  *project.Runner
	// own replaces the usual work of some stages.
	own Stages
	// startAgents does that once, and models waits for the account's list.
	startAgents func() error
	models      func() (runtimes.Models, error)
}

// open builds a session's parts, each from those that it uses. Its workspace will be in dir.
func (e *Engine) open(t *target.Resolved, run *record.Run, lease *record.Lease, dir string, agents *runtimes.Agents) (*Session, error) {
	log, err := runlog.Open(t, run, lease)
	if err != nil {
		return nil, stop.Setup(err)
	}
	terms := e.Host.Terms()
	s := &Session{Run: run, Target: t, Log: log, Checks: checks.New(t, log, dir), engine: e, agents: agents}
	s.meter = &budget.RunMeter{Run: run, Spent: log.Recovered, Outer: terms.Meter}
	s.Roles = &conversation.Roles{Target: t, Log: log, Workspaces: s.Checks.Workspaces, Work: s.Checks.Work, Tester: s.Checks.Tester, Agents: agents, Meter: s.meter}
	s.Polisher = &polish.Polisher{Target: t, Log: log, Workspaces: s.Checks.Workspaces, RunRole: s.Roles.RunRoleWith, Sharing: terms.Skills}
	s.Claim = &ledger.Claim{Target: t, Log: log, Holder: terms.Venue.Holder, Delivery: e.Delivery}
	s.Publisher = publish.New(s.Claim, terms.Venue, s.Checks.Workspaces.Close)
	s.tasks = &project.Runner{Target: t, Log: log, Meter: s.meter, Drive: s.driveTask, Workspace: func() *workspace.Workspace { return s.Checks.Workspaces.Current.Workspace }}
	return s, nil
}

// agentsFor refuses a bad setup before a record is touched, unless the host has that wait for the first stage.
func (e *Engine) agentsFor(ctx context.Context, t *target.Resolved, run *record.Run) (agents *runtimes.Agents, release func(), err error) {
	terms := e.Host.Terms()
	if agents, release = terms.Agents, func() {}; agents == nil || agents.Runtime == nil {
		agents = &runtimes.Agents{}
		release = agents.End
	}
	if !terms.StartsLate && pipeline.StageOf(run).Need&pipeline.Agents != 0 {
		err = agents.Start(ctx, t, run)
	}
	return agents, release, err
}

// Drive takes a run as far as it goes, and returns as Run does. lease is called once nothing can refuse the run any more.
func (e *Engine) Drive(ctx context.Context, t *target.Resolved, run *record.Run, lease func() (*record.Lease, error)) (*record.Run, error) {
	agents, release, err := e.agentsFor(ctx, t, run)
	defer release()
	if err != nil {
		return nil, err
	}
	held, err := lease()
	if err != nil {
		return nil, err
	}
	defer held.Release()
	return e.drive(ctx, t, run, held, agents, (*Session).advance)
}

// Holding is Drive's lease for a run that is leased already.
func Holding(lease *record.Lease) func() (*record.Lease, error) {
	return func() (*record.Lease, error) { return lease, nil }
}

// drive ends the run with whatever work returns.
func (e *Engine) drive(ctx context.Context, t *target.Resolved, run *record.Run, lease *record.Lease, agents *runtimes.Agents, work func(*Session, context.Context) error) (*record.Run, error) {
	upgrade(run, t.Settings.Policy)
	// A project's tasks are merged there.
	if run.Project != nil && t.Staging == nil {
		if err := t.OpenStaging(ctx, e.WorkDir(run.ID)); err != nil {
			return nil, stop.Setup(err)
		}
	}
	s, err := e.open(t, run, lease, e.WorkDir(run.ID), agents)
	if err != nil {
		return nil, err
	}
	defer s.Log.Close()
	if t.GitHub != nil && run.Parent == "" {
		t.GitHub.Patience, t.GitHub.Waiting = time.Duration(run.Settings.Timeouts.GitHub), func(notice string) { s.Log.Note("%s", notice) }
	}
	err = s.supervise(ctx, work)
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) && stop.StateOf(err) != record.Waiting {
		err = stop.Cancelled
	}
	return s.end(ctx, err)
}

// Standalone takes a scratch run on one of the pipeline's short routes to its end. Its record, with the logs and the usage, stays in store.
func (e *Engine) Standalone(ctx context.Context, t *target.Resolved, run *record.Run, store record.Store, dir string, own func(*Session) Stages) error {
	agents, release, err := e.agentsFor(ctx, t, run)
	defer release()
	if err != nil {
		return err
	}
	lease, err := store.Create(ctx, run.ID)
	if err != nil {
		return stop.Setup(err)
	}
	defer lease.Release()
	s, err := e.open(t, run, lease, dir, agents)
	if err != nil {
		return err
	}
	defer s.Log.Close()
	s.Apply(pipeline.TakenUp{})
	s.own = own(s)
	err = s.supervise(ctx, (*Session).runStages)
	if err = errors.Join(err, s.Log.Save()); err == nil {
		return nil
	}
	s.Log.Emit(record.Event{Kind: record.EventEnd, Failed: true})
	return s.Log.Conceal(err, s.meter.Charged)
}

// supervise interrupts work when another process cancels the run, or the account lacks its models.
func (s *Session) supervise(parent context.Context, work func(*Session, context.Context) error) error {
	defer s.Checks.Workspaces.Close()
	ctx, interrupt := context.WithCancelCause(parent)
	var background sync.WaitGroup
	defer background.Wait()
	defer interrupt(nil)
	table, from := s.Run.Settings.Models, s.Run.ModelsFrom
	s.models = sync.OnceValues(func() (runtimes.Models, error) { return s.agents.Resolve(ctx, table, from) })
	s.startAgents = sync.OnceValue(func() error {
		err := s.agents.Start(parent, s.Target, s.Run)
		if err == nil {
			background.Go(func() {
				// There is no use in finishing a long baseline for a run that cannot go on.
				if _, err := s.models(); err != nil {
					interrupt(err)
				}
			})
		}
		return err
	})
	background.Go(func() {
		if s.Log.Lease.AwaitCancel(ctx) {
			interrupt(stop.Cancelled)
		}
	})
	return stop.Interruption(ctx, work(s, ctx))
}

// Apply has the pipeline decide on an event.
func (s *Session) Apply(event pipeline.Event) pipeline.Decision {
	return runlog.Apply(s.Target.Machine, s.Run, event)
}
