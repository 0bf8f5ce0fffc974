package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const maxBody = 65536

// issue is also the half of a pull request that has its number, text and conversation.
type issue struct {
	comment
	number   int
	title    string
	closed   bool
	labels   []string
	comments []*comment
	pull     *pull

	editor, editedAt string
	timeline         []object
	// edits has each version of the body, newest first, once there has been an edit.
	edits []object
}

type comment struct {
	id               int64
	author, body     string
	created, updated string
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }

func (s *Server) newComment(author, body string) *comment {
	at := now()
	return &comment{id: s.newID(), author: author, body: body, created: at, updated: at}
}

func (c *comment) lastEdited() *string {
	if c.updated == c.created {
		return nil
	}
	return &c.updated
}

func (c *comment) edit(body string) { c.body, c.updated = body, now() }

func (s *Server) addIssue(author, title, body string) *issue {
	i := &issue{comment: *s.newComment(author, body), number: len(s.issues) + 1, title: title}
	s.issues = append(s.issues, i)
	return i
}

// tick gives each change of an issue a second of its own, as GitHub's times are whole seconds.
func (s *Server) tick() string {
	return time.Now().Add(time.Duration(s.newID()-firstID) * time.Second).UTC().Format(time.RFC3339)
}

func (s *Server) happen(i *issue, event object) {
	i.updated = s.tick()
	event["createdAt"] = i.updated
	i.timeline = append(i.timeline, event)
}

func (s *Server) addComment(i *issue, author, body string) *comment {
	c := s.newComment(author, body)
	i.comments = append(i.comments, c)
	s.happen(i, object{"__typename": "IssueComment", "fullDatabaseId": fmt.Sprint(c.id), "body": body, "author": actorObject(author)})
	return c
}

// numbered counts from 1, and returns nil if there is none with the number.
func numbered[T any](all []*T, number int) *T {
	if number < 1 || number > len(all) {
		return nil
	}
	return all[number-1]
}

func (s *Server) issue(number int) *issue { return numbered(s.issues, number) }

// issuesOf returns the issues and pull requests of a repository. The fork has none.
func (s *Server) issuesOf(repo string) []*issue {
	if repo != upstream {
		return nil
	}
	return s.issues
}

func (s *Server) issueIn(r *request) *issue {
	return numbered(s.issuesOf(r.repo), int(r.integer("issue_number")))
}

func (i *issue) state() string {
	if i.closed {
		return "closed"
	}
	return "open"
}

func (s *Server) urlOf(i *issue) string {
	if i.pull != nil {
		return fmt.Sprintf("%s/%s/pull/%d", s.URL, upstream, i.number)
	}
	return fmt.Sprintf("%s/%s/issues/%d", s.URL, upstream, i.number)
}

func (s *Server) commentFields(c *comment, url string) fields {
	return fields{
		"id": c.id, "body": c.body, "user": s.userFields(c.author), "author_association": s.association(c.author),
		"created_at": c.created, "updated_at": c.updated, "html_url": url,
	}
}

func (s *Server) issueCommentFields(i *issue, c *comment) fields {
	return s.commentFields(c, fmt.Sprintf("%s#issuecomment-%d", s.urlOf(i), c.id))
}

func (s *Server) issueFields(i *issue) fields {
	result := s.commentFields(&i.comment, s.urlOf(i))
	result["number"], result["title"], result["body"], result["state"] = i.number, i.title, orNull(i.body), i.state()
	result["labels"], result["comments"], result["locked"] = labelFields(i), len(i.comments), false
	return result
}

func labelFields(i *issue) []fields {
	labels := []fields{}
	for _, name := range i.labels {
		labels = append(labels, fields{"id": idOf(name), "name": name})
	}
	return labels
}

func (s *Server) getIssue(r *request) answer {
	i := s.issueIn(r)
	if i == nil {
		return notFound()
	}
	return encode(http.StatusOK, s.issueOrPullFields(i))
}

func (s *Server) listIssues(r *request) answer {
	var all []fields
	query := r.URL.Query()
	for _, i := range s.issuesOf(r.repo) {
		if !i.closed && slices.ContainsFunc(i.labels, func(name string) bool { return strings.EqualFold(name, query.Get("labels")) }) {
			all = append(all, s.issueOrPullFields(i))
		}
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(all)
	}
	return list(r, all)
}

func (s *Server) issueOrPullFields(i *issue) fields {
	result := s.issueFields(i)
	if i.pull != nil {
		result["pull_request"] = fields{
			"url":      fmt.Sprintf("%s%s/repos/%s/pulls/%d", s.URL, restPrefix, upstream, i.number),
			"html_url": s.urlOf(i), "merged_at": orNull(i.pull.mergedAt),
		}
	}
	return result
}

func (s *Server) listComments(r *request) answer {
	i := s.issueIn(r)
	if i == nil {
		return notFound()
	}
	var all []fields
	for _, c := range i.comments {
		all = append(all, s.issueCommentFields(i, c))
	}
	return list(r, all)
}

type commentRequest struct{ Body string }

func checkLength(resource, body string) *problem {
	if utf8.RuneCountInString(body) > maxBody {
		return &problem{resource, "body", "custom", fmt.Sprintf("body is too long (maximum is %d characters)", maxBody)}
	}
	return nil
}

func (c commentRequest) check(resource string) *problem {
	if c.Body == "" {
		return &problem{resource, "body", "custom", "body cannot be blank"}
	}
	return checkLength(resource, c.Body)
}

func (s *Server) createComment(r *request, body commentRequest) answer {
	i := s.issueIn(r)
	if i == nil {
		return notFound()
	}
	if refused := body.check("IssueComment"); refused != nil {
		return refused.answer()
	}
	c := s.addComment(i, s.viewer(), body.Body)
	return encode(http.StatusCreated, s.issueCommentFields(i, c))
}

func (s *Server) mayEdit(c *comment) bool { return c.author == s.viewer() || !s.settings.ReadOnly }

func needsWriteAccess() answer {
	return failure(http.StatusForbidden, "Must have admin rights to Repository.")
}

func (s *Server) updateComment(r *request, body commentRequest) answer {
	for _, i := range s.issuesOf(r.repo) {
		for _, c := range i.comments {
			if c.id != r.integer("comment_id") {
				continue
			}
			if !s.mayEdit(c) {
				return needsWriteAccess()
			}
			if refused := body.check("IssueComment"); refused != nil {
				return refused.answer()
			}
			c.edit(body.Body)
			return encode(http.StatusOK, s.issueCommentFields(i, c))
		}
	}
	return notFound()
}

func (s *Server) createLabel(_ *request, body struct{ Name, Color, Description string }) answer {
	if s.settings.ReadOnly {
		return notFound()
	}
	if slices.Contains(s.labels, body.Name) {
		return (&problem{"Label", "name", "already_exists", ""}).answer()
	}
	s.labels = append(s.labels, body.Name)
	return encode(http.StatusCreated, fields{"id": idOf(body.Name), "name": body.Name})
}

func (s *Server) addLabels(r *request, body struct{ Labels []string }) answer {
	i := s.issueIn(r)
	if i == nil {
		return notFound()
	}
	if s.settings.ReadOnly {
		return needsWriteAccess()
	}
	i.labels = union(i.labels, body.Labels)
	return encode(http.StatusOK, labelFields(i))
}

func union(names, more []string) []string {
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
