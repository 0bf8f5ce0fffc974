package controller

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"gh-factory/controller/internal/ci"
	"gh-factory/controller/internal/follow"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Runs returns the newest runs that can be read, or all for a limit of 0, and an error for each one among them that cannot.
func (c *Controller) Runs(limit uint) (runs []*record.Run, unreadable []error, err error) {
	runs, unreadable, err = c.machine.Store.Newest(limit)
	c.markDeletedBranches(runs...)
	return runs, unreadable, stop.Setup(err)
}

// History summarises every run that can be read, newest first, and gives an error for each one that cannot. It leaves out those of evaluations.
func (c *Controller) History() (runs []*record.Summary, unreadable []error, err error) {
	runs, unreadable, err = c.machine.Store.Summaries(filepath.Join(c.machine.CachesDir(), "summaries"))
	runs = slices.DeleteFunc(runs, func(run *record.Summary) bool { return run.Replay })
	deleted := c.deletedBranches()
	for _, run := range runs {
		if run.Branch != "" && deleted(run.BranchIn, run.Branch) {
			run.ForgetBranch()
		}
	}
	return runs, unreadable, stop.Setup(err)
}

// RefreshFate asks GitHub what became of the pull request that a run opened, and notes that in the run's record.
func (c *Controller) RefreshFate(ctx context.Context, run *record.Summary) error {
	if run.Fate != record.FateOpen && run.Fate != record.FateClosed {
		return nil // It opened none, or that is merged for good.
	}
	defer c.machine.UseCaches()()
	return publish.RefreshFate(ctx, c.machine, run.ID)
}

// Folder opens the run's files. No name or link leads out of it.
func (c *Controller) Folder(run *record.Run) (*os.Root, error) { return os.OpenRoot(run.Dir) }

// Load returns the run that ref names: its id, the start or end of its id, or "last".
func (c *Controller) Load(ref string) (*record.Run, error) {
	run, err := c.machine.Load(ref)
	if err == nil {
		c.markDeletedBranches(run)
	}
	return run, err
}

func (c *Controller) markDeletedBranches(runs ...*record.Run) {
	deleted := c.deletedBranches()
	for _, run := range runs {
		if branch := run.AppliedBranch(); branch != "" {
			run.Applied.Deleted = deleted(run.Applied.Repository, branch)
		}
	}
}

// deletedBranches asks git once for each repository. One that cannot be read may only have moved, so its branches count as there.
func (c *Controller) deletedBranches() func(repository, branch string) bool {
	listed := map[string][]string{}
	return func(repository, branch string) bool {
		branches, asked := listed[repository]
		if !asked {
			if found, err := workspace.Branches(context.Background(), repository, c.machine.Environ); err == nil {
				branches = found
			}
			listed[repository] = branches
		}
		return branches != nil && !slices.Contains(branches, branch)
	}
}

// Interrupted reports whether the run's process died before it ended.
func (c *Controller) Interrupted(run *record.Run) bool {
	return !run.State.Ended() && !c.machine.Store.Driven(run.ID)
}

// Patch returns the run's change as git apply takes it, or nil when it holds none.
func (c *Controller) Patch(run *record.Run) ([]byte, error) {
	candidate := run.Candidate()
	if candidate == nil {
		return nil, nil
	}
	return patches.Intact(context.Background(), c.machine, run, candidate)
}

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
		return Applied{}, stop.Setupf("run %s holds no change%s", run.ID, stop.Instead(run))
	}
	if blocking := run.BlockingFindings(); candidate.Status == record.AttemptApproved && blocking != "" && !options.Unreviewed {
		return Applied{}, stop.Setupf("a finding blocks the change of run %s (%s): resume the run, or add --unreviewed to take it as it is", run.ID, blocking)
	}
	if !run.Reviewed() && !options.Unreviewed {
		return Applied{}, stop.Setupf("the change of run %s has not passed its checks and review: resume the run, or add --unreviewed to take it as it is", run.ID)
	}
	patch, err := patches.Intact(ctx, c.machine, run, candidate)
	if err != nil {
		return Applied{}, stop.Setup(err)
	}
	t, err := c.machine.Locate(ctx, Target{Repo: cmp.Or(options.Repo, run.Repository)})
	if err != nil {
		return Applied{}, err
	}
	if _, err := t.Clone.Resolve(ctx, candidate.Parent); err != nil {
		return Applied{}, stop.Setupf("%s lacks commit %.12s, which the change builds on: run git fetch there", t.Clone.Root, candidate.Parent)
	}
	applied := Applied{ID: run.ID, Repository: t.Clone.Root, Branch: cmp.Or(options.Branch, "factory/"+naming.RunSlug(run.ID, candidate.Title)), Tree: candidate.Tree}
	applied.Commit, err = t.Clone.CreateBranch(ctx, applied.Branch, workspace.Commit{
		Parent: candidate.Parent, Patch: patch, Tree: candidate.Tree, Message: patches.Message(run, candidate),
	})
	if err != nil {
		return applied, stop.Setup(err)
	}
	if _, err := runlog.Amend(ctx, c.machine, run.ID, func(run *record.Run) error {
		runlog.Apply(c.machine, run, pipeline.ChangeApplied{To: record.LocalBranch{Repository: applied.Repository, Branch: applied.Branch, Commit: applied.Commit, Tree: applied.Tree}})
		return nil
	}); err != nil {
		c.machine.Observe(record.Event{Kind: record.EventWarning, Text: "the branch is made, but the run's record does not say so: " + err.Error()})
	}
	return applied, nil
}

// ByHand is the command that takes an unfinished change as it is, for a run that is out of attempts. It is empty for any other.
func (c *Controller) ByHand(run *record.Run) string {
	if run.Hold == nil || run.Hold.Cause != record.CauseAttempts || !run.NextStep.Resumes() || run.Tree == "" || run.AppliedBranch() != "" || run.PullRequest != nil || run.Parent != "" {
		return ""
	}
	return c.machine.Command(stop.Command(run, record.Step{Action: record.ActionApplyUnreviewed})...)
}

// FindingsIn gives the run's findings their places in the attempt's tree, or marks them outdated.
func FindingsIn(run *record.Run, attempt *record.Attempt) []record.Finding {
	return follow.Findings(run, attempt)
}

// TellingLines picks the few lines of a failed check's output that say most.
func TellingLines(check *record.Check) []string { return ci.Telling(check.Output) }
