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

// Workspaces are a run's, of which one is open at a time. A run that merges others' commits opens a new one, so the other parts look here.
type Workspaces struct {
	// Current is nil while none is open.
	Current *Workspace

	target *target.Resolved
	log    *runlog.Log
	run    *record.Run
	dir    string
}

// LooseAllowlist is said where the sandbox has no network of its own.
const LooseAllowlist = "sandbox.allow_hosts is not enforced here: a command that ignores the proxy can still reach other hosts. Use bubblewrap, or allow user namespaces"

// Open makes the sandboxed workspace, or adopts the one that is there.
func (ws *Workspaces) Open(ctx context.Context) (err error) {
	if ws.Current, err = OpenSandboxed(ctx, ws.target, ws.dir); err != nil {
		return err
	}
	mode := ws.Current.Sandbox.Mode()
	if earlier := ws.run.Sandbox.Mode; earlier != "" && earlier != string(mode) {
		ws.log.Warn(fmt.Sprintf("the sandbox changed from %s to %s at the %s stage", earlier, mode, ws.run.Stage))
	}
	if mode == sandbox.ModeNone {
		ws.log.Warn("sandbox.mode is none: commands can read and change all that you can")
	}
	ws.run.Sandbox = record.Sandbox{Mode: string(mode), Gaps: ws.Current.Sandbox.Gaps()}
	ws.target.Log.Debug("workspace opened", "dir", ws.Current.Dir, "sandbox", mode)
	if ws.target.Settings.Sandbox.AllowHosts != nil && !ws.Current.Sandbox.HoldsToHosts() {
		ws.log.Warn(LooseAllowlist)
	}
	if hidden := ws.Hidden(); hidden != nil && ws.run.Route != pipeline.Measure {
		if ws.Current.modelsView, err = ws.Current.NewView(ctx, ws.Current.Cache.Archives(), hidden); err != nil {
			return err
		}
	}
	return ws.usePins(ctx)
}

// OpenToRead makes a workspace on any base, in which nothing can run.
func (ws *Workspaces) OpenToRead(ctx context.Context, base string) (err error) {
	ws.Current, err = openWorkspace(ctx, ws.target, ws.dir, base)
	return err
}

// Close leaves the files, for a resume or for a person to look at.
func (ws *Workspaces) Close() {
	if ws.Current != nil && ws.Current.Sandbox != nil {
		ws.Current.Close()
		_ = caches.Trim(ws.target.CachesDir(), ws.target.Settings.Sandbox.CacheLimit.Bytes()) // The next run tries again.
	}
	ws.Current = nil
}

// Prepare opens a new run's workspace.
func (ws *Workspaces) Prepare(ctx context.Context) (summary string, _ error) {
	// A project has said all this for its tasks.
	if ws.run.Parent == "" {
		if err := ws.warnOfStart(ctx); err != nil {
			return "", err
		}
	}
	if err := ws.Open(ctx); err != nil {
		return "", err
	}
	return fmt.Sprintf("commit %.7s, sandbox %s", ws.run.BaseSHA, ws.run.Sandbox.Mode), nil
}

func (ws *Workspaces) warnOfStart(ctx context.Context) error {
	if ws.run.Runtime == record.RuntimeFake {
		ws.log.Warn("this is a rehearsal on the fake runtime: no model ran; use --runtime copilot for real work")
	}
	ws.log.Warn(ws.target.Settings.Warnings...)
	ws.log.Warn(ws.target.UnreadSettings(ctx)...)
	if ws.run.Replay != nil {
		return nil
	}
	dirty, err := ws.target.Clone.HasUncommittedChanges(ctx)
	if dirty {
		ws.log.Warn(fmt.Sprintf("your uncommitted changes are left out: the run starts from commit %.7s", ws.run.BaseSHA))
	}
	return stop.Setup(err)
}

// Restore rebuilds an attempt's tree in a workspace that lacks it.
func (ws *Workspaces) Restore(ctx context.Context, attempt *record.Attempt) error {
	return patches.Restore(ctx, ws.Current.Workspace, ws.run, attempt)
}
