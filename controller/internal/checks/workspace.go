// Package checks runs a repository's commands and gates on a change, in a sandboxed workspace.
package checks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

// Workspace is a work tree with what is known of its base. Sandbox is nil when it is only to be read.
type Workspace struct {
	*workspace.Workspace
	Sandbox *sandbox.Sandbox
	Base    target.Survey
	scratch string
	// shown is the tree that the files are known to match, or empty.
	shown string
}

// OpenWorkspace has no sandbox, so nothing can run there.
func OpenWorkspace(ctx context.Context, t *target.Resolved, dir, base string) (w *Workspace, err error) {
	w = &Workspace{scratch: filepath.Join(dir, "scratch")}
	if w.Workspace, err = workspace.Open(ctx, t.Clone, dir, base); err == nil {
		w.Base, err = w.Survey(ctx, w.BaseTree)
	}
	return w, err
}

// OpenSandboxed is OpenWorkspace on the target's commit, with a sandbox.
func OpenSandboxed(ctx context.Context, t *target.Resolved, dir string) (*Workspace, error) {
	w, err := OpenWorkspace(ctx, t, dir, t.BaseSHA)
	if err != nil {
		return nil, stop.Setup(err)
	}
	settings := t.Settings.Sandbox
	repository := sha256.Sum256([]byte(t.Clone.GitDir))
	w.Sandbox, err = sandbox.New(ctx, sandbox.Options{
		Mode: sandbox.Mode(settings.Mode), Workspace: w.Dir, GitPaths: w.GitPaths,
		Cache: filepath.Join(t.CachesDir(), fmt.Sprintf("%x", repository[:8])), Scratch: w.scratch,
		Hidden:    []string{t.Clone.Root, t.Clone.GitDir, t.DataDir, ghConfigDir(t.Machine)},
		ReadPaths: settings.ReadPaths, Network: settings.Network, Services: settings.Services,
		Passthrough: t.Settings.EnvPassthrough, InstallEnv: settings.InstallEnv, InstallFiles: settings.InstallFiles,
		Environ: t.Environ,
	})
	if err != nil {
		return nil, stop.Setup(err)
	}
	return w, nil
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
	w.shown = ""
	if err := w.Checkout(ctx, tree, keep); err != nil {
		return err
	}
	w.shown = tree
	return nil
}

// clearForCommands leaves nothing but tree and the paths in keep.
func (w *Workspace) clearForCommands(ctx context.Context, tree string, keep []string) error {
	w.shown = ""
	return w.Scrub(ctx, tree, keep)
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
