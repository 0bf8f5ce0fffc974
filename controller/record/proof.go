package record

import (
	"fmt"
	"slices"
	"strings"
)

// ProofStatus says whether the tests catch a change.
type ProofStatus string

// The statuses of a Proof.
const (
	// Proven means that a new or changed test fails on the base and passes on the change.
	Proven ProofStatus = "proven"
	// ProvenByBuild means that such a test merely does not compile, import or find what it calls on the base.
	ProvenByBuild ProofStatus = "proven_by_build"
	Unproven      ProofStatus = "unproven"
	NotApplicable ProofStatus = "not_applicable"
)

// Strength orders the statuses. It is 0 for those that prove nothing.
func (s ProofStatus) Strength() int { return slices.Index([]ProofStatus{ProvenByBuild, Proven}, s) + 1 }

// Proof is what the controller measured of a tree's tests, against a base commit.
type Proof struct {
	Status  ProofStatus `json:"status"`
	Reason  string      `json:"reason"`
	BaseSHA string      `json:"base_sha"`
	Tree    string      `json:"tree"`
	// Kind is triage's. Only a bug or a feature has to be proven.
	Kind string `json:"kind"`
	// Tests fail on the base, and pass on the change.
	Tests    []Witness   `json:"tests"`
	Weakened []Weakening `json:"weakened"`
	// Concerns are what the tests leave open. Reach is nil when neither coverage nor mutants were tried.
	Concerns []Concern `json:"concerns"`
	Reach    *Reach    `json:"reach,omitempty"`
	// Inconclusive are the causes for which the results may not be whole. Obscured is set when one of them is why the change is unproven.
	Inconclusive []string `json:"inconclusive,omitempty"`
	Obscured     bool     `json:"obscured,omitempty"`
	// Before and After count the tests of all commands. They are nil when none gave a result for each test.
	Before *TestCounts `json:"before"`
	After  *TestCounts `json:"after"`
	// These name tests, or commands that gave only an exit status. Mended (fixed) failed on the base, and now pass.
	NewFailures    []string `json:"new_failures"`
	AlreadyFailing []string `json:"already_failing"`
	Mended         []string `json:"mended"`
	Flaky          []string `json:"flaky"`
	Omitted        Omitted  `json:"omitted,omitzero"`
	// Seconds is the time of all of the proof's runs.
	Seconds float64 `json:"seconds"`
}

// Witness is a test that catches the change.
type Witness struct {
	Name string `json:"name"`
	// Failure is the start of what it says on the base.
	Failure string `json:"failure"`
	// ExitStatus is set when Name is a command, of which no more is known.
	ExitStatus bool `json:"exit_status,omitempty"`
}

// WeakeningKind is a way in which a change checks less than its base.
type WeakeningKind string

// The kinds of Weakening.
const (
	WeakenedDeleted      WeakeningKind = "deleted"
	WeakenedSkipped      WeakeningKind = "skipped"
	WeakenedNotCollected WeakeningKind = "not_collected"
	// WeakenedAssertion is a test whose version of the base fails on the change.
	WeakenedAssertion  WeakeningKind = "assertion"
	WeakenedDefinition WeakeningKind = "definition"
	// WeakenedLoosened is a test or a helper that still passes, and checks less.
	WeakenedLoosened   WeakeningKind = "loosened"
	WeakenedSuppressed WeakeningKind = "suppressed"
	// WeakenedFailure is a test that already failed, and now fails for another reason.
	WeakenedFailure WeakeningKind = "failure"
)

// Weakening is one thing that the reviewer has to justify from the task.
type Weakening struct {
	ID   string        `json:"id"`
	Kind WeakeningKind `json:"kind"`
	// Subject is a test, a group of them, a command, or a part of a file.
	Subject       string `json:"subject"`
	Path          string `json:"path"`
	Line          int    `json:"line,omitempty"`
	Detail        string `json:"detail"`
	Justification string `json:"justification"`
	// ByAuthor is set where a person's own commits did it, which a revision of their pull request does not judge.
	ByAuthor bool `json:"by_author,omitempty"`
}

// What words the weakening, without its subject.
func (w Weakening) What() string {
	return map[WeakeningKind]string{
		WeakenedDeleted: "deleted", WeakenedSkipped: "newly skipped", WeakenedNotCollected: "no longer collected",
		WeakenedAssertion: "its old version fails", WeakenedDefinition: "edited",
		WeakenedLoosened: "checks less", WeakenedSuppressed: "turned off here", WeakenedFailure: "fails for another reason",
	}[w.Kind]
}

// Sentence says what happened to the subject.
func (w Weakening) Sentence() string {
	sentences := map[WeakeningKind]string{
		WeakenedDeleted: "The change deletes %s", WeakenedSkipped: "The change skips %s", WeakenedNotCollected: "The change keeps %s from being run",
		WeakenedAssertion: "The old version of %s fails on this change", WeakenedDefinition: "The change edits a check, %s",
		WeakenedLoosened: "The change loosens %s", WeakenedSuppressed: "The change turns a check off in %s", WeakenedFailure: "%s already failed, and now fails for another reason",
	}
	if w.Path == "" {
		sentences[WeakenedAssertion] = "With the base's test files, %s fails on this change" // It is a command, or a group of tests.
	}
	return fmt.Sprintf(sentences[w.Kind], w.Subject) + strings.TrimRight(": "+w.Detail, ":. ") + "."
}

// TestCounts leave out a test that has cases, and count those.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

func (c *TestCounts) String() string {
	if c == nil {
		return "not counted"
	}
	text := fmt.Sprintf("%d passed", c.Passed)
	if c.Failed > 0 {
		text += fmt.Sprintf(", %d failed", c.Failed)
	}
	if c.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", c.Skipped)
	}
	return text
}

// Missing reports whether the change needs a proof, and has none.
func (p *Proof) Missing() bool {
	return p.Status == Unproven && (p.Kind == "bug" || p.Kind == "feature")
}

// AtFault reports whether the proof is missing for a cause that the change's author can mend.
func (p *Proof) AtFault() bool { return p.Missing() && !p.Obscured }

// Unjustified lists the weakenings that nobody has justified.
func (p *Proof) Unjustified() []Weakening {
	return slices.DeleteFunc(slices.Clone(p.Weakened), func(w Weakening) bool { return w.Justification != "" || w.ByAuthor })
}

// Verdict is the status in words.
func (p *Proof) Verdict() string {
	if p.Obscured {
		return "inconclusive"
	}
	return strings.ReplaceAll(string(p.Status), "_", " ")
}

// Evidence is a row of a proof's table. Name is empty for a row that is about no one test.
type Evidence struct{ What, Name, Base, Change string }

// Table is the proof at a glance. It leaves out no weakening.
func (p *Proof) Table() (rows []Evidence) {
	const most = 5
	add := func(what string, names []string, base, change string) {
		for _, name := range names[:min(len(names), most)] {
			rows = append(rows, Evidence{what, name, base, change})
		}
		if len(names) > most {
			rows = append(rows, Evidence{"and more", "", base, change})
		}
	}
	var catching []string
	what, red := "Catches the change", "fails"
	for _, test := range p.Tests {
		if catching = append(catching, test.Name); test.ExitStatus {
			what = "Catches it, by exit status"
		}
	}
	if p.Status == ProvenByBuild {
		red = "does not build or import"
	}
	add(what, catching, red, "passes")
	add("Newly fails", p.NewFailures, "no failure", "fails")
	for _, w := range p.Weakened {
		row := Evidence{"Weakened", w.Subject, "checked", w.What() + "; not justified"}
		if w.ByAuthor {
			row.Change = w.What() + ", in the author's own commits"
		} else if w.Justification != "" {
			row.Change = w.What() + "; justified: " + w.Justification
		}
		rows = append(rows, row)
	}
	add("Flaky", p.Flaky, "no failure", "failed, then passed")
	add("Now passes", p.Mended, "fails", "passes")
	add("Already failing", p.AlreadyFailing, "fails", "fails")
	return append(append(rows, p.Reach.rows()...), Evidence{"All tests", "", p.Before.String(), p.After.String()})
}
