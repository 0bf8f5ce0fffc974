package forge

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"

	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/lazy"
)

// remote is always an HTTP address, also for a clone that uses ssh: the token is what was checked.
func (c *Client) remote(repo Repo) workspace.Remote {
	return workspace.Remote{URL: c.webURL(repo) + ".git", Header: "Authorization: " + c.basicAuth()}
}

func (c *Client) basicAuth() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+c.token))
}

// Mirror makes or updates a clone of the repository in dir.
func (c *Client) Mirror(ctx context.Context, repository Repository, dir string) error {
	return c.do(ctx, "clone "+repository.String(), func() error {
		return withStatus(workspace.Mirror(ctx, dir, c.remote(repository.Repo), repository.DefaultBranch, c.environ))
	})
}

// Fetch brings a ref into the staging repository, and returns its commit, or "" when there is no such ref.
func (c *Client) Fetch(ctx context.Context, staging *workspace.Staging, repo Repo, ref string) (string, error) {
	return c.fetch(ctx, staging, repo, ref, false)
}

// Deepen brings a ref's whole history into a shallow staging repository.
func (c *Client) Deepen(ctx context.Context, staging *workspace.Staging, repo Repo, ref string) error {
	_, err := c.fetch(ctx, staging, repo, ref, true)
	return err
}

func (c *Client) fetch(ctx context.Context, staging *workspace.Staging, repo Repo, ref string, deepen bool) (string, error) {
	sha, err := call(ctx, c, "fetch "+ref+" from "+repo.String(), func() (string, error) {
		sha, err := staging.Fetch(ctx, c.remote(repo), ref, deepen)
		return sha, withStatus(err)
	})
	return sha, advise(err, "The token needs to read the repository's contents (contents: read in a workflow).", http.StatusForbidden, http.StatusNotFound)
}

// RefsUnder lists the names of a repository's refs that start with prefix, without it.
func (c *Client) RefsUnder(ctx context.Context, staging *workspace.Staging, repo Repo, prefix string) ([]string, error) {
	return call(ctx, c, "list the refs of "+repo.String(), func() ([]string, error) {
		names, err := staging.RefsUnder(ctx, c.remote(repo), prefix)
		return names, withStatus(err)
	})
}

// How GitHub words its refusals of a push. Only the last is in its docs.
const (
	workflowRefused  = "to create or update workflow"
	workflowTimedOut = "Unable to determine if workflow can be created or updated"
	ruleViolated     = "repository rule violations"
)

// Push moves a ref forward, or returns workspace.ErrBehind.
func (c *Client) Push(ctx context.Context, staging *workspace.Staging, repo Repo, commit, ref string) error {
	err := c.do(ctx, "push "+ref+" to "+repo.String(), func() error {
		return notYetIf(withStatus(staging.Push(ctx, c.remote(repo), commit, ref)), workflowTimedOut)
	})
	switch failure, ok := errors.AsType[*Failure](err); {
	case !ok:
	case says(err, workflowTimedOut):
		failure.hint = "GitHub's own check for changed workflows kept timing out, as is reported of repositories with very many branches. " +
			"Try again later, or with a token that may write workflows, which is spared that check. " + c.WorkflowAdvice()
	case IsWorkflowRefusal(err):
		failure.hint = "The change touches a workflow, or its base has other workflows than the default branch. " + c.WorkflowAdvice()
	case says(err, ruleViolated):
		failure.hint = "Meet the rule that GitHub names, and try again. git's identity is read afresh, and so are pull_request.branch " +
			"and pull_request.commit_message in your own config.yaml."
	}
	return advise(err, pushHint, http.StatusForbidden, http.StatusNotFound)
}

// IsWorkflowRefusal tells a push that needs the permission to write workflows.
func IsWorkflowRefusal(err error) bool { return says(err, workflowRefused) }

// IsPushDenied tells a push to a repository or a branch that the token may not write.
func IsPushDenied(err error) bool { return isHidden(err) || says(err, "(permission denied)") }

// WorkflowAdvice says how a token comes to write workflows.
func (c *Client) WorkflowAdvice() string {
	return fixFor(c.environ,
		"That needs the workflow scope (gh auth refresh --scopes workflow), or the Workflows permission of an app or fine-grained token.",
		"A job's own token never may: publish with an app that has the Workflows permission (gh factory init --app), "+
			"and add permission-workflows: write to the step that makes its token.")
}

const pushHint = "The token needs write access to contents: the repo scope, or the Contents permission (contents: write in a workflow)."

var (
	gitStatus   = lazy.Regexp(`(?:returned error:|HTTP) (\d{3})\b`)
	gitSignIn   = lazy.Regexp(`could not read Username|Authentication failed`)
	gitNotFound = lazy.Regexp(`repository '.*' not found`)
)

// withStatus reads the HTTP status out of git's words.
func withStatus(err error) error {
	if err == nil {
		return nil
	}
	refusal := &statusError{message: err.Error()}
	switch match := gitStatus().FindStringSubmatch(refusal.message); {
	case match != nil:
		refusal.status, _ = strconv.Atoi(match[1])
	case gitSignIn().MatchString(refusal.message):
		refusal.status, refusal.message = http.StatusUnauthorized, "GitHub answered 401 to git"
	case gitNotFound().MatchString(refusal.message):
		refusal.status = http.StatusNotFound
	default:
		return err
	}
	return refusal
}

// probePush asks what git asks before a push. A token may allow less than its user's role does, and only this shows it.
func (c *Client) probePush(ctx context.Context, repo Repo) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.remote(repo).URL+"/info/refs?service=git-receive-pack", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", c.basicAuth())
	request.Header.Set("User-Agent", userAgent)
	client := http.Client{Timeout: c.rest.Client().Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return &statusError{response.StatusCode, "GitHub answered " + response.Status}
	}
	return nil
}

// CheckPush fails unless the token may push to the repository.
func (c *Client) CheckPush(ctx context.Context, repo Repo) error {
	return advise(c.do(ctx, "push to "+repo.String(), func() error { return c.probePush(ctx, repo) }), pushHint, http.StatusForbidden, http.StatusNotFound)
}
