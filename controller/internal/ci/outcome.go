// Package ci says what a commit's checks come to, and finds the lines of a log that matter.
package ci

import (
	"slices"
	"strings"

	"gh-factory/controller/record"
)

// Outcome is green only when a check passed, every required one is there, and nothing else is amiss.
func Outcome(checks []record.CICheck, required []string) record.CIOutcome {
	some := func(state record.CheckState) bool {
		return slices.ContainsFunc(checks, func(check record.CICheck) bool { return check.State == state })
	}
	switch {
	case some(record.CheckPending):
		return record.CIPending
	case some(record.CheckFailed):
		return record.CIFailed
	case some(record.CheckAwaitingApproval):
		return record.CIAwaitingApproval
	case some(record.CheckInfrastructure):
		return record.CIInfrastructure
	case some(record.CheckFailsOnBase):
		return record.CIFailsOnBase
	case some(record.CheckCancelled):
		return record.CICancelled
	case !some(record.CheckPassed):
		return record.CINone
	case len(Missing(checks, required)) > 0:
		return record.CIPending
	}
	return record.CIGreen
}

// Missing lists the names that no check has.
func Missing(checks []record.CICheck, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(checks, func(check record.CICheck) bool { return strings.EqualFold(check.Name, name) })
	})
}
