// Package patches stores each attempt's change as a patch, and rebuilds its tree from that.
package patches

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// MaxListed bounds the lists of files in a record. A change may hold no more than this.
const MaxListed = 200

// Store writes an attempt's patch, and makes its tree the run's. One that is too large or holds a secret only gets its violations.
func Store(ctx context.Context, log *runlog.Log, w *workspace.Workspace, attempt *record.Attempt) error {
	changes, err := w.Changes(ctx, w.BaseTree, attempt.Tree)
	if err != nil {
		return err
	}
	attempt.Files = workspace.PathsOf(changes[:min(len(changes), MaxListed)])
	if log.Run.Guest() != nil {
		if changes, err = OwnChanges(ctx, w, log.Run, attempt); err != nil {
			return err
		}
	}
	patch, violations, err := gate.Patch(ctx, w, log.Redactor, attempt.Tree, changes)
	if attempt.Violations = violations; err != nil || len(violations) > 0 {
		return err
	}
	attempt.Patch, attempt.PatchDigest = File(attempt), Digest(patch)
	count := func(start string) int { return bytes.Count(patch, []byte("\n"+start)) }
	attempt.ChangedLines = count("+") + count("-") - count("+++ ") - count("--- ")
	if err := errors.Join(log.Lease.WriteFile(attempt.Patch, patch), log.Lease.WriteFile(record.PatchFile, patch)); err != nil {
		return err
	}
	log.Run.Tree, log.Run.Verification = attempt.Tree, record.Unverified
	return nil
}

// OwnChanges are those that the run answers for. On a person's pull request, that is only what it added to their work.
func OwnChanges(ctx context.Context, w *workspace.Workspace, run *record.Run, attempt *record.Attempt) ([]workspace.Change, error) {
	if run.Guest() == nil {
		return w.Changes(ctx, w.BaseTree, attempt.Tree)
	}
	theirs := pipeline.LastMerged(run)
	if attempt.Carried != "" || theirs == nil {
		return nil, nil
	}
	if err := Restore(ctx, w, run, theirs); err != nil {
		return nil, err
	}
	return w.Changes(ctx, theirs.Tree, attempt.Tree)
}

// Dir is the attempt's folder, within the run's.
func Dir(attempt *record.Attempt) string {
	if attempt.Polish {
		return "attempts/polish" // If it is dropped, its number is used again.
	}
	return fmt.Sprintf("attempts/%d", attempt.Number)
}

// File is the attempt's patch, within the run's folder.
func File(attempt *record.Attempt) string { return Dir(attempt) + "/" + record.PatchFile }

// Digest names content by its hash.
func Digest(packed []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(packed)) }

// Read is for a caller that goes on to check the patch against its tree.
func Read(run *record.Run, attempt *record.Attempt) ([]byte, error) {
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

// ShowCandidate makes the patch at the top of the run's folder that of its candidate.
func ShowCandidate(log *runlog.Log) error {
	patch, err := Read(log.Run, log.Run.Candidate())
	if err != nil {
		return err
	}
	return log.Lease.WriteFile(record.PatchFile, patch)
}

// Restore rebuilds an attempt's tree from its patch, in a workspace that lacks it.
func Restore(ctx context.Context, w *workspace.Workspace, run *record.Run, attempt *record.Attempt) error {
	if w.HasTree(ctx, attempt.Tree) {
		return nil
	}
	patch, err := Read(run, attempt)
	if err != nil {
		return err
	}
	if err = w.Rebuild(ctx, patch, attempt.Tree); err != nil && attempt.PatchDigest != "" && Digest(patch) != attempt.PatchDigest {
		return damagedPatch(run, attempt)
	}
	return err
}

// ToStaging rebuilds an attempt's tree in the staging repository.
func ToStaging(ctx context.Context, t *target.Resolved, run *record.Run, attempt *record.Attempt) error {
	patch, err := Read(run, attempt)
	if err != nil {
		return err
	}
	return t.Staging.Rebuild(ctx, workspace.Commit{Parent: attempt.Parent, Patch: patch, Tree: attempt.Tree})
}
