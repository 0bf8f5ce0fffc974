package scaffold

import (
	"strings"
	"testing"

	"gh-factory/controller/internal/naming"
)

func rendered(t *testing.T, choices Choices) string {
	t.Helper()
	choices.Action, choices.CI = "acme/gh-factory@v1", []string{"CI"}
	content, err := Render("factory.yml", choices)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestAWorkflowHearsTheBranchesThatItWasWrittenFor(t *testing.T) {
	for _, branch := range []naming.Branch{"", "bots/{task}", "{task}/try-{version}"} {
		w := ReadWorkflow([]byte(strings.ReplaceAll(rendered(t, Choices{Branch: branch}), "\n", "\r\n")))
		if !w.Hears(branch.Name("issue-1", 1)) || !w.Hears(branch.Name("issue-1", 2)) || w.Hears("other/issue-1") {
			t.Errorf("with %q, it hears %q", branch, w.On.WorkflowRun.Branches)
		}
	}
	halfEdited := strings.Replace(rendered(t, Choices{}), "factory/*-v*", "bots/**", 1)
	if ReadWorkflow([]byte(halfEdited)).Hears("bots/a/issue-1") || !ReadWorkflow([]byte("on: [issues")).Hears("any") {
		t.Error("the condition on reviews counts too, and only a workflow that can be read is deaf")
	}
}

func TestOnlyAPlainPublishJobIsLikeAdmit(t *testing.T) {
	plain := rendered(t, Choices{})
	for workflow, want := range map[string]bool{
		plain: false, rendered(t, Choices{App: true}): true,
		plain + "          github-token: x\n":                      true,
		plain + "        env: {GIT_AUTHOR_EMAIL: a@b.example}\n":   true,
		plain + "      - run: git config user.email a@b.example\n": true,
	} {
		if got := ReadWorkflow([]byte(workflow)).PublishesAsAnother(); got != want {
			t.Errorf("%t for a workflow that ends in %q", got, workflow[len(workflow)-60:])
		}
	}
}
