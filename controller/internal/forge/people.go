package forge

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// Comment is a writer's words, unless it is Untrusted.
type Comment struct {
	ID           int64
	Author, Text string
	Untrusted    bool
}

// post is a comment of any kind, or a review's text. edited is zero unless it was.
type post struct {
	Comment
	who        author
	url        string
	at, edited time.Time
	// own is whether gh-factory wrote it. Like Author and Untrusted, it is set by identify.
	own bool
}

func (p post) byWriter() bool   { return !p.own && !p.Untrusted }
func (p post) byStranger() bool { return !p.own && p.Untrusted }

// author is who wrote something, as that thing describes them.
type author struct {
	login, association string
	bot                bool
}

func authorOf(user *github.User, association string) author {
	return author{user.GetLogin(), association, user.GetType() == "Bot"}
}

// isActions holds for what a job's own token writes.
func (a author) isActions() bool {
	return a.bot && strings.TrimSuffix(a.login, "[bot]") == "github-actions"
}

// CanWrite asks for a person's real permission, and takes nothing else for it.
func (c *Client) CanWrite(ctx context.Context, repo Repo, login string) (bool, error) {
	level, err := call(ctx, c, "read the permission of "+login, func() (*github.RepositoryPermissionLevel, error) {
		return withoutResponse(c.rest.Repositories.GetPermissionLevel(ctx, repo.Owner, repo.Name, login))
	})
	if statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

// isWriter asks for the real permission: an organisation's member may have none, and a private member shows as a stranger.
// The token's own user counts, as the work is theirs.
func (c *Client) isWriter(ctx context.Context, repo Repo, who author) (bool, error) {
	viewer, err := c.Viewer(ctx)
	if err != nil || who.bot || who.login == "" {
		return false, err
	}
	key := repo.String() + " " + who.login
	if writer, known := c.writers[key]; known || strings.EqualFold(who.login, viewer) {
		return writer || !known, nil
	}
	writer, err := c.CanWrite(ctx, repo, who.login)
	if statusOf(err) == http.StatusForbidden { // Only those who can push may ask.
		writer = slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, who.association)
	} else if err != nil {
		return false, err
	}
	c.writers[key] = writer
	return writer, nil
}

// ownMark starts every comment that gh-factory writes.
const ownMark = "<!-- gh-factory:"

// IsMarked holds for a comment that gh-factory wrote, or that says so.
func IsMarked(text string) bool { return strings.HasPrefix(text, ownMark) }

// isOwn keeps a stranger who copies a mark from passing as gh-factory.
func (c *Client) isOwn(ctx context.Context, repo Repo, p post, mark string) (bool, error) {
	if marked := strings.HasPrefix(p.Text, mark); !marked || p.who.bot {
		return marked, nil
	}
	return c.isWriter(ctx, repo, p.who)
}

// ownAuthor stands for gh-factory among a thread's authors.
const ownAuthor = "gh-factory"

// identify notes on each post whether gh-factory, a writer or a stranger wrote it.
func (c *Client) identify(ctx context.Context, repo Repo, posts []post) error {
	for i := range posts {
		p := &posts[i]
		writer, err := c.isWriter(ctx, repo, p.who)
		if err != nil {
			return err
		}
		p.own = IsMarked(p.Text) && (writer || p.who.bot)
		p.Author, p.Untrusted = p.who.login, !writer
		// Any app can copy the mark, so its replies stay untrusted, even those of the app that publishes.
		if p.own && (writer || p.who.isActions()) {
			p.Author, p.Untrusted = ownAuthor, false
		}
	}
	return nil
}
