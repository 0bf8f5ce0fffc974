package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/config"
)

// Outcome words a check's result. A nil check did not run.
func (c *Check) Outcome() string {
	var outcome string
	switch {
	case c == nil:
		return "not run"
	case c.Passed && len(c.NewFailures) > 0:
		return "exited 0, though a test newly fails"
	case c.Passed && len(c.Flaky) > 0:
		return "passed when it was run again"
	case c.Passed:
		return "passed"
	case c.OverLimit:
		return "was ended at a limit of the sandbox"
	case c.TimedOut:
		outcome = "timed out"
	default:
		outcome = fmt.Sprintf("failed (exit %d)", c.ExitCode)
	}
	if c.AlreadyFailing {
		outcome += ", and fails on the base too"
	}
	return outcome
}

// Comparison is one command's results on the base and on the change. Either may be nil.
type Comparison struct {
	Command       string
	Before, After *Check
}

// Comparisons lists the build and verify commands, and any other that failed.
func (r *Run) Comparisons() []Comparison {
	var after *CheckRun
	if candidate := r.Candidate(); candidate != nil {
		after = candidate.Checks
	}
	return Compare(r.Baseline, after)
}

// Compare is Comparisons for any tree's checks.
func Compare(before, after *CheckRun) []Comparison {
	before, after = cmp.Or(before, &CheckRun{}), cmp.Or(after, &CheckRun{})
	var rows []Comparison
	for _, check := range slices.Concat(before.Results, after.Results) {
		row := Comparison{check.Command, before.Find(check.Phase, check.Command), after.Find(check.Phase, check.Command)}
		shown := check.Phase == PhaseBuild || check.Phase == PhaseVerify || !check.Passed
		if shown && !slices.Contains(after.Spared, check.Command) && !slices.Contains(rows, row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// Assurance says, in one line, how much the checks show about the run's change.
func (r *Run) Assurance() string {
	switch {
	case r.Verification == Verified:
		return "verified: every check passed"
	case r.Verification == PartlyVerified:
		if slices.ContainsFunc(r.Comparisons(), func(c Comparison) bool {
			return c.After != nil && c.After.AlreadyFailing && c.After.Diagnostics == 0 && (c.After.Counts == nil || c.After.Counts.Failed == 0)
		}) {
			return "partly verified: some checks already failed on the base, and could hide a new failure"
		}
		return "partly verified: some tests or lint rules already failed on the base, and no other does"
	case len(r.Commands.Verify) == 0:
		return "unverified: there is no check to run; set repository.commands.verify in " + config.RepositoryFile
	}
	return "unverified: the checks have not passed on this change"
}

// Describe words the outcome, with the checks that it is about.
func (r CIResult) Describe() string {
	named := func(state CheckState) string {
		const most = 5
		var names []string
		for _, check := range r.Checks {
			if check.State == state && !slices.Contains(names, check.Name) {
				names = append(names, check.Name)
			}
		}
		if len(names) > most {
			names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
		}
		return strings.Join(names, ", ")
	}
	return map[CIOutcome]string{
		CIGreen:            "CI is green: " + named(CheckPassed),
		CIFailed:           "CI failed: " + named(CheckFailed),
		CIFailsOnBase:      "CI is red only where it fails on the base too: " + named(CheckFailsOnBase),
		CICancelled:        "CI was cancelled: " + named(CheckCancelled),
		CIInfrastructure:   "CI failed for a reason of its own, not the change's: " + named(CheckInfrastructure),
		CIAwaitingApproval: "CI awaits approval: " + named(CheckAwaitingApproval),
		CINone:             "no CI started",
		CIPending:          "CI has not finished: " + named(CheckPending),
		CISuperseded:       "CI was not awaited, as the pull request has moved on or is closed",
	}[r.Outcome]
}
