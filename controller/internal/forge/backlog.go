package forge

import (
	"context"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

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

// Act is a label that was added, or a comment.
type Act struct {
	At    time.Time
	Actor string
	Bot   bool
	// Comment is the comment's id, and empty for a label.
	Comment, Text string
}

// SinceLabel returns the label's latest adding and the comments after it, oldest first. It is empty if the label was never added.
func (c *Client) SinceLabel(ctx context.Context, ref Reference, label string) (acts []Act, err error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) { repository(owner: $owner, name: $name) { issue(number: $number) {
		timelineItems(first: 100, after: $after, itemTypes: [LABELED_EVENT, ISSUE_COMMENT]) { nodes {
			... on LabeledEvent { createdAt label { name } actor { login kind: __typename } }
			... on IssueComment { createdAt fullDatabaseId body author { login kind: __typename } } } ` + pageInfo + ` } } } }`
	type item struct {
		CreatedAt            time.Time
		Label                struct{ Name string }
		Actor, Author        actor
		FullDatabaseID, Body string
	}
	type answer struct {
		Repository struct {
			Issue struct{ TimelineItems connection[item] }
		}
	}
	timeline, err := call(ctx, c, "read the issue's history", func() ([]item, error) {
		return allNodes(ctx, c, query, ref.variables(), func(a answer) connection[item] { return a.Repository.Issue.TimelineItems })
	})
	for _, it := range timeline {
		if strings.EqualFold(it.Label.Name, label) {
			acts = []Act{{At: it.CreatedAt, Actor: it.Actor.Login, Bot: it.Actor.Kind == "Bot"}}
		} else if it.FullDatabaseID != "" && acts != nil {
			acts = append(acts, Act{it.CreatedAt, it.Author.Login, it.Author.Kind == "Bot", it.FullDatabaseID, it.Body})
		}
	}
	return acts, err
}
