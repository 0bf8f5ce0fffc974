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

// Place is what GitHub knows of where a thread is.
type Place struct {
	Path string
	// Line ends the range in the pull request's head, and StartLine is 0 unless there are several. Both are 0 once the lines have changed.
	StartLine, Line int
	// The original lines are those of Commit, on which the thread was opened.
	OriginalStartLine, OriginalLine int
	Commit                          string
	IsOutdated                      bool
	// DiffSide is LEFT for lines of the base, and SubjectType is FILE for a whole file.
	DiffSide, SubjectType string
	// Hunk is the diff up to the last of the lines.
	Hunk string
}

type threadComment struct {
	ID                      int64 `json:"fullDatabaseId,string"`
	Body, DiffHunk, URL     string
	AuthorAssociation       string
	Author                  actor
	CreatedAt, LastEditedAt time.Time
	OriginalCommit          struct{ OID string }
}

type thread struct {
	Place
	ID         string
	IsResolved bool
	Comments   connection[threadComment]
	// posts are all its comments, of which Comments has the first page.
	posts []post
}

const commentFields = "nodes { fullDatabaseId body diffHunk url authorAssociation createdAt lastEditedAt originalCommit { oid } author { login kind: __typename } } " + pageInfo

func (c *Client) threads(ctx context.Context, ref Reference) ([]thread, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) { repository(owner: $owner, name: $name) {
		pullRequest(number: $number) { reviewThreads(first: 50, after: $after) {
			nodes { id path isResolved isOutdated startLine line originalStartLine originalLine diffSide subjectType
				comments(first: 50) { ` + commentFields + ` } } ` + pageInfo + ` } } } }`
	const more = `query($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReviewThread { comments(first: 100, after: $after) { ` + commentFields + ` } } } }`
	type answer struct {
		Node       thread
		Repository struct {
			PullRequest struct{ ReviewThreads connection[thread] }
		}
	}
	threads, err := allNodes(ctx, c, query, ref.variables(), func(a answer) connection[thread] { return a.Repository.PullRequest.ReviewThreads })
	threads = slices.DeleteFunc(threads, func(t thread) bool { return len(t.Comments.Nodes) == 0 })
	for i, t := range threads {
		comments := t.Comments.Nodes
		threads[i].Hunk, threads[i].Commit = comments[0].DiffHunk, comments[0].OriginalCommit.OID
		if page := t.Comments.PageInfo; page.HasNextPage {
			rest, err := allNodes(ctx, c, more, variables{"id": t.ID, "after": page.EndCursor}, func(a answer) connection[threadComment] { return a.Node.Comments })
			if err != nil {
				return nil, err
			}
			comments = append(comments, rest...)
		}
		for _, it := range comments {
			who := author{it.Author.Login, it.AuthorAssociation, it.Author.isBot()}
			threads[i].posts = append(threads[i].posts, post{Comment: Comment{ID: it.ID, Text: it.Body}, who: who, url: it.URL, at: it.CreatedAt, edited: it.LastEditedAt})
		}
	}
	return threads, err
}

// onThread does nothing for a thread that is gone. first is the id of its first comment.
func (c *Client) onThread(ctx context.Context, doing string, ref Reference, first int64, act func(thread) error) error {
	return c.do(ctx, doing, func() error {
		threads, err := c.threads(ctx, ref)
		i := slices.IndexFunc(threads, func(t thread) bool { return t.posts[0].ID == first })
		if err != nil || i < 0 {
			return err
		}
		if err := c.identify(ctx, ref.Repo, threads[i].posts); err != nil {
			return err
		}
		return act(threads[i])
	})
}

// A reply's mark has the id of what it answers. An answer's covers the conversation up to that comment.
const (
	replyMark  = ownMark + "reply "
	answerMark = ownMark + "answer "
)

func markFor(kind string, id int64) string { return fmt.Sprintf("%s%d -->", kind, id) }

// markedID is 0 for a text without such a mark, or with one that was edited.
func markedID(kind, text string) (id int64) {
	if rest, marked := strings.CutPrefix(text, kind); marked {
		_, _ = fmt.Sscanf(rest, "%d", &id)
	}
	return id
}

// Reply answers one comment of a thread, or a review's text when the thread is 0.
func (c *Client) Reply(ctx context.Context, ref Reference, threadID, comment int64, text string) error {
	if threadID == 0 {
		return c.setComment(ctx, "answer a review", ref, markFor(replyMark, comment), text)
	}
	return c.onThread(ctx, "answer a review comment", ref, threadID, func(t thread) error {
		if answeredUpTo(replyMark, t.posts) >= comment {
			return nil
		}
		_, err := c.send(ctx, http.MethodPost, fmt.Sprintf("repos/%s/pulls/%d/comments/%d/replies", ref.Repo, ref.Number, threadID),
			&github.PullRequestComment{Body: new(markFor(replyMark, comment) + "\n" + text)}, nil)
		return err
	})
}

// Answer answers a pull request's ordinary comments, up to this one.
func (c *Client) Answer(ctx context.Context, ref Reference, comment int64, text string) error {
	return c.setComment(ctx, "answer a comment", ref, markFor(answerMark, comment), text)
}

// Resolve leaves a thread open to which somebody has added since the comment that was answered.
func (c *Client) Resolve(ctx context.Context, ref Reference, threadID, answered int64) error {
	const mutation = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }`
	return c.onThread(ctx, "resolve a thread", ref, threadID, func(t thread) error {
		if t.IsResolved || slices.ContainsFunc(t.posts, func(p post) bool { return p.byWriter() && p.ID > answered }) {
			return nil
		}
		return c.graphQL.DoWithContext(ctx, mutation, variables{"id": t.ID}, &struct{}{})
	})
}
