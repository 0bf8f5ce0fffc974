package record

import (
	"fmt"
	"slices"
	"time"
)

// FindingStatus is how a finding stands.
type FindingStatus string

// The statuses of a Finding. Only a person dismisses one.
const (
	FindingOpen      FindingStatus = "open"
	FindingFixed     FindingStatus = "fixed"
	FindingWithdrawn FindingStatus = "withdrawn"
	FindingDismissed FindingStatus = "dismissed"
)

// Author is who wrote a revision of a finding.
type Author string

// The authors.
const (
	ByReviewer Author = "reviewer"
	// ByTester stands for a run of a test that the tester wrote.
	ByTester Author = "tester"
	ByPerson Author = "person"
)

// Finding is a point against the change, under an id that lasts for the run.
type Finding struct {
	ID string `json:"id"`
	// Round is 0 for a person's.
	Round int `json:"round"`
	FindingState
	// Revision counts the entries of History, whose last is the present state.
	Revision int               `json:"revision"`
	History  []FindingRevision `json:"history"`
	// Outdated is set on a copy that is shown with a later change, which no longer has its line.
	Outdated bool `json:"-"`
}

// FindingState is all that a revision can change.
type FindingState struct {
	Category string `json:"category"`
	Message  string `json:"message"`
	Evidence string `json:"evidence,omitempty"`
	// Confidence is low, medium or high, or empty when it was not given.
	Confidence string        `json:"confidence,omitempty"`
	Path       string        `json:"path,omitempty"`
	Line       int           `json:"line,omitempty"`
	Blocking   bool          `json:"blocking"`
	Status     FindingStatus `json:"status"`
	// Note is the reason given with the latest disposition or dismissal.
	Note string `json:"note,omitempty"`
}

// FindingRevision is a finding as someone left it.
type FindingRevision struct {
	By Author    `json:"by"`
	At time.Time `json:"at"`
	// Attempts is how many the run had by then.
	Attempts int `json:"attempts"`
	FindingState
}

// Place is path:line, as far as they are known.
func (f FindingState) Place() string {
	if f.Path == "" || f.Line <= 0 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}

// Where is Place, and says when that is outdated.
func (f Finding) Where() string {
	if f.Outdated {
		return f.Place() + " (outdated)"
	}
	return f.Place()
}

// RaisedOn is the attempt whose lines the finding's place counts, or nil.
func (r *Run) RaisedOn(f Finding) *Attempt {
	attempts, place := 0, FindingState{Line: -1}
	for _, revision := range f.History {
		if revision.Path != place.Path || revision.Line != place.Line {
			attempts, place = revision.Attempts, revision.FindingState
		}
	}
	made := r.Attempts[:max(0, min(attempts, len(r.Attempts)))]
	return findLast(made, func(a Attempt) bool { return a.Patch != "" })
}

// Blocks reports whether the finding holds the change back.
func (f FindingState) Blocks() bool { return f.Blocking && f.Status == FindingOpen }

// Revise makes the present state a revision.
func (f *Finding) Revise(by Author, attempts int) {
	f.History = append(f.History, FindingRevision{by, time.Now().UTC(), attempts, f.FindingState})
	f.Revision = len(f.History)
}

// FailsNow reports whether the tester's test behind a finding was seen to fail on this attempt.
// In a revision by the tester, the controller sets the confidence from the test's result, and no model does.
func (f Finding) FailsNow(attempt int) bool {
	return slices.ContainsFunc(f.History, func(r FindingRevision) bool {
		return r.By == ByTester && r.Attempts == attempt && r.Status == FindingOpen && r.Confidence == "high"
	})
}

// LastByPerson is nil for a finding that no person has touched.
func (f Finding) LastByPerson() *FindingRevision {
	return findLast(f.History, func(r FindingRevision) bool { return r.By == ByPerson })
}

// Finding returns the one of this id, or nil.
func (r *Run) Finding(id string) *Finding {
	return find(r.Findings, func(f Finding) bool { return f.ID == id })
}

// OpenFindings lists the findings that nobody has closed, advice included.
func (r *Run) OpenFindings() []Finding { return r.findingsThatAre(FindingOpen) }

// DismissedFindings lists those that a person has set aside.
func (r *Run) DismissedFindings() []Finding { return r.findingsThatAre(FindingDismissed) }

func (r *Run) findingsThatAre(status FindingStatus) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Status != status })
}
