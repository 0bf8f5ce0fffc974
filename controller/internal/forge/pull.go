package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// Pull is a pull request.
type Pull struct {
	Reference
	URL, Title, Body    string
	Open, Merged, Draft bool
	// Conflicts is false too while GitHub has yet to work it out.
	Conflicts bool
	// Source is the repository that holds Branch, and Head that branch's commit.
	Source             Repo
	Branch, Head, Base string
	// BaseCommit is the base's when the pull request last changed.
	BaseCommit string
	Author     string
	// MaintainersMayEdit is for a fork. PushedAt is the last push to any branch of Source, by GitHub's clock.
	MaintainersMayEdit  bool
	PushedAt, UpdatedAt time.Time

	nodeID string
}

func (c *Client) pullOf(repo Repo, found *github.PullRequest) Pull {
	head := found.GetHead()
	return Pull{
		Reference: Reference{repo, found.GetNumber()}, URL: found.GetHTMLURL(), Title: found.GetTitle(), Body: found.GetBody(),
		Open: found.GetState() == "open", Merged: found.MergedAt != nil, Draft: found.GetDraft(),
		Conflicts: found.Mergeable != nil && !*found.Mergeable,
		Source:    c.repoOf(head.GetRepo()), Branch: head.GetRef(), Head: head.GetSHA(), Base: found.GetBase().GetRef(), nodeID: found.GetNodeID(),
		BaseCommit: found.GetBase().GetSHA(), Author: found.GetUser().GetLogin(), MaintainersMayEdit: found.GetMaintainerCanModify(),
		PushedAt: head.GetRepo().GetPushedAt().Time, UpdatedAt: found.GetUpdatedAt().Time,
	}
}

// Edits lists a pull request's commits, without its merges. GitHub gives the first 250.
func (c *Client) Edits(ctx context.Context, ref Reference) (edits []string, _ error) {
	commits, err := call(ctx, c, "list the pull request's commits", func() ([]*github.RepositoryCommit, error) {
		return allPages(func(page github.ListOptions) ([]*github.RepositoryCommit, *github.Response, error) {
			return c.rest.PullRequests.ListCommits(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number, &page)
		})
	})
	for _, commit := range commits {
		if len(commit.Parents) < 2 {
			edits = append(edits, commit.GetSHA())
		}
	}
	return edits, err
}

// Pull reads a pull request.
func (c *Client) Pull(ctx context.Context, ref Reference) (Pull, error) {
	found, err := call(ctx, c, fmt.Sprintf("read pull request %s#%d", ref.Repo, ref.Number), func() (*github.PullRequest, error) {
		return withoutResponse(c.rest.PullRequests.Get(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number))
	})
	if err != nil {
		return Pull{}, advise(err, "Check that the number is a pull request's, not an issue's.", http.StatusNotFound)
	}
	return c.pullOf(ref.Repo, found), nil
}

// Proposal is a branch that is to become a pull request in Repo.
type Proposal struct {
	Repo, Source Repo
	Branch, Base string
	Title, Body  string
	Draft        bool
}

func (p Proposal) head() string { return p.Source.Owner + ":" + p.Branch }

// PullsOf lists the pull requests, open or not, that the proposal's branch has had.
func (c *Client) PullsOf(ctx context.Context, proposal Proposal) ([]Pull, error) {
	return call(ctx, c, "list the pull requests of "+proposal.Branch, func() ([]Pull, error) { return c.pullsOf(ctx, proposal) })
}

func (c *Client) pullsOf(ctx context.Context, p Proposal) ([]Pull, error) {
	found, err := allPages(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		return c.rest.PullRequests.List(ctx, p.Repo.Owner, p.Repo.Name, &github.PullRequestListOptions{State: "all", Head: p.head(), ListOptions: page})
	})
	var pulls []Pull
	for _, pull := range found {
		pulls = append(pulls, c.pullOf(p.Repo, pull))
	}
	return pulls, err
}

// Open returns the branch's open pull request, and makes it if there is none.
// Where the repository's plan has no drafts, it is not one.
func (c *Client) Open(ctx context.Context, p Proposal) (Pull, error) {
	pull, err := call(ctx, c, "open the pull request", func() (Pull, error) {
		pulls, err := c.pullsOf(ctx, p)
		if err != nil {
			return Pull{}, err
		}
		if i := slices.IndexFunc(pulls, func(pull Pull) bool { return pull.Open }); i >= 0 {
			return pulls[i], nil
		}
		wanted := &github.NewPullRequest{Title: &p.Title, Body: &p.Body, Head: new(p.head()), Base: &p.Base, Draft: &p.Draft}
		made, _, err := c.rest.PullRequests.Create(ctx, p.Repo.Owner, p.Repo.Name, wanted)
		if says(err, "Draft pull requests are not supported") {
			p.Draft = false
			made, _, err = c.rest.PullRequests.Create(ctx, p.Repo.Owner, p.Repo.Name, wanted)
		}
		if err != nil {
			return Pull{}, notYetIf(err, "A pull request already exists")
		}
		return c.pullOf(p.Repo, made), nil
	})
	hint := "The token needs write access to pull requests (pull-requests: write in a workflow)."
	if says(err, "not permitted to create") {
		hint = `Turn on "Allow GitHub Actions to create and approve pull requests" at ` + c.webURL(p.Repo, "settings", "actions") + "."
	}
	return pull, advise(err, hint+"\nThe branch is pushed, so you can also open it yourself: "+c.compareURL(p), http.StatusForbidden)
}

// compareURL is the form for a new pull request, filled in as far as an address can hold it.
func (c *Client) compareURL(p Proposal) string {
	const longestBody = 1000
	text, _, _ := strings.Cut(p.Body, "\n#")
	form := url.Values{"quick_pull": {"1"}, "title": {p.Title}}
	if len(text) <= longestBody {
		form.Set("body", text)
	}
	return c.webURL(p.Repo, "compare", p.Base+"..."+p.head()) + "?" + form.Encode()
}

// SetBody replaces the pull request's description.
func (c *Client) SetBody(ctx context.Context, ref Reference, text string) error {
	return c.do(ctx, "update the pull request's description", func() error {
		_, _, err := c.rest.PullRequests.Edit(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number, &github.PullRequest{Body: &text})
		return err
	})
}

// tooNew is how GitHub refuses a change to a pull request that it has only just opened.
const tooNew = "Could not resolve to a node"

// AddLabels keeps the labels that are there.
func (c *Client) AddLabels(ctx context.Context, ref Reference, labels []string) error {
	return c.do(ctx, "add the labels", func() error {
		// go-github sends a bare list, and GitHub recommends this form.
		_, err := c.send(ctx, http.MethodPost, fmt.Sprintf("repos/%s/issues/%d/labels", ref.Repo, ref.Number), struct {
			Labels []string `json:"labels"`
		}{labels}, nil)
		return notYetIf(err, tooNew)
	})
}

// RequestReview asks one user, or one team named as ORG/TEAM. GitHub refuses a whole list for one name that it cannot ask.
func (c *Client) RequestReview(ctx context.Context, ref Reference, name string) error {
	name = strings.TrimPrefix(name, "@")
	wanted := github.ReviewersRequest{Reviewers: []string{name}}
	if _, team, isTeam := strings.Cut(name, "/"); isTeam {
		wanted = github.ReviewersRequest{TeamReviewers: []string{team}}
	}
	return c.do(ctx, "ask "+name+" for a review", func() error {
		_, _, err := c.rest.PullRequests.RequestReviewers(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number, wanted)
		return notYetIf(err, tooNew)
	})
}

// MarkReady takes the pull request out of draft.
func (c *Client) MarkReady(ctx context.Context, pull Pull) error {
	const mutation = `mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`
	return c.do(ctx, "mark the pull request ready for review", func() error {
		return c.graphQL.DoWithContext(ctx, mutation, variables{"id": pull.nodeID}, &struct{}{})
	})
}
