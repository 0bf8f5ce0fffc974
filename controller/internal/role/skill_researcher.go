package role

import (
	"errors"

	"gh-factory/skills"
	"gh-factory/skills/profile"
)

// SkillResearcher writes the guidance for polish.
const SkillResearcher = "skill_researcher"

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
