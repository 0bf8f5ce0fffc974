package forge

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/remark"
)

// Review is all that was said on a pull request.
type Review struct {
	Requests []Request
	// Strangers counts the remarks of bots, and of people who cannot write, that no request holds. Chatter counts writers' mere thanks.
	Strangers, Chatter int
	// Notes are the words of each /factory revise, answered or not.
	Notes []string
}

// Request is a thread, a review's own text or the conversation, in which a writer awaits an answer.
type Request struct {
	// Thread is the id of the thread's first comment, and 0 for the other two.
	Thread       int64
	Conversation bool
	Place
	URL string
	// Comments are the writers', gh-factory's own, and the remarks that a writer points at. The last is the one to answer.
	Comments []Comment
}

// Last is the comment to answer.
func (r Request) Last() Comment { return r.Comments[len(r.Comments)-1] }

func answeredUpTo(mark string, posts []post) (id int64) {
	for _, p := range posts {
		// No reply can answer what came after it.
		if marked := markedID(mark, p.Text); p.own && marked < p.ID {
			id = max(id, marked)
		}
	}
	return id
}

// Requests lists what writers have asked for that is neither resolved nor answered.
func (c *Client) Requests(ctx context.Context, ref Reference) (Review, error) {
	return call(ctx, c, "read the reviews", func() (Review, error) {
		conversation, conversationErr := c.conversation(ctx, ref)
		reviews, reviewsErr := c.reviewTexts(ctx, ref)
		threads, err := c.threads(ctx, ref)
		if err := cmp.Or(conversationErr, reviewsErr, err); err != nil {
			return Review{}, err
		}
		all := slices.Concat(conversation, reviews)
		for _, t := range threads {
			if err := c.identify(ctx, ref.Repo, t.posts); err != nil {
				return Review{}, err
			}
			all = append(all, t.posts...)
		}
		b := &reviewBuilder{settled: map[string]bool{}}
		for _, p := range all {
			if word, rest := remark.Command(p.Text); word == "revise" && p.byWriter() {
				b.Notes = append(b.Notes, strings.TrimSpace(rest))
			} else if p.byStranger() {
				b.strangers = append(b.strangers, p)
			}
		}
		for _, review := range reviews {
			if answered := slices.ContainsFunc(conversation, func(p post) bool { return p.own && markedID(replyMark, p.Text) == review.ID }); !answered {
				b.add(Request{}, []post{review}, 0)
			}
		}
		for _, t := range threads {
			if t.IsResolved {
				for _, p := range t.posts {
					b.settled[p.url] = true
				}
				continue
			}
			b.add(Request{Thread: t.posts[0].ID, Place: t.Place, URL: t.posts[0].url}, t.posts, answeredUpTo(replyMark, t.posts))
		}
		answered := answeredUpTo(answerMark, conversation)
		b.add(Request{Conversation: true}, slices.DeleteFunc(conversation, func(p post) bool { return p.own || p.ID <= answered }), 0)
		b.Strangers = len(slices.DeleteFunc(b.strangers, func(p post) bool { return b.settled[p.url] }))
		return b.Review, nil
	})
}

// reviewBuilder gathers a Review. settled has the addresses of the remarks that a writer has pointed at, or whose thread is resolved.
type reviewBuilder struct {
	Review
	strangers []post
	settled   map[string]bool
}

// add keeps the request, if a writer's comment after answered asks for something.
func (b *reviewBuilder) add(request Request, posts []post, answered int64) {
	asked := 0
	for i, p := range posts {
		if p.byStranger() {
			continue
		}
		word, rest := remark.Command(p.Text)
		if word == "revise" && strings.TrimSpace(rest) != "" {
			word, p.Text = "", rest
		}
		var pointedAt []Comment
		for _, other := range b.strangers {
			if p.byWriter() && !slices.Contains(request.Comments, other.Comment) && pointsAt(p, other, posts[:i], request.Thread) {
				pointedAt, b.settled[other.url] = append(pointedAt, other.Comment), true
			}
		}
		// Under a stranger's remark, even "+1" or a bare command says to act on it.
		if idle := p.byWriter() && pointedAt == nil && (word != "" || remark.IsChatter(p.Text)); idle {
			if word == "" && p.ID > answered {
				b.Chatter++
			}
			continue
		}
		if request.Comments = append(append(request.Comments, pointedAt...), p.Comment); p.byWriter() && p.ID > answered {
			asked, request.URL = len(request.Comments), cmp.Or(request.URL, p.url)
		}
	}
	if request.Comments = request.Comments[:asked]; asked > 0 {
		b.Requests = append(b.Requests, request)
	}
}

// pointsAt holds when a writer replies to the remark that opens a thread, mentions an earlier remark's author there, or links to any.
// What was edited since is not what the writer pointed at.
func pointsAt(writer, other post, before []post, thread int64) bool {
	if !other.edited.IsZero() && !other.edited.Before(writer.at) {
		return false
	}
	holds := func(words string) bool {
		return regexp.MustCompile(`(?i)` + regexp.QuoteMeta(words) + `($|[^\w-])`).MatchString(markdown.Visible(writer.Text))
	}
	_, anchor, _ := strings.Cut(other.url, "#")
	inThread := thread != 0 && slices.ContainsFunc(before, func(p post) bool { return p.url == other.url })
	return inThread && (other.ID == thread || holds("@"+other.Author)) || anchor != "" && strings.Contains(writer.Text, anchor) && holds("#"+anchor)
}

func (c *Client) conversation(ctx context.Context, ref Reference) ([]post, error) {
	posts, err := c.comments(ctx, ref)
	if err != nil {
		return nil, err
	}
	return posts, c.identify(ctx, ref.Repo, posts)
}

// reviewTexts leaves out a review whose author has since approved.
func (c *Client) reviewTexts(ctx context.Context, ref Reference) ([]post, error) {
	reviews, err := allPages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return c.rest.PullRequests.ListReviews(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number, &page)
	})
	if err != nil {
		return nil, err
	}
	var posts []post
	for i, review := range reviews {
		who := authorOf(review.User, review.GetAuthorAssociation())
		// Only its author sees a review in progress. GitHub takes no reply from them until it ends.
		if review.GetState() == "PENDING" {
			return nil, errors.New("you have a review in progress on this pull request: submit or discard it first")
		}
		approves := func(later *github.PullRequestReview) bool {
			return later.GetUser().GetLogin() == who.login && later.GetState() == "APPROVED"
		}
		if review.GetBody() != "" && (review.GetState() == "CHANGES_REQUESTED" || review.GetState() == "COMMENTED") && !slices.ContainsFunc(reviews[i:], approves) {
			posts = append(posts, post{Comment: Comment{ID: review.GetID(), Text: review.GetBody()}, who: who, url: review.GetHTMLURL(), at: review.GetSubmittedAt().Time})
		}
	}
	return posts, c.identify(ctx, ref.Repo, posts)
}
