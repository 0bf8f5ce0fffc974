package controller

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Request is new work.
type Request struct {
	// Task is left empty when Issue is given.
	Task record.Task
	// Issue is a number, OWNER/REPO#NUMBER or a URL.
	Issue string
	Target
	// Runtime is FACTORY_RUNTIME when empty, or else the fake one.
	Runtime record.Runtime
	// Script is a file for the fake runtime to replay.
	Script string
	// Publish says whether to open a pull request. When it is nil, pull_request.enabled decides for real work.
	Publish *bool
	// Budget replaces each of the configured caps for which it is above zero.
	Budget config.Budget
	// StopsAfterPlan leaves the run waiting with a plan that a person may edit.
	StopsAfterPlan bool
	// Project makes the task a goal that is split into tasks. It is nil for a single run.
	Project *ProjectOptions

	// vouch may refuse the issue, once that has been read.
	vouch func(context.Context, forge.Reference) error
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
// the record of a run that stopped on one.
func (c *Controller) Run(ctx context.Context, request Request) (*record.Run, error) {
	defer c.useCaches()()
	if err := c.tidy(&request); err != nil {
		return nil, err
	}
	s, ref, err := c.resolveRequest(ctx, request)
	if err == nil {
		err = c.configure(ctx, &s, request.ModelProfile)
	}
	if err == nil && request.Issue != "" {
		request.Task, err = s.taskFromIssue(ctx, ref, request.publishes(s))
	}
	if err == nil && request.vouch != nil {
		err = request.vouch(ctx, ref)
	}
	if err != nil {
		return nil, err
	}
	run := request.newRun(s)
	if request.publishes(s) {
		defer c.removeIfUnbegun(run.ID)
		if err := (&preflight{Controller: c, site: &s, run: run, base: request.Base}).check(ctx); err != nil {
			return nil, err
		}
	}
	run.SetCaps(request.Budget)
	return c.begin(ctx, run, s)
}

// tidy settles what the request leaves to the environment, and refuses a bad task.
func (c *Controller) tidy(request *Request) (err error) {
	if request.Runtime, err = c.chooseRuntime(request.Runtime); err != nil {
		return err
	}
	if request.Issue == "" {
		request.Task, err = tidyTask(request.Task)
	}
	return cmp.Or(err, asSetupError(makeAbsolute(&request.Script)))
}

func (r Request) publishes(s site) bool {
	if r.Publish != nil {
		return *r.Publish
	}
	return s.settings.PullRequest.Enabled && r.Runtime != record.RuntimeFake
}

// resolveRequest lets the base of a run that publishes be a branch that only GitHub has.
func (c *Controller) resolveRequest(ctx context.Context, request Request) (s site, ref forge.Reference, err error) {
	target := request.Target
	target.Base = ""
	if request.Issue == "" {
		s, err = c.locate(ctx, target)
	} else {
		s, ref, err = c.resolveReference(ctx, target, request.Issue)
	}
	if err != nil || request.Base == "" {
		return s, ref, err
	}
	sha, unknown := s.clone.Resolve(ctx, request.Base)
	if unknown == nil {
		s.baseSHA = sha
	} else if c.configure(ctx, &s, request.ModelProfile) != nil || !request.publishes(s) {
		return s, ref, asSetupError(unknown)
	}
	return s, ref, nil
}

// blankRun has what every record starts with. It needs no clone.
func blankRun(settings config.Loaded) *record.Run {
	now := time.Now().UTC()
	return &record.Run{
		Format: record.Format, ID: record.NewID(now), CreatedAt: now, UpdatedAt: now,
		OwnProvider: settings.Provider != nil, Settings: settings.Policy, ModelsFrom: record.ModelsPackaged,
	}
}

func newRun(s site) *record.Run {
	run := blankRun(s.settings)
	run.Repository, run.MirrorOf, run.BaseSHA = s.clone.Root, s.mirrorOf, s.baseSHA
	run.Stage, run.Verification, run.Route = record.Prepare, record.Unverified, record.RouteFull
	return run
}

func (r Request) newRun(s site) *record.Run {
	run := newRun(s)
	run.Task, run.Base, run.Runtime, run.Script = r.Task, cmp.Or(r.Base, "HEAD"), r.Runtime, r.Script
	if r.StopsAfterPlan {
		run.Planning = &record.Planning{}
	}
	if p := r.Project; p != nil {
		run.Project = &record.Project{Concurrency: p.Concurrency, Confirm: p.Confirm}
	}
	run.ModelProfile = strings.ToLower(cmp.Or(r.ModelProfile, "default"))
	return run
}

func (c *Controller) begin(ctx context.Context, run *record.Run, s site) (*record.Run, error) {
	crew, dismiss := c.crew()
	defer dismiss()
	if err := c.startAgentsEarly(ctx, crew, run, s); err != nil {
		return nil, err
	}
	lease, err := c.store.Create(ctx, run.ID)
	if err != nil {
		return nil, asSetupError(err)
	}
	defer lease.Release()
	return c.drive(ctx, run, lease, s, crew)
}

// removeIfUnbegun removes what was fetched for a run that never got a record.
func (c *Controller) removeIfUnbegun(id string) {
	if _, err := os.Stat(filepath.Join(c.dataDir, "runs", id)); err != nil {
		_ = c.removeWorkDir(id) // The error that ended the run matters more.
	}
}

func (c *Controller) removeWorkDir(id string) error { return workspace.Remove(c.workDir(id)) }
