package checks

import (
	"context"
	"fmt"

	"gh-factory/controller/internal/caches"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

// Site opens and closes a run's workspace. The other parts find it here, as a run that merges others' commits opens a new one.
type Site struct {
	// Workspace is nil while none is open.
	Workspace *Workspace

	target *target.Resolved
	log    *runlog.Log
	run    *record.Run
	dir    string
	// prelude chooses the pinned toolchains.
	prelude string
	// unmetPins are warnings of those that this machine lacks.
	unmetPins []string
}

// LooseAllowlist is said where the sandbox has no network of its own.
const LooseAllowlist = "sandbox.allow_hosts is not enforced here: a command that ignores the proxy can still reach other hosts. Use bubblewrap, or allow user namespaces"

// Open makes the sandboxed workspace, or adopts the one that is there.
func (s *Site) Open(ctx context.Context) (err error) {
	if s.Workspace, err = OpenSandboxed(ctx, s.target, s.dir); err != nil {
		return err
	}
	mode := s.Workspace.Sandbox.Mode()
	if earlier := s.run.Sandbox.Mode; earlier != "" && earlier != string(mode) {
		s.log.Warn(fmt.Sprintf("the sandbox changed from %s to %s at the %s stage", earlier, mode, s.run.Stage))
	}
	if mode == sandbox.ModeNone {
		s.log.Warn("sandbox.mode is none: commands can read and change all that you can")
	}
	s.run.Sandbox = record.Sandbox{Mode: string(mode), Gaps: s.Workspace.Sandbox.Gaps()}
	s.target.Log.Debug("workspace opened", "dir", s.Workspace.Dir, "sandbox", mode)
	if s.target.Settings.Sandbox.AllowHosts != nil && !s.Workspace.Sandbox.HoldsToHosts() {
		s.log.Warn(LooseAllowlist)
	}
	if hidden := s.Hidden(); hidden != nil && s.run.Route != pipeline.Measure {
		if s.Workspace.modelsView, err = s.Workspace.NewView(ctx, s.Workspace.Cache.Archives(), hidden); err != nil {
			return err
		}
	}
	return s.usePins(ctx)
}

// OpenToRead makes a workspace on any base, in which nothing can run.
func (s *Site) OpenToRead(ctx context.Context, base string) (err error) {
	s.Workspace, err = openWorkspace(ctx, s.target, s.dir, base)
	return err
}

// Close leaves the files, for a resume or for a person to look at.
func (s *Site) Close() {
	if s.Workspace != nil && s.Workspace.Sandbox != nil {
		s.Workspace.Close()
		_ = caches.Trim(s.target.CachesDir(), s.target.Settings.Sandbox.CacheLimit.Bytes()) // The next run tries again.
	}
	s.Workspace = nil
}

// Prepare opens a new run's workspace.
func (s *Site) Prepare(ctx context.Context) (summary string, _ error) {
	// A project has said all this for its tasks.
	if s.run.Parent == "" {
		if err := s.warnOfStart(ctx); err != nil {
			return "", err
		}
	}
	if err := s.Open(ctx); err != nil {
		return "", err
	}
	return fmt.Sprintf("commit %.7s, sandbox %s", s.run.BaseSHA, s.run.Sandbox.Mode), nil
}

func (s *Site) warnOfStart(ctx context.Context) error {
	if s.run.Runtime == record.RuntimeFake {
		s.log.Warn("this is a rehearsal on the fake runtime: no model ran; use --runtime copilot for real work")
	}
	s.log.Warn(s.target.Settings.Warnings...)
	s.log.Warn(s.target.UnreadSettings(ctx)...)
	if s.run.Replay != nil {
		return nil
	}
	dirty, err := s.target.Clone.HasUncommittedChanges(ctx)
	if dirty {
		s.log.Warn(fmt.Sprintf("your uncommitted changes are left out: the run starts from commit %.7s", s.run.BaseSHA))
	}
	return stop.Setup(err)
}

// Restore rebuilds an attempt's tree in a workspace that lacks it.
func (s *Site) Restore(ctx context.Context, attempt *record.Attempt) error {
	return patches.Restore(ctx, s.Workspace.Workspace, s.run, attempt)
}
