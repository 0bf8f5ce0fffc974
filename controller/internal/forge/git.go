package forge

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"regexp"
	"strconv"

	"gh-factory/controller/internal/workspace"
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

// Fetch brings a ref into the relay, and returns its commit, or "" when there is no such ref.
func (c *Client) Fetch(ctx context.Context, relay *workspace.Relay, repo Repo, ref string) (string, error) {
	return c.fetch(ctx, relay, repo, ref, false)
}

// Deepen brings a ref's whole history into a shallow relay.
func (c *Client) Deepen(ctx context.Context, relay *workspace.Relay, repo Repo, ref string) error {
	_, err := c.fetch(ctx, relay, repo, ref, true)
	return err
}

func (c *Client) fetch(ctx context.Context, relay *workspace.Relay, repo Repo, ref string, deepen bool) (string, error) {
	sha, err := call(ctx, c, "fetch "+ref+" from "+repo.String(), func() (string, error) {
		sha, err := relay.Fetch(ctx, c.remote(repo), ref, deepen)
		return sha, withStatus(err)
	})
	return sha, advise(err, "The token needs to read the repository's contents.", http.StatusForbidden, http.StatusNotFound)
}

// Push moves a ref forward, or returns workspace.ErrBehind.
func (c *Client) Push(ctx context.Context, relay *workspace.Relay, repo Repo, commit, ref string) error {
	err := c.do(ctx, "push "+ref+" to "+repo.String(), func() error { return withStatus(relay.Push(ctx, c.remote(repo), commit, ref)) })
	if failure, ok := errors.AsType[*Failure](err); ok && says(err, "to create or update workflow") {
		failure.hint = "The change touches a workflow, which needs the workflow scope (gh auth refresh --scopes workflow), " +
			"or the Workflows permission of an app or fine-grained token. GITHUB_TOKEN can never have it."
	}
	return advise(err, pushHint, http.StatusForbidden, http.StatusNotFound)
}

const pushHint = "The token needs write access to contents: the repo scope, or the Contents permission (contents: write in a workflow)."

var (
	gitStatus   = regexp.MustCompile(`(?:returned error:|HTTP) (\d{3})\b`)
	gitSignIn   = regexp.MustCompile(`could not read Username|Authentication failed`)
	gitNotFound = regexp.MustCompile(`repository '.*' not found`)
)

// withStatus reads the HTTP status out of git's words.
func withStatus(err error) error {
	if err == nil {
		return nil
	}
	refusal := &statusError{message: err.Error()}
	switch match := gitStatus.FindStringSubmatch(refusal.message); {
	case match != nil:
		refusal.status, _ = strconv.Atoi(match[1])
	case gitSignIn.MatchString(refusal.message):
		refusal.status, refusal.message = http.StatusUnauthorized, "GitHub answered 401 to git"
	case gitNotFound.MatchString(refusal.message):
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
