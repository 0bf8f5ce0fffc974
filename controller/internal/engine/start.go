package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/preflight"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// Request is new work.
type Request struct {
	// Task is left empty when Issue is given.
	Task record.Task
	// Issue is a number, OWNER/REPO#NUMBER or a URL.
	Issue string
	target.Target
	// Runtime is FACTORY_RUNTIME when empty, or else the fake one.
	Runtime record.Runtime
	// Script is a file for the fake runtime to replay.
	Script string
	// Route replaces the setting of that name, unless it is empty.
	Route string
	// Publish says whether to open a pull request. When it is nil, pull_request.enabled decides for real work.
	Publish *bool
	// Budget replaces each of the configured caps for which it is above zero.
	Budget config.Budget
	// StopsAfterPlan leaves the run waiting with a plan that a person may edit.
	StopsAfterPlan bool
	// Project makes the task a goal that is split into tasks. It is nil for a single run.
	Project *ProjectOptions
}

// ProjectOptions say how a goal's tasks are run.
type ProjectOptions struct {
	// Concurrency is how many run at once, and at least 1.
	Concurrency int
	// Confirm stops for a person before any does.
	Confirm bool
}

// Run drives a new run until it ends, and returns its record, whose state says how.
// The record is nil when the run could not begin. A SetupError comes with
// the record of a run that stopped on one. vouch, unless it is nil, may refuse the issue once that has been read.
func (e *Engine) Run(ctx context.Context, request Request, vouch func(context.Context, forge.Reference) error) (*record.Run, error) {
	defer e.UseCaches()()
	if err := e.Tidy(&request); err != nil {
		return nil, err
	}
	t, ref, err := e.ResolveRequest(ctx, request)
	if err == nil {
		err = t.Configure(ctx, request.ModelProfile)
	}
	if err == nil && request.Issue != "" {
		request.Task, err = t.TaskFromIssue(ctx, ref, Publishes(request, t))
	}
	if err == nil && vouch != nil {
		err = vouch(ctx, ref)
	}
	if err != nil {
		return nil, err
	}
	run := NewRun(request, t)
	if Publishes(request, t) {
		defer e.RemoveIfUnbegun(run.ID)
		if err := e.Preflight(t, run, request.Base).Check(ctx); err != nil {
			return nil, err
		}
	}
	if request.Issue != "" {
		if err := t.Attach(ctx, &run.Task, ref.Repo, run.Task.Description); err != nil {
			return nil, stop.Setup(err)
		}
	}
	run.SetCaps(request.Budget)
	return e.Begin(ctx, t, run)
}

// Begin is Drive for a run that has no record yet.
func (e *Engine) Begin(ctx context.Context, t *target.Resolved, run *record.Run) (*record.Run, error) {
	return e.Drive(ctx, t, run, func() (*record.Lease, error) {
		lease, err := e.Store.Create(ctx, run.ID)
		return lease, stop.Setup(err)
	})
}

// Preflight is that of a run on this host. base is the branch that was asked for, if any.
func (e *Engine) Preflight(t *target.Resolved, run *record.Run, base string) *preflight.Preflight {
	return &preflight.Preflight{Target: t, Run: run, Job: e.Host.Terms().Venue.Job, Base: base}
}

// Tidy settles what the request leaves to the environment, and refuses a bad task.
func (e *Engine) Tidy(request *Request) (err error) {
	if request.Runtime, err = runtimes.Choose(e.Machine, request.Runtime); err != nil {
		return err
	}
	if request.Route = strings.ToLower(request.Route); request.Route != "" && !slices.Contains(config.Routes(), request.Route) {
		return stop.Setupf("unknown route %q: choose one of %s", request.Route, strings.Join(config.Routes(), ", "))
	}
	if request.Issue == "" {
		request.Task, err = taskfile.Tidy(request.Task)
	}
	return cmp.Or(err, stop.Setup(target.MakeAbsolute(&request.Script)))
}

// Publishes says whether the request ends in a pull request.
func Publishes(r Request, t *target.Resolved) bool {
	if r.Publish != nil {
		return *r.Publish
	}
	return t.Settings.PullRequest.Enabled && r.Runtime != record.RuntimeFake
}

// ResolveRequest lets the base of a run that publishes be a branch that only GitHub has.
func (e *Engine) ResolveRequest(ctx context.Context, request Request) (t *target.Resolved, ref forge.Reference, err error) {
	atHead := request.Target
	atHead.Base = ""
	if request.Issue == "" {
		t, err = e.Locate(ctx, atHead)
	} else {
		t, ref, err = e.ResolveReference(ctx, atHead, request.Issue)
	}
	if err != nil || request.Base == "" {
		return t, ref, err
	}
	sha, unknown := t.Clone.Resolve(ctx, request.Base)
	if unknown == nil {
		t.BaseSHA = sha
	} else if t.Configure(ctx, request.ModelProfile) != nil || !Publishes(request, t) {
		return t, ref, stop.Setup(unknown)
	}
	return t, ref, nil
}

// NewRun starts the record of a request.
func NewRun(r Request, t *target.Resolved) *record.Run {
	run := t.NewRun()
	run.Task, run.Base, run.Runtime, run.Script = r.Task, cmp.Or(r.Base, "HEAD"), r.Runtime, r.Script
	if r.StopsAfterPlan {
		run.Planning = &record.Planning{}
	}
	if p := r.Project; p != nil {
		run.Project = &record.Project{Concurrency: p.Concurrency, Confirm: p.Confirm}
	}
	run.ModelProfile = strings.ToLower(cmp.Or(r.ModelProfile, "default"))
	run.RouteFlag, run.Settings.Route = r.Route, cmp.Or(r.Route, run.Settings.Route)
	return run
}

// Publish makes a pull request of a run's reviewed change, and returns as Run does. base is the
// branch to merge into: when empty, the one that the run began on, or the default one. It can be repeated.
func (e *Engine) Publish(ctx context.Context, ref, base string) (*record.Run, error) {
	defer e.UseCaches()()
	run, lease, err := e.Lease(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	if run.Parent != "" {
		return nil, stop.Setupf("run %s is one task of a project: publish the project, %s", run.ID, run.Parent)
	}
	if run.Replay != nil {
		return nil, stop.Setupf("run %s replays a past fix for an evaluation, and is never published: start a new run", run.ID)
	}
	if err := pipeline.Unreviewed(run); err != nil {
		return nil, err
	}
	t, err := e.TargetOf(ctx, run)
	if err != nil {
		return nil, err
	}
	if run.Publishing == nil {
		if err := e.beginPublishing(ctx, t, run, base); err != nil {
			again := []string{"publish", run.ID}
			if base != "" {
				again = append(again, "--base", base)
			}
			return nil, stop.Setupf("%w\nThe patch is safe, and goes on with: %s", err, e.Command(again...))
		}
	} else if base != "" && base != run.Publishing.BaseBranch {
		return nil, stop.Setupf("run %s publishes to %s: leave out --base", run.ID, run.Publishing.BaseBranch)
	}
	if runlog.Apply(e.Machine, run, pipeline.PublishRequested{}).Done {
		return run, e.RemoveWorkDir(run.ID)
	}
	return e.Drive(ctx, t, run, Holding(lease))
}

func (e *Engine) beginPublishing(ctx context.Context, t *target.Resolved, run *record.Run, base string) error {
	if base == "" && run.Base != "HEAD" {
		base = run.Base
	}
	// The key is this machine's, and the need for it may be news.
	run.Settings.PullRequest.SignCommits = run.Settings.PullRequest.SignCommits || t.Settings.PullRequest.SignCommits
	if issue := run.Task.Issue; issue != nil {
		if repo := forge.ReferenceOf(issue).Repo; e.IsCloneOf(ctx, t.Clone.Root, repo) {
			if err := t.Connect(ctx, repo); err != nil {
				return err
			}
		}
	}
	return e.Preflight(t, run, base).Check(ctx)
}
