package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// preflight finds, before anything is spent, what would keep a run from becoming a pull request.
// It fills in the run's Publishing as it goes.
type preflight struct {
	*Controller
	site *site
	run  *record.Run
	// base is the branch that was asked for, if any.
	base string
	// looksOnly makes no fork.
	looksOnly bool
}

type preflightStep struct {
	name  string
	check func(context.Context) (detail string, err error)
}

// steps each rely on those before.
func (p *preflight) steps() []preflightStep {
	return []preflightStep{
		{"merging", p.checkGit}, {"token", p.checkToken}, {"base", p.checkBase}, {"signing", p.checkSigning}, {"push", p.checkPush},
		{"open PR", p.checkBranch}, {"rules", p.checkRules},
	}
}

func (p *preflight) check(ctx context.Context) error {
	for _, step := range p.steps() {
		if _, err := step.check(ctx); err != nil {
			return asSetupError(err)
		}
	}
	return nil
}

func (p *preflight) checkGit(ctx context.Context) (string, error) {
	_, err := workspace.GitVersion(ctx, p.options.Environ, workspace.ToPublish())
	return "this git can carry a change onto a moved base", err
}

func (p *preflight) checkToken(ctx context.Context) (string, error) {
	s := p.site
	if err := p.connectByRemote(ctx, s); err != nil {
		return "", err
	}
	if s.repo.Archived {
		return "", fmt.Errorf("%s is archived, and takes no pull request: run with --pr=false", s.repo)
	}
	p.run.Publishing = &record.Publishing{Repository: s.repo.Qualified(), Task: taskKey(p.run, s.repo.Repo)}
	viewer, err := s.github.Viewer(ctx)
	return fmt.Sprintf("%s, for %s", cmp.Or(viewer, "an app"), s.repo.Qualified()), err
}

// checkBase moves a run that has yet to begin to the branch's tip on GitHub.
func (p *preflight) checkBase(ctx context.Context) (string, error) {
	s, run := p.site, p.run
	if err := p.openRelay(ctx, s, run.ID); err != nil {
		return "", err
	}
	branch, tip, err := p.findBase(ctx)
	if err != nil {
		return "", err
	}
	run.Publishing.BaseBranch = branch
	if branch != s.repo.DefaultBranch && run.Task.Issue != nil {
		s.warnings = append(s.warnings, "merging into "+branch+" will not close the issue: GitHub does that only for "+s.repo.DefaultBranch)
	}
	onGitHub, err := s.contains(ctx, tip, s.baseSHA, branch)
	switch {
	case err != nil:
		return "", err
	case len(run.Attempts) > 0 && !onGitHub:
		return "", fmt.Errorf("the run began at commit %.7s, which is not on %s of %s: push that commit first, or name its branch with --base", s.baseSHA, branch, s.repo)
	case len(run.Attempts) > 0:
		return branch, nil
	case !onGitHub && p.base == "" && p.options.Job == nil:
		s.warnings = append(s.warnings, "your HEAD has commits that "+branch+" on GitHub lacks, and they are left out: to start from another branch, give --base")
	}
	s.baseSHA = tip
	if err := p.configure(ctx, s, run.ModelProfile); err != nil {
		return "", err
	}
	run.Base, run.BaseSHA, run.Settings = branch, tip, s.settings.Policy
	return fmt.Sprintf("%s at %.7s", branch, tip), nil
}

// findBase also takes the branch under a remote's name, such as origin/main.
func (p *preflight) findBase(ctx context.Context) (branch, tip string, err error) {
	s := p.site
	names := []string{cmp.Or(strings.TrimPrefix(p.base, "refs/heads/"), s.repo.DefaultBranch)}
	remotes, err := s.clone.Remotes(ctx)
	if remote, rest, _ := strings.Cut(names[0], "/"); slices.ContainsFunc(remotes, func(r workspace.NamedRemote) bool { return r.Name == remote }) {
		names = append(names, rest)
	}
	for _, branch := range names {
		if err == nil && s.relay.IsBranchName(ctx, branch) {
			if tip, err = s.github.Fetch(ctx, s.relay, s.repo.Repo, "refs/heads/"+branch); tip != "" {
				return branch, tip, err
			}
		}
	}
	return "", "", cmp.Or(err, fmt.Errorf("%s has no branch %q, and a pull request needs one as its base: push it, or give another --base", s.repo, names[0]))
}

func (p *preflight) checkSigning(ctx context.Context) (string, error) {
	s, branch := p.site, p.run.Publishing.BaseBranch
	if p.run.Settings.PullRequest.SignCommits && p.phase() == PhaseAdmit {
		return "the key is the publish job's", nil
	} else if p.run.Settings.PullRequest.SignCommits {
		if _, err := s.relay.Commit(ctx, s.baseSHA+"^{tree}", "Try the key", true); err != nil {
			return "", fmt.Errorf("pull_request.sign_commits is set, and git cannot sign: %w\nSet user.signingkey, and gpg.format for an ssh key, so that git commit -S works without a prompt", err)
		}
		return "commits are signed", nil
	}
	rules, err := s.github.Rules(ctx, s.repo.Repo, branch)
	if err == nil && rules.SignedCommits {
		err = errors.New(branch + " takes only signed commits: set pull_request.sign_commits, and give git a signing key")
	}
	return "not required", err
}

func (p *preflight) checkPush(ctx context.Context) (string, error) {
	s := p.site
	target, err := s.repo.Repo, error(nil)
	switch {
	case !s.repo.ReadOnly:
		err = s.github.CheckPush(ctx, target)
	case p.looksOnly:
		return "to your fork, which a run makes if there is none", nil
	default:
		target, err = s.github.Fork(ctx, target)
	}
	p.run.Publishing.PushRepository = target.Qualified()
	if err == nil {
		err = p.warnOfWorkflows(ctx)
	}
	return "to " + target.String(), err
}

func (p *preflight) checkBranch(ctx context.Context) (string, error) {
	s, run := p.site, p.run
	if run.Publishing.PushRepository != "" {
		book, err := p.openLedger(ctx, s, run)
		if err == nil {
			err = p.chooseBranch(ctx, s, run, book)
		}
		if err != nil {
			return "", err
		}
		if !p.ownWorkflow(ctx, s).Hears(run.Publishing.Branch) {
			s.warnings = append(s.warnings, deafWorkflow(p.workflowPath(), s.branchTemplate(run)))
		}
	}
	if run.Task.Issue == nil {
		return "none is open", nil
	}
	linked, err := s.github.LinkedPulls(ctx, referenceOf(run.Task.Issue))
	// Rehearsals and real work never stand in each other's way.
	linked = slices.DeleteFunc(linked, func(pull forge.LinkedPull) bool {
		return strings.Contains(pull.Branch, fmt.Sprint(rehearsalPrefix, "issue-", run.Task.Issue.Number)) != (run.Runtime == record.RuntimeFake)
	})
	if err != nil || len(linked) == 0 {
		return "none is open", err
	}
	if len(run.Attempts) > 0 {
		s.warnings = append(s.warnings, "the issue has another open pull request: "+linked[0].URL)
		return "", nil
	}
	fix := "close it, or run with --pr=false and then gh factory publish"
	if p.options.Job != nil {
		fix = "close it, then comment /factory retry"
	}
	return "", fmt.Errorf("the issue has an open pull request, %s: %s", linked[0].URL, fix)
}

// checkStillWanted keeps a run that was left for a while from doing what another has done since.
func (p *preflight) checkStillWanted(ctx context.Context) error {
	if issue := p.run.Task.Issue; issue != nil {
		found, err := p.site.github.Issue(ctx, referenceOf(issue))
		if err != nil || !found.Open {
			return cmp.Or(err, fmt.Errorf("%s is closed: reopen it first", issue.URL))
		}
	}
	if len(p.run.Publishing.Commits) > 0 {
		return nil // An open pull request may be its own.
	}
	_, err := p.checkBranch(ctx)
	if err == nil {
		_, err = p.checkRules(ctx)
	}
	return err
}
