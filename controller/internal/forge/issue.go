package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// Issue is an issue with its writers' comments.
type Issue struct {
	Title, Body, URL string
	Open, IsPull     bool
	Comments         []Comment
	// Status is the text of gh-factory's own status comment, if there is one.
	Status string
	// LeftOut counts the comments of people who cannot write to the repository.
	LeftOut int
}

// Issue reads an issue.
func (c *Client) Issue(ctx context.Context, ref Reference) (Issue, error) {
	doing := fmt.Sprintf("read issue %s#%d", ref.Repo, ref.Number)
	found, err := call(ctx, c, doing, func() (*github.Issue, error) {
		return withoutResponse(c.rest.Issues.Get(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number))
	})
	if err != nil {
		return Issue{}, advise(err, "Check the number, or name the repository too, as OWNER/REPO#NUMBER.", http.StatusNotFound, http.StatusGone)
	}
	issue := Issue{Title: found.GetTitle(), Body: found.GetBody(), URL: found.GetHTMLURL(), Open: found.GetState() == "open", IsPull: found.IsPullRequest()}
	comments, err := call(ctx, c, doing, func() ([]post, error) { return c.comments(ctx, ref) })
	for _, comment := range comments {
		if own, err := c.isOwn(ctx, ref.Repo, comment, statusMark); err != nil {
			return issue, err
		} else if own {
			issue.Status = comment.Text
		}
		if err := c.addComment(ctx, ref.Repo, &issue, comment, false); err != nil {
			return issue, err
		}
	}
	return issue, err
}

// addComment keeps a writer's comment, unless it was edited later than the moment that is asked about. Any other person's counts as left out.
func (c *Client) addComment(ctx context.Context, repo Repo, issue *Issue, comment post, editedLater bool) error {
	if IsMarked(comment.Text) || comment.who.bot {
		return nil
	}
	writer, err := c.isWriter(ctx, repo, comment.who)
	if err != nil {
		return err
	}
	if writer && !editedLater {
		issue.Comments = append(issue.Comments, Comment{ID: comment.ID, Author: comment.who.login, Text: comment.Text})
	} else {
		issue.LeftOut++
	}
	return nil
}

// comments are the ordinary ones of an issue or a pull request, oldest first.
func (c *Client) comments(ctx context.Context, ref Reference) ([]post, error) {
	return allPages(func(page github.ListOptions) (posts []post, _ *github.Response, _ error) {
		list, response, err := c.rest.Issues.ListComments(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number, &github.IssueListCommentsOptions{ListOptions: page})
		for _, it := range list {
			p := post{Comment: Comment{ID: it.GetID(), Text: it.GetBody()}, who: authorOf(it.User, it.GetAuthorAssociation()), url: it.GetHTMLURL(), at: it.GetCreatedAt().Time}
			if updated := it.GetUpdatedAt().Time; updated.After(p.at) {
				p.edited = updated
			}
			posts = append(posts, p)
		}
		return posts, response, err
	})
}

// ownComment returns the newest comment that gh-factory wrote with the mark, or nil.
func (c *Client) ownComment(ctx context.Context, ref Reference, mark string) (*post, error) {
	comments, err := c.comments(ctx, ref)
	for _, comment := range slices.Backward(comments) {
		if own, err := c.isOwn(ctx, ref.Repo, comment, mark); own || err != nil {
			return &comment, err
		}
	}
	return nil, err
}

const (
	statusMark    = ownMark + "status -->"
	rehearsalMark = "\n" + ownMark + "rehearsal -->"
)

// SetStatus writes the issue's one status comment. A rehearsal leaves that of real work alone.
func (c *Client) SetStatus(ctx context.Context, ref Reference, text string, rehearsal bool) error {
	const doing = "write the status comment"
	if rehearsal {
		text += rehearsalMark
		existing, err := call(ctx, c, doing, func() (*post, error) { return c.ownComment(ctx, ref, statusMark) })
		if err != nil || existing != nil && !strings.HasSuffix(existing.Text, rehearsalMark) {
			return err
		}
	}
	return c.setComment(ctx, doing, ref, statusMark, text)
}

// Notify tells an issue or a pull request something, once for each key.
func (c *Client) Notify(ctx context.Context, ref Reference, key, text string) error {
	return c.setComment(ctx, "answer the request", ref, ownMark+"notice "+key+" -->", text)
}

func (c *Client) setComment(ctx context.Context, doing string, ref Reference, mark, text string) error {
	wanted := &github.IssueComment{Body: new(mark + "\n" + text)}
	err := c.do(ctx, doing, func() error {
		existing, err := c.ownComment(ctx, ref, mark)
		if err != nil || existing != nil && existing.Text == wanted.GetBody() {
			return err
		}
		if existing != nil {
			// Only a writer may edit another account's comment.
			if _, _, err = c.rest.Issues.EditComment(ctx, ref.Repo.Owner, ref.Repo.Name, existing.ID, wanted); statusOf(err) != http.StatusForbidden {
				return err
			}
		}
		_, _, err = c.rest.Issues.CreateComment(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number, wanted)
		return err
	})
	return advise(err, "The token needs write access to issues and pull requests (issues and pull-requests: write in a workflow).", http.StatusForbidden)
}

// Listed is an issue in a list. Any label or comment changes UpdatedAt.
type Listed struct {
	Number    int
	UpdatedAt time.Time
}

// Labelled lists the open issues that have the label, oldest first.
func (c *Client) Labelled(ctx context.Context, repo Repo, label string) ([]Listed, error) {
	issues, err := call(ctx, c, "list the issues labelled "+label, func() ([]*github.Issue, error) {
		return allPages(func(page github.ListOptions) ([]*github.Issue, *github.Response, error) {
			return c.rest.Issues.ListByRepo(ctx, repo.Owner, repo.Name, &github.IssueListByRepoOptions{Labels: []string{label}, Direction: "asc", ListOptions: page})
		})
	})
	var listed []Listed
	for _, issue := range issues {
		if !issue.IsPullRequest() {
			listed = append(listed, Listed{issue.GetNumber(), issue.GetUpdatedAt().Time})
		}
	}
	return listed, err
}

// LinkedPull is an open pull request that would close an issue.
type LinkedPull struct {
	URL    string
	Branch string `json:"headRefName"`
}

// LinkedPulls lists the open pull requests that would close the issue.
func (c *Client) LinkedPulls(ctx context.Context, ref Reference) ([]LinkedPull, error) {
	const field = `closedByPullRequestsReferences(first: 100, after: $after) { nodes { url headRefName state } ` + pageInfo + ` }`
	type pull struct {
		LinkedPull
		State string
	}
	pulls, err := issueList[pull](ctx, c, "list the issue's pull requests", ref, field)
	var open []LinkedPull
	for _, pull := range pulls {
		// GitHub lists merged ones too.
		if pull.State == "OPEN" {
			open = append(open, pull.LinkedPull)
		}
	}
	return open, err
}
