package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/ruleset"
	"gh-factory/controller/internal/scaffold"
	"gh-factory/controller/record"
)

// checkRules holds the push that is to come against the rulesets of its branch.
func (p *Preflight) checkRules(ctx context.Context) (string, error) {
	t, publishing := p.Target, p.Run.Publishing
	if publishing.Branch == "" {
		return "those of your fork are read once it exists", nil
	}
	repo := forge.RepoNamed(publishing.PushRepository)
	push, err := p.likelyPush(ctx)
	if err != nil {
		return "", err
	}
	rules, err := t.GitHub.RulesetRules(ctx, repo, push.Branch)
	if err != nil {
		return "", err
	}
	refusals, doubts, err := p.withoutBypassed(ctx, repo, ruleset.Judge(rules, push))
	if err != nil {
		return "", err
	}
	if len(refusals) > 0 && p.PushesLater && p.ownWorkflow(ctx).PublishesAsAnother() {
		refusals, doubts = nil, append(doubts, "unless the publish job's own token or identity changes this, "+strings.Join(refusals, "; "))
	}
	if len(refusals) > 0 {
		return "", fmt.Errorf("GitHub's rules would refuse the push of %s:\n- %s\nThe rules are at %s",
			push.Branch, strings.Join(refusals, "\n- "), t.GitHub.RulesURL(repo, push.Branch))
	}
	for _, doubt := range doubts {
		t.Warnings = append(t.Warnings, "by the rules of "+push.Branch+", "+doubt)
	}
	return "none refuses " + push.Branch, p.warnOfBaseRules(ctx, push, rules)
}

// likelyPush has a made-up title and summary, as no model has written the real ones yet.
func (p *Preflight) likelyPush(ctx context.Context) (push ruleset.Push, err error) {
	run := p.Run
	push = ruleset.Push{Branch: run.Publishing.Branch, Creates: run.Publishing.Head == "", Signed: run.Settings.PullRequest.SignCommits}
	candidate := &record.Attempt{Title: "Correct the handling of input", Summary: "A summary."}
	if run.Reviewed() {
		candidate = run.Candidate()
	}
	push.Message = MessageTemplate(p.Target, run).Fill(patches.CommitOf(run, patches.Message(run, candidate)))
	push.Author, push.Committer, err = p.Target.Staging.Emails(ctx)
	return push, err
}

// withoutBypassed leaves out the breaches of rulesets that the token may bypass.
func (p *Preflight) withoutBypassed(ctx context.Context, repo forge.Repo, breaches []ruleset.Breach) (refusals, doubts []string, err error) {
	for _, breach := range breaches {
		switch bypasses, err := p.Target.GitHub.Bypasses(ctx, repo, breach.RulesetID); {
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
func (p *Preflight) warnOfBaseRules(ctx context.Context, push ruleset.Push, judged []ruleset.Rule) error {
	t, base := p.Target, p.Run.Publishing.BaseBranch
	rules, err := t.GitHub.RulesetRules(ctx, t.Repo.Repo, base)
	for _, breach := range ruleset.JudgeCommit(rules, push) {
		if !slices.ContainsFunc(judged, func(rule ruleset.Rule) bool { return rule.RulesetID == breach.RulesetID }) {
			t.Warnings = append(t.Warnings, "to be merged into "+base+", "+breach.Text)
		}
	}
	return err
}

// warnOfWorkflows names what moving the change cannot fix: a base whose workflows are not those of the default branch where it is pushed.
func (p *Preflight) warnOfWorkflows(ctx context.Context) error {
	t, publishing := p.Target, p.Run.Publishing
	repo := forge.RepoNamed(publishing.PushRepository)
	if repo.Is(t.Repo.Repo) && publishing.BaseBranch == t.Repo.DefaultBranch || t.GitHub.HasWorkflowScope() {
		return nil
	}
	head, err := t.GitHub.Fetch(ctx, t.Staging, repo, "HEAD")
	if err != nil || head == "" {
		return err
	}
	differ, err := t.Staging.WorkflowsDiffer(ctx, head, t.BaseSHA)
	if differ {
		t.Warnings = append(t.Warnings, fmt.Sprintf("the workflows of %s differ from those of the default branch of %s, and GitHub is reported to refuse "+
			"such a branch unless the token may write workflows. %s", publishing.BaseBranch, repo, t.GitHub.WorkflowAdvice()))
	}
	return err
}

// ownWorkflow is empty outside a job, and where the base commit does not show it.
func (p *Preflight) ownWorkflow(ctx context.Context) scaffold.Workflow {
	var content []byte
	if p.Workflow != "" {
		content, _ = p.Target.Clone.ReadFile(ctx, p.Target.BaseSHA, p.Workflow, config.MaxBytes)
	}
	return scaffold.ReadWorkflow(content)
}

// DeafWorkflow tells how to make a workflow follow a template that was set after init wrote it.
func DeafWorkflow(file string, template naming.Branch) string {
	return fmt.Sprintf("%s passes over CI and reviews on the branches that pull_request.branch names: there, set workflow_run's branches to [%q], "+
		"and the prefix in the admit job's condition to '%s'", file, template.Filter(), template.Prefix())
}
