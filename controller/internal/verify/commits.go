package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gh-factory/controller/internal/target"
)

// findCommits is for a change that the clone has. With no flag and no name, that is the current branch and its uncommitted work.
// noRun says why the name is not that of a run.
func findCommits(ctx context.Context, m *target.Machine, claim Claim, dir string, noRun error) (change, error) {
	t, err := m.Locate(ctx, target.Target{Repo: claim.Repo, Base: claim.Base})
	if err != nil {
		return change{}, errors.Join(noRun, err)
	}
	name := cmp.Or(claim.Ref, claim.Head, "HEAD")
	head, err := t.Clone.Resolve(ctx, name)
	if err != nil && claim.Ref != "" {
		err = cmp.Or(ctx.Err(), errors.Join(noRun, fmt.Errorf("%s has no commit %q: git fetch it first if it is remote", t.Clone.Root, name)))
	} else if err != nil && claim.Head != "" {
		err = cmp.Or(ctx.Err(), fmt.Errorf("unknown head %q in %s: give --head a branch, tag or commit, and git fetch it first if it is remote", name, t.Clone.Root))
	}
	if err == nil {
		err = t.OpenStaging(ctx, dir)
	}
	if err != nil {
		return change{}, err
	}
	base, since := claim.Base, ""
	if base == "" && (claim.Ref == "" || t.Clone.IsBranch(ctx, claim.Ref)) {
		if base = t.Clone.DefaultBranch(ctx); base == "" && claim.Ref+claim.Head == "" {
			base = "HEAD" // The uncommitted work is all that is known to be new.
		}
		if base == "" {
			return change{}, errors.New("the default branch is not known: give --base, or run git remote set-head origin --auto")
		} else if t.BaseSHA, err = t.Clone.Resolve(ctx, base); err != nil {
			return change{}, err
		}
	}
	if base != "" {
		if since, err = t.Staging.MergeBase(ctx, t.BaseSHA, head); err != nil || since == "" {
			return change{}, cmp.Or(err, fmt.Errorf("%s and %s have no history in common here: if the clone is shallow, run git fetch --unshallow", base, name))
		}
	}
	// A branch with nothing of its own stands for its last commit.
	if claim.Ref != "" && (since == "" || since == head) {
		if since, err = t.Clone.Resolve(ctx, head+"^"); err != nil {
			return change{}, cmp.Or(ctx.Err(), fmt.Errorf("%s has no parent here to compare it with: if the clone is shallow, run git fetch --deepen 1", name))
		}
		// It may be an earlier commit of a stranger's pull request.
		t.BaseSHA, base, t.BaseIsUnmerged = since, "its parent", true
		if tip, err := t.Clone.Resolve(ctx, t.Clone.DefaultBranch(ctx)); err == nil {
			merged, _ := t.Staging.MergeBase(ctx, tip, since)
			t.BaseIsUnmerged = merged != since
		}
	}
	found, err := between(ctx, t, since, head)
	found.about = fmt.Sprintf("%s against %s", name, base)
	switch {
	case err != nil:
	case claim.Ref+claim.Base+claim.Head == "" && t.MirrorOf == "":
		found.about = "your branch and its uncommitted work against " + base
		found.tree, err = t.Staging.WorkingTree(ctx)
	case claim.Ref+claim.Head == "":
		found.dirty, err = t.Clone.HasUncommittedChanges(ctx)
	}
	return found, err
}
