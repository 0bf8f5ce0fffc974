package forge

import (
	"context"
	"strconv"
	"strings"
	"time"
)

type actor struct{ Login, Kind string }

func (a actor) isBot() bool { return a.Kind == "Bot" }

// history is what happened to an issue. Each query fills in only its own part.
type history struct {
	LastEditedAt  time.Time
	Editor        actor
	TimelineItems connection[event]
}

// event is a label that was added, a new title or a comment.
type event struct {
	Kind                 string
	CreatedAt            time.Time
	Label                struct{ Name string }
	Actor, Author        actor
	FullDatabaseID, Body string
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
	const fields = `timelineItems(first: 100, after: $after, itemTypes: [LABELED_EVENT, ISSUE_COMMENT]) { nodes {
			... on LabeledEvent { createdAt label { name } actor { login kind: __typename } }
			... on IssueComment { createdAt fullDatabaseId body author { login kind: __typename } } } ` + pageInfo + ` }`
	timeline, err := issueNodes(ctx, c, "read the issue's history", ref, fields, func(h history) connection[event] { return h.TimelineItems })
	for _, it := range timeline {
		if strings.EqualFold(it.Label.Name, label) {
			acts = []Act{{At: it.CreatedAt, Actor: it.Actor.Login, Bot: it.Actor.isBot()}}
		} else if it.FullDatabaseID != "" && acts != nil {
			acts = append(acts, Act{it.CreatedAt, it.Author.Login, it.Author.isBot(), it.FullDatabaseID, it.Body})
		}
	}
	return acts, err
}

// Conversation returns a pull request's ordinary comments, oldest first.
func (c *Client) Conversation(ctx context.Context, ref Reference) (acts []Act, _ error) {
	comments, err := call(ctx, c, "read the pull request's comments", func() ([]post, error) { return c.comments(ctx, ref) })
	for _, it := range comments {
		acts = append(acts, Act{it.at, it.who.login, it.who.bot, strconv.FormatInt(it.ID, 10), it.Text})
	}
	return acts, err
}

// LateEditor names a person without write access who was the last to edit the issue's title or text, and did so since it
// last got the label. For an issue that never had the label, since counts instead. It is empty when there is nobody.
func (c *Client) LateEditor(ctx context.Context, ref Reference, label string, since time.Time) (string, error) {
	const fields = `lastEditedAt editor { login kind: __typename }
		timelineItems(first: 100, after: $after, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) { nodes { kind: __typename
			... on LabeledEvent { createdAt label { name } } ... on RenamedTitleEvent { createdAt actor { login kind: __typename } } } ` + pageInfo + ` }`
	var edited, renamed event
	timeline, err := issueNodes(ctx, c, "read the issue's history", ref, fields, func(h history) connection[event] {
		edited = event{CreatedAt: h.LastEditedAt, Actor: h.Editor}
		return h.TimelineItems
	})
	for _, item := range timeline {
		if item.Kind == "RenamedTitleEvent" {
			renamed = item
		} else if strings.EqualFold(item.Label.Name, label) {
			since = item.CreatedAt
		}
	}
	for _, edit := range []event{edited, renamed} {
		// Times are whole seconds, so an edit in the label's own second may have come after it.
		if err != nil || edit.CreatedAt.IsZero() || edit.CreatedAt.Before(since) {
			continue
		}
		if edit.Actor.Login == "" {
			return "a deleted account", nil
		}
		writer := false
		if !edit.Actor.isBot() {
			writer, err = c.CanWrite(ctx, ref.Repo, edit.Actor.Login)
		}
		if err == nil && !writer {
			return edit.Actor.Login, nil
		}
	}
	return "", err
}
