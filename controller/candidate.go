package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// maxListed bounds the lists of files in a record. A change may hold no more than this.
const maxListed = 200

// snapshot stores the workspace as a tree, and names the new files that it left out as build output.
func (d *driver) snapshot(ctx context.Context) (tree string, leftOut []string, err error) {
	files, err := d.place.NewFiles(ctx)
	if err != nil {
		return "", nil, err
	}
	deleted, err := d.place.DeletedFiles(ctx)
	if err != nil {
		return "", nil, err
	}
	root, err := os.OpenRoot(d.place.Dir)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	filter := gate.OutputFilter{
		Workspace: root, BaseFiles: d.place.base.paths,
		CheckOutput: d.run.Baseline.Created, Scope: latest[role.Plan](d.run).Scope,
		Written: d.written, Deleted: deleted,
	}
	var wanted []string
	for _, file := range files {
		switch {
		case gate.Within(d.installed.paths, file) && !slices.Contains(filter.Scope, file):
		case !filter.IsOutput(file):
			wanted = append(wanted, file)
		case !gate.IsCache(file) && len(leftOut) < maxListed:
			leftOut = append(leftOut, file)
		}
	}
	tree, err = d.place.Snapshot(ctx, wanted)
	return tree, leftOut, err
}

// capture makes the workspace an attempt's candidate, and the run's. A change
// that is too large or holds a secret is not stored, and the run keeps its earlier one.
func (d *driver) capture(ctx context.Context, attempt *record.Attempt) (err error) {
	attempt.Parent = d.run.BaseSHA
	if attempt.Tree, attempt.LeftOut, err = d.snapshot(ctx); err != nil {
		return err
	}
	if attempt.Tree == d.place.BaseTree {
		d.run.Tree, d.run.Verification = "", record.Unverified
		if err := os.Remove(filepath.Join(d.run.Dir, record.PatchFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	return d.admit(ctx, d.place.Workspace, attempt)
}

func (d *driver) admit(ctx context.Context, w *workspace.Workspace, attempt *record.Attempt) error {
	changes, err := w.Changes(ctx, w.BaseTree, attempt.Tree)
	if err != nil {
		return err
	}
	attempt.Files = pathsOf(changes[:min(len(changes), maxListed)])
	patch, violations, err := gate.Admit(ctx, w, d.redactor, attempt.Tree, changes)
	if attempt.Violations = violations; err != nil || len(violations) > 0 {
		return err
	}
	attempt.Patch, attempt.PatchDigest = attemptDir(attempt)+"/"+record.PatchFile, digestOf(patch)
	if err := errors.Join(d.lease.WriteFile(attempt.Patch, patch), d.lease.WriteFile(record.PatchFile, patch)); err != nil {
		return err
	}
	d.run.Tree, d.run.Verification = attempt.Tree, record.Unverified
	return nil
}

func attemptDir(attempt *record.Attempt) string {
	if attempt.Polish {
		return "attempts/polish" // If it is dropped, its number is used again.
	}
	return fmt.Sprintf("attempts/%d", attempt.Number)
}

// currentTree is the work so far: the base, or the latest attempt that can still be had.
func (d *driver) currentTree(ctx context.Context) (string, error) {
	attempt := d.run.LastAttempt()
	if attempt != nil && attempt.Patch == "" && !d.place.HasTree(ctx, attempt.Tree) {
		attempt = d.run.Candidate()
	}
	if attempt == nil {
		return d.place.BaseTree, nil
	}
	return attempt.Tree, d.restore(ctx, attempt)
}

func (d *driver) restore(ctx context.Context, attempt *record.Attempt) error {
	return d.place.restore(ctx, d.run, attempt)
}

// restore rebuilds an attempt's tree from its patch, in a workspace that lacks it.
func (p *workplace) restore(ctx context.Context, run *record.Run, attempt *record.Attempt) error {
	if p.HasTree(ctx, attempt.Tree) {
		return nil
	}
	patch, err := readPatch(run, attempt)
	if err != nil {
		return err
	}
	if err = p.Rebuild(ctx, patch, attempt.Tree); err != nil && attempt.PatchDigest != "" && digestOf(patch) != attempt.PatchDigest {
		return damagedPatch(run, attempt)
	}
	return err
}

func (s *site) restoreInRelay(ctx context.Context, run *record.Run, attempt *record.Attempt) error {
	patch, err := readPatch(run, attempt)
	if err != nil {
		return err
	}
	return s.relay.Rebuild(ctx, workspace.Commit{Parent: attempt.Parent, Patch: patch, Tree: attempt.Tree})
}
