package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/preflight"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

var errObjected = errors.New("nothing was pushed, as a person's finding blocks the change")

// pushBranch ends with the candidate's tree at the branch's head, or signals what the change needs first.
func (pub *Publisher) pushBranch(ctx context.Context) (moved pipeline.Outcome, err error) {
	const tries = 3
	if err := patches.ToStaging(ctx, pub.target, pub.run, pub.run.Candidate()); err != nil {
		return pipeline.Outcome{}, err
	}
	for range tries {
		if moved, err = pub.catchUp(ctx); err != nil || moved.Signal == pipeline.Merged {
			break
		}
		if err = pub.commitAndPush(ctx); errors.Is(err, errObjected) {
			return pipeline.Outcome{Signal: pipeline.Rework, Summary: err.Error()}, nil
		} else if forge.IsWorkflowRefusal(err) {
			return pub.outrunRefusal(ctx, err)
		} else if !errors.Is(err, workspace.ErrBehind) {
			break
		}
	}
	return moved, err
}

// outrunRefusal serves a branch that exists, and a base that moved during the push. The refusal stands unless the base's workflows explain it.
func (pub *Publisher) outrunRefusal(ctx context.Context, refusal error) (pipeline.Outcome, error) {
	tip, err := pub.target.FetchBase(ctx, pub.run.Publishing.BaseBranch)
	if err != nil {
		return pipeline.Outcome{}, err
	}
	if moved, err := pub.mergeUpstream(ctx, tip, true); err != nil || moved.Signal == pipeline.Merged {
		return moved, err
	}
	return pipeline.Outcome{}, refusal
}

// catchUp takes in what has happened to the branch and to the base.
func (pub *Publisher) catchUp(ctx context.Context) (pipeline.Outcome, error) {
	t, p := pub.target, pub.run.Publishing
	tip, err := t.FetchBase(ctx, p.BaseBranch)
	if err != nil {
		return pipeline.Outcome{}, err
	}
	head, err := t.FetchHead(ctx, pub.run)
	if err != nil {
		return pipeline.Outcome{}, err
	}
	if err := pub.noticeOwnPush(ctx, head); err != nil {
		return pipeline.Outcome{}, err
	}
	switch {
	case head == "" && pub.run.PullRequest == nil && !slices.Contains(preflight.BranchNames(t, pub.run), p.Branch): // The template was changed.
		err = preflight.ChooseBranch(ctx, t, pub.run, pub.claim.Ledger)
	case head == p.Head:
	case head == "" || pub.holdsCandidate(ctx, head):
		p.Head = head
	case p.Guest != nil && p.Guest.Fork:
		err = forkMoved(p, head)
	case pub.run.PullRequest != nil || slices.Contains(p.Commits, p.Head):
		return pub.mergeHead(ctx, head, tip)
	default: // The name was taken since the preflight.
		err = preflight.ChooseBranch(ctx, t, pub.run, pub.claim.Ledger)
	}
	if err != nil {
		return pipeline.Outcome{}, err
	}
	// GitHub is reported to compare a new branch's workflows with the default branch's, whatever its commits touch.
	return pub.mergeUpstream(ctx, tip, p.Head == "")
}

// noticeOwnPush finds a push that arrived though the run never heard so.
func (pub *Publisher) noticeOwnPush(ctx context.Context, head string) error {
	p := pub.run.Publishing
	if len(p.Commits) == 0 || head == p.Head {
		return nil
	}
	last := p.Commits[len(p.Commits)-1]
	arrived, err := pub.target.Contains(ctx, head, last, p.BaseBranch)
	known, knownErr := pub.target.Contains(ctx, p.Head, last, p.BaseBranch)
	if arrived && !known {
		p.Head = last
	}
	return cmp.Or(err, knownErr)
}

func (pub *Publisher) holdsCandidate(ctx context.Context, commit string) bool {
	tree, err := pub.target.Staging.TreeOf(ctx, commit)
	return commit != "" && err == nil && tree == pub.run.Tree
}

func (pub *Publisher) commitAndPush(ctx context.Context) error {
	t, p := pub.target, pub.run.Publishing
	if p.Guest == nil && (!naming.IsTask(p.Task) || !strings.Contains(p.Branch, p.Task) || p.Branch == p.BaseBranch || p.Branch == t.Repo.DefaultBranch) {
		return fmt.Errorf("%q is not a branch of gh-factory's, so nothing was pushed", p.Branch)
	}
	hasBase, err := t.Contains(ctx, p.Head, pub.run.BaseSHA, p.BaseBranch)
	if err != nil || hasBase && pub.holdsCandidate(ctx, p.Head) {
		return err
	}
	if p.Guest != nil {
		if err := pub.checkMayPush(ctx); err != nil {
			return err
		}
	}
	var parents []string
	if p.Head != "" {
		parents = append(parents, p.Head)
	}
	if !hasBase {
		parents = append(parents, pub.run.BaseSHA)
	}
	if err := pub.refuseLFS(ctx); err != nil {
		return err
	}
	run, err := pub.log.Public()
	if err != nil {
		return err
	}
	message := preflight.MessageTemplate(t, pub.run).Fill(patches.CommitOf(run, pushedMessage(run, hasBase)))
	commit, err := t.Staging.Commit(ctx, pub.run.Tree, message, pub.run.Settings.PullRequest.SignCommits, parents...)
	if err != nil {
		return err
	}
	p.Commits = append(p.Commits, commit)
	if err := pub.log.Save(); err != nil {
		return err
	}
	if err := pub.claim.Take(ctx); err != nil {
		return err
	}
	if pub.log.ReadEdits(); pipeline.Next(pub.run, pipeline.FindingsRead{}).Moved {
		return errObjected
	}
	if err := t.GitHub.Push(ctx, t.Staging, forge.RepoNamed(p.PushRepository), commit, "refs/heads/"+p.Branch); p.Guest != nil && p.Guest.Fork && forge.IsPushDenied(err) {
		return locked("the token may not push to the fork")
	} else if err != nil {
		return err
	}
	p.Head = commit
	return pub.log.Save()
}

// refuseLFS stops a file that belongs in Git LFS from being pushed as an ordinary one. What people put on the branch is there already.
func (pub *Publisher) refuseLFS(ctx context.Context) error {
	files, err := pub.target.Staging.LFSFiles(ctx, pub.run.BaseSHA, pub.run.Tree)
	if head := pub.run.Publishing.Head; err == nil && head != "" {
		var unpushed []string
		unpushed, err = pub.target.Staging.LFSFiles(ctx, head, pub.run.Tree)
		files = slices.DeleteFunc(files, func(file string) bool { return !slices.Contains(unpushed, file) })
	}
	if err != nil || len(files) == 0 {
		return err
	}
	return stop.Holdf(record.CausePullRequest, "nothing was pushed, as gh-factory cannot upload to Git LFS, which tracks %s. "+
		"Apply the change, run git add --renormalize on those files, amend, and push", strings.Join(files, ", "))
}

// pushedMessage describes the whole change in the first commit, and what it answers in each later one.
func pushedMessage(run *record.Run, hasBase bool) string {
	p, candidate := run.Publishing, *run.Candidate()
	if run.PullRequest == nil {
		return patches.Message(run, &candidate)
	}
	var checks, lines []string
	for _, feedback := range p.Feedback {
		if lines = append(lines, "- "+cmp.Or(feedback.URL, feedback.Check, fmt.Sprintf("%.200s", markdown.OneLine(feedback.Text)))); feedback.Check != "" {
			checks = append(checks, feedback.Check)
		}
	}
	switch {
	case len(checks) < len(p.Feedback):
		candidate.Title = "Address the review"
	case len(checks) > 0:
		candidate.Title = fmt.Sprintf("Repair CI: %.60s", markdown.OneLine(strings.Join(checks, ", ")))
	case !hasBase:
		candidate.Title = "Merge " + p.BaseBranch
	}
	if len(lines) > 0 {
		candidate.Summary = strings.Join(lines, "\n")
	}
	return patches.Message(run, &candidate)
}
