package ruleset

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestJudge(t *testing.T) {
	pattern := func(kind, operator, pattern string, negate bool) string {
		return fmt.Sprintf(`{"type": %q, "parameters": {"operator": %q, "pattern": %q, "negate": %t}}`, kind+"_pattern", operator, pattern, negate)
	}
	// onNew and onOld start the verdict for a branch that is created, and for one that exists.
	for _, c := range []struct{ rule, onNew, onOld string }{
		{pattern("branch_name", "starts_with", "factory/", false), "passes", "passes"},
		{pattern("branch_name", "starts_with", "factory/", true), "refuses: the branch's name must not start with `factory/`", "passes"},
		{pattern("branch_name", "starts_with", "fact*", false), "refuses: the branch's name must start with", "passes"},
		{pattern("branch_name", "starts_with", "issue", false), "refuses", "passes"},
		{pattern("branch_name", "contains", "issue", false), "passes", "passes"},
		{pattern("branch_name", "contains", "Issue", false), "refuses", "passes"},
		{pattern("commit_author_email", "ends_with", "@acme.example", false), "passes", "passes"},
		{pattern("commit_author_email", "ends_with", "@acme", false), "refuses", "refuses"},
		{pattern("committer_email", "ends_with", "@acme.example", false), "refuses: the committer's address", "refuses"},
		{pattern("committer_email", "ends_with", "@acme.example", true), "passes", "passes"},
		{pattern("commit_message", "regex", `^(feat|fix): `, false), "refuses: a commit's message must match", "refuses"},
		{pattern("commit_message", "regex", `^Why`, false), "refuses", "refuses"},
		{pattern("commit_message", "regex", `(?m)^Why`, false), "passes", "passes"},
		{pattern("commit_message", "regex", `(?i)mend`, true), "refuses: a commit's message must not match", "refuses"},
		{pattern("commit_message", "ends_with", "Why.", false), "passes", "passes"},
		{pattern("commit_message", "regex", `(?!x)`, false), "warns: the rule for a commit's message was not checked", "warns"},
		{pattern("commit_message", "sounds_like", "x", false), "warns", "warns"},
		{`{"type": "creation"}`, "refuses: the branch may not be created", "passes"},
		{`{"type": "update", "parameters": {"update_allows_fetch_and_merge": false}}`, "warns", "refuses"},
		{`{"type": "pull_request"}`, "warns", "refuses"},
		{`{"type": "required_signatures"}`, "refuses: commits must be signed", "refuses"},
		{`{"type": "non_fast_forward"}`, "passes", "passes"},
	} {
		var rule Rule
		if err := json.Unmarshal([]byte(c.rule), &rule); err != nil {
			t.Fatal(err)
		}
		for creates, want := range map[bool]string{true: c.onNew, false: c.onOld} {
			got := "passes"
			for _, breach := range Judge([]Rule{rule}, Push{
				Branch: "factory/issue-1-v1", Creates: creates, Author: "dev@acme.example", Committer: "bot@localhost", Message: "Mend it\n\nWhy.\n",
			}) {
				got = map[bool]string{true: "refuses: ", false: "warns: "}[breach.Refuses] + breach.Text
			}
			if !strings.HasPrefix(got, want) {
				t.Errorf("%s, creating %t: %s", c.rule, creates, got)
			}
		}
	}
	if breaches := Judge([]Rule{{Type: "required_signatures"}}, Push{Signed: true}); breaches != nil {
		t.Errorf("a signed commit: %v", breaches)
	}
}
