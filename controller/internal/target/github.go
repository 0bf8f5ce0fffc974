package target

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Connect makes repo the target's repository on GitHub.
func (t *Resolved) Connect(ctx context.Context, repo forge.Repo) (err error) {
	if t.GitHub == nil {
		const beforeSettings = time.Minute
		if t.GitHub, err = forge.Connect(t.Environ, repo.Host, cmp.Or(time.Duration(t.Settings.Timeouts.GitHub), beforeSettings)); err != nil {
			return err
		}
		t.GitHub.Waiting = t.Announce
	}
	if !t.Repo.Is(repo) {
		t.Repo, err = t.GitHub.Repository(ctx, repo)
	}
	return err
}

// ConnectByRemote connects to the repository that gh would choose for the clone, unless the target has one.
func (t *Resolved) ConnectByRemote(ctx context.Context) error {
	if t.Repo.Name != "" {
		return nil
	}
	repos, err := forge.ReposOf(ctx, t.Environ, t.Clone)
	if err != nil {
		return err
	}
	return t.Connect(ctx, repos[0])
}

// ResolveReference finds the target for an issue or a pull request. One that names its repository is worked
// on there: in the current clone if that is a clone of it, else in the cache's. Only target.Repo overrides that.
func (m *Machine) ResolveReference(ctx context.Context, target Target, text string) (*Resolved, forge.Reference, error) {
	ref, err := forge.ParseReference(m.Environ, text)
	if err != nil {
		return m.Unresolved(), ref, stop.Setup(err)
	}
	named := ref.Repo.Name != ""
	if named && target.Repo == "" && !m.IsCloneOf(ctx, ".", ref.Repo) {
		target.Repo = ref.Repo.Qualified()
	}
	t, err := m.Resolve(ctx, target)
	if err != nil {
		return t, ref, err
	}
	if named && m.IsCloneOf(ctx, t.Clone.Root, ref.Repo) {
		err = t.Connect(ctx, ref.Repo)
		ref.Repo = t.Repo.Repo // It may have been renamed.
	} else {
		err = t.ConnectByRemote(ctx)
		ref.Repo = cmp.Or(ref.Repo, t.Repo.Repo)
	}
	if err == nil && ref.Repo.Host != t.Repo.Host {
		err = stop.Setupf("%s is on %s, and the repository on %s: leave out --repo", text, ref.Repo.Host, t.Repo.Host)
	}
	return t, ref, stop.Setup(err)
}

// ResolvePull is ResolveReference for a pull request, which has to be the clone's own.
func (m *Machine) ResolvePull(ctx context.Context, repo, text string) (*Resolved, forge.Pull, error) {
	t, ref, err := m.ResolveReference(ctx, Target{Repo: repo}, text)
	if err != nil {
		return t, forge.Pull{}, err
	} else if !ref.Repo.Is(t.Repo.Repo) {
		return t, forge.Pull{}, stop.Setupf("%s is not a clone of %s: leave out --repo", t.Clone.Root, ref.Repo)
	}
	pull, err := t.GitHub.Pull(ctx, ref)
	return t, pull, stop.Setup(err)
}

// IsCloneOf reports whether one of the folder's remotes is repo.
func (m *Machine) IsCloneOf(ctx context.Context, dir string, repo forge.Repo) bool {
	clone, err := workspace.OpenClone(ctx, dir, m.Environ)
	if err != nil {
		return false
	}
	repos, _ := forge.ReposOf(ctx, m.Environ, clone) // It fails when there are none.
	return slices.ContainsFunc(repos, repo.Is)
}

// Owns reports whether a repository is the token's user's own.
func (t *Resolved) Owns(ctx context.Context, repo forge.Repo) (bool, error) {
	viewer, err := t.GitHub.Viewer(ctx)
	return viewer != "" && strings.EqualFold(viewer, repo.Owner), err
}

// FetchHead returns the commit of the run's branch, or "" if there is no such branch.
// A person's fork is read through the pull request until the run has pushed to it, as the token may have no access there.
func (t *Resolved) FetchHead(ctx context.Context, run *record.Run) (string, error) {
	p := run.Publishing
	if !p.ReadsThroughPull() {
		return t.FetchBranch(ctx, p.PushRepository, p.Branch)
	}
	return t.GitHub.Fetch(ctx, t.Staging, t.Repo.Repo, fmt.Sprintf("refs/pull/%d/head", run.PullRequest.Number))
}

// OpenStaging opens the staging repository in a run's folder for work.
func (t *Resolved) OpenStaging(ctx context.Context, workDir string) (err error) {
	if t.Staging, err = workspace.OpenStaging(ctx, t.Clone, filepath.Join(workDir, "relay"), t.Environ); err == nil {
		t.Clone = t.Staging.Clone
	}
	return err
}

// FetchBranch returns a branch's commit in the repository HOST/OWNER/REPO, or "" if there is no such branch.
func (t *Resolved) FetchBranch(ctx context.Context, repo, branch string) (string, error) {
	return t.GitHub.Fetch(ctx, t.Staging, forge.RepoNamed(repo), "refs/heads/"+branch)
}

// FetchBase returns the tip of the base branch.
func (t *Resolved) FetchBase(ctx context.Context, branch string) (string, error) {
	tip, err := t.GitHub.Fetch(ctx, t.Staging, t.Repo.Repo, "refs/heads/"+branch)
	if err == nil && tip == "" {
		err = fmt.Errorf("%s no longer has the base branch %s: restore it", t.Repo, branch)
	}
	return tip, err
}

// MergeBase fetches a shallow clone's history when that is what it lacks. branch is the base on GitHub.
func (t *Resolved) MergeBase(ctx context.Context, a, b, branch string) (string, error) {
	sha, err := t.Staging.MergeBase(ctx, a, b)
	if err != nil || sha != "" || !t.Staging.Shallow() {
		return sha, err
	}
	if err := t.GitHub.Deepen(ctx, t.Staging, t.Repo.Repo, "refs/heads/"+branch); err != nil {
		return "", err
	}
	return t.Staging.MergeBase(ctx, a, b)
}

// Contains reports whether commit is in the history of tip.
func (t *Resolved) Contains(ctx context.Context, tip, commit, branch string) (bool, error) {
	if tip == "" || !t.Staging.Has(ctx, commit) {
		return false, nil
	}
	sha, err := t.MergeBase(ctx, tip, commit, branch)
	return sha == commit, err
}

// TaskFromIssue takes what a reader of the issue sees, less the comments of those who cannot write to the repository.
func (t *Resolved) TaskFromIssue(ctx context.Context, ref forge.Reference, publishes bool) (record.Task, error) {
	issue, err := t.GitHub.Issue(ctx, ref)
	switch {
	case err != nil:
		return record.Task{}, stop.Setup(err)
	case issue.IsPull:
		return record.Task{}, stop.Setupf("%s is a pull request: to revise it, run gh factory revise %[1]s", issue.URL)
	case !issue.Open && publishes:
		return record.Task{}, stop.Setupf("%s is closed: reopen it, or run with --pr=false", issue.URL)
	}
	task, err := TaskOf(ref, issue)
	if issue.LeftOut > 0 {
		t.LeaveOut(&task, text.Pluralize(issue.LeftOut, "comment")+" by people without write access")
	}
	return task, err
}

// TaskOf words an issue as a task.
func TaskOf(ref forge.Reference, issue forge.Issue) (record.Task, error) {
	task := record.Task{
		Title: markdown.Visible(issue.Title), Description: markdown.Visible(taskfile.UnixLines(issue.Body)),
		Issue: &record.Issue{Repository: ref.Repo.Qualified(), Number: ref.Number, URL: issue.URL, Asked: page.Questions(issue.Status)},
	}
	if asked := task.Issue.Asked; len(asked) > 0 {
		task.Description += "\n\nAn earlier run asked:\n- " + strings.Join(asked, "\n- ")
	}
	for _, comment := range issue.Comments {
		task.Description += fmt.Sprintf("\n\nComment by %s, who has write access:\n%s", comment.Author, markdown.Visible(taskfile.UnixLines(comment.Text)))
	}
	if markdown.OneLine(task.Title) == "" {
		task.Title = fmt.Sprint("Issue ", ref.Number)
	}
	return taskfile.Tidy(task)
}
