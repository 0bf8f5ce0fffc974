package controller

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
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

var errObjected = errors.New("nothing was pushed, as a person's finding blocks the change")

// pushBranch ends with the candidate's tree at the branch's head, or signals what the change needs first.
func (d *driver) pushBranch(ctx context.Context) (moved result, err error) {
	const tries = 3
	if err := d.site.restoreInRelay(ctx, d.run, d.run.Candidate()); err != nil {
		return result{}, err
	}
	for range tries {
		if moved, err = d.catchUp(ctx); err != nil || moved.signal == carried {
			break
		}
		if err = d.commitAndPush(ctx); errors.Is(err, errObjected) {
			return result{amend, err.Error()}, nil
		} else if forge.IsWorkflowRefusal(err) {
			return d.outrunRefusal(ctx, err)
		} else if !errors.Is(err, workspace.ErrBehind) {
			break
		}
	}
	return moved, err
}

// outrunRefusal serves a branch that exists, and a base that moved during the push. The refusal stands unless the base's workflows explain it.
func (d *driver) outrunRefusal(ctx context.Context, refusal error) (result, error) {
	tip, err := d.site.fetchBase(ctx, d.run.Publishing.BaseBranch)
	if err != nil {
		return result{}, err
	}
	if moved, err := d.carryOntoBase(ctx, tip, true); err != nil || moved.signal == carried {
		return moved, err
	}
	return result{}, refusal
}

// catchUp takes in what has happened to the branch and to the base.
func (d *driver) catchUp(ctx context.Context) (result, error) {
	s, p := &d.site, d.run.Publishing
	tip, err := s.fetchBase(ctx, p.BaseBranch)
	if err != nil {
		return result{}, err
	}
	head, err := s.github.Fetch(ctx, s.relay, forge.RepoNamed(p.PushRepository), "refs/heads/"+p.Branch)
	if err != nil {
		return result{}, err
	}
	if err := d.noticeOwnPush(ctx, head); err != nil {
		return result{}, err
	}
	switch {
	case head == "" && d.run.PullRequest == nil && !slices.Contains(s.branchNames(d.run), p.Branch): // The template was changed.
		err = d.controller.chooseBranch(ctx, s, d.run, d.ledger)
	case head == p.Head:
	case head == "" || d.holdsCandidate(ctx, head):
		p.Head = head
	case d.run.PullRequest != nil || slices.Contains(p.Commits, p.Head):
		return d.carryOntoHead(ctx, head, tip)
	default: // The name was taken since the preflight.
		err = d.controller.chooseBranch(ctx, s, d.run, d.ledger)
	}
	if err != nil {
		return result{}, err
	}
	// GitHub is reported to compare a new branch's workflows with the default branch's, whatever its commits touch.
	return d.carryOntoBase(ctx, tip, p.Head == "")
}

// noticeOwnPush finds a push that arrived though the run never heard so.
func (d *driver) noticeOwnPush(ctx context.Context, head string) error {
	p := d.run.Publishing
	if len(p.Commits) == 0 || head == p.Head {
		return nil
	}
	last := p.Commits[len(p.Commits)-1]
	arrived, err := d.site.contains(ctx, head, last, p.BaseBranch)
	known, knownErr := d.site.contains(ctx, p.Head, last, p.BaseBranch)
	if arrived && !known {
		p.Head = last
	}
	return cmp.Or(err, knownErr)
}

func (d *driver) holdsCandidate(ctx context.Context, commit string) bool {
	tree, err := d.site.relay.TreeOf(ctx, commit)
	return commit != "" && err == nil && tree == d.run.Tree
}

func (d *driver) commitAndPush(ctx context.Context) error {
	s, p := &d.site, d.run.Publishing
	if !isTaskKey(p.Task) || !strings.Contains(p.Branch, p.Task) || p.Branch == p.BaseBranch || p.Branch == s.repo.DefaultBranch {
		return fmt.Errorf("%q is not a branch of gh-factory's, so nothing was pushed", p.Branch)
	}
	hasBase, err := s.contains(ctx, p.Head, d.run.BaseSHA, p.BaseBranch)
	if err != nil || hasBase && d.holdsCandidate(ctx, p.Head) {
		return err
	}
	var parents []string
	if p.Head != "" {
		parents = append(parents, p.Head)
	}
	if !hasBase {
		parents = append(parents, d.run.BaseSHA)
	}
	if err := d.refuseLFS(ctx); err != nil {
		return err
	}
	run, err := d.publicRun()
	if err != nil {
		return err
	}
	message := s.messageTemplate(d.run).Fill(commitOf(run, pushedMessage(run, hasBase)))
	commit, err := s.relay.Commit(ctx, d.run.Tree, message, d.run.Settings.PullRequest.SignCommits, parents...)
	if err != nil {
		return err
	}
	p.Commits = append(p.Commits, commit)
	if err := d.save(); err != nil {
		return err
	}
	if err := d.claim(ctx); err != nil {
		return err
	}
	if d.readEdits(); stageForFindings(d.run) != "" {
		return errObjected
	}
	if err := s.github.Push(ctx, s.relay, forge.RepoNamed(p.PushRepository), commit, "refs/heads/"+p.Branch); err != nil {
		return err
	}
	p.Head = commit
	return d.save()
}

// refuseLFS stops a file that belongs in Git LFS from being pushed as an ordinary one. What people put on the branch is there already.
func (d *driver) refuseLFS(ctx context.Context) error {
	files, err := d.site.relay.LFSFiles(ctx, d.run.BaseSHA, d.run.Tree)
	if head := d.run.Publishing.Head; err == nil && head != "" {
		var unpushed []string
		unpushed, err = d.site.relay.LFSFiles(ctx, head, d.run.Tree)
		files = slices.DeleteFunc(files, func(file string) bool { return !slices.Contains(unpushed, file) })
	}
	if err != nil || len(files) == 0 {
		return err
	}
	return pullHold("nothing was pushed, as gh-factory cannot upload to Git LFS, which tracks %s. "+
		"Apply the change, run git add --renormalize on those files, amend, and push", strings.Join(files, ", "))
}

// commitOf is what the template of a message is filled with.
func commitOf(run *record.Run, written string) naming.Commit {
	commit := naming.Commit{Written: written, Kind: "bug"} // Before triage, the commonest kind stands in.
	if assessment := latest[role.Assessment](run); assessment != nil {
		commit.Kind = assessment.Kind
	}
	if issue := run.Task.Issue; issue != nil {
		commit.Issue = issue.Number
	}
	return commit
}

// pushedMessage describes the whole change in the first commit, and what it answers in each later one.
func pushedMessage(run *record.Run, hasBase bool) string {
	p, candidate := run.Publishing, *run.Candidate()
	if run.PullRequest == nil {
		return commitMessage(run, &candidate)
	}
	var checks, lines []string
	for _, feedback := range p.Feedback {
		if lines = append(lines, "- "+cmp.Or(feedback.URL, feedback.Check)); feedback.Check != "" {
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
	return commitMessage(run, &candidate)
}
