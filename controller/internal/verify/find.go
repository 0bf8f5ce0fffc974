package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// change is what a Claim names.
type change struct {
	target *target.Resolved
	// scratch holds the settings and the results.
	scratch *record.Run
	tree    string
	// patch rebuilds a run's tree, and is nil for a commit's.
	patch   []byte
	claimed *record.Proof
	// kind is triage's, if any.
	kind string
	// gated is set when a run's gates have passed the change, and so its dependencies.
	gated bool
	// about says what was compared, where the claim leaves that open.
	about string
	// dirty is set when the head is taken from a clone that has uncommitted changes.
	dirty bool
}

var pullLike = regexp.MustCompile(`^\d{1,7}$|#|/(pull|issues)/\d|://`)

// findChange fetches into dir.
func findChange(ctx context.Context, m *target.Machine, claim Claim, dir string) (change, error) {
	ref := cmp.Or(claim.Pull, claim.Ref)
	switch {
	case claim.Ref != "" && claim.Base+claim.Head != "":
		return change{}, errors.New("a run, a pull request or a commit has its own base and head: leave out --base and --head")
	case claim.Pull != "" || pullLike.MatchString(ref):
		return findPull(ctx, m, claim, ref, dir)
	case ref == "":
		return findCommits(ctx, m, claim, dir, nil)
	}
	_, noRun := m.Store.Find(ref)
	if noRun == nil {
		return findRun(ctx, m, ref, dir)
	}
	return findCommits(ctx, m, claim, dir, noRun)
}

// between takes its settings from the target's commit, the base's tip, so that an old branch cannot choose its own.
func between(ctx context.Context, t *target.Resolved, since, head string) (found change, err error) {
	if err := t.Configure(ctx, ""); err != nil {
		return found, err
	}
	t.BaseSHA = since
	found = change{target: t, scratch: t.NewRun()}
	found.tree, err = t.Staging.TreeOf(ctx, head)
	return found, err
}

func findPull(ctx context.Context, m *target.Machine, claim Claim, text, dir string) (change, error) {
	t, pull, err := m.ResolvePull(ctx, claim.Repo, text)
	if err == nil {
		err = t.OpenStaging(ctx, dir)
	}
	if err != nil {
		return change{}, err
	}
	// This ref outlives the branch, and needs no access to a fork.
	headRef := cmp.Or(claim.Head, fmt.Sprintf("refs/pull/%d/head", pull.Number))
	head, err := t.GitHub.Fetch(ctx, t.Staging, t.Repo.Repo, headRef)
	if err != nil || head == "" {
		return change{}, cmp.Or(err, fmt.Errorf("%s has no %s", t.Repo, headRef))
	}
	base := "refs/heads/" + pull.Base
	t.BaseIsUnmerged = pull.Base != t.Repo.DefaultBranch
	if !pull.Open {
		base = pull.BaseCommit // The tip may hold the change by now.
	}
	if t.BaseSHA, err = t.GitHub.Fetch(ctx, t.Staging, t.Repo.Repo, base); err != nil {
		return change{}, err
	}
	since, err := t.Staging.MergeBase(ctx, t.BaseSHA, head)
	for _, ref := range []string{base, headRef} {
		if err == nil && since == "" && t.Staging.Shallow() {
			if err = t.GitHub.Deepen(ctx, t.Staging, t.Repo.Repo, ref); err == nil {
				since, err = t.Staging.MergeBase(ctx, t.BaseSHA, head)
			}
		}
	}
	if err != nil || since == "" {
		return change{}, cmp.Or(err, fmt.Errorf("%s has no history in common with %s", pull.URL, pull.Base))
	}
	found, err := between(ctx, t, since, head)
	if err == nil {
		found.claimed, err = publishedProof(ctx, t, pull, found.tree)
	}
	if found.claimed != nil {
		found.kind = found.claimed.Kind
	}
	return found, err
}

// publishedProof believes only a ledger that the repository's writers keep, and only about the tree that it was made for.
func publishedProof(ctx context.Context, t *target.Resolved, pull forge.Pull, tree string) (*record.Proof, error) {
	if !pull.Source.Is(t.Repo.Repo) {
		return nil, nil
	}
	taskLedger, err := ledger.OfBranch(ctx, t, t.Repo.Repo, pull.Branch)
	if err != nil || taskLedger == nil || taskLedger.Proof == nil || taskLedger.Proof.Tree != tree {
		return nil, err
	}
	return taskLedger.Proof, nil
}

func findRun(ctx context.Context, m *target.Machine, ref, dir string) (found change, err error) {
	run, err := m.Load(ref)
	if err != nil {
		return found, err
	}
	if run.Candidate() == nil {
		return found, fmt.Errorf("run %s holds no change", run.ID)
	} else if found.patch, err = patches.Intact(ctx, m, run, run.Candidate()); err != nil {
		return found, err
	}
	t, err := m.Locate(ctx, target.CloneOf(run))
	if err == nil {
		err = t.OpenStaging(ctx, dir)
	}
	if err == nil && run.Publishing != nil && !t.Staging.Has(ctx, run.BaseSHA) {
		if err = t.Connect(ctx, forge.RepoNamed(run.Publishing.Repository)); err == nil {
			_, err = t.GitHub.Fetch(ctx, t.Staging, t.Repo.Repo, run.BaseSHA)
		}
	}
	if t.BaseSHA = run.BaseSHA; err == nil {
		err = t.ConfigureFor(ctx, run)
	}
	if err != nil {
		return found, err
	}
	t.BaseIsUnmerged = run.Parent != ""
	found.target, found.scratch, found.tree, found.claimed = t, t.NewRun(), run.Tree, run.Proof
	found.scratch.Settings, found.scratch.Commands = run.Settings, run.Commands
	found.gated = run.Candidate().Checks != nil
	if assessment := role.Of(run).Triage; assessment != nil {
		found.kind = assessment.Kind
	}
	return found, nil
}
