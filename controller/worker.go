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

// Backlog says which issues a worker takes, and how many.
type Backlog struct {
	// Request has the options of each run.
	Request     Request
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

// worker serves a repository's labelled issues. Only agents, day and Backlog are used by the runs' goroutines.
type worker struct {
	Backlog
	controller *Controller
	site       site
	agents     *agents
	day        *workday
	issues     map[int]*tracked
	busy       int
	ended      chan turn
	listed     []forge.Listed
	listedAt   time.Time
	// failures counts the latest runs that failed in a row.
	failures int
	// capped is the daily cap that was last announced.
	capped string
}

// tracked is what a worker knows of an issue.
type tracked struct {
	// ask is the latest request, as of the issue's time seen. It is nil when nobody has asked who may.
	ask          *Trigger
	seen, readAt time.Time
	// run is the latest here. It is unfinished while it needs nothing but to be resumed.
	run        string
	unfinished bool
	// stop is nil unless the issue is being worked on.
	stop      context.CancelCauseFunc
	cancelled bool
	notBefore time.Time
}

// Work serves the backlog until it is drained or, with Once, empty. When ctx ends, the runs are left waiting for the next worker.
func (c *Controller) Work(ctx context.Context, backlog Backlog) error {
	w := &worker{Backlog: backlog, agents: &agents{}, issues: map[int]*tracked{}, ended: make(chan turn)}
	w.controller = new(*c)
	w.controller.worker = w
	defer w.agents.close()
	release, err := w.prepare(ctx)
	if forge.IsOutage(err) {
		// No fault of the setup, after which a service would stay down.
		return errors.New(err.Error())
	} else if err != nil {
		return asSetupError(err)
	}
	defer release()
	runs, stopRuns := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopRuns(nil)
	defer context.AfterFunc(ctx, func() { stopRuns(parked("the worker was stopped")) })()

	var fault error
	for !w.draining() && ctx.Err() == nil && fault == nil {
		// Only a new process reads a new token.
		if fault = w.pass(ctx, runs); !w.Once && isPassing(fault) && !forge.IsExpired(fault) {
			c.announce(fault.Error())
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
			if fault = w.settle(ended); w.failures > 0 {
				w.restAgents()
			}
		}
	}
	if w.busy > 0 && ctx.Err() == nil {
		c.announce(fmt.Sprintf("taking no more issues; waiting for the %d under way", w.busy))
	}
	for w.busy > 0 {
		fault = cmp.Or(fault, w.settle(<-w.ended))
	}
	return cmp.Or(ctx.Err(), fault)
}

// restAgents ends a CLI that no run uses. It keeps the account's list of models for life, and a worker outlives models.
func (w *worker) restAgents() {
	if w.busy == 0 {
		w.agents.close()
		*w.agents = agents{}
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
func (w *worker) prepare(ctx context.Context) (release func(), err error) {
	c, request := w.controller, &w.Request
	if request.Runtime, err = c.chooseRuntime(request.Runtime); err != nil {
		return nil, err
	}
	if w.site, _, err = c.resolveRequest(ctx, *request); err == nil {
		err = cmp.Or(c.configure(ctx, &w.site, request.ModelProfile), makeAbsolute(&request.Script))
	}
	if err == nil {
		err = c.connectByRemote(ctx, &w.site)
	}
	if err != nil {
		return nil, err
	}
	if w.day, err = c.openWorkday(w.site.repo.Repo, w.Backlog); err != nil {
		return nil, err
	}
	if !w.Remote {
		err = w.rehearse(ctx)
	}
	if err == nil {
		err = w.recall()
	}
	if err != nil {
		w.day.close()
		return nil, err
	}
	c.announce(fmt.Sprintf("serving the issues of %s that are labelled %s", w.site.repo, w.Label))
	return w.day.close, nil
}

// rehearse goes as far with a run as it can without an issue, and starts the CLI that all runs share.
func (w *worker) rehearse(ctx context.Context) error {
	c, s := w.controller, w.site
	run := w.Request.newRun(s)
	run.ID = w.day.name
	defer c.removeIfUnbegun(run.ID)
	if w.Request.publishes(s) {
		if err := (&preflight{Controller: c, site: &s, run: run, base: w.Request.Base}).check(ctx); err != nil {
			return err
		}
	} else {
		c.announce("no pull request will be opened, and each patch stays here: add --pr to publish")
	}
	if err := c.startAgents(ctx, w.agents, run, s.settings.Operator); err != nil {
		return err
	}
	_, err := w.agents.resolveModels(ctx, run.Settings.Models, run.ModelsFrom)
	return err
}

// recall finds the runs that earlier workers left here.
func (w *worker) recall() error {
	ids, err := w.controller.store.IDs()
	for _, id := range ids {
		run, unreadable := w.controller.store.Load(id)
		if unreadable != nil || run.Ask == "" || run.Task.Issue == nil || run.Runtime != w.Request.Runtime || !referenceOf(run.Task.Issue).Repo.Is(w.site.repo.Repo) {
			continue
		}
		if number := run.Task.Issue.Number; w.issues[number] == nil {
			w.issues[number] = &tracked{run: id, unfinished: goesOnAlone(run) && !w.Remote}
			w.day.recall(number, run.Ask)
		}
	}
	return err
}

func goesOnAlone(run *record.Run) bool { return !run.State.Ended() || run.State == record.Waiting }
