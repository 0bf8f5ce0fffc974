package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// answerReviews replies to each request that the revision is about.
func (pub *Publisher) answerReviews(ctx context.Context) error {
	run, err := pub.log.Public()
	if err != nil {
		return err
	}
	p, replies, github, ref := run.Publishing, repliesOf(run), pub.target.GitHub, pub.pullReference()
	for _, feedback := range p.Feedback {
		if feedback.Check != "" || feedback.IsNote() {
			continue
		}
		said := replies[feedback.ID]
		answer := page.Answer{Text: cmp.Or(said.Text, role.Of(run).Implementation.Summary), Declined: said.Declined, Offered: p.Guest != nil && p.Guest.Offered != ""}
		if len(p.Commits) > 0 && !answer.Offered {
			answer.Commit = p.Head
		}
		if feedback.Thread == 0 {
			answer.Quoted = feedback.URL
		}
		text, err := page.Reply(answer)
		switch {
		case err != nil:
		case feedback.Conversation:
			err = github.Answer(ctx, ref, feedback.Comment, text)
		default:
			err = github.Reply(ctx, ref, feedback.Thread, feedback.Comment, text)
		}
		if err == nil && run.Settings.PullRequest.ResolveThreads && feedback.Thread != 0 && answer.Commit != "" && !answer.Declined {
			err = pub.resolve(ctx, feedback)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resolve believes git over the implementer: the commit must have changed the thread's file.
func (pub *Publisher) resolve(ctx context.Context, feedback record.Feedback) error {
	t, p := pub.target, pub.run.Publishing
	changed, err := t.Staging.ChangedBy(ctx, p.Head)
	if err != nil || !slices.Contains(changed, feedback.Path) {
		return err
	}
	if err := t.GitHub.Resolve(ctx, pub.pullReference(), feedback.Thread, feedback.Comment); err != nil {
		pub.log.Warn("a thread that was fixed stays open: " + err.Error())
	}
	return context.Cause(ctx)
}

// repliesOf takes the implementer's last word on each piece of feedback.
func repliesOf(run *record.Run) map[string]role.Reply {
	replies := map[string]role.Reply{}
	for _, invocation := range run.Finished(role.Implementer) {
		var said role.Implementation
		_ = json.Unmarshal(invocation.Artifact, &said) // It was validated when it was submitted.
		for _, reply := range said.Replies {
			replies[reply.ID] = reply
		}
	}
	return replies
}
