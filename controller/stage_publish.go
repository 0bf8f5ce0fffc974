package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/record"
)

// publish makes the reviewed tree a pull request's head. Each step looks before it writes, so all of it can be repeated.
func (d *driver) publish(ctx context.Context) (result, error) {
	if err := checkPublishable(d.run); err != nil {
		return result{}, err
	}
	noteMended(d.run)
	if err := d.checkStillOpen(ctx); err != nil {
		return result{}, err
	}
	if moved, err := d.pushBranch(ctx); err != nil || moved.signal != proceed {
		return moved, err
	}
	tree, err := d.checkPushed(ctx)
	if err != nil {
		return result{}, err
	}
	pull, err := d.openPull(ctx)
	if err != nil {
		return result{}, err
	}
	recorded, p := d.run.PullRequest, d.run.Publishing
	if recorded.Head == "" && !p.Revision {
		if err := d.labelAndAssign(ctx, pull); err != nil {
			return result{}, err
		}
	}
	recorded.Head, recorded.Tree, recorded.CI = p.Head, tree, nil
	if err := errors.Join(d.redescribe(ctx, pull), d.answerReviews(ctx, pull)); err != nil {
		return result{}, err
	}
	p.Feedback = nil
	summary := fmt.Sprintf("%s at %.7s", pull.URL, p.Head)
	if !d.run.Settings.CI.Enabled {
		return result{finished, summary}, nil
	}
	d.postStatus(ctx)
	return result{proceed, summary}, nil
}

// checkPublishable is the last guard: these verdicts are all about the very tree that is to be pushed.
func checkPublishable(run *record.Run) error {
	c := run.Candidate()
	if !run.Reviewed() || c.Checks == nil || c.Checks.Tree != c.Tree || slices.ContainsFunc(c.Checks.Results, record.Check.Blocks) {
		return setupErrorf("run %s holds no change that passed its checks and review%s", run.ID, instead(run))
	}
	if subject := "publish " + c.Tree; !c.Review.Approved && !run.Approved(subject) {
		return &hold{Hold: record.Hold{
			Cause: record.CausePullRequest, Subjects: []string{subject},
			Reason: "the reviewer did not approve, though its late findings stand only as advice: read them, and decide whether to publish",
		}}
	}
	return nil
}

func noteMended(run *record.Run) {
	p := run.Publishing
	for _, row := range run.Comparisons() {
		if row.Before != nil && !row.Before.Passed && row.After != nil && row.After.Passed && !slices.Contains(p.Mended, row.Command) {
			p.Mended = append(p.Mended, row.Command)
		}
	}
}

func (d *driver) pullReference() forge.Reference {
	return forge.Reference{Repo: d.site.repo.Repo, Number: d.run.PullRequest.Number}
}

// checkStillOpen keeps a closed pull request from coming back as a new one.
func (d *driver) checkStillOpen(ctx context.Context) error {
	if d.run.PullRequest == nil {
		return nil
	}
	pull, err := d.site.github.Pull(ctx, d.pullReference())
	if err != nil {
		return err
	}
	if !pull.Open {
		return pullHold("%s was closed or merged meanwhile, so nothing more was pushed", pull.URL)
	}
	d.run.Publishing.BaseBranch = pull.Base
	return nil
}

// checkPushed returns the tree that GitHub holds, which must be the reviewed one.
func (d *driver) checkPushed(ctx context.Context) (string, error) {
	p := d.run.Publishing
	commit, err := d.site.github.Commit(ctx, forge.RepoNamed(p.PushRepository), p.Head)
	if err == nil && commit.Tree != d.run.Tree {
		err = fmt.Errorf("GitHub gives commit %.12s the tree %.12s, not the reviewed %.12s", p.Head, commit.Tree, d.run.Tree)
	}
	if err == nil && d.run.Settings.PullRequest.SignCommits && commit.Unverified != "" {
		d.warn("GitHub does not accept the commit's signature (" + commit.Unverified + "): add the key to your account as a signing key")
	}
	return commit.Tree, err
}

func (d *driver) openPull(ctx context.Context) (pull forge.Pull, err error) {
	if d.run.PullRequest != nil {
		return d.site.github.Pull(ctx, d.pullReference())
	}
	proposal := proposalOf(d.run.Publishing)
	proposal.Title, proposal.Draft = page.Title(d.run.Candidate().Title), d.run.Settings.PullRequest.Draft
	template, err := d.pullTemplate(ctx)
	if err != nil {
		return pull, err
	}
	if proposal.Body, err = d.description(template); err != nil {
		return pull, err
	}
	if pull, err = d.site.github.Open(ctx, proposal); err != nil {
		return pull, err
	}
	if proposal.Draft && !pull.Draft {
		d.warn("the pull request is not a draft: the repository's plan has none, or it was opened by hand")
	}
	d.run.PullRequest = recordOf(pull)
	return pull, d.save()
}

func recordOf(pull forge.Pull) *record.PullRequest {
	return &record.PullRequest{Number: pull.Number, URL: pull.URL, Draft: pull.Draft, Branch: pull.Branch, Base: pull.Base}
}

// labelAndAssign takes a refusal as a warning: the pull request stands without them, and a fork's owner may set neither.
func (d *driver) labelAndAssign(ctx context.Context, pull forge.Pull) error {
	settings := d.run.Settings.PullRequest
	var errs []error
	if len(settings.Labels) > 0 {
		errs = append(errs, d.site.github.AddLabels(ctx, pull.Reference, settings.Labels))
	}
	for _, reviewer := range settings.Reviewers {
		errs = append(errs, d.site.github.RequestReview(ctx, pull.Reference, reviewer))
	}
	for _, err := range errs {
		if forge.IsRefusal(err) {
			d.warn(err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}
