package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type review struct {
	*comment
	state, commit string
}

// thread is a conversation about one line, as it was in one commit.
type thread struct {
	pull     *issue
	path     string
	line     int
	lineText string
	resolved bool
	comments []*comment
}

func (t *thread) nodeID() string { return fmt.Sprint("PRRT_", t.comments[0].id) }

func (t *thread) diffHunk() string {
	return fmt.Sprintf("@@ -%d,0 +%d @@\n+%s", t.line-1, t.line, t.lineText)
}

// lineAtHead returns "" when the pull request's head has no such line.
func (s *Server) lineAtHead(t *thread) string {
	content, _ := s.fileAt(t.pull.pull.headSHA, t.path)
	if lines := strings.Split(content, "\n"); t.line <= len(lines) {
		return lines[t.line-1]
	}
	return ""
}

func (s *Server) threadURL(t *thread, c *comment) string {
	return fmt.Sprintf("%s#discussion_r%d", s.urlOf(t.pull), c.id)
}

func (s *Server) addReview(p *pull, author, state, body string) {
	p.reviews = append(p.reviews, review{s.newComment(author, body), state, p.headSHA})
}

// addToThread also adds an empty review, because GitHub puts every comment on a line in one.
func (s *Server) addToThread(t *thread, author, body string) *comment {
	s.addReview(t.pull.pull, author, "COMMENTED", "")
	c := s.newComment(author, body)
	t.comments = append(t.comments, c)
	return c
}

func (s *Server) listReviews(r *request) answer {
	i := s.pullIn(r)
	if i == nil {
		return notFound()
	}
	var all []fields
	for _, review := range i.pull.reviews {
		all = append(all, fields{
			"id": review.id, "user": s.userFields(review.author), "author_association": s.association(review.author),
			"body": review.body, "state": review.state, "commit_id": review.commit, "submitted_at": review.created,
			"html_url": fmt.Sprintf("%s#pullrequestreview-%d", s.urlOf(i), review.id),
		})
	}
	return list(r, all)
}

type reviewersRequest struct {
	Reviewers []string
	Teams     []string `json:"team_reviewers"`
}

func (s *Server) requestReviewers(r *request, body reviewersRequest) answer {
	i := s.pullIn(r)
	switch {
	case i == nil:
		return notFound()
	case s.settings.ReadOnly:
		return needsWriteAccess()
	case slices.Contains(body.Reviewers, i.author):
		return failure(http.StatusUnprocessableEntity, "Review cannot be requested from pull request author.")
	case slices.ContainsFunc(body.Reviewers, func(login string) bool { return !s.canWrite(login) }):
		return failure(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators.")
	}
	i.pull.reviewers, i.pull.teams = union(i.pull.reviewers, body.Reviewers), union(i.pull.teams, body.Teams)
	return encode(http.StatusCreated, s.pullFields(i))
}

func (s *Server) createReply(r *request, body commentRequest) answer {
	for _, t := range s.threads {
		if t.pull != s.pullIn(r) || t.comments[0].id != r.integer("comment_id") {
			continue
		}
		if refused := body.check("PullRequestReviewComment"); refused != nil {
			return refused.answer()
		}
		c := s.addToThread(t, s.viewer(), body.Body)
		result := s.commentFields(c, s.threadURL(t, c))
		result["in_reply_to_id"], result["path"], result["diff_hunk"] = t.comments[0].id, t.path, t.diffHunk()
		return encode(http.StatusCreated, result)
	}
	return notFound()
}
