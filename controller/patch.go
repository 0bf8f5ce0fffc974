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
	"gh-factory/runtime/tempdir"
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

// intactPatch refuses a patch that is not as it was made from its tree.
func (c *Controller) intactPatch(ctx context.Context, run *record.Run, attempt *record.Attempt) ([]byte, error) {
	patch, err := readPatch(run, attempt)
	if err != nil || attempt.PatchDigest != "" && digestOf(patch) != attempt.PatchDigest || attempt.PatchDigest == "" && c.givesAnotherTree(ctx, run, attempt, patch) {
		return nil, damagedPatch(run, attempt)
	}
	return patch, nil
}

// givesAnotherTree serves a record that has no digest. It cannot tell when the clone, or the commit, is gone.
func (c *Controller) givesAnotherTree(ctx context.Context, run *record.Run, attempt *record.Attempt, patch []byte) bool {
	scratch, err := tempdir.New("patch")
	if err != nil {
		return false
	}
	defer scratch.Remove() //nolint:errcheck // The next sweep tries again.
	clone, err := workspace.OpenClone(ctx, run.Repository, c.options.Environ)
	if err != nil {
		return false
	}
	w, err := workspace.Open(ctx, clone, scratch.Path, attempt.Parent)
	return err == nil && w.Rebuild(ctx, patch, attempt.Tree) != nil
}

// damagedPatch names a copy that is whole, and never takes it unasked: a person may have meant the edit.
func damagedPatch(run *record.Run, attempt *record.Attempt) error {
	fix := "Restore it, or start a new run"
	if run.State != record.Done && run.State.Ended() {
		fix += ". While the run's workspace is there, going on with the run mends it"
	}
	if other, err := readRunFile(run, record.PatchFile); err == nil && digestOf(other) == attempt.PatchDigest {
		fix = "To restore it, copy " + filepath.Join(run.Dir, record.PatchFile) + " over it"
	}
	return fmt.Errorf("%s is not the run's change: it was edited after the run, or is damaged. %s", filepath.Join(run.Dir, attempt.Patch), fix)
}

// hasSoundPatches reports whether the run's folder holds all of its change, so that the workspace may go.
func (c *Controller) hasSoundPatches(ctx context.Context, run *record.Run) bool {
	return !slices.ContainsFunc(run.Attempts, func(attempt record.Attempt) bool {
		if attempt.Patch == "" {
			return false
		}
		_, err := c.intactPatch(ctx, run, &attempt)
		return err != nil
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
		patch, err := readPatch(d.run, attempt)
		if err != nil || attempt.PatchDigest != digestOf(patch) {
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

// remakePatch keeps a patch that still gives its tree, and otherwise needs a workspace that has that tree.
func (d *driver) remakePatch(ctx context.Context, attempt *record.Attempt) ([]byte, error) {
	w, err := workspace.Open(ctx, d.site.clone, d.dir, d.run.BaseSHA)
	if err != nil {
		return nil, err
	}
	if patch, err := readPatch(d.run, attempt); err == nil && w.Rebuild(ctx, patch, attempt.Tree) == nil {
		return patch, nil
	}
	if ctx.Err() != nil || w.HasTree(ctx, attempt.Tree) {
		return w.Patch(ctx, attempt.Tree, math.MaxInt32) // The size gate has passed it.
	}
	return nil, damagedPatch(d.run, attempt)
}
