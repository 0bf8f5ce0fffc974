package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/caches"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/sandbox"
)

// Workspace is a work tree with what is known of its base and its files, made anew at each opening. Sandbox and Cache are nil when it is only to be read.
type Workspace struct {
	*workspace.Workspace
	Sandbox   *sandbox.Sandbox
	Base      target.Survey
	Cache     *caches.Cache
	scratch   string
	layers    layers
	installed installation
	// shown is the tree that the files are known to match, or empty.
	shown string
	// concealed lists the hidden files there. It is nil until they have been looked for.
	concealed *[]string
	// modelsView is git without the hidden paths. It is nil when there are none.
	modelsView *workspace.View
	// prelude chooses the pinned toolchains.
	prelude string
	// unmetPins are warnings of those that this machine lacks.
	unmetPins []string
}

// openWorkspace has no sandbox, so nothing can run there.
func openWorkspace(ctx context.Context, t *target.Resolved, dir, base string) (w *Workspace, err error) {
	w = &Workspace{scratch: filepath.Join(dir, "scratch")}
	if w.Workspace, err = workspace.Open(ctx, t.Clone, dir, base); err == nil {
		w.Base, err = w.Survey(ctx, w.BaseTree)
	}
	return w, err
}

// OpenSandboxed opens a workspace on the target's commit, with a sandbox.
func OpenSandboxed(ctx context.Context, t *target.Resolved, dir string) (*Workspace, error) {
	w, err := openWorkspace(ctx, t, dir, t.BaseSHA)
	if err != nil {
		return nil, stop.Setup(err)
	}
	if w.Cache, err = caches.Open(t.CachesDir(), t.CacheKey()); err != nil {
		return nil, stop.Setup(err)
	}
	settings, cache := t.Settings.Sandbox, w.Cache.Dir()
	if t.FindsHosts {
		cache, settings.UserCaches = filepath.Join(dir, "cache"), false // What is cached is not fetched.
	}
	if settings.History == config.HistoryBase {
		err = w.ShowOnlyBase(ctx, w.Cache.Archives())
	}
	if err == nil {
		w.Sandbox, err = sandbox.New(ctx, sandbox.Options{
			Mode: sandbox.Mode(settings.Mode), Workspace: w.Dir, GitPaths: w.GitPaths, Cache: cache, Scratch: w.scratch,
			Hidden:    []string{t.Clone.Root, t.Clone.GitDir, t.DataDir, ghConfigDir(t.Machine)},
			ReadPaths: settings.ReadPaths, Network: settings.Network, Services: settings.Services, AllowHosts: settings.AllowHosts,
			Passthrough: t.Settings.EnvPassthrough, InstallEnv: settings.InstallEnv, InstallFiles: settings.InstallFiles,
			Environ: t.Environ, UserCaches: settings.UserCaches, Untrusted: t.Untrusted,
			Limits: sandbox.Limits{Memory: settings.Limits.Memory.Bytes(), Processes: settings.Limits.Processes, Disk: settings.Limits.Disk.Bytes()},
		})
	}
	if err != nil {
		w.Cache.Close()
		return nil, stop.Setup(err)
	}
	// A cache that is never free to be trimmed, as under a busy backlog worker, has to stop growing at its limit.
	size, _ := w.Cache.Size()
	w.layers = newLayers(w.Sandbox, !t.BaseIsUnmerged && size <= settings.CacheLimit.Bytes())
	return w, nil
}

// Close is for a sandboxed workspace, and leaves the files. What it cannot remove is for clean.
func (w *Workspace) Close() {
	_ = w.Sandbox.Close()
	w.Cache.Close()
}

func ghConfigDir(m *target.Machine) string {
	configHome := cmp.Or(m.Getenv("XDG_CONFIG_HOME"), filepath.Join(m.Getenv("HOME"), ".config"))
	return cmp.Or(m.Getenv("GH_CONFIG_DIR"), filepath.Join(configHome, "gh"))
}

// Survey scans a tree.
func (w *Workspace) Survey(ctx context.Context, tree string) (target.Survey, error) {
	return target.SurveyTree(ctx, w.List, tree)
}

// Show makes the files match tree, and leaves ignored files and the paths in keep.
func (w *Workspace) Show(ctx context.Context, tree string, keep []string) error {
	if w.shown == tree {
		return nil
	}
	w.shown, w.concealed = "", nil
	if err := w.Checkout(ctx, tree, keep); err != nil {
		return err
	}
	w.shown = tree
	return nil
}

// ShowBase leaves nothing but the base's files, so that what runs next is the base's alone.
func (w *Workspace) ShowBase(ctx context.Context) error {
	err := w.clearForCommands(ctx, w.BaseTree, nil)
	if err == nil {
		w.shown = w.BaseTree
	}
	return err
}

// clearForCommands leaves nothing but tree and the paths in keep.
func (w *Workspace) clearForCommands(ctx context.Context, tree string, keep []string) error {
	w.shown, w.concealed = "", nil
	return w.Scrub(ctx, tree, keep)
}

// clearForChecks removes what earlier commands left, which could make a check pass that would fail on a fresh clone.
func (w *Workspace) clearForChecks(ctx context.Context, tree string) error {
	if err := errors.Join(w.installed.stamp.RemoveAdded(), w.Sandbox.Reset()); err != nil {
		return fmt.Errorf("clear the workspace for the checks: %w", err)
	}
	return w.clearForCommands(ctx, tree, w.installed.paths)
}

// Relative turns a path as a model wrote it into one as git lists it.
func (w *Workspace) Relative(file string) string {
	return path.Clean(strings.TrimPrefix(file, w.Dir+"/"))
}

// Touches reports whether what changed between two trees meets a finding. One without a line is about its whole file.
func (w *Workspace) Touches(ctx context.Context, from, to string, finding record.Finding) (bool, error) {
	changes, err := w.Changes(ctx, from, to)
	i := slices.IndexFunc(changes, func(change workspace.Change) bool { return change.Path == finding.Path })
	if err != nil || i < 0 {
		return false, err
	}
	if finding.Line <= 0 || changes[i].Mode == workspace.ModeAbsent {
		return true, nil
	}
	hunks, err := w.Hunks(ctx, changes[i])
	return slices.ContainsFunc(hunks, func(hunk workspace.Hunk) bool {
		last := hunk.Line + len(hunk.Added) - 1
		if len(hunk.Added) == 0 {
			last = hunk.Line + 1 // A removal lies between two lines.
		}
		return hunk.Line <= finding.Line && finding.Line <= last
	}), err
}

// originOf says where the base's profile found a command. It is empty for one that is only configured.
func (w *Workspace) originOf(command string) scan.Origin {
	return w.Base.Profile.OriginOf(command)
}
