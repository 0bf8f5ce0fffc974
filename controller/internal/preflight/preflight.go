// Package preflight finds, before anything is spent, what would keep a run from becoming a pull request.
package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Preflight fills in the run's Publishing as it goes.
type Preflight struct {
	Target *target.Resolved
	Run    *record.Run
	Job
	// Base is the branch that was asked for, if any.
	Base string
	// LooksOnly makes no fork.
	LooksOnly bool

	remote forge.Repo
}

// Job describes a workflow run. It is zero elsewhere.
type Job struct {
	// Holder is the name under which it claims a task, and Workflow its file's path.
	Holder, Workflow string
	// PushesLater is set when another job pushes, which has the key and perhaps another token.
	PushesLater bool
}

// Step is one thing that publishing needs.
type Step struct {
	Name  string
	Check func(context.Context) (detail string, err error)
}

// Steps each rely on those before.
func (p *Preflight) Steps() []Step {
	return []Step{
		{"merging", p.checkGit}, {"remote", p.checkRemote}, {"token", p.checkToken}, {"base", p.checkBase}, {"signing", p.checkSigning},
		{"push", p.checkPush}, {"open PR", p.checkBranch}, {"rules", p.checkRules},
	}
}

// Check takes every step for a new pull request.
func (p *Preflight) Check(ctx context.Context) error { return runSteps(ctx, p.Steps()) }

// CheckRevision takes those that a pull request which is open still needs.
func (p *Preflight) CheckRevision(ctx context.Context) error {
	steps := []Step{{Check: p.checkGit}, {Check: p.checkSigning}}
	// A fork's rules may be out of the token's sight.
	if !p.Run.Publishing.ReadsThroughPull() {
		steps = append(steps, Step{Check: p.checkRules})
	}
	return runSteps(ctx, steps)
}

func runSteps(ctx context.Context, steps []Step) error {
	for _, step := range steps {
		if _, err := step.Check(ctx); err != nil {
			return stop.Setup(err)
		}
	}
	return nil
}

func (p *Preflight) checkGit(ctx context.Context) (string, error) {
	_, err := workspace.GitVersion(ctx, p.Target.Environ, workspace.ToPublish())
	return "git is new enough to merge a base that has moved", err
}

// checkRemote is a step of its own, so that a clone without one is not taken for a fault of the token.
func (p *Preflight) checkRemote(ctx context.Context) (string, error) {
	if p.remote = p.Target.Repo.Repo; p.remote.Name == "" {
		repos, err := forge.ReposOf(ctx, p.Target.Environ, p.Target.Clone)
		if err != nil {
			return "", err
		}
		p.remote = repos[0]
	}
	return p.remote.Qualified(), nil
}

func (p *Preflight) checkToken(ctx context.Context) (string, error) {
	t := p.Target
	if err := t.Connect(ctx, p.remote); err != nil {
		return "", err
	}
	if t.Repo.Archived {
		return "", fmt.Errorf("%s is archived, and takes no pull request: run with --pr=false", t.Repo)
	}
	p.Run.Publishing = &record.Publishing{Repository: t.Repo.Qualified(), Task: ledger.TaskKey(p.Run, t.Repo.Repo)}
	viewer, err := t.GitHub.Viewer(ctx)
	return fmt.Sprintf("%s, for %s", cmp.Or(viewer, "an app"), t.Repo.Qualified()), err
}

// checkBase moves a run that has yet to begin to the branch's tip on GitHub.
func (p *Preflight) checkBase(ctx context.Context) (string, error) {
	t, run := p.Target, p.Run
	if err := t.OpenStaging(ctx, t.WorkDir(run.ID)); err != nil {
		return "", err
	}
	branch, tip, err := p.findBase(ctx)
	if err != nil {
		return "", err
	}
	run.Publishing.BaseBranch = branch
	if branch != t.Repo.DefaultBranch && run.Task.Issue != nil {
		t.Warnings = append(t.Warnings, "merging into "+branch+" will not close the issue: GitHub does that only for "+t.Repo.DefaultBranch)
	}
	onGitHub, err := t.Contains(ctx, tip, t.BaseSHA, branch)
	switch {
	case err != nil:
		return "", err
	case len(run.Attempts) > 0 && !onGitHub:
		return "", fmt.Errorf("the run began at commit %.7s, which is not on %s of %s: push that commit first, or name its branch with --base", t.BaseSHA, branch, t.Repo)
	case len(run.Attempts) > 0:
		return branch, nil
	case !onGitHub && p.Base == "" && p.Workflow == "":
		t.Warnings = append(t.Warnings, "your HEAD has commits that "+branch+" on GitHub lacks, and they are left out: to start from another branch, give --base")
	}
	t.BaseSHA = tip
	if err := t.Configure(ctx, run.ModelProfile); err != nil {
		return "", err
	}
	run.Base, run.BaseSHA, run.Settings = branch, tip, t.Settings.Policy
	run.Settings.Route = cmp.Or(run.RouteFlag, run.Settings.Route)
	return fmt.Sprintf("%s at %.7s", branch, tip), nil
}

// findBase also takes the branch under a remote's name, such as origin/main.
func (p *Preflight) findBase(ctx context.Context) (branch, tip string, err error) {
	t := p.Target
	names := []string{cmp.Or(strings.TrimPrefix(p.Base, "refs/heads/"), t.Repo.DefaultBranch)}
	remotes, err := t.Clone.Remotes(ctx)
	if remote, rest, _ := strings.Cut(names[0], "/"); slices.ContainsFunc(remotes, func(r workspace.NamedRemote) bool { return r.Name == remote }) {
		names = append(names, rest)
	}
	for _, branch := range names {
		if err == nil && t.Staging.IsBranchName(ctx, branch) {
			if tip, err = t.GitHub.Fetch(ctx, t.Staging, t.Repo.Repo, "refs/heads/"+branch); tip != "" {
				return branch, tip, err
			}
		}
	}
	return "", "", cmp.Or(err, fmt.Errorf("%s has no branch %q, and a pull request needs one as its base: push it, or give another --base", t.Repo, names[0]))
}

func (p *Preflight) checkSigning(ctx context.Context) (string, error) {
	t, branch := p.Target, p.Run.Publishing.BaseBranch
	if p.Run.Settings.PullRequest.SignCommits && p.PushesLater {
		return "the key is the publish job's", nil
	} else if p.Run.Settings.PullRequest.SignCommits {
		if _, err := t.Staging.Commit(ctx, t.BaseSHA+"^{tree}", "Try the key", true); err != nil {
			return "", fmt.Errorf("pull_request.sign_commits is set, and git cannot sign: %w\nSet user.signingkey, and gpg.format for an ssh key, so that git commit -S works without a prompt", err)
		}
		return "commits are signed", nil
	}
	rules, err := t.GitHub.Rules(ctx, t.Repo.Repo, branch)
	if err == nil && rules.SignedCommits {
		err = errors.New(branch + " takes only signed commits: set pull_request.sign_commits, and give git a signing key")
	}
	return "not required", err
}

func (p *Preflight) checkPush(ctx context.Context) (string, error) {
	t := p.Target
	repo, err := t.Repo.Repo, error(nil)
	switch {
	case !t.Repo.ReadOnly:
		err = t.GitHub.CheckPush(ctx, repo)
	case p.LooksOnly:
		return "to your fork, which a run makes if there is none", nil
	default:
		repo, err = t.GitHub.Fork(ctx, repo)
	}
	p.Run.Publishing.PushRepository = repo.Qualified()
	if err == nil {
		err = p.warnOfWorkflows(ctx)
	}
	return "to " + repo.String(), err
}

func (p *Preflight) checkBranch(ctx context.Context) (string, error) {
	t, run := p.Target, p.Run
	if run.Publishing.PushRepository != "" {
		taskLedger, err := ledger.Open(ctx, t, run, p.Holder)
		if err == nil {
			err = ChooseBranch(ctx, t, run, taskLedger)
		}
		if err != nil {
			return "", err
		}
		if !p.ownWorkflow(ctx).Hears(run.Publishing.Branch) {
			t.Warnings = append(t.Warnings, DeafWorkflow(p.Workflow, branchTemplate(t, run)))
		}
	}
	if run.Task.Issue == nil {
		return "none is open", nil
	}
	linked, err := t.GitHub.LinkedPulls(ctx, forge.ReferenceOf(run.Task.Issue))
	// Rehearsals and real work never stand in each other's way.
	linked = slices.DeleteFunc(linked, func(pull forge.LinkedPull) bool {
		return strings.Contains(pull.Branch, fmt.Sprint(ledger.RehearsalPrefix, "issue-", run.Task.Issue.Number)) != (run.Runtime == record.RuntimeFake)
	})
	if err != nil || len(linked) == 0 {
		return "none is open", err
	}
	if len(run.Attempts) > 0 {
		t.Warnings = append(t.Warnings, "the issue has another open pull request: "+linked[0].URL)
		return "", nil
	}
	fix := "close it, or run with --pr=false and then gh factory publish"
	if p.Workflow != "" {
		fix = "close it, then comment /factory retry"
	}
	return "", fmt.Errorf("the issue has an open pull request, %s: %s", linked[0].URL, fix)
}

// CheckStillWanted keeps a run that was left for a while from doing what another has done since.
func (p *Preflight) CheckStillWanted(ctx context.Context) error {
	if issue := p.Run.Task.Issue; issue != nil {
		found, err := p.Target.GitHub.Issue(ctx, forge.ReferenceOf(issue))
		if err != nil || !found.Open {
			return cmp.Or(err, fmt.Errorf("%s is closed: reopen it first", issue.URL))
		}
	}
	if len(p.Run.Publishing.Commits) > 0 {
		return nil // An open pull request may be its own.
	}
	_, err := p.checkBranch(ctx)
	if err == nil {
		_, err = p.checkRules(ctx)
	}
	return err
}
