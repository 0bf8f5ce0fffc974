package role

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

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

// Specification is the refiner's artifact.
type Specification struct {
	Problem            string   `json:"problem"`
	AcceptanceCriteria []string `json:"acceptance_criteria" jsonschema:"Observable outcomes, each one testable"`
	Constraints        []string `json:"constraints,omitempty"`
	Assumptions        []string `json:"assumptions,omitempty"`
}

// Role implements Artifact.
func (Specification) Role() string { return Refiner }

func (s Specification) check(Brief) error {
	return errors.Join(needText("problem", s.Problem), needItems("acceptance_criteria", s.AcceptanceCriteria))
}

// Research is the researcher's artifact.
type Research struct {
	Findings    []Fact `json:"findings"`
	Uncertainty string `json:"uncertainty,omitempty" jsonschema:"What you could not establish"`
}

// Fact is a claim with its evidence.
type Fact struct {
	Claim    string `json:"claim"`
	Evidence string `json:"evidence" jsonschema:"path:line and what it shows"`
}

// Role implements Artifact.
func (Research) Role() string { return Researcher }

func (r Research) check(Brief) error {
	var problems []error
	for i, fact := range r.Findings {
		problems = append(problems, needText(fmt.Sprintf("findings[%d].evidence", i), fact.Evidence))
	}
	return errors.Join(problems...)
}

// Plan is the planner's artifact.
type Plan struct {
	Summary      string   `json:"summary"`
	Steps        []string `json:"steps"`
	Scope        []string `json:"scope" jsonschema:"Every file or folder that may change, tests and docs included; no wildcards"`
	TestStrategy string   `json:"test_strategy"`
	Dependencies []string `json:"dependencies,omitempty" jsonschema:"Each package to add, change or remove, by its exact name, with version and reason"`
	Risk         string   `json:"risk,omitempty" jsonschema:"Only when higher than triage judged"`
}

// Role implements Artifact.
func (Plan) Role() string { return Planner }

// Shape implements agent.Shaper.
func (Plan) Shape(s *jsonschema.Schema) { oneOf(s, "risk", risks()...) }

func (p Plan) check(Brief) error {
	problems := []error{needText("summary", p.Summary), needItems("steps", p.Steps), needItems("scope", p.Scope), needText("test_strategy", p.TestStrategy)}
	// Any entry makes the plan R2 and offers the install tool.
	if slices.ContainsFunc(p.Dependencies, saysNothing) {
		problems = append(problems, errors.New("each entry of dependencies must name a package: give an empty list when there is none"))
	}
	return errors.Join(append(problems, checkScope(p.Scope))...)
}

func checkScope(scope []string) error {
	var problems []error
	for _, prefix := range scope {
		if path.IsAbs(prefix) || slices.Contains(strings.Split(prefix, "/"), "..") || strings.Contains(prefix, "*") {
			problems = append(problems, fmt.Errorf("scope %q must be a file or folder relative to the repository's root, without wildcards", prefix))
		}
	}
	return errors.Join(problems...)
}

func saysNothing(entry string) bool {
	return slices.Contains([]string{"", "none", "n/a"}, strings.ToLower(strings.Trim(entry, " \t\n.-")))
}

func risks() []string { return []string{"R0", "R1", "R2", "R3"} }

func oneOf[S ~string](s *jsonschema.Schema, field string, values ...S) {
	for _, value := range values {
		s.Properties[field].Enum = append(s.Properties[field].Enum, string(value))
	}
}

func needText(field, text string) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s must not be empty", field)
	}
	return nil
}

func needItems(field string, items []string) error {
	if len(items) == 0 || slices.ContainsFunc(items, func(item string) bool { return strings.TrimSpace(item) == "" }) {
		return fmt.Errorf("%s needs at least one entry, and no empty one", field)
	}
	return nil
}

// RiskMeans words a level of risk as triage is told it.
func RiskMeans(risk string) string {
	return map[string]string{
		"R0": "a change to docs", "R1": "a change to ordinary behaviour", "R2": "a change to auth, migrations, a public API or dependencies",
		"R3": "work on production or secrets, or destructive work",
	}[risk]
}
