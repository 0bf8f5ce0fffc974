package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-github/v66/github"
)

// Request is a review thread, or a review's own text, on which a writer awaits an answer.
type Request struct {
	// Thread is the id of the thread's first comment, and 0 for a review's text.
	Thread int64
	Path   string
	// Line is 0 where the thread is about a whole file, or about lines that have since changed.
	Line int
	Hunk string
	URL  string
	// Comments are the writers' and gh-factory's own, in order. The last is the one to answer.
	Comments []Comment
}

// ownAuthor stands for gh-factory among a thread's authors.
const ownAuthor = "gh-factory"

const replyMark = ownMark + "reply "

func replyMarkFor(id int64) string { return fmt.Sprintf("%s%d -->", replyMark, id) }

type threadComment struct {
	ID                  int64 `json:"fullDatabaseId,string"`
	Body, DiffHunk, URL string
	AuthorAssociation   string
	Author              actor
}

func (t threadComment) author() author {
	return author{t.Author.Login, t.AuthorAssociation, t.Author.Kind == "Bot"}
}

type thread struct {
	ID, Path   string
	IsResolved bool
	Line       int
	Comments   connection[threadComment]
}

const commentFields = "nodes { fullDatabaseId body diffHunk url authorAssociation author { login kind: __typename } } " + pageInfo

func (c *Client) threads(ctx context.Context, ref Reference) ([]thread, error) {
	const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) { repository(owner: $owner, name: $name) {
		pullRequest(number: $number) { reviewThreads(first: 50, after: $after) {
			nodes { id path isResolved line comments(first: 50) { ` + commentFields + ` } } ` + pageInfo + ` } } } }`
	const more = `query($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReviewThread { comments(first: 100, after: $after) { ` + commentFields + ` } } } }`
	type answer struct {
		Node       thread
		Repository struct {
			PullRequest struct{ ReviewThreads connection[thread] }
		}
	}
	threads, err := allNodes(ctx, c, query, ref.variables(), func(a answer) connection[thread] { return a.Repository.PullRequest.ReviewThreads })
	for i, t := range threads {
		if page := t.Comments.PageInfo; page.HasNextPage {
			rest, err := allNodes(ctx, c, more, variables{"id": t.ID, "after": page.EndCursor}, func(a answer) connection[threadComment] { return a.Node.Comments })
			if err != nil {
				return nil, err
			}
			threads[i].Comments.Nodes = slices.Concat(t.Comments.Nodes, rest)
		}
	}
	return slices.DeleteFunc(threads, func(t thread) bool { return len(t.Comments.Nodes) == 0 }), err
}

// Requests lists what writers have asked for that is neither resolved nor answered.
func (c *Client) Requests(ctx context.Context, ref Reference) ([]Request, error) {
	return call(ctx, c, "read the reviews", func() ([]Request, error) {
		requests, err := c.reviewTexts(ctx, ref)
		if err != nil {
			return nil, err
		}
		threads, err := c.threads(ctx, ref)
		for _, t := range threads {
			if t.IsResolved {
				continue
			}
			request, answered, err := c.requestOf(ctx, ref.Repo, t)
			if err != nil {
				return nil, err
			}
			if len(request.Comments) > 0 && request.Comments[len(request.Comments)-1].ID > answered {
				requests = append(requests, request)
			}
		}
		return requests, err
	})
}

// requestOf also returns the id of the last comment that gh-factory has answered.
func (c *Client) requestOf(ctx context.Context, repo Repo, t thread) (request Request, answered int64, err error) {
	first := t.Comments.Nodes[0]
	request = Request{Thread: first.ID, Path: t.Path, Line: t.Line, Hunk: first.DiffHunk, URL: first.URL}
	asked := 0
	for _, comment := range t.Comments.Nodes {
		own, err := c.isOwn(ctx, repo, comment.author(), comment.Body, replyMark)
		if err != nil {
			return request, 0, err
		}
		if own {
			var id int64
			_, _ = fmt.Sscanf(comment.Body, replyMark+"%d", &id) // An edited mark answers nothing.
			answered = max(answered, id)
			request.Comments = append(request.Comments, Comment{comment.ID, ownAuthor, comment.Body})
		} else if writer, err := c.isWriter(ctx, repo, comment.author()); err != nil {
			return request, 0, err
		} else if writer {
			request.Comments = append(request.Comments, Comment{comment.ID, comment.Author.Login, comment.Body})
			asked = len(request.Comments)
		}
	}
	request.Comments = request.Comments[:asked]
	return request, answered, nil
}

// reviewTexts leaves out a review whose author has since approved.
func (c *Client) reviewTexts(ctx context.Context, ref Reference) ([]Request, error) {
	reviews, err := allPages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return c.rest.PullRequests.ListReviews(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number, &page)
	})
	var requests []Request
	for i, review := range reviews {
		who := authorOf(review.User, review.GetAuthorAssociation())
		// Only its author sees a review in progress. GitHub takes no reply from them until it ends.
		if review.GetState() == "PENDING" {
			return nil, errors.New("you have a review in progress on this pull request: submit or discard it first")
		}
		approves := func(later *github.PullRequestReview) bool {
			return later.GetUser().GetLogin() == who.login && later.GetState() == "APPROVED"
		}
		if review.GetBody() == "" || review.GetState() != "CHANGES_REQUESTED" && review.GetState() != "COMMENTED" || slices.ContainsFunc(reviews[i:], approves) {
			continue
		}
		writer, writerErr := c.isWriter(ctx, ref.Repo, who)
		answer, answerErr := c.ownComment(ctx, ref, replyMarkFor(review.GetID()))
		if err := cmp.Or(writerErr, answerErr); err != nil {
			return nil, err
		}
		if writer && answer == nil {
			requests = append(requests, Request{URL: review.GetHTMLURL(), Comments: []Comment{{review.GetID(), who.login, review.GetBody()}}})
		}
	}
	return requests, err
}

// Reply answers one comment of a thread, or a review's text when the thread is 0. A thread that is gone needs no answer.
func (c *Client) Reply(ctx context.Context, ref Reference, threadID, comment int64, text string) error {
	if threadID == 0 {
		return c.setComment(ctx, "answer a review", ref, replyMarkFor(comment), text)
	}
	return c.do(ctx, "answer a review comment", func() error {
		threads, err := c.threads(ctx, ref)
		i := slices.IndexFunc(threads, func(t thread) bool { return t.Comments.Nodes[0].ID == threadID })
		if err != nil || i < 0 {
			return err
		}
		if _, answered, err := c.requestOf(ctx, ref.Repo, threads[i]); err != nil || answered >= comment {
			return err
		}
		_, err = c.send(ctx, http.MethodPost, fmt.Sprintf("repos/%s/pulls/%d/comments/%d/replies", ref.Repo, ref.Number, threadID),
			&github.PullRequestComment{Body: new(replyMarkFor(comment) + "\n" + text)}, nil)
		return err
	})
}
