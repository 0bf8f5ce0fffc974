package verify

import (
	"context"
	"fmt"
	"path/filepath"

	"gh-factory/controller/internal/caches"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Warming asks for the base's commands to be run, with no change and no model.
type Warming struct {
	target.Target
	// FindHosts only installs, from an empty cache and with any host allowed.
	FindHosts bool
}

// Warmed is what that left.
type Warmed struct {
	BaseSHA string `json:"base_sha"`
	// CacheBytes is the size of the repository's cache.
	CacheBytes uint64 `json:"cache_bytes"`
	// Hosts are the entries of sandbox.allow_hosts that install is known to need.
	Hosts []string `json:"hosts"`
	// Dir holds the logs.
	Dir string `json:"dir"`
}

// Warm is the first half of Verify. A check that fails is no error, as it has filled the cache all the same.
func Warm(ctx context.Context, e *engine.Engine, w Warming) (warmed Warmed, _ error) {
	defer e.UseCaches()()
	t, err := e.Locate(ctx, w.Target)
	if err == nil {
		err = t.Configure(ctx, "")
	}
	if err != nil {
		return warmed, stop.Setup(err)
	}
	run := t.NewRun()
	run.Route, t.FindsHosts = pipeline.Measure, w.FindHosts
	home, dir := scratchDirs(e, run.ID)
	defer workspace.Remove(dir) //nolint:errcheck // What stays is for gh factory clean.
	err = e.Standalone(ctx, t, run, record.NewStore(home), dir, func(s *engine.Session) engine.Stages {
		return engine.Stages{
			record.Prepare: stage.Summarized(func(ctx context.Context) (string, error) {
				if err := s.Checks.Workspaces.Open(ctx); err != nil {
					return "", err
				}
				run.Commands = target.CommandsInForce(run.Settings.Repository.Commands, s.Checks.Workspaces.Current.Base.Profile.Commands)
				if w.FindHosts {
					run.Commands.Setup, run.Commands.Build, run.Commands.Verify = nil, nil, nil
				}
				return fmt.Sprintf("commit %.7s, sandbox %s", run.BaseSHA, run.Sandbox.Mode), s.Checks.Commands.Restore()
			}),
			record.Baseline: func(ctx context.Context, run *record.Run, _ *record.Attempt) (pipeline.Outcome, error) {
				summary, err := s.Checks.Baseline.Run(ctx)
				if err == nil {
					err = s.Checks.Workspaces.Current.ShowBase(ctx)
				}
				if err == nil {
					warmed = Warmed{run.BaseSHA, caches.SizeOf(s.Checks.Workspaces.Current.Cache.Dir()), append([]string{}, s.Checks.Workspaces.Current.Hosts(ctx)...), run.Dir}
				}
				return pipeline.Outcome{Signal: pipeline.Finished, Summary: summary}, err
			},
		}
	})
	return warmed, err
}

// scratchDirs are the store of the scratch runs, and one's workspace.
func scratchDirs(e *engine.Engine, id string) (store, work string) {
	store = filepath.Join(e.CachesDir(), "verify")
	return store, filepath.Join(store, "work", id)
}
