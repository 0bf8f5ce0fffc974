package role

import "errors"

// Refiner says what a change has to do.
const Refiner = "refiner"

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
