package role

import (
	"errors"

	"github.com/google/jsonschema-go/jsonschema"

	"gh-factory/skills"
	"gh-factory/skills/profile"
)

// Polishing is the artifact of the implementer's polish pass.
type Polishing struct{ Implementation }

// Role implements Artifact.
func (Polishing) Role() string { return Polisher }

// Shape implements agent.Shaper.
func (p Polishing) Shape(s *jsonschema.Schema) {
	p.Implementation.Shape(s)
	delete(s.Properties, "replies")
}

// Study is all that the skill researcher is told.
type Study struct {
	Profile profile.Normalized `json:"profile"`
	Sources skills.Sources     `json:"sources"`
	// Validate judges guidance by what has been fetched so far.
	Validate func([]skills.Advice) error `json:"-"`
}

// Guidance is the skill researcher's artifact.
type Guidance struct {
	Guidance    []skills.Advice `json:"guidance,omitempty"`
	Unavailable string          `json:"unavailable,omitempty" jsonschema:"Only when there is no guidance: why"`
}

// Role implements Artifact.
func (Guidance) Role() string { return SkillResearcher }

func (g Guidance) check(brief Brief) error {
	if len(g.Guidance) > 0 {
		return brief.Study.Validate(g.Guidance)
	}
	if needText("unavailable", g.Unavailable) != nil {
		return errors.New("give guidance, or say in unavailable why there is none")
	}
	return nil
}
