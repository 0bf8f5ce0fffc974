package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v66/github"
)

// Repository is a repository under its present name.
type Repository struct {
	Repo
	DefaultBranch string
	Archived      bool
	// ReadOnly is whether the token's user lacks the role to push. An app's token has no role.
	ReadOnly bool
}

// Repository follows a rename.
func (c *Client) Repository(ctx context.Context, repo Repo) (Repository, error) {
	found, err := call(ctx, c, "read "+repo.String(), func() (*github.Repository, error) {
		return body(c.rest.Repositories.Get(ctx, repo.Owner, repo.Name))
	})
	if err != nil {
		return Repository{}, advise(err, "Check the name, and that the token has access to the repository.", http.StatusNotFound)
	}
	return Repository{
		Repo: c.repoOf(found), DefaultBranch: found.GetDefaultBranch(), Archived: found.GetArchived(),
		ReadOnly: found.Permissions["pull"] && !found.Permissions["push"],
	}, nil
}

func (c *Client) repoOf(found *github.Repository) Repo {
	return Repo{c.host.name, found.GetOwner().GetLogin(), found.GetName()}
}

// Fork returns the user's fork once it can be pushed to, and makes it if there is none.
func (c *Client) Fork(ctx context.Context, repo Repo) (Repo, error) {
	found, err := call(ctx, c, "fork "+repo.String(), func() (*github.Repository, error) {
		found, _, err := c.rest.Repositories.CreateFork(ctx, repo.Owner, repo.Name, &github.RepositoryCreateForkOptions{DefaultBranchOnly: true})
		if accepted, ok := errors.AsType[*github.AcceptedError](err); ok {
			err = json.Unmarshal(accepted.Raw, &found)
		}
		return found, err
	})
	if err != nil {
		return Repo{}, advise(err, "You cannot push there either: ask for write access, or leave out --pr.", http.StatusForbidden, http.StatusNotFound)
	}
	fork := c.repoOf(found)
	err = c.do(ctx, "push to "+fork.String(), func() error {
		err := c.probePush(ctx, fork)
		if statusOf(err) == http.StatusNotFound {
			return notYet{errors.New("the fork is not ready")}
		}
		return err
	})
	return fork, advise(err, pushHint, http.StatusForbidden)
}

// Rules are what a branch demands of a pull request.
type Rules struct {
	SignedCommits  bool
	RequiredChecks []string
}

// Rules joins rulesets and classic branch protection.
func (c *Client) Rules(ctx context.Context, repo Repo, branch string) (Rules, error) {
	return call(ctx, c, "read the rules of "+branch, func() (Rules, error) {
		rules, err := c.protection(ctx, repo, branch)
		if err != nil {
			return rules, err
		}
		listed, err := c.rulesets(ctx, repo, branch)
		// Older servers have no rulesets, and neither have private repositories on the free plan.
		if status := statusOf(err); status == http.StatusNotFound || status == http.StatusForbidden {
			return rules, nil
		}
		for _, rule := range listed {
			rules.SignedCommits = rules.SignedCommits || rule.Type == "required_signatures"
			for _, check := range rule.Parameters.Checks {
				rules.RequiredChecks = append(rules.RequiredChecks, check.Context)
			}
		}
		rules.RequiredChecks = slices.Compact(slices.Sorted(slices.Values(rules.RequiredChecks)))
		return rules, err
	})
}

// protection asks GraphQL, as REST shows these rules to administrators only.
func (c *Client) protection(ctx context.Context, repo Repo, branch string) (Rules, error) {
	const query = `query($owner: String!, $name: String!, $ref: String!) { repository(owner: $owner, name: $name) {
		ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures requiredStatusCheckContexts } } } }`
	var answer struct {
		Repository struct {
			Ref struct {
				RefUpdateRule struct {
					RequiresSignatures          bool
					RequiredStatusCheckContexts []string
				}
			}
		}
	}
	err := c.graphQL.DoWithContext(ctx, query, variables{"owner": repo.Owner, "name": repo.Name, "ref": "refs/heads/" + branch}, &answer)
	if says(err, "Resource not accessible") {
		err = nil
	}
	rule := answer.Repository.Ref.RefUpdateRule
	return Rules{rule.RequiresSignatures, rule.RequiredStatusCheckContexts}, err
}

type rule struct {
	Type       string
	Parameters struct {
		Checks []struct{ Context string } `json:"required_status_checks"`
	}
}

// rulesets does without go-github's own call, which reads one page and fails on a kind of rule that it does not know.
func (c *Client) rulesets(ctx context.Context, repo Repo, branch string) ([]rule, error) {
	return allPages(func(page github.ListOptions) (rules []rule, _ *github.Response, _ error) {
		path := fmt.Sprintf("repos/%s/rules/branches/%s?per_page=%d&page=%d", repo, url.PathEscape(branch), page.PerPage, max(page.Page, 1))
		request, err := c.rest.NewRequest(http.MethodGet, path, nil)
		if err != nil {
			return nil, nil, err
		}
		response, err := c.rest.Do(ctx, request, &rules)
		return rules, response, err
	})
}

// Commit is a commit as GitHub holds it.
type Commit struct {
	Tree string
	// Unverified is why GitHub does not accept its signature, or empty when it does.
	Unverified string
}

// Commit reads a commit that was just pushed.
func (c *Client) Commit(ctx context.Context, repo Repo, sha string) (Commit, error) {
	found, err := call(ctx, c, "read the pushed commit", func() (*github.Commit, error) {
		found, _, err := c.rest.Git.GetCommit(ctx, repo.Owner, repo.Name, sha)
		if statusOf(err) == http.StatusNotFound {
			err = notYet{err}
		}
		return found, err
	})
	commit := Commit{Tree: found.GetTree().GetSHA()}
	if !found.GetVerification().GetVerified() {
		commit.Unverified = found.GetVerification().GetReason()
	}
	return commit, err
}
