package role

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"gh-factory/controller/record"
)

// Reviewer approves a change, or holds it back.
const Reviewer = "reviewer"

// Review is the reviewer's artifact.
type Review struct {
	Approved       bool            `json:"approved"`
	Summary        string          `json:"summary,omitempty" jsonschema:"Your verdict in a sentence or two"`
	Findings       []ReviewFinding `json:"findings,omitempty" jsonschema:"New ones only"`
	Dispositions   []Disposition   `json:"dispositions,omitempty" jsonschema:"One for each open finding of earlier rounds"`
	Justifications []Justification `json:"justifications,omitempty" jsonschema:"One for each weakened check that the task calls for"`
}

// ReviewFinding is a Finding that may hold the change back.
type ReviewFinding struct {
	Finding
	Blocking   *bool  `json:"blocking,omitempty" jsonschema:"false for advice"`
	Evidence   string `json:"evidence,omitempty" jsonschema:"The code or output that shows it"`
	Confidence string `json:"confidence,omitempty"`
}

// Justification says why the task calls for a weakened check.
type Justification struct {
	ID     string `json:"id"`
	Reason string `json:"reason" jsonschema:"What in the task calls for it"`
}

// Justification is empty for a weakening that the review does not justify.
func (r Review) Justification(id string) string {
	for _, justification := range r.Justifications {
		if justification.ID == id {
			return strings.TrimSpace(justification.Reason)
		}
	}
	return ""
}

func (r Review) checkJustifications(brief Brief) (problems []error) {
	var weakened []record.Weakening
	if brief.Previous != nil && brief.Previous.Proof != nil {
		weakened = brief.Previous.Proof.Weakened
	}
	for _, justification := range r.Justifications {
		if !slices.ContainsFunc(weakened, func(w record.Weakening) bool { return w.ID == justification.ID }) {
			problems = append(problems, fmt.Errorf("justifications: the brief has no weakened check %q", justification.ID))
		}
	}
	for _, weakening := range weakened {
		if r.Approved && !weakening.ByAuthor && r.Justification(weakening.ID) == "" {
			problems = append(problems, fmt.Errorf("approved is true, but %s is not justified: give its reason in justifications, or block it with a finding", weakening.ID))
		}
	}
	return problems
}

// Disposition is what became of an earlier finding.
type Disposition struct {
	ID     string               `json:"id"`
	Status record.FindingStatus `json:"status"`
	Reason string               `json:"reason,omitempty"`
}

// Role implements Artifact.
func (Review) Role() string { return Reviewer }

// Shape implements agent.Shaper.
func (Review) Shape(s *jsonschema.Schema) {
	oneOf(s.Properties["dispositions"].Items, "status", record.FindingFixed, record.FindingOpen, record.FindingWithdrawn)
	oneOf(s.Properties["findings"].Items, "confidence", "low", "medium", "high")
}

// Blocks reports whether the reviewer means a new finding to block. Where it
// does not say, the findings of a rejection do, and so does one about security.
func (r Review) Blocks(f ReviewFinding) bool {
	if f.Blocking != nil {
		return *f.Blocking
	}
	return !r.Approved || f.IsSecurity()
}

func (r Review) check(brief Brief) error {
	problems := r.checkJustifications(brief)
	var blocking []string
	for i, finding := range r.Findings {
		name := fmt.Sprintf("findings[%d]", i)
		problems = append(problems, needText(name+".message", finding.Message))
		if r.Blocks(finding) {
			blocking = append(blocking, name)
		}
	}
	undisposed := slices.Clone(brief.Findings)
	for _, disposition := range r.Dispositions {
		i := slices.IndexFunc(undisposed, func(f record.Finding) bool { return f.ID == disposition.ID })
		if i < 0 {
			problems = append(problems, fmt.Errorf("dispositions: %q is not an open finding, or is listed twice", disposition.ID))
			continue
		}
		if undisposed[i].LastByPerson() != nil && disposition.Status == record.FindingWithdrawn {
			problems = append(problems, fmt.Errorf("dispositions: a person stands behind %s, so it is fixed or open", disposition.ID))
		}
		if disposition.Status == record.FindingFixed && brief.Previous != nil && undisposed[i].FailsNow(brief.Previous.Number) {
			problems = append(problems, fmt.Errorf("dispositions: the test of %s fails on this change, so it is open or withdrawn", disposition.ID))
		}
		if undisposed[i].Blocking && disposition.Status == record.FindingOpen {
			blocking = append(blocking, disposition.ID)
		}
		undisposed = slices.Delete(undisposed, i, i+1)
	}
	for _, finding := range undisposed {
		problems = append(problems, fmt.Errorf("dispositions must say what became of %s", finding.ID))
	}
	switch {
	case r.Approved && len(blocking) > 0:
		problems = append(problems, fmt.Errorf("approved is true, but a blocking finding is open: %s", strings.Join(blocking, ", ")))
	case !r.Approved && len(blocking) == 0 && len(undisposed) == 0:
		problems = append(problems, errors.New("approved is false, but no blocking finding is open: add one, or approve"))
	}
	return errors.Join(problems...)
}
