package controller

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// ApplyOptions say where a change goes.
type ApplyOptions struct {
	// Repo is the run's own repository when empty.
	Repo string
	// Branch is made from the change's title when empty.
	Branch string
	// Unreviewed allows the change of a run that is not done.
	Unreviewed bool
}

// Applied is a change on its branch.
type Applied struct {
	ID         string `json:"id"`
	Repository string `json:"repository"`
	Branch     string `json:"branch"`
	Commit     string `json:"commit"`
	Tree       string `json:"tree"`
}

// Apply commits a run's change to a new local branch. The checkout, its index and HEAD stay as they are.
func (c *Controller) Apply(ctx context.Context, ref string, options ApplyOptions) (Applied, error) {
	run, err := c.Load(ref)
	if err != nil {
		return Applied{}, err
	}
	candidate := run.Candidate()
	if candidate == nil {
		return Applied{}, setupErrorf("run %s holds no change%s", run.ID, instead(run))
	}
	if !run.Reviewed() && !options.Unreviewed {
		return Applied{}, setupErrorf("the change of run %s has not passed its checks and review: resume the run, or add --unreviewed to take it as it is", run.ID)
	}
	patch, err := c.intactPatch(ctx, run, candidate)
	if err != nil {
		return Applied{}, asSetupError(err)
	}
	s, err := c.locate(ctx, Target{Repo: cmp.Or(options.Repo, run.Repository)})
	if err != nil {
		return Applied{}, err
	}
	if _, err := s.clone.Resolve(ctx, candidate.Parent); err != nil {
		return Applied{}, setupErrorf("%s lacks commit %.12s, which the change builds on: run git fetch there", s.clone.Root, candidate.Parent)
	}
	applied := Applied{ID: run.ID, Repository: s.clone.Root, Branch: cmp.Or(options.Branch, branchPrefix+runSlug(run.ID, candidate.Title)), Tree: candidate.Tree}
	applied.Commit, err = s.clone.CreateBranch(ctx, applied.Branch, workspace.Commit{
		Parent: candidate.Parent, Patch: patch, Tree: candidate.Tree, Message: commitMessage(run, candidate),
	})
	return applied, asSetupError(err)
}

func commitMessage(run *record.Run, candidate *record.Attempt) string {
	standing := string(run.Verification)
	if !run.Reviewed() {
		standing += ", unreviewed"
	}
	if run.Runtime == record.RuntimeFake {
		standing += ", rehearsal"
	}
	return fmt.Sprintf("%s\n\nFactory-Run: %s (%s)\n", markdown.Plain(candidate.Title+"\n\n"+strings.TrimSpace(candidate.Summary)), run.ID, standing)
}
