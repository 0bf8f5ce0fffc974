package role

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Planner says how a change is to be made, and which files it may touch.
const Planner = "planner"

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
