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

// Place is what a thread is about: the lines First to Last of a file, or with zeros all of it.
type Place struct {
	Path        string
	First, Last int
	// Removed lines are the base's, on the left of the diff.
	Removed bool
}

// thread is a conversation about a place, as it was in one commit.
type thread struct {
	Place
	pull         *issue
	commit, text string
	resolved     bool
	comments     []*comment
}

func (t *thread) nodeID() string { return fmt.Sprint("PRRT_", t.comments[0].id) }

// diffHunk ends at the last line that the thread is about.
func (t *thread) diffHunk() string {
	switch {
	case t.Last == 0:
		return ""
	case t.Removed:
		return fmt.Sprintf("@@ -%d +%d,0 @@\n-%s", t.First, t.First-1, strings.ReplaceAll(t.text, "\n", "\n-"))
	}
	return fmt.Sprintf("@@ -%d,0 +%d @@\n+%s", t.First-1, t.First, strings.ReplaceAll(t.text, "\n", "\n+"))
}

// textNow returns "" when the pull request has no such lines.
func (s *Server) textNow(t *thread) string {
	commit := t.pull.pull.headSHA
	if t.Removed {
		commit = t.pull.pull.baseSHA
	}
	content, _ := s.fileAt(commit, t.Path)
	if lines := strings.Split(content, "\n"); t.Last > 0 && t.Last <= len(lines) {
		return strings.Join(lines[t.First-1:t.Last], "\n")
	}
	return ""
}

func (s *Server) listReviewComments(r *request) answer {
	var all []fields
	for _, t := range s.threads {
		for _, c := range t.comments {
			if t.pull == s.pullIn(r) {
				entry := s.commentFields(c, s.threadURL(t, c))
				entry["path"], entry["line"], entry["diff_hunk"] = t.Path, orNull(t.Last), t.diffHunk()
				all = append(all, entry)
			}
		}
	}
	return list(r, all)
}

func (s *Server) threadURL(t *thread, c *comment) string {
	return fmt.Sprintf("%s#discussion_r%d", s.urlOf(t.pull), c.id)
}

func (s *Server) addReview(i *issue, author, state, body string) {
	i.pull.reviews, i.updated = append(i.pull.reviews, review{s.newComment(author, body), state, i.pull.headSHA}), s.tick()
}

// addToThread also adds an empty review, because GitHub puts every comment on a line in one.
func (s *Server) addToThread(t *thread, author, body string) *comment {
	s.addReview(t.pull, author, "COMMENTED", "")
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
		result["in_reply_to_id"], result["path"], result["diff_hunk"] = t.comments[0].id, t.Path, t.diffHunk()
		return encode(http.StatusCreated, result)
	}
	return notFound()
}
