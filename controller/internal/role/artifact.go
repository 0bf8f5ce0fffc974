package role

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"gh-factory/controller/record"
)

// Artifact is what a role hands in.
type Artifact interface {
	// Role names the role that owes it.
	Role() string
	// check finds what a schema cannot: contradictions within the artifact, or with the brief.
	check(Brief) error
}

// CheckArtifacts names each of a run's artifacts that is damaged.
func CheckArtifacts(run *record.Run) (problems error) {
	for _, r := range roles() {
		if raw := run.Artifact(r.name); raw != nil {
			if err := r.decode(raw); err != nil {
				problems = errors.Join(problems, fmt.Errorf("the %s's result in run %s is damaged: %w", r.name, run.ID, err))
			}
		}
	}
	return problems
}

// Latest is the last A that its role handed in, or what stands in for it. It is nil until there is any.
func Latest[A Artifact](run *record.Run) (artifact *A) {
	var zero A
	_ = json.Unmarshal(run.Artifact(zero.Role()), &artifact) // A damaged one stops a run as it is taken up.
	return artifact
}

// Artifacts are those that many stages read. Any other is to be had from Latest.
type Artifacts struct {
	Triage         *Assessment
	Spec           *Specification
	Research       *Research
	Plan           *Plan
	Implementation *Implementation
	TestReport     *TestReport
	Breakdown      *Breakdown
}

// Of gives the latest of each.
func Of(run *record.Run) Artifacts {
	return Artifacts{
		Triage: Latest[Assessment](run), Spec: Latest[Specification](run), Research: Latest[Research](run), Plan: Latest[Plan](run),
		Implementation: Latest[Implementation](run), TestReport: Latest[TestReport](run), Breakdown: Latest[Breakdown](run),
	}
}

// StandIns encodes artifacts that no role wrote, by role.
func StandIns(artifacts ...Artifact) map[string]json.RawMessage {
	encoded := map[string]json.RawMessage{}
	for _, artifact := range artifacts {
		encoded[artifact.Role()], _ = json.Marshal(artifact) // They hold only text, numbers and lists.
	}
	return encoded
}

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
