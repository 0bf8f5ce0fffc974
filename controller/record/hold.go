package record

import (
	"slices"
	"time"
)

// Cause is why a run needs a person.
type Cause string

// The causes of a Hold.
const (
	CauseQuestions    Cause = "questions"
	CauseDeclined     Cause = "declined"
	CauseRisk         Cause = "risk"
	CauseBlocked      Cause = "blocked"
	CauseGate         Cause = "gate"
	CauseProof        Cause = "proof"
	CauseAttempts     Cause = "attempts"
	CauseReviewRounds Cause = "review_rounds"
	CauseBudget       Cause = "budget"
	CausePullRequest  Cause = "pull_request"
	CauseCI           Cause = "ci"
	CauseBreakdown    Cause = "breakdown"
	CauseTasks        Cause = "tasks"
)

// Hold keeps a run from going on until a person responds.
type Hold struct {
	Cause     Cause    `json:"cause"`
	Reason    string   `json:"reason"`
	Questions []string `json:"questions,omitempty"`
	// Subjects are what resume --approve would approve. There are none when approval cannot lift the hold.
	Subjects []string `json:"subjects,omitempty"`
}

// Approval is a person's yes to a plan or to something that a gate stopped.
type Approval struct {
	Subject string    `json:"subject"`
	At      time.Time `json:"at"`
}

// Approved reports whether a person approved the subject.
func (r *Run) Approved(subject string) bool {
	return slices.ContainsFunc(r.Approvals, func(a Approval) bool { return a.Subject == subject })
}
