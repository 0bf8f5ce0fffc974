package checks

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/caches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

// Checker runs the commands of one run.
type Checker struct {
	// Workspace is nil while none is open.
	Workspace *Workspace
	// Given is set for a change that the run did not make, which no gate stands before.
	Given *Given
	// Written are the files that models created or edited with a file tool.
	Written []string
	// Soiled is set once the tester may have written to the workspace.
	Soiled bool

	target *target.Resolved
	log    *runlog.Log
	run    *record.Run
	dir    string
	// allCommands are the record's, with no secret redacted. commands are those of them that can run here, and that the change at hand can affect.
	allCommands, commands config.Commands
	// spared are those that it cannot affect.
	spared []string
	// prelude chooses the pinned toolchains.
	prelude string
	// unmetPins are warnings of those that this machine lacks.
	unmetPins []string
	// judged has what was measured of each tree, so that none is measured twice.
	judged    map[string]*judgement
	installed installation
	// testerFiles are the exact texts of those that the run's folder has redacted, by their names there.
	testerFiles map[string][]byte
	// baselineFile caches the baseline, where no command can reach it. It is named before install, which may bring its own toolchain.
	// It is empty when the baseline may not be cached, and in a run that resumed after its baseline.
	baselineFile string
	// onBase has commands write to the cache as the base's do. Nothing of a change may be in the workspace while it is set.
	onBase bool
	// modelsView is git without the hidden paths. It is nil when there are none.
	modelsView *workspace.View
}

// LooseAllowlist is said where the sandbox has no network of its own.
const LooseAllowlist = "sandbox.allow_hosts is not enforced here: a command that ignores the proxy can still reach other hosts. Use bubblewrap, or allow user namespaces"

// Given says whether a change that verify measures alters what gets installed.
type Given struct{ InstallsMore bool }

// New opens nothing. The workspace will be in dir.
func New(t *target.Resolved, log *runlog.Log, dir string) *Checker {
	return &Checker{target: t, log: log, run: log.Run, dir: dir, judged: map[string]*judgement{}, testerFiles: map[string][]byte{}}
}

// Open makes the sandboxed workspace, or adopts the one that is there.
func (c *Checker) Open(ctx context.Context) (err error) {
	if c.Workspace, err = OpenSandboxed(ctx, c.target, c.dir); err != nil {
		return err
	}
	mode := c.Workspace.Sandbox.Mode()
	if earlier := c.run.Sandbox.Mode; earlier != "" && earlier != string(mode) {
		c.log.Warn(fmt.Sprintf("the sandbox changed from %s to %s at the %s stage", earlier, mode, c.run.Stage))
	}
	if mode == sandbox.ModeNone {
		c.log.Warn("sandbox.mode is none: commands can read and change all that you can")
	}
	c.run.Sandbox = record.Sandbox{Mode: string(mode), Gaps: c.Workspace.Sandbox.Gaps()}
	c.target.Log.Debug("workspace opened", "dir", c.Workspace.Dir, "sandbox", mode)
	if c.target.Settings.Sandbox.AllowHosts != nil && !c.Workspace.Sandbox.HoldsToHosts() {
		c.log.Warn(LooseAllowlist)
	}
	if hidden := c.Hidden(); hidden != nil && c.run.Route != pipeline.Measure {
		if c.modelsView, err = c.Workspace.NewView(ctx, c.Workspace.Cache.Archives(), hidden); err != nil {
			return err
		}
	}
	return c.usePins(ctx)
}

// OpenToRead makes a workspace on any base, in which nothing can run.
func (c *Checker) OpenToRead(ctx context.Context, base string) (err error) {
	c.Workspace, err = openWorkspace(ctx, c.target, c.dir, base)
	return err
}

// Close leaves the files, for a resume or for a person to look at.
func (c *Checker) Close() {
	if c.Workspace != nil && c.Workspace.Sandbox != nil {
		c.Workspace.Close()
		_ = caches.Trim(c.target.CachesDir(), c.target.Settings.Sandbox.CacheLimit.Bytes()) // The next run tries again.
	}
	c.Workspace, c.installed, c.spared, c.modelsView = nil, installation{}, nil, nil
	clear(c.judged)
}

// readRunFile reads a file of the run's folder.
func (c *Checker) readRunFile(name string) ([]byte, error) {
	return fs.ReadFile(os.DirFS(c.run.Dir), name)
}

// Prepare opens a new run's workspace.
func (c *Checker) Prepare(ctx context.Context) (summary string, _ error) {
	// A project has said all this for its tasks.
	if c.run.Parent == "" {
		if err := c.warnOfStart(ctx); err != nil {
			return "", err
		}
	}
	if err := c.Open(ctx); err != nil {
		return "", err
	}
	return fmt.Sprintf("commit %.7s, sandbox %s", c.run.BaseSHA, c.run.Sandbox.Mode), nil
}

func (c *Checker) warnOfStart(ctx context.Context) error {
	if c.run.Runtime == record.RuntimeFake {
		c.log.Warn("this is a rehearsal on the fake runtime: no model ran; use --runtime copilot for real work")
	}
	c.log.Warn(c.target.Settings.Warnings...)
	c.log.Warn(c.target.UnreadSettings(ctx)...)
	if c.run.Replay != nil {
		return nil
	}
	dirty, err := c.target.Clone.HasUncommittedChanges(ctx)
	if dirty {
		c.log.Warn(fmt.Sprintf("your uncommitted changes are left out: the run starts from commit %.7s", c.run.BaseSHA))
	}
	return stop.Setup(err)
}

// Profile settles the commands that the run keeps.
func (c *Checker) Profile(context.Context) (summary string, _ error) {
	found := c.Workspace.Base.Profile
	c.log.Warn(found.Warnings...)
	c.run.Commands = target.CommandsInForce(c.run.Settings.Repository.Commands, found.Commands)
	if err := c.RestoreCommands(); err != nil {
		return "", err
	}
	if len(c.commands.Verify) == 0 {
		c.log.Warn("no check is configured or detected, so the change will be unverified: " + c.target.HowToAddACheck(found))
	}
	summary = cmp.Or(strings.Join(found.Technologies, ", "), "no known technology")
	return summary, c.log.WriteJSON(record.ProfileFile, found)
}
