package preflight_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/internal/preflight"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
)

func rule(branches, bypass, rule string) string {
	return fmt.Sprintf(`{"Rulesets": [{"Branches": %q, "Bypass": %q, "Rules": [%s]}]}`, branches, bypass, rule)
}

func TestPreflight(t *testing.T) {
	const (
		first        = "factory/issue-1-v1"
		featureNames = `{"Type": "branch_name_pattern", "Parameters": {"operator": "starts_with", "pattern": "feature/"}}`
		ticketFirst  = `{"Type": "commit_message_pattern", "Parameters": {"operator": "starts_with", "pattern": "TICKET"}}`
	)
	for _, c := range []struct {
		name, github, settings, base string
		// branch is someone else's, and pull what became of its pull request, which closes the issue.
		branch, pull string
		// want is the repository and the branch that the run will push to.
		want, refusal, warning string
	}{
		{name: "nothing is in the way", want: "acme/widgets " + first},
		{name: "a reader", github: `{"ReadOnly": true}`, want: "dev/widgets " + first},
		{name: "an archived repository", github: `{"Archived": true}`, refusal: "archived"},
		{name: "a token that cannot push", github: `{"TokenCannotPush": true}`, refusal: "ontents"},
		{name: "signatures are required", github: `{"SignedCommits": "ruleset"}`, refusal: "pull_request.sign_commits"},
		{name: "a base that GitHub lacks", base: "missing", refusal: `no branch "missing"`},
		{name: "another base", branch: "release", base: "release", want: "acme/widgets " + first, warning: "will not close the issue"},
		{name: "the name is taken", branch: first, want: "acme/widgets factory/issue-1-v2"},
		{name: "its folder is a branch", branch: "factory", refusal: "pull_request.branch"},
		{name: "the task's pull request is open", branch: first, pull: "open", refusal: "revise"},
		{name: "the task's pull request was closed", branch: first, pull: "closed", want: "acme/widgets factory/issue-1-v2"},
		{name: "another pull request closes the issue", branch: "mine", pull: "open", refusal: "the issue has an open pull request"},
		{name: "a rule refuses the name", github: rule("factory/**", "never", featureNames), refusal: "pull_request.branch"},
		{name: "the token may bypass it", github: rule("factory/**", "always", featureNames), want: "acme/widgets " + first},
		{name: "the template meets it", github: rule("*/**", "never", featureNames), settings: `pull_request: {branch: "feature/{task}"}`, want: "acme/widgets feature/issue-1"},
		{name: "the base has a rule for messages", github: rule("main", "never", ticketFirst), want: "acme/widgets " + first, warning: "to be merged into main"},
	} {
		t.Run(c.name, func(t *testing.T) {
			clone := workspacetest.Repository(t, workspacetest.Files{"a.txt": "a\n"})
			server, m := targettest.OnGitHub(t, clone, c.settings)
			server.OpenIssue("maintainer", "Fix it", "It is wrong.")
			if c.branch != "" {
				workspacetest.Git(t, server.Origin(), "branch", c.branch, workspacetest.Git(t, server.Origin(), "commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}"))
			}
			if c.pull != "" {
				workspacetest.Check(t, server.OpenPull(c.branch, "Fix it", "Closes #1"))
			}
			if c.pull == "closed" {
				workspacetest.Check(t, server.CloseIssue(2))
			}
			workspacetest.Check(t, server.Set(cmp.Or(c.github, "{}")))
			p := newPreflight(t, m, clone)
			p.Base = c.base
			err := p.Check(t.Context())
			if !targettest.Says(err, c.refusal) || err != nil && !stop.IsSetup(err) {
				t.Fatalf("got %v, want %q", err, c.refusal)
			} else if err != nil {
				return
			}
			if got := p.Run.Publishing.PushRepository + " " + p.Run.Publishing.Branch; !strings.HasSuffix(got, "/"+c.want) {
				t.Errorf("it pushes to %s, want %s", got, c.want)
			}
			if got := strings.Join(p.Target.Warnings, "\n"); (got == "") != (c.warning == "") || !strings.Contains(got, c.warning) {
				t.Errorf("it warns of %q, want %q", got, c.warning)
			}
		})
	}
}

func newPreflight(t *testing.T, m *target.Machine, clone string) *preflight.Preflight {
	at := workspacetest.Must(m.Resolve(t.Context(), target.Target{Repo: clone}))
	run := at.NewRun()
	run.Runtime, run.Task.Issue = record.RuntimeCopilot, &record.Issue{Repository: "127.0.0.1/acme/widgets", Number: 1}
	return &preflight.Preflight{Target: at, Run: run}
}

func TestARunStartsFromGitHubsTipWhileItsIssueIsOpen(t *testing.T) {
	clone := workspacetest.Repository(t, workspacetest.Files{".github/factory.yaml": "budget: {max_attempts: 2}\n"})
	server, m := targettest.OnGitHub(t, clone, "")
	server.OpenIssue("maintainer", "Fix it", "It is wrong.")
	workspacetest.Commit(t, clone, workspacetest.Files{".github/factory.yaml": "budget: {max_attempts: 3}\n"})
	p := newPreflight(t, m, clone)
	workspacetest.Check(t, p.Check(t.Context()))
	if p.Run.BaseSHA != workspacetest.Git(t, server.Origin(), "rev-parse", "main") || p.Run.Settings.Budget.MaxAttempts != 2 || !strings.Contains(fmt.Sprint(p.Target.Warnings), "left out") {
		t.Errorf("it starts from %s with %+v, and warns of %q", p.Run.BaseSHA, p.Run.Settings.Budget, p.Target.Warnings)
	}
	workspacetest.Check(t, p.CheckStillWanted(t.Context()))
	workspacetest.Check(t, server.CloseIssue(1))
	if err := p.CheckStillWanted(t.Context()); !targettest.Says(err, "is closed") {
		t.Errorf("once the issue is closed: got %v", err)
	}
}
