package forgetest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// tick gives each change of an issue a second of its own, as GitHub's times are whole seconds.
func (s *Server) tick() string {
	return time.Now().Add(time.Duration(s.newID()-firstID) * time.Second).UTC().Format(time.RFC3339)
}

func actorObject(login string) object {
	return object{"__typename": accountType(login), "login": strings.TrimSuffix(login, botSuffix)}
}

// Label adds a label to an issue.
func (s *Server) Label(number int, name, actor string) error {
	return actOn(s, "issue", s.issue, number, func(i *issue) {
		i.labels = union(i.labels, []string{name})
		s.happen(i, object{"__typename": "LabeledEvent", "label": object{"__typename": "Label", "name": name}, "actor": actorObject(actor)})
	})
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

// Edit replaces the body of an issue or pull request.
func (s *Server) Edit(number int, body, editor string) error {
	return actOn(s, "issue", s.issue, number, func(i *issue) {
		i.edit(body)
		i.editor, i.editedAt = editor, s.tick()
	})
}

// Rename replaces an issue's title.
func (s *Server) Rename(number int, title, editor string) error {
	return actOn(s, "issue", s.issue, number, func(i *issue) {
		i.title = title
		s.happen(i, object{"__typename": "RenamedTitleEvent", "actor": actorObject(editor)})
	})
}

func withHistory(result object, i *issue) object {
	result["timelineItems"], result["lastEditedAt"], result["editor"] = connection("IssueTimelineItems", i.timeline), nil, nil
	if i.editor != "" {
		result["lastEditedAt"], result["editor"] = i.editedAt, actorObject(i.editor)
	}
	return result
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
