// Package backlog is the worker that serves a repository's labelled issues, and the pull requests that come of them, for as long as it runs.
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
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/record"
)

// Backlog says which issues a worker takes, and how many.
type Backlog struct {
	// Request has the options of each run.
	Request     engine.Request
	Label       string
	AllowedBots []string
	// Concurrency is how many issues are worked on at once, and Interval how often GitHub is asked for more.
	Concurrency int
	Interval    time.Duration
	// The day is UTC's. A worker that hands its issues over cannot see their money.
	MaxRunsPerDay int
	MaxUSDPerDay  float64
	// Once ends the worker when it has nothing left to start. Remote hands each issue to GitHub Actions.
	Once, Remote bool
	// Drain, once it is closed, lets what is going finish, and starts nothing more.
	Drain <-chan struct{}
	// Report is told of each issue as its turn ends.
	Report func(Handled)
}

// Handled is what came of an issue's turn.
type Handled struct {
	Issue int `json:"issue"`
	// Outcome is the run's state. Without a run it is dispatched, skipped, or deferred to a later turn.
	Outcome string `json:"outcome"`
	Reason  string `json:"reason"`
	Run     string `json:"run"`
	// URL is the pull request's, or the workflow run's.
	URL string `json:"url"`
}

// worker serves a repository's labelled issues. It is the host of their runs, and only agents, quota and Backlog are used by the runs' goroutines.
type worker struct {
	Backlog
	engine.Laptop
	engine *engine.Engine
	target *target.Resolved
	agents *runtimes.Agents
	quota  *quota
	issues map[int]*tracked
	// pulls are by their own numbers.
	pulls    map[int]*watched
	busy     int
	ended    chan turn
	listed   []forge.Listed
	listedAt time.Time
	// failures counts the latest runs that failed in a row.
	failures int
	// capped is the daily cap that was last announced.
	capped string
}

// tracked is what a worker knows of an issue.
type tracked struct {
	// ask is the latest request, as of the issue's time seen. It is nil when nobody has asked who may.
	ask          *trigger.Trigger
	seen, readAt time.Time
	// run is the latest here. It is unfinished while it needs nothing but to be resumed.
	run        string
	unfinished bool
	// stop is nil unless the issue is being worked on.
	stop      context.CancelCauseFunc
	cancelled bool
	notBefore time.Time
}

func (w *worker) Terms() engine.Terms {
	return engine.Terms{Agents: w.agents, Meter: w.quota, Venue: publish.Venue{HearsComments: true}}
}

func (w *worker) Begin(ctx context.Context, s *engine.Session) error {
	s.Run.Ask = s.Claim.Delivery
	return w.Laptop.Begin(ctx, s)
}

// End leaves a run for another try when GitHub is out of order: nobody would hear of a failure that GitHub cannot be told.
func (w *worker) End(ctx context.Context, s *engine.Session, cause error) (*record.Run, error) {
	if forge.IsOutage(cause) {
		cause = stop.Wait(cause.Error())
	}
	return w.Laptop.End(ctx, s, cause)
}

// Work serves the backlog until it is drained or, with Once, empty. When ctx ends, the runs are left waiting for the next worker.
func Work(ctx context.Context, m *target.Machine, backlog Backlog) error {
	w := &worker{Backlog: backlog, agents: &runtimes.Agents{}, issues: map[int]*tracked{}, pulls: map[int]*watched{}, ended: make(chan turn)}
	w.engine = &engine.Engine{Machine: m, Host: w}
	defer w.agents.End()
	err := w.prepare(ctx)
	if w.quota != nil {
		defer w.quota.close()
	}
	if forge.IsOutage(err) {
		// No fault of the setup, after which a service would stay down.
		return errors.New(err.Error())
	} else if err != nil {
		return stop.Setup(err)
	}
	m.Announce(fmt.Sprintf("serving the issues of %s that are labelled %s", w.target.Repo, w.Label))
	runs, stopRuns := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopRuns(nil)
	defer context.AfterFunc(ctx, func() { stopRuns(stop.Wait("the worker was stopped")) })()

	var fault error
	for !w.draining() && ctx.Err() == nil && fault == nil {
		// Only a new process reads a new token.
		if fault = w.poll(ctx, runs); !w.Once && isTemporary(fault) && !forge.IsExpired(fault) {
			m.Announce(fault.Error())
			fault = nil
		}
		if fault != nil || w.Once && w.busy == 0 {
			break
		}
		w.restAgents()
		select {
		case <-ctx.Done():
		case <-w.Drain:
		case <-time.After(w.Interval):
		case ended := <-w.ended:
			if fault = w.endTurn(ended); w.failures > 0 {
				w.restAgents()
			}
		}
	}
	if w.busy > 0 && ctx.Err() == nil {
		m.Announce(fmt.Sprintf("taking no more issues; waiting for the %d under way", w.busy))
	}
	for w.busy > 0 {
		fault = cmp.Or(fault, w.endTurn(<-w.ended))
	}
	return cmp.Or(ctx.Err(), fault)
}

// restAgents ends a CLI that no run uses. It keeps the account's list of models for life, and a worker outlives models.
func (w *worker) restAgents() {
	if w.busy == 0 {
		w.agents.End()
	}
}

func (w *worker) draining() bool {
	select {
	case <-w.Drain:
		return true
	default:
		return false
	}
}

// prepare finds what would fail every issue, before any is used up on it.
func (w *worker) prepare(ctx context.Context) (err error) {
	request := &w.Request
	if request.Runtime, err = runtimes.Choose(w.engine.Machine, request.Runtime); err != nil {
		return err
	}
	if w.target, _, err = w.engine.ResolveRequest(ctx, *request); err != nil {
		return err
	}
	if err := cmp.Or(w.target.Configure(ctx, request.ModelProfile), target.MakeAbsolute(&request.Script)); err != nil {
		return err
	}
	if err := w.target.ConnectByRemote(ctx); err != nil {
		return err
	}
	if w.quota, err = openQuota(w.engine.DataDir, w.target.Repo.Repo, w.Backlog); err != nil {
		return err
	}
	if !w.Remote {
		if err := w.checkSetup(ctx); err != nil {
			return err
		}
	}
	return w.recall()
}

// checkSetup goes as far with a run as it can without an issue, and starts the CLI that all runs share.
func (w *worker) checkSetup(ctx context.Context) error {
	t := new(*w.target)
	run := engine.NewRun(w.Request, t)
	run.ID = w.quota.name
	defer t.RemoveIfUnbegun(run.ID)
	if engine.Publishes(w.Request, t) {
		if err := w.engine.Preflight(t, run, w.Request.Base).Check(ctx); err != nil {
			return err
		}
	} else {
		t.Announce("no pull request will be opened, and each patch stays here: add --pr to publish")
	}
	if err := w.agents.Start(ctx, t, run); err != nil {
		return err
	}
	_, err := w.agents.Resolve(ctx, run.Settings.Models, run.ModelsFrom)
	return err
}

// recall finds the runs that earlier workers left here.
func (w *worker) recall() error {
	ids, err := w.engine.Store.IDs()
	for _, id := range ids {
		run, unreadable := w.engine.Store.Load(id)
		if unreadable != nil || run.Ask == "" || run.Task.Issue == nil || run.Runtime != w.Request.Runtime || !forge.ReferenceOf(run.Task.Issue).Repo.Is(w.target.Repo.Repo) {
			continue
		}
		if number := run.Task.Issue.Number; w.issues[number] == nil {
			w.issues[number] = &tracked{run: id, unfinished: isUnfinished(run) && !w.Remote}
			w.quota.recalled[number] = run.Ask
		}
		w.watch(run.Task.Issue.Number, run, time.Time{})
	}
	return err
}

func isUnfinished(run *record.Run) bool { return !run.State.Ended() || run.State == record.Waiting }
