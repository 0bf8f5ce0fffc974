package publish

import (
	"context"
	"slices"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// NoteFate writes down, on the run that opened a pull request, what has become of that. t is connected to its repository.
func NoteFate(ctx context.Context, t target.Resolved, run *record.Run, pull forge.Pull) error {
	fate, err := fateOf(ctx, &t, run, pull)
	if err != nil || fate == run.PullRequest.Fate {
		return err
	}
	_, err = runlog.Amend(ctx, t.Machine, run.ID, func(run *record.Run) error {
		run.PullRequest.Fate = fate
		return nil
	})
	return err
}

func fateOf(ctx context.Context, t *target.Resolved, run *record.Run, pull forge.Pull) (record.Fate, error) {
	if pull.Open {
		return record.FateOpen, nil
	} else if !pull.Merged {
		return record.FateClosed, nil
	}
	edits, err := t.GitHub.Edits(ctx, pull.Reference)
	p := run.Publishing
	if edits = slices.DeleteFunc(edits, func(commit string) bool { return slices.Contains(p.Commits, commit) }); err != nil || len(edits) == 0 {
		return record.FateMerged, err
	}
	// The others may be revisions, which any machine can have made.
	scratch := "fate-" + run.ID
	defer t.RemoveIfUnbegun(scratch)
	if err := t.OpenStaging(ctx, t.WorkDir(scratch)); err != nil {
		return "", err
	}
	taskLedger, err := ledger.Read(ctx, t, forge.RepoNamed(p.LedgerRepository()), p.Task)
	if err != nil {
		return "", err
	} else if slices.ContainsFunc(edits, func(commit string) bool { return !slices.Contains(taskLedger.Commits, commit) }) {
		return record.FateEdited, nil
	}
	return record.FateMerged, nil
}

// RefreshFate asks GitHub about the pull request that a run opened.
func RefreshFate(ctx context.Context, m *target.Machine, id string) error {
	run, err := m.Store.Load(id)
	if err != nil {
		return err
	}
	t, err := m.Resolve(ctx, target.CloneOf(run))
	if err == nil {
		err = t.Connect(ctx, forge.RepoNamed(run.Publishing.Repository))
	}
	if err != nil {
		return err
	}
	pull, err := t.GitHub.Pull(ctx, forge.Reference{Repo: t.Repo.Repo, Number: run.PullRequest.Number})
	if err != nil {
		return err
	}
	return NoteFate(ctx, *t, run, pull)
}
