package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"gh-factory/controller/internal/ruleset"
)

// Rules are what a branch demands of a pull request.
type Rules struct {
	SignedCommits  bool     `json:"requiresSignatures"`
	RequiredChecks []string `json:"requiredStatusCheckContexts"`
}

// Rules joins rulesets and classic branch protection.
func (c *Client) Rules(ctx context.Context, repo Repo, branch string) (Rules, error) {
	rules, err := call(ctx, c, "read the rules of "+branch, func() (Rules, error) { return c.protection(ctx, repo, branch) })
	if err != nil {
		return rules, err
	}
	listed, err := c.RulesetRules(ctx, repo, branch)
	for _, rule := range listed {
		rules.SignedCommits = rules.SignedCommits || rule.Type == "required_signatures"
		for _, check := range rule.Parameters.Checks {
			rules.RequiredChecks = append(rules.RequiredChecks, check.Context)
		}
	}
	rules.RequiredChecks = slices.Compact(slices.Sorted(slices.Values(rules.RequiredChecks)))
	return rules, err
}

// protection asks GraphQL, as REST shows these rules to administrators only.
func (c *Client) protection(ctx context.Context, repo Repo, branch string) (Rules, error) {
	const query = `query($owner: String!, $name: String!, $ref: String!) { repository(owner: $owner, name: $name) {
		ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures requiredStatusCheckContexts } } } }`
	var answer struct {
		Repository struct{ Ref struct{ RefUpdateRule Rules } }
	}
	err := c.graphQL.DoWithContext(ctx, query, variables{"owner": repo.Owner, "name": repo.Name, "ref": "refs/heads/" + branch}, &answer)
	if says(err, "Resource not accessible") {
		err = nil
	}
	return answer.Repository.Ref.RefUpdateRule, err
}

// RulesetRules lists the active rules for a branch, which need not exist.
// It does without go-github's own call, which reads one page and fails on a kind of rule that it does not know.
func (c *Client) RulesetRules(ctx context.Context, repo Repo, branch string) ([]ruleset.Rule, error) {
	pages, err := call(ctx, c, "read the rules of "+branch, func() ([][]ruleset.Rule, error) {
		return getPages[[]ruleset.Rule](ctx, c, fmt.Sprintf("repos/%s/rules/branches/%s", repo, url.PathEscape(branch)))
	})
	// Older servers have no rulesets, and neither have private repositories on the free plan.
	if isHidden(err) {
		return nil, nil
	}
	return slices.Concat(pages...), err
}

// Bypasses reports whether the token may push past a ruleset. It is false where GitHub does not say.
func (c *Client) Bypasses(ctx context.Context, repo Repo, rulesetID int64) (bool, error) {
	var found struct {
		Mode string `json:"current_user_can_bypass"`
	}
	err := c.do(ctx, "read a ruleset", func() error {
		_, err := c.send(ctx, http.MethodGet, fmt.Sprintf("repos/%s/rulesets/%d", repo, rulesetID), nil, &found)
		return err
	})
	if isHidden(err) {
		return false, nil
	}
	return found.Mode == "always" || found.Mode == "exempt", err
}

// RulesURL is the page that shows a branch's rules.
func (c *Client) RulesURL(repo Repo, branch string) string {
	return c.webURL(repo, "rules") + "?" + url.Values{"ref": {"refs/heads/" + branch}}.Encode()
}
