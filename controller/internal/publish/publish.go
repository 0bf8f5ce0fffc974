// Package publish makes a reviewed change a pull request, watches its CI, and keeps people told.
package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/preflight"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// Publisher writes one run on GitHub. Each step looks before it writes, so all of it can be repeated.
type Publisher struct {
	target *target.Resolved
	log    *runlog.Log
	run    *record.Run
	claim  *ledger.Claim
	venue  Venue
	// closeWorkspace gives up the one that stands on the run's present base.
	closeWorkspace func()
}

// Venue is where a run is driven, as far as that shows on GitHub. It is zero on a laptop.
type Venue struct {
	preflight.Job
	// WorkflowRun is the id of the one whose log tells more. A task without an issue then has its status on its pull request.
	WorkflowRun int64
	// HearsComments is whether a writer's comment can take a stopped run on.
	HearsComments bool
	// HowToRevise replaces the command by which a person asks for a revision.
	HowToRevise string
	// LongestWatch bounds the wait for CI, unless it is zero.
	LongestWatch time.Duration
}

// New takes the target and the run from the claim.
func New(claim *ledger.Claim, venue Venue, closeWorkspace func()) *Publisher {
	return &Publisher{claim.Target, claim.Log, claim.Log.Run, claim, venue, closeWorkspace}
}

// Publish is the stage that makes the reviewed tree a pull request's head.
func (pub *Publisher) Publish(ctx context.Context, _ *record.Run, _ *record.Attempt) (pipeline.Outcome, error) {
	noteFixed(pub.run)
	if err := pub.checkStillOpen(ctx); err != nil {
		return pipeline.Outcome{}, err
	}
	if guest := pub.run.Guest(); guest != nil {
		guest.Offered = ""
	}
	moved, err := pub.pushBranch(ctx)
	if why, isLocked := errors.AsType[locked](err); isLocked {
		return pub.offer(ctx, why)
	} else if err != nil || moved.Signal != pipeline.Proceed {
		return moved, err
	}
	tree, err := pub.checkPushed(ctx)
	if err != nil {
		return pipeline.Outcome{}, err
	}
	pull, err := pub.openPull(ctx)
	if err != nil {
		return pipeline.Outcome{}, err
	}
	recorded, p := pub.run.PullRequest, pub.run.Publishing
	if recorded.Head == "" && !p.Revision {
		if err := pub.labelAndAssign(ctx, pull); err != nil {
			return pipeline.Outcome{}, err
		}
	}
	recorded.Head, recorded.Tree, recorded.CI = p.Head, tree, nil
	if err := errors.Join(pub.redescribe(ctx, pull), pub.answerReviews(ctx)); err != nil {
		return pipeline.Outcome{}, err
	}
	p.Feedback = nil
	if pub.run.Settings.CI.Enabled {
		pub.PostStatus(ctx) // Otherwise the run's ending does that next.
	}
	return pipeline.Outcome{Summary: fmt.Sprintf("%s at %.7s", pull.URL, p.Head)}, nil
}

func noteFixed(run *record.Run) {
	p := run.Publishing
	for _, row := range run.Comparisons() {
		if row.Before != nil && !row.Before.Passed && row.After != nil && row.After.Passed && !slices.Contains(p.Mended, row.Command) {
			p.Mended = append(p.Mended, row.Command)
		}
	}
}

func (pub *Publisher) pullReference() forge.Reference {
	return forge.Reference{Repo: pub.target.Repo.Repo, Number: pub.run.PullRequest.Number}
}

// checkStillOpen keeps a closed pull request from coming back as a new one.
func (pub *Publisher) checkStillOpen(ctx context.Context) error {
	if pub.run.PullRequest == nil {
		return nil
	}
	pull, err := pub.target.GitHub.Pull(ctx, pub.pullReference())
	if err != nil {
		return err
	}
	if !pull.Open {
		return stop.Holdf(record.CausePullRequest, "%s was closed or merged meanwhile, so nothing more was pushed", pull.URL)
	}
	pub.run.Publishing.BaseBranch = pull.Base
	return nil
}

// checkPushed returns the tree that GitHub holds, which must be the reviewed one.
func (pub *Publisher) checkPushed(ctx context.Context) (string, error) {
	p := pub.run.Publishing
	commit, err := pub.target.GitHub.Commit(ctx, forge.RepoNamed(p.HeadRepository()), p.Head)
	if err == nil && commit.Tree != pub.run.Tree {
		err = fmt.Errorf("GitHub gives commit %.12s the tree %.12s, not the reviewed %.12s", p.Head, commit.Tree, pub.run.Tree)
	}
	if err == nil && pub.run.Settings.PullRequest.SignCommits && commit.Unverified != "" {
		pub.log.Warn("GitHub does not accept the commit's signature (" + commit.Unverified + "): add the key to your account as a signing key")
	}
	return commit.Tree, err
}

func (pub *Publisher) openPull(ctx context.Context) (pull forge.Pull, err error) {
	if pub.run.PullRequest != nil {
		return pub.target.GitHub.Pull(ctx, pub.pullReference())
	}
	proposal := preflight.ProposalOf(pub.run.Publishing)
	proposal.Title, proposal.Draft = page.Title(pub.run.Candidate().Title), pub.run.Settings.PullRequest.Draft
	template, err := pub.pullTemplate(ctx)
	if err != nil {
		return pull, err
	}
	if proposal.Body, err = pub.description(template); err != nil {
		return pull, err
	}
	if pull, err = pub.target.GitHub.Open(ctx, proposal); err != nil {
		return pull, err
	}
	if proposal.Draft && !pull.Draft {
		pub.log.Warn("the pull request is not a draft: the repository's plan has none, or it was opened by hand")
	}
	pub.run.PullRequest = recordOf(pull)
	return pull, pub.log.Save()
}

func recordOf(pull forge.Pull) *record.PullRequest {
	return &record.PullRequest{Number: pull.Number, URL: pull.URL, Draft: pull.Draft, Branch: pull.Branch, Base: pull.Base}
}

// labelAndAssign takes a refusal as a warning: the pull request stands without them, and a fork's owner may set neither.
func (pub *Publisher) labelAndAssign(ctx context.Context, pull forge.Pull) error {
	settings := pub.run.Settings.PullRequest
	var errs []error
	if len(settings.Labels) > 0 {
		errs = append(errs, pub.target.GitHub.AddLabels(ctx, pull.Reference, settings.Labels))
	}
	for _, reviewer := range settings.Reviewers {
		errs = append(errs, pub.target.GitHub.RequestReview(ctx, pull.Reference, reviewer))
	}
	for _, err := range errs {
		if forge.IsRefusal(err) {
			pub.log.Warn(err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}
