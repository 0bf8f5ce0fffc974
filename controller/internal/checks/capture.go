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

// Restore rebuilds an attempt's tree in a workspace that lacks it.
func (c *Checker) Restore(ctx context.Context, attempt *record.Attempt) error {
	return patches.Restore(ctx, c.Workspace.Workspace, c.run, attempt)
}

// treeOf is the base's for no attempt, and the run's candidate's for one that was lost with its workspace.
func (c *Checker) treeOf(ctx context.Context, attempt *record.Attempt) (string, error) {
	if attempt != nil && attempt.Patch == "" && !c.Workspace.HasTree(ctx, attempt.Tree) {
		attempt = c.run.Candidate()
	}
	if attempt == nil {
		return c.Workspace.BaseTree, nil
	}
	return attempt.Tree, c.Restore(ctx, attempt)
}

// ShowWork puts the change, if there is one, in the workspace, and returns its tree. One who is to write there also gets its dependencies.
func (c *Checker) ShowWork(ctx context.Context, change *record.Attempt, toWrite bool) (tree string, err error) {
	if tree, err = c.treeOf(ctx, change); err == nil && toWrite {
		// An install that fails here fails again in the checks, where it is reported.
		_, err = c.install(ctx, tree, fmt.Sprintf("attempts/%d/before", len(c.run.Attempts)+1))
	}
	if err == nil {
		err = c.Workspace.Show(ctx, tree, c.installed.paths)
	}
	if toWrite {
		c.Workspace.shown = ""
	}
	return tree, err
}

// HasEdits reports whether the workspace differs from what ShowWork put there. It is false when that cannot be told.
func (c *Checker) HasEdits(ctx context.Context, change *record.Attempt) bool {
	before, beforeErr := c.treeOf(ctx, change)
	tree, _, err := c.snapshot(ctx)
	return beforeErr == nil && err == nil && tree != before
}

// snapshot stores the workspace as a tree, and names the new files that it left out as build output.
func (c *Checker) snapshot(ctx context.Context) (tree string, leftOut []string, err error) {
	files, err := c.Workspace.NewFiles(ctx)
	if err != nil {
		return "", nil, err
	}
	deleted, err := c.Workspace.DeletedFiles(ctx)
	if err != nil {
		return "", nil, err
	}
	root, err := os.OpenRoot(c.Workspace.Dir)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	filter := gate.OutputFilter{
		Workspace: root, BaseFiles: c.Workspace.Base.Paths,
		CheckOutput: c.run.Baseline.Created, Scope: role.Of(c.run).Plan.Scope,
		Written: c.Written, Deleted: deleted,
	}
	var wanted []string
	hidden := c.Hidden()
	for _, file := range files {
		switch {
		case gate.Within(c.installed.paths, file) && !slices.Contains(filter.Scope, file):
		case !filter.IsOutput(file) && hidden.Matches(file):
			c.log.Warn("left out of the change, as repository.hidden_paths would keep it from the reviewer: " + file)
		case !filter.IsOutput(file):
			wanted = append(wanted, file)
		case !gate.IsCache(file) && len(leftOut) < patches.MaxListed:
			leftOut = append(leftOut, file)
		}
	}
	tree, err = c.Workspace.Snapshot(ctx, wanted)
	return tree, leftOut, err
}

// submoduleEdits leaves out what builds write there.
func (c *Checker) submoduleEdits() []string {
	stamp := c.installed.submodules
	return slices.Sorted(slices.Values(slices.DeleteFunc(append(stamp.Changed(), stamp.Added()...), func(file string) bool {
		return !slices.Contains(c.Written, file) && (slices.Contains(c.installed.rebuilt, file) || gate.IsOutputByName(file))
	})))
}

// Capture makes the workspace an attempt's candidate, and the run's. A change
// that is too large, holds a secret or edits a submodule is not stored, and the run keeps its earlier one.
func (c *Checker) Capture(ctx context.Context, attempt *record.Attempt) (err error) {
	attempt.Parent = c.run.BaseSHA
	if attempt.Tree, attempt.LeftOut, err = c.snapshot(ctx); err != nil {
		return err
	}
	if edited := c.submoduleEdits(); len(edited) > 0 {
		c.installed.manifests, attempt.Files = "", edited[:min(len(edited), patches.MaxListed)] // The next install puts them back.
		attempt.Violations = []record.Violation{{Gate: record.GateSubmodule, Path: edited[0], Message: edited[0] + " is in a submodule, which is another repository, " +
			"so the edit cannot be part of this change and was undone: make the change outside it, or submit as blocked"}}
		return nil
	}
	if attempt.Tree == c.Workspace.BaseTree {
		c.run.Tree, c.run.Verification = "", record.Unverified
		if err := os.Remove(filepath.Join(c.run.Dir, record.PatchFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	return patches.Store(ctx, c.log, c.Workspace.Workspace, attempt)
}
