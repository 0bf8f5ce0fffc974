package role

import (
	"errors"

	"github.com/google/jsonschema-go/jsonschema"
)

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
}

// Role implements Artifact.
func (Implementation) Role() string { return Implementer }

// Shape implements agent.Shaper.
func (Implementation) Shape(s *jsonschema.Schema) {
	oneOf(s, "outcome", Changed, NoChangeNeeded, Blocked)
}

func (i Implementation) check(Brief) error {
	if i.Outcome == Changed {
		return errors.Join(needText("title", i.Title), needText("summary", i.Summary))
	}
	return needText("summary", i.Summary)
}
