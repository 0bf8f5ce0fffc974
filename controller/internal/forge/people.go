package forge

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"
)

// Comment is a writer's words, unless it is Untrusted.
type Comment struct {
	ID           int64
	Author, Text string
	Untrusted    bool
}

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
		return body(c.rest.Repositories.GetPermissionLevel(ctx, repo.Owner, repo.Name, login))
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
func (c *Client) isOwn(ctx context.Context, repo Repo, who author, text, mark string) (bool, error) {
	if !strings.HasPrefix(text, mark) || who.bot {
		return strings.HasPrefix(text, mark), nil
	}
	return c.isWriter(ctx, repo, who)
}
