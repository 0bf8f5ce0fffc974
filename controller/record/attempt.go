package record

import (
	"slices"
	"strings"
)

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
	AttemptRejected     AttemptStatus = "rejected"
)

// Failed reports whether the status counts towards escalating the worker.
func (s AttemptStatus) Failed() bool {
	return slices.Contains([]AttemptStatus{AttemptEmpty, AttemptStalled, AttemptGateFailed, AttemptChecksFailed, AttemptRejected}, s)
}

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
	Patch string   `json:"patch"`
	Files []string `json:"files"`
	// LeftOut are new files that were kept out of the candidate as build output.
	LeftOut []string `json:"left_out,omitempty"`

	Violations []Violation `json:"violations"`
	// Replanned is set when this attempt sent the plan back.
	Replanned bool      `json:"replanned,omitempty"`
	Checks    *CheckRun `json:"checks"`
	Proof     *Proof    `json:"proof"`
	Review    *Verdict  `json:"review"`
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

// Phase is the list that a command comes from.
type Phase string

// The phases, in the order in which they run.
const (
	PhaseInstall Phase = "install"
	PhaseSetup   Phase = "setup"
	PhaseBuild   Phase = "build"
	PhaseVerify  Phase = "verify"
)

// CheckRun is the repository's commands, run on one tree.
type CheckRun struct {
	Tree    string  `json:"tree"`
	Results []Check `json:"results"`
	// Altered are tracked files that the commands changed, and Created the untracked ones that they left.
	Altered []string `json:"altered,omitempty"`
	Created []string `json:"created,omitempty"`
	// Spared are the verify commands of unaffected projects, which did not run since another had failed.
	Spared []string `json:"spared,omitempty"`
	// Cached is set on a baseline that an earlier run measured.
	Cached bool `json:"cached,omitempty"`
}

// Check is one command's result.
type Check struct {
	Phase    Phase   `json:"phase"`
	Command  string  `json:"command"`
	Passed   bool    `json:"passed"`
	ExitCode int     `json:"exit_code"`
	TimedOut bool    `json:"timed_out,omitempty"`
	Seconds  float64 `json:"seconds"`
	// AlreadyFailing marks a failure that the base has too. It does not block.
	AlreadyFailing bool `json:"already_failing,omitempty"`
	// Log is a file in the run's folder.
	Log string `json:"log"`
	// Output is a failure's log, cut down to what failed.
	Output string `json:"output,omitempty"`
	// Counts is nil when only the exit status is known. Otherwise each test's result is in TestsFile.
	Counts *TestCounts `json:"tests,omitempty"`
	// NewFailures are tests that do not fail on the base. Flaky ones failed, and passed when they were run again.
	NewFailures []string `json:"new_failures,omitempty"`
	Flaky       []string `json:"flaky,omitempty"`
}

// Blocks reports whether the check stands in a candidate's way.
func (c Check) Blocks() bool { return !c.Passed && !c.AlreadyFailing || len(c.NewFailures) > 0 }

// TestsFile is beside the log.
func (c Check) TestsFile() string { return strings.TrimSuffix(c.Log, ".log") + ".tests.json" }

// Find returns a command's result, or nil when it did not run.
func (r *CheckRun) Find(phase Phase, command string) *Check {
	if r == nil {
		return nil
	}
	i := slices.IndexFunc(r.Results, func(c Check) bool { return c.Phase == phase && c.Command == command })
	if i < 0 {
		return nil
	}
	return &r.Results[i]
}

// Verification says how much the checks show about the run's tree.
type Verification string

// The degrees of Verification.
const (
	// Verified means that every command passed, and that at least one was a verify command.
	Verified Verification = "verified"
	// PartlyVerified means that a verify command or a test passed, and that others fail on the base too.
	PartlyVerified Verification = "partly_verified"
	// Unverified means that no verify command passed, or that a command newly fails.
	Unverified Verification = "unverified"
)

// Verdict is the outcome of a review round.
type Verdict struct {
	Round int    `json:"round"`
	Model string `json:"model"`
	// Approved is the reviewer's word, and Passed the controller's: no blocking finding is open.
	Approved bool   `json:"approved"`
	Passed   bool   `json:"passed"`
	Summary  string `json:"summary"`
}
