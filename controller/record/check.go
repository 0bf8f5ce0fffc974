package record

import "strings"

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
	// Spared are the commands of projects that the change cannot affect, which did not run.
	Spared []string `json:"spared,omitempty"`
	// NotRun, on a baseline, is what the repository's CI runs and gh-factory does not.
	NotRun []NotRun `json:"not_run,omitempty"`
	// Cached is set on a baseline that an earlier run measured.
	Cached bool `json:"cached,omitempty"`
}

// NotRun is a command, a job or an action. Log is set for one that was tried, and could not run on the base.
type NotRun struct {
	Command string `json:"command"`
	Source  string `json:"source"`
	Reason  string `json:"reason"`
	Log     string `json:"log,omitempty"`
}

// Check is one command's result.
type Check struct {
	Phase    Phase  `json:"phase"`
	Command  string `json:"command"`
	Passed   bool   `json:"passed"`
	ExitCode int    `json:"exit_code"`
	TimedOut bool   `json:"timed_out,omitempty"`
	// OverLimit is set when it passed one of sandbox.limits.
	OverLimit bool    `json:"over_limit,omitempty"`
	Seconds   float64 `json:"seconds"`
	// AlreadyFailing marks a failure that the base has too. It does not block.
	AlreadyFailing bool `json:"already_failing,omitempty"`
	// Hides says how such a failure could hide a new one, if it could.
	Hides string `json:"hides,omitempty"`
	// Log is a file in the run's folder.
	Log string `json:"log"`
	// Output is a failure's log, cut down to what failed.
	Output string `json:"output,omitempty"`
	// Counts is nil when only the exit status is known. Otherwise each test's result is in TestsFile.
	Counts *TestCounts `json:"tests,omitempty"`
	// Diagnostics counts the errors of a command without tests that fails on the base too, where they could be compared one by one.
	Diagnostics int `json:"diagnostics,omitempty"`
	// NewFailures are tests or diagnostics that the base does not have. Flaky ones failed, and passed when they were run again.
	NewFailures []string `json:"new_failures,omitempty"`
	Flaky       []string `json:"flaky,omitempty"`
	Omitted     Omitted  `json:"omitted,omitzero"`
}

// Omitted counts the names that were cut from the lists beside it. Such a list ends in a line "and N more", which is for reading.
type Omitted struct {
	NewFailures    int `json:"new_failures,omitempty"`
	AlreadyFailing int `json:"already_failing,omitempty"`
	Mended         int `json:"mended,omitempty"`
	Flaky          int `json:"flaky,omitempty"`
}

// Blocks reports whether the check stands in a candidate's way.
func (c Check) Blocks() bool { return !c.Passed && !c.AlreadyFailing || len(c.NewFailures) > 0 }

// CutShort reports whether the command was ended, so that its results are an arbitrary part of the whole.
func (c Check) CutShort() bool { return c.TimedOut || c.OverLimit }

// TestsFile is beside the log.
func (c Check) TestsFile() string { return strings.TrimSuffix(c.Log, ".log") + ".tests.json" }

// Find returns a command's result, or nil when it did not run.
func (r *CheckRun) Find(phase Phase, command string) *Check {
	if r == nil {
		return nil
	}
	return find(r.Results, func(c Check) bool { return c.Phase == phase && c.Command == command })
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
