// Package controller turns a task into a checked, reviewed patch. Models
// propose; the controller decides, from facts that it measured itself.
//
// This package is only the front. docs/architecture.md follows a run through the packages behind it.
package controller

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/actionsjob"
	"gh-factory/controller/internal/ask"
	"gh-factory/controller/internal/backlog"
	"gh-factory/controller/internal/doctor"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/internal/verify"
	"gh-factory/controller/record"
	"gh-factory/runtime/process"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
)

// Options describe the machine and the operator.
type Options struct {
	// DataDir is the user's default one when empty.
	DataDir string
	// ConfigFile is the highest layer of configuration, or empty.
	ConfigFile string
	Environ    []string
	// Observe sees each event of a run, redacted, one at a time. It may be nil.
	Observe func(record.Event)
	// Log receives redacted detail for debugging. It may be nil.
	Log *slog.Logger
	// Job is nil outside GitHub Actions.
	Job *Job
}

// Controller runs tasks, and keeps the runs of one data folder.
type Controller struct {
	machine *target.Machine
	engine  *engine.Engine
	// job is nil outside GitHub Actions.
	job *actionsjob.Host
}

// RunHelperIfAsked must be the first call in main. It never returns in a process
// that a controller started to supervise a command, stand before a test runner, or run a program of codeact's.
func RunHelperIfAsked() {
	sandbox.RunHelperIfAsked()
	testrun.RunShimIfAsked()
	toolbox.RunHelperIfAsked()
}

// New touches nothing on disk.
func New(options Options) (*Controller, error) {
	for _, path := range []*string{&options.DataDir, &options.ConfigFile} {
		if err := target.MakeAbsolute(path); err != nil {
			return nil, stop.Setup(err)
		}
	}
	dataDir := cmp.Or(options.DataDir, defaultDataDir(options.Environ))
	if dataDir == "" {
		return nil, stop.Setup(errors.New("there is no folder to keep runs in, as HOME is not set: give --data-dir"))
	}
	var observing sync.Mutex
	m := &target.Machine{
		DataDir: dataDir, Store: record.NewStore(dataDir), Environ: options.Environ, Log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		Config: config.Sources{UserFile: config.UserFile(options.Environ), File: options.ConfigFile},
		Observe: func(event record.Event) {
			observing.Lock()
			defer observing.Unlock()
			if options.Observe != nil {
				options.Observe(event)
			}
		},
	}
	if options.ConfigFile != "" {
		m.Flags = []string{"--config", options.ConfigFile}
	}
	c := &Controller{machine: m, engine: &engine.Engine{Machine: m, Host: engine.Laptop{}}}
	if job := options.Job; job != nil {
		// A runner's home is no user's, and its data folder is gone with it.
		m.Throwaway, m.Overlay, m.Config.UserFile, m.Config.Inline, m.Config.RepositoryName = true, job.Overlay, "", job.Settings, job.Config
		c.job = &actionsjob.Host{Job: job}
		c.engine.Host = c.job
	} else if options.DataDir != "" {
		m.Flags = append(m.Flags, "--data-dir", options.DataDir)
	}
	return c, nil
}

func defaultDataDir(environ []string) string {
	if dir := process.Getenv(environ, "XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "gh-factory")
	}
	if home := process.Getenv(environ, "HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "share", "gh-factory")
	}
	return ""
}

// Run drives a new run until it ends, and returns its record, whose state says how. The record is nil
// when the run could not begin. A SetupError comes with the record of a run that stopped on one.
func (c *Controller) Run(ctx context.Context, request Request) (*record.Run, error) {
	return c.engine.Run(ctx, request, nil)
}

// Resume drives a run on from where it stopped, and returns as Run does. For a project's task, it is the project that goes on.
func (c *Controller) Resume(ctx context.Context, ref string, with Resumption) (*record.Run, error) {
	return c.engine.Resume(ctx, ref, with)
}

// Publish makes a pull request of a run's reviewed change, into base unless that is empty, and returns as Run does.
func (c *Controller) Publish(ctx context.Context, ref, base string) (*record.Run, error) {
	return c.engine.Publish(ctx, ref, base)
}

// Revise answers a pull request's reviews and failing checks in a new run, and returns as Run does.
func (c *Controller) Revise(ctx context.Context, r Revision) (*record.Run, error) {
	return c.engine.Revise(ctx, r, false)
}

// Cancel stops a run, in whichever process drives it, and returns it once it has stopped. It can be resumed.
func (c *Controller) Cancel(ctx context.Context, ref string) (*record.Run, error) {
	return c.engine.Cancel(ctx, ref)
}

// Warm runs the base's commands, which fills the cache that later runs start from.
func (c *Controller) Warm(ctx context.Context, w Warming) (Warmed, error) {
	return verify.Warm(ctx, c.engine, w)
}

// Verify measures a claim, with no model. It changes no run, and nothing on GitHub.
func (c *Controller) Verify(ctx context.Context, claim Claim) (Verified, error) {
	return verify.Verify(ctx, c.engine, claim)
}

// Ask has a model answer a question about a run, which gains the question with its cost.
func (c *Controller) Ask(ctx context.Context, ref string, q Inquiry) (record.Question, error) {
	return ask.Ask(ctx, c.engine, ref, q)
}

// Doctor checks what the request would need; its task may be empty. Like Preview, it calls no model, runs none of the repository's code, and changes nothing on GitHub.
func (c *Controller) Doctor(ctx context.Context, request Request) ([]Diagnosis, error) {
	return doctor.Doctor(ctx, c.engine, request)
}

// Preview says what a run would do and cost.
func (c *Controller) Preview(ctx context.Context, request Request) (Preview, error) {
	return doctor.DryRun(ctx, c.engine, request)
}

// Dispatch hands work to GitHub Actions.
func (c *Controller) Dispatch(ctx context.Context, work Dispatch) (Dispatched, error) {
	return trigger.Send(ctx, c.machine, work)
}

// Work serves a backlog until it is drained or, with Once, empty. When ctx ends, its runs are left waiting for the next worker.
func (c *Controller) Work(ctx context.Context, issues Backlog) error {
	return backlog.Work(ctx, c.machine, issues)
}

// Admit is for a job. It starts or continues the run that an event asks for, and returns as Run does, or an IgnoredError.
func (c *Controller) Admit(ctx context.Context, event Trigger) (*record.Run, error) {
	return c.job.Admit(ctx, c.engine, event)
}

// Continue does the build or the publish job's part of an admitted run, and returns as Run does.
func (c *Controller) Continue(ctx context.Context, from Handover) (*record.Run, error) {
	return c.job.Continue(ctx, c.engine, from)
}

// Uploaded is what a job left in its folder for uploads. It is nil when no run was driven.
func (c *Controller) Uploaded() *Upload { return cmp.Or(c.job, &actionsjob.Host{}).Uploaded }
