package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/api"
	"github.com/google/go-github/v66/github"

	"gh-factory/runtime/redact"
)

const (
	perPage        = 100
	requestTimeout = 2 * time.Minute
)

// Client speaks to one GitHub. Every method waits out rate limits and server
// errors, and may be repeated without doing anything twice. It is not for concurrent use.
type Client struct {
	// Patience bounds the waiting of one call.
	Patience time.Duration
	// Waiting is told of each wait.
	Waiting func(notice string)

	host     host
	token    string
	redactor *redact.Redactor
	environ  []string
	rest     *github.Client
	graphQL  *api.GraphQLClient
	// viewer is nil until it is asked for.
	viewer *string
	// scopes are those of a classic or an OAuth token, once the viewer is known.
	scopes  []string
	writers map[string]bool
}

// Connect finds the user's token for the host. It sends nothing.
func Connect(environ []string, hostName string, patience time.Duration) (*Client, error) {
	h, err := resolveHost(environ, hostName)
	if err != nil {
		return nil, err
	}
	token, err := h.token(environ)
	if err != nil {
		return nil, err
	}
	c := &Client{Patience: patience, Waiting: func(string) {}, host: h, token: token, redactor: redact.New(token), environ: environ, writers: map[string]bool{}}
	transport := &transport{host: h, token: token, cached: map[string]cachedResponse{}}
	timeout := min(max(patience, 10*time.Second), requestTimeout)
	c.rest = github.NewClient(&http.Client{Transport: transport, Timeout: timeout, CheckRedirect: followUnlessBarred})
	c.rest.BaseURL, c.rest.UserAgent = h.api, userAgent
	// go-gh insists on a token and derives its own address. The transport replaces both.
	c.graphQL, err = api.NewGraphQLClient(api.ClientOptions{
		Host: graphQLPlaceholder, AuthToken: "unused", Transport: transport, Timeout: timeout,
		LogIgnoreEnv: true, Headers: map[string]string{"User-Agent": userAgent},
	})
	return c, err
}

// Conceal makes the redactor hide the token, which may come from a keyring and be in no variable.
func (c *Client) Conceal(redactor *redact.Redactor) { redactor.Add(c.token) }

// Uses reports whether token is the client's own.
func (c *Client) Uses(token string) bool { return strings.TrimSpace(token) == c.token }

// Viewer returns the token's user, or "" for an app's token, which has none.
func (c *Client) Viewer(ctx context.Context) (string, error) {
	if c.viewer != nil {
		return *c.viewer, nil
	}
	user, err := call(ctx, c, "check the token", func() (*github.User, error) {
		user, response, err := c.rest.Users.Get(ctx, "")
		if err == nil {
			c.scopes = strings.Fields(strings.ReplaceAll(response.Header.Get("X-OAuth-Scopes"), ",", " "))
		}
		return user, err
	})
	if err != nil && statusOf(err) != http.StatusForbidden {
		return "", err
	}
	c.viewer = new(user.GetLogin())
	return *c.viewer, nil
}

// HasWorkflowScope is false before Viewer, and for a token that has permissions, which GitHub does not show.
func (c *Client) HasWorkflowScope() bool { return slices.Contains(c.scopes, "workflow") }

// webURL is a page of the repository.
func (c *Client) webURL(repo Repo, path ...string) string {
	return c.host.server.JoinPath(append([]string{repo.Owner, repo.Name}, path...)...).String()
}

// send makes a request that go-github has no call for. The answer goes into a writer, or is decoded into any other value.
func (c *Client) send(ctx context.Context, method, path string, content, into any) (*github.Response, error) {
	request, err := c.rest.NewRequest(method, path, content)
	if err != nil {
		return nil, err
	}
	return c.rest.Do(ctx, request, into)
}

func withoutResponse[T any](value T, _ *github.Response, err error) (T, error) { return value, err }

func allPages[T any](list func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for page := (github.ListOptions{PerPage: perPage}); ; {
		items, response, err := list(page)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); response.NextPage <= page.Page {
			return all, nil
		}
		page.Page = response.NextPage
	}
}

// getPages is send for every page of a list.
func getPages[Page any](ctx context.Context, c *Client, path string) ([]Page, error) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return allPages(func(page github.ListOptions) ([]Page, *github.Response, error) {
		var content Page
		response, err := c.send(ctx, http.MethodGet, fmt.Sprintf("%s%sper_page=%d&page=%d", path, separator, page.PerPage, max(page.Page, 1)), nil, &content)
		return []Page{content}, response, err
	})
}

// variables are a GraphQL request's, in the form that go-gh takes.
type variables = map[string]any

func (r Reference) variables() variables {
	return variables{"owner": r.Repo.Owner, "name": r.Repo.Name, "number": r.Number}
}

// connection is a page of a GraphQL list.
type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

const pageInfo = "pageInfo { hasNextPage endCursor }"

// allNodes repeats a query with its $after moved on, and joins the lists that pick finds in the answers.
func allNodes[Answer, T any](ctx context.Context, c *Client, query string, with variables, pick func(Answer) connection[T]) ([]T, error) {
	var all []T
	for {
		var answer Answer
		if err := c.graphQL.DoWithContext(ctx, query, with, &answer); err != nil {
			return nil, err
		}
		page := pick(answer)
		if all = append(all, page.Nodes...); !page.PageInfo.HasNextPage {
			return all, nil
		}
		if with["after"] == page.PageInfo.EndCursor {
			return nil, fmt.Errorf("the list does not go on after %q", page.PageInfo.EndCursor)
		}
		with["after"] = page.PageInfo.EndCursor
	}
}

// issueNodes asks for some fields of an issue, and pages through the list that pick finds among them.
func issueNodes[Fields, T any](ctx context.Context, c *Client, doing string, ref Reference, fields string, pick func(Fields) connection[T]) ([]T, error) {
	query := `query($owner: String!, $name: String!, $number: Int!, $after: String) { repository(owner: $owner, name: $name) { issue(number: $number) { ` + fields + ` } } }`
	type answer struct{ Repository struct{ Issue Fields } }
	return call(ctx, c, doing, func() ([]T, error) {
		return allNodes(ctx, c, query, ref.variables(), func(a answer) connection[T] { return pick(a.Repository.Issue) })
	})
}

// issueList is issueNodes for one field, a list that is given the alias "list".
func issueList[T any](ctx context.Context, c *Client, doing string, ref Reference, field string) ([]T, error) {
	type fields struct{ List connection[T] }
	return issueNodes(ctx, c, doing, ref, "list: "+field, func(f fields) connection[T] { return f.List })
}
