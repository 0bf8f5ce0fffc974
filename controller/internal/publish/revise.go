package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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

// TakeOver fills a new run in from a pull request and its ledger.
func TakeOver(ctx context.Context, t *target.Resolved, run *record.Run, pull forge.Pull, holder string) (err error) {
	notOurs := fmt.Errorf("%s was not opened by gh-factory, or its ledger is gone: only its own pull requests can be revised", pull.URL)
	p := &record.Publishing{
		Repository: t.Repo.Qualified(), PushRepository: pull.Source.Qualified(), BaseBranch: pull.Base,
		Branch: pull.Branch, Revision: true,
	}
	run.Publishing, run.PullRequest = p, recordOf(pull)
	switch {
	case !pull.Open:
		return fmt.Errorf("%s is closed or merged: reopen it, or start a new run", pull.URL)
	case pull.Source.Name == "":
		return notOurs
	}
	if err := t.OpenStaging(ctx, t.WorkDir(run.ID)); err != nil {
		return err
	}
	if p.Task, err = ledger.FindTask(ctx, t, pull.Source, pull.Branch); err != nil || p.Task == "" {
		return cmp.Or(err, notOurs)
	}
	if err := t.GitHub.CheckPush(ctx, pull.Source); err != nil {
		return err
	}
	taskLedger, err := ledger.Open(ctx, t, run, holder)
	if err != nil {
		return err
	}
	p.Inherited, p.Mended = taskLedger.Artifacts, taskLedger.Mended
	inherited := role.Of(run)
	if taskLedger.Branch != p.Branch || inherited.Spec == nil || inherited.Triage == nil || inherited.Plan == nil || inherited.Implementation == nil {
		return notOurs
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
	if err := t.Configure(ctx, run.ModelProfile); err != nil {
		return err
	}
	if p.Head, err = t.FetchBranch(ctx, p.PushRepository, p.Branch); err != nil {
		return err
	}
	run.Base, run.Settings = p.BaseBranch, t.Settings.Policy
	if run.BaseSHA, err = t.MergeBase(ctx, p.Head, t.BaseSHA, p.BaseBranch); err != nil || run.BaseSHA == "" {
		return cmp.Or(err, fmt.Errorf("%s has no history in common with %s: start a new run", p.Branch, p.BaseBranch))
	}
	return nil
}

// GatherFeedback returns ErrNothingToRevise when there is no work to do. The target's commit is the base's tip until it returns.
func GatherFeedback(ctx context.Context, t *target.Resolved, run *record.Run, ref forge.Reference) error {
	p := run.Publishing
	requests, err := t.GitHub.Requests(ctx, ref)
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
	p.Feedback = append(reviewFeedback(requests), failures...)
	size := 0
	for _, feedback := range p.Feedback {
		size += len(feedback.Text)
	}
	if size > taskfile.MaxBytes {
		return errors.New("the open review comments are over the limit of 256 KiB: resolve some threads, and revise in parts")
	}
	_, conflicts, err := t.Staging.Merge(ctx, run.BaseSHA, p.Head, t.BaseSHA)
	t.BaseSHA = run.BaseSHA
	if err == nil && len(p.Feedback)+len(conflicts) == 0 {
		return ErrNothingToRevise
	}
	return err
}

// TakeUpBranch makes the branch as it stands, with all that people added, a revision's first candidate.
func (pub *Publisher) TakeUpBranch(ctx context.Context) error {
	p := pub.run.Publishing
	if len(pub.run.Attempts) == 0 {
		tree, err := pub.target.Staging.TreeOf(ctx, p.Head)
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
	if moved.Signal == pipeline.Carried {
		pub.log.Note("%s", moved.Summary)
	}
	return err
}
