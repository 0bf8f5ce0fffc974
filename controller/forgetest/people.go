package forgetest

import (
	"errors"
	"fmt"
	"slices"
)

// act does what a person does on the website, with the pull requests up to date.
func (s *Server) act(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.followBranches(); err != nil {
		return err
	}
	return do()
}

// actOn changes what find returns for the number, and fails when that is nil.
func actOn[T any](s *Server, kind string, find func(int) *T, number int, change func(*T)) error {
	return s.act(func() error {
		found := find(number)
		if found == nil {
			return fmt.Errorf("there is no %s %d", kind, number)
		}
		change(found)
		return nil
	})
}

func (s *Server) thread(number int) *thread { return numbered(s.threads, number) }

// OpenIssue takes the next number, which issues and pull requests share.
func (s *Server) OpenIssue(author, title, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addIssue(author, title, body)
}

// OpenPull opens a maintainer's pull request into the default branch.
func (s *Server) OpenPull(head, title, body string) error {
	return s.act(func() error {
		if _, refused := s.openPull(maintainer, pullRequest{Title: title, Body: body, Head: head, Base: s.defaultBranch}); refused != nil {
			return refused
		}
		return s.followBranches()
	})
}

// Comment adds to the conversation of an issue or pull request.
func (s *Server) Comment(number int, author, body string) error {
	return actOn(s, "issue", s.issue, number, func(i *issue) { s.addComment(i, author, body) })
}

// Label adds a label to an issue.
func (s *Server) Label(number int, name, actor string) error {
	return actOn(s, "issue", s.issue, number, func(i *issue) {
		i.labels = union(i.labels, []string{name})
		s.happen(i, object{"__typename": "LabeledEvent", "label": object{"__typename": "Label", "name": name}, "actor": actorObject(actor)})
	})
}

// Edit replaces the body of an issue or pull request.
func (s *Server) Edit(number int, body, editor string) error {
	return actOn(s, "issue", s.issue, number, func(i *issue) {
		if i.edits == nil {
			i.edits = []object{{"__typename": "UserContentEdit", "editedAt": i.created, "deletedAt": nil, "diff": i.body}}
		}
		i.edit(body)
		i.editor, i.editedAt = editor, s.tick()
		i.edits = append([]object{{"__typename": "UserContentEdit", "editedAt": i.editedAt, "deletedAt": nil, "diff": body}}, i.edits...)
	})
}

// Rename replaces an issue's title.
func (s *Server) Rename(number int, title, editor string) error {
	return actOn(s, "issue", s.issue, number, func(i *issue) {
		s.happen(i, object{"__typename": "RenamedTitleEvent", "actor": actorObject(editor), "previousTitle": i.title})
		i.title = title
	})
}

// CloseIssue closes an issue or pull request.
func (s *Server) CloseIssue(number int) error {
	return actOn(s, "issue", s.issue, number, func(i *issue) { i.closed = true })
}

// Review submits a review of the pull request's head.
func (s *Server) Review(number int, author, state, body string) error {
	if states := []string{"APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED", "PENDING"}; !slices.Contains(states, state) {
		return fmt.Errorf("a review's state is one of %s", states)
	}
	return actOn(s, "pull request", s.pull, number, func(i *issue) { s.addReview(i, author, state, body) })
}

// OpenThread comments on a line of the pull request's head. Threads are numbered from 1 across the server.
func (s *Server) OpenThread(number int, author, path string, line int, body string) error {
	if line < 1 {
		return errors.New("lines are numbered from 1")
	}
	return s.OpenThreadAt(number, author, Place{Path: path, First: line, Last: line}, body)
}

// OpenThreadAt is OpenThread for any place.
func (s *Server) OpenThreadAt(number int, author string, at Place, body string) error {
	return actOn(s, "pull request", s.pull, number, func(i *issue) {
		t := &thread{pull: i, Place: at, commit: i.pull.headSHA}
		t.text = s.textNow(t)
		s.addToThread(t, author, body)
		s.threads = append(s.threads, t)
	})
}

// Reply adds to a thread.
func (s *Server) Reply(number int, author, body string) error {
	return actOn(s, "thread", s.thread, number, func(t *thread) { s.addToThread(t, author, body) })
}

// EditThread replaces a thread's first comment.
func (s *Server) EditThread(number int, body string) error {
	return actOn(s, "thread", s.thread, number, func(t *thread) { t.comments[0].body, t.comments[0].updated = body, s.tick() })
}

// Resolve marks a thread as resolved.
func (s *Server) Resolve(number int) error {
	return actOn(s, "thread", s.thread, number, func(t *thread) { t.resolved = true })
}
