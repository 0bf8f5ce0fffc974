package controller

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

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
	if run.State != record.Done && !options.Unreviewed {
		return Applied{}, setupErrorf("the change of run %s has not passed its checks and review: resume the run, or add --unreviewed to take it as it is", run.ID)
	}
	patch, err := readPatch(run, candidate)
	if err != nil {
		return Applied{}, err
	}
	s, err := c.locate(ctx, Target{Repo: cmp.Or(options.Repo, run.Repository), Base: candidate.Parent})
	if err != nil {
		return Applied{}, err
	}
	applied := Applied{ID: run.ID, Repository: s.clone.Root, Branch: cmp.Or(options.Branch, branchName(run.ID, candidate.Title)), Tree: candidate.Tree}
	applied.Commit, err = s.clone.CreateBranch(ctx, applied.Branch, workspace.Commit{
		Parent: candidate.Parent, Patch: patch, Tree: candidate.Tree, Message: commitMessage(run, candidate),
	})
	return applied, asSetupError(err)
}

func branchName(id, title string) string {
	const longestSlug, idSuffix = 40, 4
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(text.RemoveDiacritics(title)), -1)
	slug := strings.TrimSuffix(fmt.Sprintf("%.*s", longestSlug, strings.Join(words, "-")), "-")
	return "factory/" + cmp.Or(slug, "change") + "-" + id[max(0, len(id)-idSuffix):]
}

func commitMessage(run *record.Run, candidate *record.Attempt) string {
	standing := string(run.Verification)
	if run.State != record.Done {
		standing += ", unreviewed"
	}
	if run.Runtime == record.RuntimeFake {
		standing += ", rehearsal"
	}
	summary := strings.ReplaceAll(strings.TrimSpace(candidate.Summary), "\x00", "")
	return fmt.Sprintf("%s\n\n%s\n\nFactory-Run: %s (%s)\n", candidate.Title, summary, run.ID, standing)
}
