package forge

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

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

// ownAuthor stands for gh-factory among a thread's authors.
const ownAuthor = "gh-factory"

// said is a comment of any kind. edited is zero unless it was.
type said struct {
	Comment
	who        author
	url        string
	at, edited time.Time
	own        bool
}

func (s said) byWriter() bool { return !s.own && !s.Untrusted }

func (t thread) remarks() (all []said) {
	for _, c := range t.Comments.Nodes {
		who := author{c.Author.Login, c.AuthorAssociation, c.Author.Kind == "Bot"}
		all = append(all, said{Comment: Comment{ID: c.ID, Text: c.Body}, who: who, url: c.URL, at: c.CreatedAt, edited: c.LastEditedAt})
	}
	return all
}

// weigh finds out who wrote each.
func (c *Client) weigh(ctx context.Context, repo Repo, all []said) ([]said, error) {
	for i, s := range all {
		own, ownErr := c.isOwn(ctx, repo, s.who, s.Text, ownMark)
		writer, err := c.isWriter(ctx, repo, s.who)
		if err := cmp.Or(ownErr, err); err != nil {
			return nil, err
		}
		// Any app can copy the mark, so its replies stay untrusted, even those of the app that publishes.
		if all[i].Author, all[i].own, all[i].Untrusted = s.who.login, own, !writer; own && (writer || s.who.isActions()) {
			all[i].Author, all[i].Untrusted = ownAuthor, false
		}
	}
	return all, nil
}

func answeredUpTo(mark string, all []said) (id int64) {
	for _, s := range all {
		// No reply can answer what came after it.
		if marked := markedID(mark, s.Text); s.own && marked < s.ID {
			id = max(id, marked)
		}
	}
	return id
}

// Requests lists what writers have asked for that is neither resolved nor answered.
func (c *Client) Requests(ctx context.Context, ref Reference) (Review, error) {
	return call(ctx, c, "read the reviews", func() (Review, error) {
		h := &hearing{settled: map[string]bool{}}
		conversation, conversationErr := c.conversation(ctx, ref)
		reviews, reviewsErr := c.reviewTexts(ctx, ref)
		threads, err := c.threads(ctx, ref)
		if err := cmp.Or(conversationErr, reviewsErr, err); err != nil {
			return Review{}, err
		}
		inThreads := make([][]said, len(threads))
		for i, t := range threads {
			if inThreads[i], err = c.weigh(ctx, ref.Repo, t.remarks()); err != nil {
				return Review{}, err
			}
		}
		for _, s := range slices.Concat(conversation, reviews, slices.Concat(inThreads...)) {
			if word, rest := remark.Command(s.Text); word == "revise" && s.byWriter() {
				h.Notes = append(h.Notes, strings.TrimSpace(rest))
			} else if s.Untrusted && !s.own {
				h.strangers = append(h.strangers, s)
			}
		}
		for _, review := range reviews {
			if answered := slices.ContainsFunc(conversation, func(s said) bool { return s.own && markedID(replyMark, s.Text) == review.ID }); !answered {
				h.hear(Request{}, []said{review}, 0)
			}
		}
		for i, t := range threads {
			if t.IsResolved {
				for _, s := range inThreads[i] {
					h.settled[s.url] = true
				}
				continue
			}
			h.hear(Request{Thread: inThreads[i][0].ID, Place: t.Place, URL: inThreads[i][0].url}, inThreads[i], answeredUpTo(replyMark, inThreads[i]))
		}
		answered := answeredUpTo(answerMark, conversation)
		h.hear(Request{Conversation: true}, slices.DeleteFunc(conversation, func(s said) bool { return s.own || s.ID <= answered }), 0)
		h.Strangers = len(slices.DeleteFunc(h.strangers, func(s said) bool { return h.settled[s.url] }))
		return h.Review, nil
	})
}

// hearing gathers a Review. settled has the addresses of the remarks that a writer has pointed at, or whose thread is resolved.
type hearing struct {
	Review
	strangers []said
	settled   map[string]bool
}

// hear adds the request, if a writer's comment after answered asks for something.
func (h *hearing) hear(request Request, all []said, answered int64) {
	asked := 0
	for i, s := range all {
		if s.Untrusted && !s.own {
			continue
		}
		word, rest := remark.Command(s.Text)
		if word == "revise" && strings.TrimSpace(rest) != "" {
			word, s.Text = "", rest
		}
		var pointedAt []Comment
		for _, other := range h.strangers {
			if s.byWriter() && !slices.Contains(request.Comments, other.Comment) && pointsAt(s, other, all[:i], request.Thread) {
				pointedAt, h.settled[other.url] = append(pointedAt, other.Comment), true
			}
		}
		// Under a stranger's remark, even "+1" or a bare command says to act on it.
		if idle := s.byWriter() && pointedAt == nil && (word != "" || remark.IsChatter(s.Text)); idle {
			if word == "" && s.ID > answered {
				h.Chatter++
			}
			continue
		}
		if request.Comments = append(append(request.Comments, pointedAt...), s.Comment); s.byWriter() && s.ID > answered {
			asked, request.URL = len(request.Comments), cmp.Or(request.URL, s.url)
		}
	}
	if request.Comments = request.Comments[:asked]; asked > 0 {
		h.Requests = append(h.Requests, request)
	}
}

// pointsAt holds when a writer replies to the remark that opens a thread, mentions an earlier remark's author there, or links to any.
// What was edited since is not what the writer pointed at.
func pointsAt(writer, other said, before []said, thread int64) bool {
	if !other.edited.IsZero() && !other.edited.Before(writer.at) {
		return false
	}
	holds := func(words string) bool {
		return regexp.MustCompile(`(?i)` + regexp.QuoteMeta(words) + `($|[^\w-])`).MatchString(markdown.Visible(writer.Text))
	}
	_, anchor, _ := strings.Cut(other.url, "#")
	inThread := thread != 0 && slices.ContainsFunc(before, func(s said) bool { return s.url == other.url })
	return inThread && (other.ID == thread || holds("@"+other.Author)) || anchor != "" && strings.Contains(writer.Text, anchor) && holds("#"+anchor)
}

func (c *Client) conversation(ctx context.Context, ref Reference) ([]said, error) {
	comments, err := c.comments(ctx, ref)
	if err != nil {
		return nil, err
	}
	var all []said
	for _, it := range comments {
		s := said{Comment: Comment{ID: it.GetID(), Text: it.GetBody()}, who: authorOf(it.User, it.GetAuthorAssociation()), url: it.GetHTMLURL(), at: it.GetCreatedAt().Time}
		if updated := it.GetUpdatedAt().Time; updated.After(s.at) {
			s.edited = updated
		}
		all = append(all, s)
	}
	return c.weigh(ctx, ref.Repo, all)
}

// reviewTexts leaves out a review whose author has since approved.
func (c *Client) reviewTexts(ctx context.Context, ref Reference) ([]said, error) {
	reviews, err := allPages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return c.rest.PullRequests.ListReviews(ctx, ref.Repo.Owner, ref.Repo.Name, ref.Number, &page)
	})
	if err != nil {
		return nil, err
	}
	var all []said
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
			all = append(all, said{Comment: Comment{ID: review.GetID(), Text: review.GetBody()}, who: who, url: review.GetHTMLURL(), at: review.GetSubmittedAt().Time})
		}
	}
	return c.weigh(ctx, ref.Repo, all)
}
