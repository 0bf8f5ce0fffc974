package role

import (
	"errors"
	"fmt"
)

// Researcher establishes the facts that a plan needs.
const Researcher = "researcher"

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
