package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// change is what a Claim names.
type change struct {
	site site
	// scratch holds the settings and the results. It is never saved.
	scratch *record.Run
	tree    string
	// patch rebuilds a run's tree, and is nil for a commit's.
	patch   []byte
	claimed *record.Proof
	// kind is triage's, if any.
	kind string
	// gated is set when a run's gates have passed the change, and so its dependencies.
	gated bool
	// dirty is set when the head is taken from a clone that has uncommitted changes.
	dirty bool
}

var pullLike = regexp.MustCompile(`^\d{1,7}$|[#/]`)

// findChange fetches into dir.
func (c *Controller) findChange(ctx context.Context, claim Claim, dir string) (change, error) {
	ref := cmp.Or(claim.Pull, claim.Ref)
	switch {
	case claim.Ref != "" && claim.Base+claim.Head != "":
		return change{}, errors.New("a run or a pull request has its own base and head: leave out --base and --head")
	case claim.Pull != "" || pullLike.MatchString(ref):
		return c.findPull(ctx, claim, ref, dir)
	case ref != "":
		return c.findRun(ctx, ref, dir)
	case claim.Base == "":
		return change{}, errors.New("name a run or a pull request, or give --base, and --head unless that is HEAD")
	}
	s, err := c.locate(ctx, Target{Repo: claim.Repo, Base: claim.Base})
	if err != nil {
		return change{}, err
	}
	head, err := s.clone.Resolve(ctx, cmp.Or(claim.Head, "HEAD"))
	if err != nil && claim.Head != "" {
		err = cmp.Or(ctx.Err(), fmt.Errorf("unknown head %q in %s: give --head a branch, tag or commit, and git fetch it first if it is remote", claim.Head, s.clone.Root))
	}
	if err == nil {
		err = c.openRelayIn(ctx, &s, dir)
	}
	if err != nil {
		return change{}, err
	}
	since, err := s.relay.MergeBase(ctx, s.baseSHA, head)
	if err != nil || since == "" {
		return change{}, cmp.Or(err, fmt.Errorf("%s and %s have no history in common here: if the clone is shallow, run git fetch --unshallow", claim.Base, cmp.Or(claim.Head, "HEAD")))
	}
	found, err := c.between(ctx, s, since, head)
	if err == nil && claim.Head == "" {
		found.dirty, err = s.clone.HasUncommittedChanges(ctx)
	}
	return found, err
}

// between takes its settings from the site's commit, the base's tip, so that an old branch cannot choose its own.
func (c *Controller) between(ctx context.Context, s site, since, head string) (found change, err error) {
	if err := c.configure(ctx, &s, ""); err != nil {
		return found, err
	}
	s.baseSHA = since
	found = change{site: s, scratch: newRun(s)}
	found.tree, err = s.relay.TreeOf(ctx, head)
	return found, err
}

func (c *Controller) findPull(ctx context.Context, claim Claim, text, dir string) (change, error) {
	s, ref, err := c.resolveReference(ctx, Target{Repo: claim.Repo}, text)
	if err != nil {
		return change{}, err
	}
	if !ref.Repo.Is(s.repo.Repo) {
		return change{}, fmt.Errorf("%s is not a clone of %s: leave out --repo", s.clone.Root, ref.Repo)
	}
	pull, err := s.github.Pull(ctx, ref)
	if err == nil {
		err = c.openRelayIn(ctx, &s, dir)
	}
	if err != nil {
		return change{}, err
	}
	// This ref outlives the branch, and needs no access to a fork.
	headRef := cmp.Or(claim.Head, fmt.Sprintf("refs/pull/%d/head", pull.Number))
	head, err := s.github.Fetch(ctx, s.relay, s.repo.Repo, headRef)
	if err != nil || head == "" {
		return change{}, cmp.Or(err, fmt.Errorf("%s has no %s", s.repo, headRef))
	}
	base := "refs/heads/" + pull.Base
	if !pull.Open {
		base = pull.BaseCommit // The tip may hold the change by now.
	}
	if s.baseSHA, err = s.github.Fetch(ctx, s.relay, s.repo.Repo, base); err != nil {
		return change{}, err
	}
	since, err := s.relay.MergeBase(ctx, s.baseSHA, head)
	for _, ref := range []string{base, headRef} {
		if err == nil && since == "" && s.relay.Shallow() {
			if err = s.github.Deepen(ctx, s.relay, s.repo.Repo, ref); err == nil {
				since, err = s.relay.MergeBase(ctx, s.baseSHA, head)
			}
		}
	}
	if err != nil || since == "" {
		return change{}, cmp.Or(err, fmt.Errorf("%s has no history in common with %s", pull.URL, pull.Base))
	}
	found, err := c.between(ctx, s, since, head)
	if err == nil {
		found.claimed, err = s.publishedProof(ctx, pull, found.tree)
	}
	if found.claimed != nil {
		found.kind = found.claimed.Kind
	}
	return found, err
}

// publishedProof believes only a ledger that the repository's writers keep, and only about the tree that it was made for.
func (s *site) publishedProof(ctx context.Context, pull forge.Pull, tree string) (*record.Proof, error) {
	if !pull.Source.Is(s.repo.Repo) {
		return nil, nil
	}
	task, err := s.findTask(ctx, s.repo.Repo, pull.Branch)
	if err != nil || task == "" {
		return nil, err
	}
	book, err := s.readLedger(ctx, &record.Publishing{PushRepository: s.repo.Qualified(), Task: task})
	if err != nil || book.Proof == nil || book.Proof.Tree != tree {
		return nil, err
	}
	return book.Proof, nil
}

func (c *Controller) findRun(ctx context.Context, ref, dir string) (found change, err error) {
	run, err := c.Load(ref)
	if err != nil {
		return found, fmt.Errorf("%w\nFor a branch, give --base and --head", err)
	}
	if found.patch, err = c.Patch(run); err != nil || found.patch == nil {
		return found, cmp.Or(err, fmt.Errorf("run %s holds no change", run.ID))
	}
	s, err := c.locate(ctx, cloneOf(run))
	if err == nil {
		err = c.openRelayIn(ctx, &s, dir)
	}
	if err == nil && run.Publishing != nil && !s.relay.Has(ctx, run.BaseSHA) {
		if err = c.connect(ctx, &s, forge.RepoNamed(run.Publishing.Repository)); err == nil {
			_, err = s.github.Fetch(ctx, s.relay, s.repo.Repo, run.BaseSHA)
		}
	}
	if s.baseSHA = run.BaseSHA; err == nil {
		err = c.configure(ctx, &s, run.ModelProfile)
	}
	if err != nil {
		return found, err
	}
	found.site, found.scratch, found.tree, found.claimed = s, newRun(s), run.Tree, run.Proof
	found.scratch.Settings, found.scratch.Commands = run.Settings, run.Commands
	found.gated = run.Candidate().Checks != nil
	if assessment := latest[role.Assessment](run); assessment != nil {
		found.kind = assessment.Kind
	}
	return found, nil
}
