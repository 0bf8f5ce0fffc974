package record

import (
	"fmt"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"
)

// ConcernKind is a way in which the tests leave part of a change open.
type ConcernKind string

// The kinds of Concern.
const (
	ConcernUncovered   ConcernKind = "uncovered"
	ConcernHunk        ConcernKind = "unproven_hunk"
	ConcernMutant      ConcernKind = "mutant"
	ConcernHollow      ConcernKind = "hollow_test"
	ConcernSpecialCase ConcernKind = "special_case"
	ConcernUnused      ConcernKind = "unused"
	ConcernTestOnly    ConcernKind = "test_only"
)

// Concern is a place in a change that is worth a maintainer's glance. It blocks nothing by itself.
type Concern struct {
	Kind   ConcernKind `json:"kind"`
	Path   string      `json:"path"`
	Line   int         `json:"line"`
	Detail string      `json:"detail"`
}

// Place is the file and the line.
func (c Concern) Place() string { return fmt.Sprintf("%s:%d", c.Path, c.Line) }

func (c Concern) String() string { return c.Place() + ": " + c.Detail }

// Reach is how much of a change the tests were shown to hold in place.
type Reach struct {
	// Lines are the changed ones that could be tested and were measured. Tests ran the Covered ones.
	Lines   int `json:"lines"`
	Covered int `json:"covered"`
	// Unmeasured are the files of which no coverage is known.
	Unmeasured []string `json:"unmeasured,omitempty"`
	// Tried counts the undone hunks and the mutants that built, and Survived those on which no test failed.
	Tried     int  `json:"tried"`
	Survived  int  `json:"survived"`
	OutOfTime bool `json:"out_of_time,omitempty"`
	// Omitted counts the hunks with uncovered lines that are not among the concerns.
	Omitted int `json:"omitted,omitempty"`
}

func (r *Reach) rows() (rows []Evidence) {
	if r == nil {
		return nil
	}
	var covered []string
	if r.Lines > 0 {
		covered = append(covered, fmt.Sprintf("%d of %d run", r.Covered, r.Lines))
	}
	if r.Omitted > 0 {
		covered = append(covered, text.Pluralize(r.Omitted, "more hunk")+" with lines that do not")
	}
	if len(r.Unmeasured) > 0 {
		covered = append(covered, "not measured in "+text.Pluralize(len(r.Unmeasured), "file"))
	}
	if len(covered) > 0 {
		rows = append(rows, Evidence{What: "Changed lines", Change: strings.Join(covered, "; ")})
	}
	var tried []string
	if r.Tried > 0 {
		tried = append(tried, fmt.Sprintf("%d of %d caught", r.Tried-r.Survived, r.Tried))
	}
	if r.OutOfTime {
		tried = append(tried, "stopped at timeouts.mutation")
	}
	if len(tried) > 0 {
		rows = append(rows, Evidence{What: "Mutants of the change", Change: strings.Join(tried, "; ")})
	}
	return rows
}
