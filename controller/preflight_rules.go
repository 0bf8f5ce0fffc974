package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/ruleset"
	"gh-factory/controller/record"
)

// checkRules holds the push that is to come against the rulesets of its branch.
func (p *preflight) checkRules(ctx context.Context) (string, error) {
	s, publishing := p.site, p.run.Publishing
	if publishing.Branch == "" {
		return "those of your fork are read once it exists", nil
	}
	repo := forge.RepoNamed(publishing.PushRepository)
	push, err := p.likelyPush(ctx)
	if err != nil {
		return "", err
	}
	rules, err := s.github.RulesetRules(ctx, repo, push.Branch)
	if err != nil {
		return "", err
	}
	refusals, doubts, err := p.weigh(ctx, repo, ruleset.Judge(rules, push))
	if err != nil {
		return "", err
	}
	if len(refusals) > 0 && p.phase() == PhaseAdmit && p.ownWorkflow(ctx, s).PublishesAsAnother() {
		refusals, doubts = nil, append(doubts, "unless the publish job's own token or identity changes this, "+strings.Join(refusals, "; "))
	}
	if len(refusals) > 0 {
		return "", fmt.Errorf("GitHub's rules would refuse the push of %s:\n- %s\nThe rules are at %s",
			push.Branch, strings.Join(refusals, "\n- "), s.github.RulesURL(repo, push.Branch))
	}
	for _, doubt := range doubts {
		s.warnings = append(s.warnings, "by the rules of "+push.Branch+", "+doubt)
	}
	return "none refuses " + push.Branch, p.warnOfBaseRules(ctx, push, rules)
}

// likelyPush has a made-up title and summary, as no model has written the real ones yet.
func (p *preflight) likelyPush(ctx context.Context) (push ruleset.Push, err error) {
	run := p.run
	push = ruleset.Push{Branch: run.Publishing.Branch, Creates: run.Publishing.Head == "", Signed: run.Settings.PullRequest.SignCommits}
	candidate := &record.Attempt{Title: "Correct the handling of input", Summary: "A summary."}
	if run.Reviewed() {
		candidate = run.Candidate()
	}
	push.Message = p.site.messageTemplate(run).Fill(commitOf(run, commitMessage(run, candidate)))
	push.Author, push.Committer, err = p.site.relay.Emails(ctx)
	return push, err
}

// weigh leaves out the breaches of rulesets that the token may bypass.
func (p *preflight) weigh(ctx context.Context, repo forge.Repo, breaches []ruleset.Breach) (refusals, doubts []string, err error) {
	for _, breach := range breaches {
		switch bypasses, err := p.site.github.Bypasses(ctx, repo, breach.RulesetID); {
		case err != nil:
			return nil, nil, err
		case bypasses:
		case breach.Refuses:
			refusals = append(refusals, breach.Text)
		default:
			doubts = append(doubts, breach.Text)
		}
	}
	return refusals, doubts, nil
}

// warnOfBaseRules names what lets the push through, and then keeps the pull request from being merged.
func (p *preflight) warnOfBaseRules(ctx context.Context, push ruleset.Push, judged []ruleset.Rule) error {
	s, base := p.site, p.run.Publishing.BaseBranch
	rules, err := s.github.RulesetRules(ctx, s.repo.Repo, base)
	for _, breach := range ruleset.JudgeCommit(rules, push) {
		if !slices.ContainsFunc(judged, func(rule ruleset.Rule) bool { return rule.RulesetID == breach.RulesetID }) {
			s.warnings = append(s.warnings, "to be merged into "+base+", "+breach.Text)
		}
	}
	return err
}

// warnOfWorkflows names what moving the change cannot mend: a base whose workflows are not those of the default branch where it is pushed.
func (p *preflight) warnOfWorkflows(ctx context.Context) error {
	s, publishing := p.site, p.run.Publishing
	repo := forge.RepoNamed(publishing.PushRepository)
	if repo.Is(s.repo.Repo) && publishing.BaseBranch == s.repo.DefaultBranch || s.github.HasWorkflowScope() {
		return nil
	}
	head, err := s.github.Fetch(ctx, s.relay, repo, "HEAD")
	if err != nil || head == "" {
		return err
	}
	differ, err := s.relay.WorkflowsDiffer(ctx, head, s.baseSHA)
	if differ {
		s.warnings = append(s.warnings, fmt.Sprintf("the workflows of %s differ from those of the default branch of %s, and GitHub is reported to refuse "+
			"such a branch unless the token may write workflows. %s", publishing.BaseBranch, repo, s.github.WorkflowAdvice()))
	}
	return err
}

// deafWorkflow tells how to make a workflow follow a template that was set after init wrote it.
func deafWorkflow(file string, template naming.Branch) string {
	return fmt.Sprintf("%s passes over CI and reviews on the branches that pull_request.branch names: there, set workflow_run's branches to [%q], "+
		"and the prefix in the admit job's condition to '%s'", file, template.Filter(), template.Prefix())
}
