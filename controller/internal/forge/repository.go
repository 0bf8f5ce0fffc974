package forge

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/google/go-github/v66/github"
)

// Repository is a repository under its present name.
type Repository struct {
	Repo
	DefaultBranch     string
	Archived, Private bool
	// ReadOnly is whether the token's user lacks the role to push. An app's token has no role.
	ReadOnly bool
}

// Repository follows a rename.
func (c *Client) Repository(ctx context.Context, repo Repo) (Repository, error) {
	found, err := call(ctx, c, "read "+repo.String(), func() (*github.Repository, error) {
		return withoutResponse(c.rest.Repositories.Get(ctx, repo.Owner, repo.Name))
	})
	if err != nil {
		return Repository{}, advise(err, "Check the name, and that the token has access to the repository.", http.StatusNotFound)
	}
	return Repository{
		Repo: c.repoOf(found), DefaultBranch: found.GetDefaultBranch(), Archived: found.GetArchived(), Private: found.GetPrivate(),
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

// CreateLabel leaves a label that exists as it is.
func (c *Client) CreateLabel(ctx context.Context, repo Repo, name, description string) error {
	return c.do(ctx, "create the label "+name, func() error {
		_, _, err := c.rest.Issues.CreateLabel(ctx, repo.Owner, repo.Name, &github.Label{Name: &name, Color: new("5319e7"), Description: &description})
		if says(err, "already_exists") {
			return nil
		}
		return err
	})
}
