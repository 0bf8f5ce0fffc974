package role

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"gh-factory/controller/record"
)

// Implementer makes the change.
const Implementer = "implementer"

// Outcome is how the implementer says that its turn ended.
type Outcome string

// The outcomes.
const (
	Changed        Outcome = "changed"
	NoChangeNeeded Outcome = "no_change_needed"
	Blocked        Outcome = "blocked"
)

// Implementation is the implementer's artifact. The changed files come from git, not from here.
type Implementation struct {
	Outcome Outcome `json:"outcome"`
	Title   string  `json:"title,omitempty" jsonschema:"Commit subject for the whole change: imperative, under 72 characters"`
	Summary string  `json:"summary" jsonschema:"For a maintainer: what the whole change does and why, or why you stopped"`
	Replies []Reply `json:"replies,omitempty" jsonschema:"One for each review comment in the brief"`
}

// Reply is posted under a review comment.
type Reply struct {
	ID       string `json:"id"`
	Text     string `json:"text" jsonschema:"To its author: what you changed, or why you did not"`
	Declined bool   `json:"declined,omitempty" jsonschema:"Set when nothing was changed for it"`
}

// Role implements Artifact.
func (Implementation) Role() string { return Implementer }

// Shape implements agent.Shaper.
func (Implementation) Shape(s *jsonschema.Schema) {
	oneOf(s, "outcome", Changed, NoChangeNeeded, Blocked)
}

func (i Implementation) check(brief Brief) error {
	for _, reply := range i.Replies {
		if !slices.ContainsFunc(brief.Feedback, func(f record.Feedback) bool { return f.ID == reply.ID }) {
			return fmt.Errorf("replies: the brief has no comment %q", reply.ID)
		}
	}
	if i.Outcome == Changed {
		return errors.Join(needText("title", i.Title), needText("summary", i.Summary))
	}
	return needText("summary", i.Summary)
}
