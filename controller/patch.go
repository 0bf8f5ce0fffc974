package controller

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// readPatch is for a caller that goes on to check the patch against its tree.
func readPatch(run *record.Run, attempt *record.Attempt) ([]byte, error) {
	return readRunFile(run, attempt.Patch)
}

func readRunFile(run *record.Run, name string) ([]byte, error) {
	root, err := os.OpenRoot(run.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	content, err := root.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("read the patch of run %s: %w", run.ID, err)
	}
	return content, nil
}

// intactPatch returns whichever of the patch's two copies is as it was made from the tree. A record that has no digest is taken on trust.
func intactPatch(run *record.Run, attempt *record.Attempt) ([]byte, error) {
	if attempt.PatchDigest == "" {
		return readPatch(run, attempt)
	}
	for _, name := range []string{attempt.Patch, record.PatchFile} {
		if patch, err := readRunFile(run, name); err == nil && digestOf(patch) == attempt.PatchDigest {
			return patch, nil
		}
	}
	return nil, fmt.Errorf("%s was edited after the run, or is damaged or missing: restore it, or let the run go on, which mends it from its workspace",
		filepath.Join(run.Dir, attempt.Patch))
}

// hasSoundPatches reports whether the run's folder holds all of its change, so that the workspace may go.
func hasSoundPatches(run *record.Run) bool {
	return !slices.ContainsFunc(run.Attempts, func(attempt record.Attempt) bool {
		_, err := intactPatch(run, &attempt)
		return attempt.Patch != "" && err != nil
	})
}

// mendPatches makes sure that each stored patch gives its tree, before anything is spent on it or its workspace is removed.
func (d *driver) mendPatches(ctx context.Context) error {
	for i := range d.run.Attempts {
		attempt := &d.run.Attempts[i]
		// Those on an earlier base are never rebuilt.
		if attempt.Patch == "" || attempt.Parent != d.run.BaseSHA {
			continue
		}
		patch, err := intactPatch(d.run, attempt)
		if err != nil || attempt.PatchDigest == "" {
			if patch, err = d.remakePatch(ctx, attempt); err != nil && attempt == d.run.Candidate() {
				return err
			} else if err != nil {
				d.warn(attempt.Patch + " is damaged, and cannot be made again") // A stage that needs it stops before its model is called.
				continue
			}
			attempt.PatchDigest = digestOf(patch)
		}
		copies := []string{attempt.Patch}
		if attempt == d.run.Candidate() {
			copies = append(copies, record.PatchFile)
		}
		for _, name := range copies {
			if stored, _ := readRunFile(d.run, name); !bytes.Equal(stored, patch) {
				d.note("%s did not match the change, and was written again", name)
				if err := d.lease.WriteFile(name, patch); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// remakePatch takes the tree from the workspace, or else from a copy of the patch that still gives it.
func (d *driver) remakePatch(ctx context.Context, attempt *record.Attempt) ([]byte, error) {
	w, err := workspace.Open(ctx, d.site.clone, d.dir, d.run.BaseSHA)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{attempt.Patch, record.PatchFile} {
		if patch, err := readRunFile(d.run, name); err == nil && w.Rebuild(ctx, patch, attempt.Tree) == nil {
			return patch, nil
		}
	}
	if ctx.Err() != nil || w.HasTree(ctx, attempt.Tree) {
		return w.Patch(ctx, attempt.Tree, math.MaxInt32) // The size gate has passed it.
	}
	return nil, setupErrorf("%s no longer gives the change: it was edited after the run, or is damaged, and no other copy is left. Restore it and resume, or start again: %s",
		filepath.Join(d.run.Dir, attempt.Patch), d.controller.startAgainCommand(d.run))
}
