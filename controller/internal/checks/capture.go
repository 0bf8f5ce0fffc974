package checks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// treeOf is the base's for no attempt, and the run's candidate's for one that was lost with its workspace.
func (wk *Work) treeOf(ctx context.Context, attempt *record.Attempt) (string, error) {
	if attempt != nil && attempt.Patch == "" && !wk.workspaces.Current.HasTree(ctx, attempt.Tree) {
		attempt = wk.run.Candidate()
	}
	if attempt == nil {
		return wk.workspaces.Current.BaseTree, nil
	}
	return attempt.Tree, wk.workspaces.Restore(ctx, attempt)
}

// Show puts the change, if there is one, in the workspace, and returns its tree. One who is to write there also gets its dependencies.
func (wk *Work) Show(ctx context.Context, change *record.Attempt, toWrite bool) (tree string, err error) {
	if tree, err = wk.treeOf(ctx, change); err == nil && toWrite {
		// An install that fails here fails again in the checks, where it is reported.
		_, err = wk.installer.install(ctx, tree, fmt.Sprintf("attempts/%d/before", len(wk.run.Attempts)+1))
	}
	if err == nil {
		err = wk.workspaces.Current.Show(ctx, tree, wk.workspaces.Current.installed.paths)
	}
	if toWrite {
		wk.workspaces.Current.shown = ""
	}
	return tree, err
}

// HasEdits reports whether the workspace differs from what Show put there. It is false when that cannot be told.
func (wk *Work) HasEdits(ctx context.Context, change *record.Attempt) bool {
	before, beforeErr := wk.treeOf(ctx, change)
	tree, _, err := wk.snapshot(ctx)
	return beforeErr == nil && err == nil && tree != before
}

// snapshot stores the workspace as a tree, and names the new files that it left out as build output.
func (wk *Work) snapshot(ctx context.Context) (tree string, leftOut []string, err error) {
	w := wk.workspaces.Current
	files, err := w.NewFiles(ctx)
	if err != nil {
		return "", nil, err
	}
	deleted, err := w.DeletedFiles(ctx)
	if err != nil {
		return "", nil, err
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	filter := gate.OutputFilter{
		Workspace: root, BaseFiles: w.Base.Paths,
		CheckOutput: wk.run.Baseline.Created, Scope: role.Of(wk.run).Plan.Scope,
		Written: wk.Written, Deleted: deleted,
	}
	var wanted []string
	hidden := wk.workspaces.Hidden()
	for _, file := range files {
		switch {
		case gate.Within(w.installed.paths, file) && !slices.Contains(filter.Scope, file):
		case !filter.IsOutput(file) && hidden.Matches(file):
			wk.log.Warn("left out of the change, as repository.hidden_paths would keep it from the reviewer: " + file)
		case !filter.IsOutput(file):
			wanted = append(wanted, file)
		case !gate.IsCache(file) && len(leftOut) < patches.MaxListed:
			leftOut = append(leftOut, file)
		}
	}
	tree, err = w.Snapshot(ctx, wanted)
	return tree, leftOut, err
}

// submoduleEdits leaves out what builds write there.
func (wk *Work) submoduleEdits() []string {
	stamp := wk.workspaces.Current.installed.submodules
	return slices.Sorted(slices.Values(slices.DeleteFunc(append(stamp.Changed(), stamp.Added()...), func(file string) bool {
		return !slices.Contains(wk.Written, file) && (slices.Contains(wk.workspaces.Current.installed.rebuilt, file) || gate.IsOutputByName(file))
	})))
}

// Capture makes the workspace an attempt's candidate, and the run's. A change
// that is too large, holds a secret or edits a submodule is not stored, and the run keeps its earlier one.
func (wk *Work) Capture(ctx context.Context, attempt *record.Attempt) (err error) {
	attempt.Parent = wk.run.BaseSHA
	if attempt.Tree, attempt.LeftOut, err = wk.snapshot(ctx); err != nil {
		return err
	}
	if edited := wk.submoduleEdits(); len(edited) > 0 {
		wk.workspaces.Current.installed.manifests, attempt.Files = "", edited[:min(len(edited), patches.MaxListed)] // The next install puts them back.
		attempt.Violations = []record.Violation{{Gate: record.GateSubmodule, Path: edited[0], Message: edited[0] + " is in a submodule, which is another repository, " +
			"so the edit cannot be part of this change and was undone: make the change outside it, or submit as blocked"}}
		return nil
	}
	if attempt.Tree == wk.workspaces.Current.BaseTree {
		wk.run.Tree, wk.run.Verification = "", record.Unverified
		if err := os.Remove(filepath.Join(wk.run.Dir, record.PatchFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	return patches.Store(ctx, wk.log, wk.workspaces.Current.Workspace, attempt)
}
