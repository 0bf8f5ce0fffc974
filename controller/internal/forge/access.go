package forge

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// CanWrite asks for a person's real permission, and takes nothing else for it.
func (c *Client) CanWrite(ctx context.Context, repo Repo, login string) (bool, error) {
	level, err := call(ctx, c, "read the permission of "+login, func() (*github.RepositoryPermissionLevel, error) {
		return body(c.rest.Repositories.GetPermissionLevel(ctx, repo.Owner, repo.Name, login))
	})
	if statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

// Uses reports whether token is the client's own.
func (c *Client) Uses(token string) bool { return strings.TrimSpace(token) == c.token }

type actor struct{ Login, Kind string }

// LateEditor names a person without write access who was the last to edit the issue's title or text, and did so since it
// last got the label. For an issue that never had the label, since counts instead. It is empty when there is nobody.
func (c *Client) LateEditor(ctx context.Context, ref Reference, label string, since time.Time) (string, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) { repository(owner: $owner, name: $name) { issue(number: $number) {
		lastEditedAt editor { login kind: __typename }
		timelineItems(first: 100, after: $after, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) { nodes { kind: __typename
			... on LabeledEvent { createdAt label { name } } ... on RenamedTitleEvent { createdAt actor { login kind: __typename } } } ` + pageInfo + ` } } } }`
	type change struct {
		Kind      string
		CreatedAt time.Time
		Label     struct{ Name string }
		Actor     actor
	}
	type answer struct {
		Repository struct {
			Issue struct {
				LastEditedAt  time.Time
				Editor        actor
				TimelineItems connection[change]
			}
		}
	}
	var edited, renamed change
	timeline, err := call(ctx, c, "read the issue's history", func() ([]change, error) {
		return allNodes(ctx, c, query, ref.variables(), func(a answer) connection[change] {
			edited = change{CreatedAt: a.Repository.Issue.LastEditedAt, Actor: a.Repository.Issue.Editor}
			return a.Repository.Issue.TimelineItems
		})
	})
	for _, item := range timeline {
		if item.Kind == "RenamedTitleEvent" {
			renamed = item
		} else if strings.EqualFold(item.Label.Name, label) {
			since = item.CreatedAt
		}
	}
	for _, edit := range []change{edited, renamed} {
		// Times are whole seconds, so an edit in the label's own second may have come after it.
		if err != nil || edit.CreatedAt.IsZero() || edit.CreatedAt.Before(since) {
			continue
		}
		if edit.Actor.Login == "" {
			return "a deleted account", nil
		}
		writer := false
		if edit.Actor.Kind != "Bot" {
			writer, err = c.CanWrite(ctx, ref.Repo, edit.Actor.Login)
		}
		if err == nil && !writer {
			return edit.Actor.Login, nil
		}
	}
	return "", err
}

// Notify tells an issue or a pull request something, once for each key.
func (c *Client) Notify(ctx context.Context, ref Reference, key, text string) error {
	return c.setComment(ctx, "answer the request", ref, ownMark+"notice "+key+" -->", text)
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
