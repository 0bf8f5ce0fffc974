package record

import "slices"

// AttemptStatus is what became of an attempt.
type AttemptStatus string

// The statuses of an Attempt.
const (
	AttemptPending   AttemptStatus = "pending"
	AttemptApproved  AttemptStatus = "approved"
	AttemptBlocked   AttemptStatus = "blocked"
	AttemptNotNeeded AttemptStatus = "no_change_needed"
	AttemptEmpty     AttemptStatus = "empty"
	// AttemptInterrupted holds the edits of a conversation that a cap stopped. It does not count as an attempt.
	AttemptInterrupted AttemptStatus = "interrupted"
	// AttemptStalled means that it left a refused change as it was, or kept repeating a failing call.
	AttemptStalled      AttemptStatus = "stalled"
	AttemptGateFailed   AttemptStatus = "gate_failed"
	AttemptChecksFailed AttemptStatus = "checks_failed"
	AttemptUnproven     AttemptStatus = "unproven"
	// AttemptQuestioned means that its proof raised concerns, which the next attempt answers.
	AttemptQuestioned AttemptStatus = "questioned"
	AttemptRejected   AttemptStatus = "rejected"
)

// Failed reports whether the status counts towards escalating the implementer.
func (s AttemptStatus) Failed() bool {
	return slices.Contains([]AttemptStatus{AttemptEmpty, AttemptStalled, AttemptGateFailed, AttemptChecksFailed, AttemptRejected}, s)
}

// SentBackByProof reports whether the status is that of a task's one repair for its proof.
func (s AttemptStatus) SentBackByProof() bool { return s == AttemptUnproven || s == AttemptQuestioned }

// Attempt is one turn of the implementer. Its candidate (Parent, Tree, Patch)
// never changes, and every verdict here is about that tree.
type Attempt struct {
	Number  int           `json:"number"`
	Model   string        `json:"model"`
	Status  AttemptStatus `json:"status"`
	Title   string        `json:"title"`
	Summary string        `json:"summary"`
	// Polish marks the one that simplified a green change. It does not count as an attempt.
	Polish bool `json:"polish,omitempty"`
	// Carried is set on one that no model made: it names the commits that the change was joined with.
	Carried   string   `json:"carried,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
	// Tasks are those of a project that a carried one brought in.
	Tasks []string `json:"tasks,omitempty"`

	Parent string `json:"parent"`
	Tree   string `json:"tree"`
	// Patch is a file in the run's folder. There is none for an empty change,
	// for one past the size limit, or for one that holds a secret.
	Patch string `json:"patch"`
	// PatchDigest is that of the patch as it was made from Tree. Older records have none.
	PatchDigest string   `json:"patch_digest,omitempty"`
	Files       []string `json:"files"`
	// ChangedLines counts those that the patch adds or removes. Older records have none.
	ChangedLines int `json:"changed_lines,omitempty"`
	// LeftOut are new files that were kept out of the candidate as build output.
	LeftOut []string `json:"left_out,omitempty"`

	Violations []Violation `json:"violations"`
	// Replanned is set when this attempt sent the plan back.
	Replanned bool      `json:"replanned,omitempty"`
	Checks    *CheckRun `json:"checks"`
	Proof     *Proof    `json:"proof"`
	// Tester is nil unless the tester handed in tests of its own.
	Tester *TesterRun `json:"tester,omitempty"`
	Review *Verdict   `json:"review"`
}

// GateName names a gate.
type GateName string

// The gates.
const (
	GateScope        GateName = "scope"
	GateDependencies GateName = "dependencies"
	GateProtected    GateName = "protected"
	GateSecret       GateName = "secret"
	GateSize         GateName = "size"
	GateConflict     GateName = "conflict"
	GateSubmodule    GateName = "submodule"
	GateAltered      GateName = "altered_tree"
)

// Violation is something that a gate stopped.
type Violation struct {
	Gate    GateName `json:"gate"`
	Message string   `json:"message"`
	// Path is the file that is outside the scope, or protected.
	Path string `json:"path,omitempty"`
	// Subject is what a person may approve to let it pass, or empty when nobody can.
	Subject string `json:"subject,omitempty"`
}

// Verdict is the outcome of a review round.
type Verdict struct {
	Round int    `json:"round"`
	Model string `json:"model"`
	// Approved is the reviewer's word, and Passed the controller's: no blocking finding is open.
	Approved bool   `json:"approved"`
	Passed   bool   `json:"passed"`
	Summary  string `json:"summary"`
}

// LastAttempt is nil before the first attempt.
func (r *Run) LastAttempt() *Attempt {
	if len(r.Attempts) == 0 {
		return nil
	}
	return &r.Attempts[len(r.Attempts)-1]
}

// Candidate is the latest attempt whose patch is stored, or nil when the run holds no change.
func (r *Run) Candidate() *Attempt {
	return findLast(r.Attempts, func(a Attempt) bool { return a.Patch != "" && a.Tree == r.Tree })
}

// Reviewed reports whether the run's change has passed its checks and its review, and no person has blocked it since.
func (r *Run) Reviewed() bool {
	candidate := r.Candidate()
	return candidate != nil && candidate.Status == AttemptApproved && candidate.Review != nil && !slices.ContainsFunc(r.Findings, Finding.Blocks)
}
