package patches

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/tempdir"
)

// Intact refuses a patch that is not as it was made from its tree.
func Intact(ctx context.Context, m *target.Machine, run *record.Run, attempt *record.Attempt) ([]byte, error) {
	patch, err := Read(run, attempt)
	if err != nil || attempt.PatchDigest != "" && Digest(patch) != attempt.PatchDigest || attempt.PatchDigest == "" && givesAnotherTree(ctx, m, run, attempt, patch) {
		return nil, damagedPatch(run, attempt)
	}
	return patch, nil
}

// givesAnotherTree serves a record that has no digest. It cannot tell when the clone, or the commit, is gone.
func givesAnotherTree(ctx context.Context, m *target.Machine, run *record.Run, attempt *record.Attempt, patch []byte) bool {
	scratch, err := tempdir.New("patch")
	if err != nil {
		return false
	}
	defer scratch.Remove() //nolint:errcheck // The next sweep tries again.
	clone, err := workspace.OpenClone(ctx, run.Repository, m.Environ)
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
	if other, err := readRunFile(run, record.PatchFile); err == nil && Digest(other) == attempt.PatchDigest {
		fix = "To restore it, copy " + filepath.Join(run.Dir, record.PatchFile) + " over it"
	}
	return fmt.Errorf("%s is not the run's change: it was edited after the run, or is damaged. %s", filepath.Join(run.Dir, attempt.Patch), fix)
}

// AreSound reports whether the run's folder holds all of its change, so that the workspace may go.
func AreSound(ctx context.Context, m *target.Machine, run *record.Run) bool {
	return !slices.ContainsFunc(run.Attempts, func(attempt record.Attempt) bool {
		if attempt.Patch == "" {
			return false
		}
		_, err := Intact(ctx, m, run, &attempt)
		return err != nil
	})
}

// Repair makes sure that each stored patch gives its tree, before anything is spent on it or its workspace is removed.
func Repair(ctx context.Context, t *target.Resolved, log *runlog.Log) error {
	for i := range log.Run.Attempts {
		attempt := &log.Run.Attempts[i]
		// Those on an earlier base are never rebuilt.
		if attempt.Patch == "" || attempt.Parent != log.Run.BaseSHA {
			continue
		}
		patch, err := Read(log.Run, attempt)
		if err != nil || attempt.PatchDigest != Digest(patch) {
			if patch, err = remakePatch(ctx, t, log, attempt); err != nil && attempt == log.Run.Candidate() {
				return err
			} else if err != nil {
				log.Warn(attempt.Patch + " is damaged, and cannot be made again") // A stage that needs it stops before its model is called.
				continue
			}
			attempt.PatchDigest = Digest(patch)
		}
		copies := []string{attempt.Patch}
		if attempt == log.Run.Candidate() {
			copies = append(copies, record.PatchFile)
		}
		for _, name := range copies {
			if stored, _ := readRunFile(log.Run, name); !bytes.Equal(stored, patch) {
				log.Note("%s did not match the change, and was written again", name)
				if err := log.Lease.WriteFile(name, patch); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// remakePatch keeps a patch that still gives its tree, and otherwise needs a workspace that has that tree.
func remakePatch(ctx context.Context, t *target.Resolved, log *runlog.Log, attempt *record.Attempt) ([]byte, error) {
	w, err := workspace.Open(ctx, t.Clone, t.WorkDir(log.Run.ID), log.Run.BaseSHA)
	if err != nil {
		return nil, err
	}
	if patch, err := Read(log.Run, attempt); err == nil && w.Rebuild(ctx, patch, attempt.Tree) == nil {
		return patch, nil
	}
	if ctx.Err() != nil || w.HasTree(ctx, attempt.Tree) {
		return w.Patch(ctx, attempt.Tree, math.MaxInt32) // The size gate has passed it.
	}
	return nil, damagedPatch(log.Run, attempt)
}
