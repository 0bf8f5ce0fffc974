package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// ErrNothingToRevise reports a pull request with no open request, no failing check and no conflict.
var ErrNothingToRevise = errors.New("there is nothing to revise: no writer's comment awaits an answer, no check fails by the change's fault, and nothing conflicts")

func startRevision(t *target.Resolved, run *record.Run, pull forge.Pull) *record.Publishing {
	run.PullRequest, run.Publishing = recordOf(pull), &record.Publishing{
		Repository: t.Repo.Qualified(), PushRepository: pull.Source.Qualified(), BaseBranch: pull.Base, Branch: pull.Branch, Revision: true,
	}
	return run.Publishing
}

// TakeOver fills a new run in from a pull request that this task opened, and from its ledger.
func TakeOver(ctx context.Context, t *target.Resolved, run *record.Run, pull forge.Pull, task, holder string) error {
	p := startRevision(t, run, pull)
	p.Task = task
	if err := t.GitHub.CheckPush(ctx, pull.Source); err != nil {
		return err
	}
	taskLedger, err := ledger.Open(ctx, t, run, holder)
	if err != nil {
		return err
	}
	p.Inherited, p.Mended = taskLedger.Artifacts, taskLedger.Mended
	inherited := role.Of(run)
	if inherited.Spec == nil || inherited.Triage == nil || inherited.Plan == nil || inherited.Implementation == nil {
		return fmt.Errorf("the ledger of %s lacks its plan: to revise it as a person's, run git push REMOTE --delete refs/factory/%s", pull.URL, task)
	}
	run.Runtime, run.ModelProfile, run.OwnProvider = taskLedger.Runtime, taskLedger.ModelProfile, taskLedger.OwnProvider
	run.Risk = max(inherited.Triage.Risk, inherited.Plan.Risk)
	// The issue is not read again: anyone who opened it could have edited it since.
	run.Task, err = taskfile.Tidy(record.Task{Title: pull.Title, Description: inherited.Spec.Problem, Issue: taskLedger.Issue})
	return err
}

// StandOnBranch gives a run that was taken over its base, and that base's settings.
func StandOnBranch(ctx context.Context, t *target.Resolved, run *record.Run) (err error) {
	p := run.Publishing
	if t.BaseSHA, err = t.FetchBase(ctx, p.BaseBranch); err != nil {
		return err
	}
	if err := t.ConfigureFor(ctx, run); err != nil {
		return err
	}
	if p.Head, err = t.FetchHead(ctx, run); err != nil {
		return err
	}
	if guest := p.Guest; guest != nil {
		if run.OwnProvider = t.Settings.Provider != nil; guest.Fork && p.Head != guest.Seen {
			return fmt.Errorf("the fork's branch moved from %.7s to %.7s just now: read the new commits, and ask again", guest.Seen, p.Head)
		}
	}
	run.Base, run.Settings = p.BaseBranch, t.Settings.Policy
	if run.BaseSHA, err = t.MergeBase(ctx, p.Head, t.BaseSHA, p.BaseBranch); err != nil || run.BaseSHA == "" {
		return cmp.Or(err, fmt.Errorf("%s has no history in common with %s: start a new run", p.Branch, p.BaseBranch))
	}
	return nil
}

// GatherFeedback adds a note, which may be fromComment on the pull request. It returns ErrNothingToRevise when there is no work to do. The target's commit is the base's tip until it returns.
func GatherFeedback(ctx context.Context, t *target.Resolved, run *record.Run, ref forge.Reference, note string, fromComment bool) error {
	p := run.Publishing
	review, err := t.GitHub.Requests(ctx, ref)
	if err != nil {
		return err
	}
	checks, err := t.GitHub.Checks(ctx, t.Repo.Repo, p.Head)
	if err != nil {
		return err
	}
	failures, err := examine(ctx, t, t.Redactor(), checks, p.BaseBranch, run.BaseSHA)
	if err != nil {
		return err
	}
	if len(failures) > 0 {
		run.PullRequest.Repaired = p.Head
	}
	p.Feedback = append(reviewFeedback(review.Requests), failures...)
	// The words of a command on the pull request are among its comments, once GitHub lists it.
	listed := fromComment && slices.Contains(review.Notes, note)
	if note = visible(note); note != "" && !listed {
		p.Feedback = append(p.Feedback, record.Feedback{ID: "N1", Text: note})
	}
	tellLeftOut(t, run, review)
	noteSuggestions(ctx, t, p, review.Requests)
	size := 0
	for _, feedback := range p.Feedback {
		size += len(feedback.Text)
	}
	if size > taskfile.MaxBytes {
		return errors.New("the open review comments are over the limit of 256 KiB: resolve some threads, and revise in parts")
	}
	_, conflicts, err := t.Staging.Merge(ctx, run.BaseSHA, p.Head, t.BaseSHA)
	t.BaseSHA = run.BaseSHA
	switch idle := len(p.Feedback)+len(conflicts) == 0; {
	case err != nil:
		return err
	case idle && run.Task.LeftOut != nil:
		return fmt.Errorf("%w. Left out: %s", ErrNothingToRevise, strings.Join(run.Task.LeftOut, "; "))
	case idle:
		return ErrNothingToRevise
	}
	pages := []string{note}
	if p.Guest != nil {
		pages = append(pages, run.Task.Description)
	}
	for _, request := range review.Requests {
		for _, comment := range request.Comments {
			pages = append(pages, visible(comment.Text))
		}
	}
	return t.Attach(ctx, &run.Task, t.Repo.Repo, pages...)
}

// TakeUpBranch makes the branch as it stands, with all that people added or suggested, a revision's first candidate.
func (pub *Publisher) TakeUpBranch(ctx context.Context) error {
	p := pub.run.Publishing
	if len(pub.run.Attempts) == 0 {
		tree, err := pub.target.Staging.TreeOf(ctx, p.Head)
		if err == nil {
			tree, err = pub.withSuggestions(ctx, tree)
		}
		if err != nil {
			return err
		}
		c := joined{onto: fmt.Sprintf("%s at %.7s", p.Branch, p.Head), base: pub.run.BaseSHA, tree: tree}
		if _, err := pub.adopt(ctx, c, pub.run.Task.Title, role.Of(pub.run).Implementation.Summary); err != nil {
			return err
		}
	}
	tip, err := pub.target.FetchBase(ctx, p.BaseBranch)
	if err != nil || len(pub.run.LastAttempt().Conflicts) > 0 {
		return err
	}
	moved, err := pub.mergeUpstream(ctx, tip, false)
	if moved.Signal == pipeline.Merged {
		pub.log.Note("%s", moved.Summary)
	}
	return err
}
