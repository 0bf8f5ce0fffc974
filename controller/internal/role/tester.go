package role

import (
	"errors"
	"fmt"
	"strings"
)

// Tester tries to break a change.
const Tester = "tester"

// Finding is a fault that the tester or the reviewer saw.
type Finding struct {
	Category string `json:"category" jsonschema:"correctness, security, tests, scope, compatibility or maintainability"`
	Message  string `json:"message" jsonschema:"What is wrong, the case that shows it, and the fix"`
	Path     string `json:"path,omitempty"`
	Line     int    `json:"line,omitempty" jsonschema:"In the changed file"`
}

// IsSecurity reports whether the finding is about security.
func (f Finding) IsSecurity() bool {
	return strings.Contains(strings.ToLower(f.Category), "security")
}

// TestReport is the tester's artifact.
type TestReport struct {
	Passed   bool      `json:"passed"`
	Findings []Finding `json:"findings,omitempty"`
	Tests    []string  `json:"tests,omitempty" jsonschema:"Test files that you wrote, for the controller to run"`
}

// Role implements Artifact.
func (TestReport) Role() string { return Tester }

func (t TestReport) check(brief Brief) error {
	const mostTests = 10
	if !t.Passed && len(t.Findings)+len(t.Tests) == 0 {
		return errors.New("passed is false, so findings must say what falls short")
	} else if len(t.Tests) > mostTests {
		return fmt.Errorf("tests may name %d files at most", mostTests)
	}
	var problems []error
	for _, file := range t.Tests {
		if _, err := brief.ReadTest(file); err != nil {
			problems = append(problems, fmt.Errorf("tests: %w", err))
		}
	}
	for i, finding := range t.Findings {
		problems = append(problems, needText(fmt.Sprintf("findings[%d].message", i), finding.Message))
	}
	return errors.Join(problems...)
}
