package role

import (
	"errors"

	"github.com/google/jsonschema-go/jsonschema"
)

// Triage decides whether a task can go ahead, and sizes it.
const Triage = "triage"

// Decision is triage's answer to a task.
type Decision string

// The decisions.
const (
	Accept  Decision = "accept"
	Ask     Decision = "ask"
	Decline Decision = "decline"
)

// Assessment is triage's artifact.
type Assessment struct {
	Decision      Decision `json:"decision"`
	Kind          string   `json:"kind"`
	Complexity    string   `json:"complexity"`
	Risk          string   `json:"risk"`
	NeedsResearch bool     `json:"needs_research,omitempty"`
	Summary       string   `json:"summary" jsonschema:"What the task comes to, or why you decline"`
	Questions     []string `json:"questions,omitempty"`
	Files         []string `json:"files,omitempty" jsonschema:"What later roles need to see, as path:first-last"`
}

// Role implements Artifact.
func (Assessment) Role() string { return Triage }

// Shape implements agent.Shaper.
func (Assessment) Shape(s *jsonschema.Schema) {
	oneOf(s, "decision", Accept, Ask, Decline)
	oneOf(s, "kind", "bug", "feature", "refactor", "docs", "chore")
	oneOf(s, "complexity", "L0", "L1", "L2", "L3")
	oneOf(s, "risk", risks()...)
}

func (a Assessment) check(Brief) error {
	if a.Decision == Ask {
		return errors.Join(needText("summary", a.Summary), needItems("questions", a.Questions))
	}
	return needText("summary", a.Summary)
}

func risks() []string { return []string{"R0", "R1", "R2", "R3"} }

// RiskMeans words a level of risk as triage is told it.
func RiskMeans(risk string) string {
	return map[string]string{
		"R0": "a change to docs", "R1": "a change to ordinary behaviour", "R2": "a change to auth, migrations, a public API or dependencies",
		"R3": "work on production or secrets, or destructive work",
	}[risk]
}
