package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// ErrNothingToRevise reports a pull request with no open request, no failing check and no conflict.
var ErrNothingToRevise = errors.New("there is nothing to revise: no writer's comment awaits an answer, no check fails by the change's fault, and nothing conflicts")

// Revision asks for more work on a pull request of gh-factory's.
type Revision struct {
	// Pull is a number, OWNER/REPO#NUMBER or a URL.
	Pull string
	// Repo is as in Target.
	Repo string
	// Runtime and ModelProfile may only repeat the task's own.
	Runtime      record.Runtime
	ModelProfile string
	Script       string
	// Budget replaces each of the task's caps for which it is above zero.
	Budget config.Budget

	// repairsCI is set when CI asked, and no person: that uses one of the task's CI repairs.
	repairsCI bool
}

// Revise answers a pull request's reviews and failing checks in a new run, and returns as Run does.
// All that it needs of earlier runs is in the task's ledger.
func (c *Controller) Revise(ctx context.Context, revision Revision) (*record.Run, error) {
	defer c.useCaches()()
	if err := makeAbsolute(&revision.Script); err != nil {
		return nil, asSetupError(err)
	}
	s, ref, err := c.resolveReference(ctx, Target{Repo: revision.Repo}, revision.Pull)
	if err != nil {
		return nil, err
	}
	if !ref.Repo.Is(s.repo.Repo) {
		return nil, setupErrorf("%s is not a clone of %s: leave out --repo", s.clone.Root, ref.Repo)
	}
	run := newRun(s)
	run.Script = revision.Script
	defer c.removeIfUnbegun(run.ID)
	if err := c.takeOver(ctx, &s, run, ref, revision); err != nil {
		return nil, asSetupError(err)
	}
	if p := run.Publishing; revision.repairsCI {
		if p.CIRepairs++; p.Earlier.CIRepairs >= maxCIRepairs {
			return nil, ignoredf("all %d CI repairs are used: /factory revise asks for one more", maxCIRepairs)
		}
	}
	if needed, err := c.gatherFeedback(ctx, &s, run, ref); err != nil || !needed {
		return nil, cmp.Or(asSetupError(err), ErrNothingToRevise)
	}
	return c.begin(ctx, run, s)
}

// takeOver fills the run in from the pull request and its ledger.
func (c *Controller) takeOver(ctx context.Context, s *site, run *record.Run, ref forge.Reference, revision Revision) error {
	pull, err := s.github.Pull(ctx, ref)
	if err != nil {
		return err
	}
	notOurs := fmt.Errorf("%s was not opened by gh-factory, or its ledger is gone: only its own pull requests can be revised", pull.URL)
	p := &record.Publishing{
		Repository: s.repo.Qualified(), PushRepository: pull.Source.Qualified(), BaseBranch: pull.Base,
		Branch: pull.Branch, Revision: true,
	}
	run.Publishing, run.PullRequest = p, recordOf(pull)
	switch {
	case !pull.Open:
		return fmt.Errorf("%s is closed or merged: reopen it, or start a new run", pull.URL)
	case pull.Source.Name == "":
		return notOurs
	}
	if err := c.openRelay(ctx, s, run.ID); err != nil {
		return err
	}
	if p.Task, err = s.findTask(ctx, pull.Source, pull.Branch); err != nil || p.Task == "" {
		return cmp.Or(err, notOurs)
	}
	if err := s.github.CheckPush(ctx, pull.Source); err != nil {
		return err
	}
	book, err := c.openLedger(ctx, s, run)
	if err != nil {
		return err
	}
	p.Inherited, p.Mended = book.Artifacts, book.Mended
	spec := latest[role.Specification](run)
	if book.Branch != p.Branch || spec == nil || latest[role.Assessment](run) == nil || latest[role.Plan](run) == nil || latest[role.Implementation](run) == nil {
		return notOurs
	}
	run.Runtime, run.ModelProfile, run.OwnProvider = book.Runtime, book.ModelProfile, book.OwnProvider
	if err := checkSameAgents(pull.URL, run, revision.Runtime, revision.ModelProfile); err != nil {
		return err
	}
	// The issue is not read again: anyone who opened it could have edited it since.
	if run.Task, err = tidyTask(record.Task{Title: pull.Title, Description: spec.Problem, Issue: book.Issue}); err != nil {
		return err
	}
	run.Risk = max(latest[role.Assessment](run).Risk, latest[role.Plan](run).Risk)
	return c.standOnBranch(ctx, s, run, revision.Budget)
}

func (c *Controller) standOnBranch(ctx context.Context, s *site, run *record.Run, budget config.Budget) (err error) {
	p := run.Publishing
	if s.baseSHA, err = s.fetchBase(ctx, p.BaseBranch); err != nil {
		return err
	}
	if err := c.configure(ctx, s, run.ModelProfile); err != nil {
		return err
	}
	if p.Head, err = s.github.Fetch(ctx, s.relay, forge.RepoNamed(p.PushRepository), "refs/heads/"+p.Branch); err != nil {
		return err
	}
	run.Base, run.Settings = p.BaseBranch, s.settings.Policy
	run.SetCaps(budget)
	if run.BaseSHA, err = s.mergeBase(ctx, p.Head, s.baseSHA, p.BaseBranch); err != nil || run.BaseSHA == "" {
		return cmp.Or(err, fmt.Errorf("%s has no history in common with %s: start a new run", p.Branch, p.BaseBranch))
	}
	ahead := &preflight{Controller: c, site: s, run: run}
	for _, check := range []func(context.Context) (string, error){ahead.checkGit, ahead.checkSigning, ahead.checkRules} {
		if _, err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// gatherFeedback reports whether there is work to do. The site's commit is the base's tip until it returns.
func (c *Controller) gatherFeedback(ctx context.Context, s *site, run *record.Run, ref forge.Reference) (bool, error) {
	p := run.Publishing
	requests, err := s.github.Requests(ctx, ref)
	if err != nil {
		return false, err
	}
	checks, err := s.github.Checks(ctx, s.repo.Repo, p.Head)
	if err != nil {
		return false, err
	}
	failures, err := s.examine(ctx, c.redactorFor(*s), checks, p.BaseBranch, run.BaseSHA)
	if err != nil {
		return false, err
	}
	if len(failures) > 0 {
		run.PullRequest.Repaired = p.Head
	}
	p.Feedback = append(reviewFeedback(requests), failures...)
	size := 0
	for _, feedback := range p.Feedback {
		size += len(feedback.Text)
	}
	if size > maxTaskBytes {
		return false, errors.New("the open review comments are over the limit of 256 KiB: resolve some threads, and revise in parts")
	}
	_, conflicts, err := s.relay.Merge(ctx, run.BaseSHA, p.Head, s.baseSHA)
	s.baseSHA = run.BaseSHA
	return len(p.Feedback)+len(conflicts) > 0, err
}

// takeUpBranch makes the branch as it stands, with all that people added, a revision's first candidate.
func (d *driver) takeUpBranch(ctx context.Context) error {
	p := d.run.Publishing
	if len(d.run.Attempts) == 0 {
		tree, err := d.site.relay.TreeOf(ctx, p.Head)
		if err != nil {
			return err
		}
		c := carriage{onto: fmt.Sprintf("%s at %.7s", p.Branch, p.Head), base: d.run.BaseSHA, tree: tree}
		if _, err := d.carry(ctx, c, d.run.Task.Title, latest[role.Implementation](d.run).Summary); err != nil {
			return err
		}
	}
	tip, err := d.site.fetchBase(ctx, p.BaseBranch)
	if err != nil || len(d.run.LastAttempt().Conflicts) > 0 {
		return err
	}
	moved, err := d.carryOntoBase(ctx, tip, false)
	if moved.signal == carried {
		d.note("%s", moved.summary)
	}
	return err
}
