// Package compare judges a proof against an earlier one of the same work. It does no I/O.
package compare

import (
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/record"
)

// Weaker says why now is less evidence than earlier, or returns "" when it is no weaker.
func Weaker(earlier, now *record.Proof) string {
	var more []string
	for _, w := range now.Weakened {
		if find(earlier, w.Kind, w.Subject) < 0 {
			more = append(more, w.Subject)
		}
	}
	switch {
	case LowerStatus(earlier, now) || now.Missing() && !earlier.Missing():
		return fmt.Sprintf("it is %s, and was %s", now.Verdict(), earlier.Verdict())
	case len(more) > 0:
		return "it weakens " + strings.Join(more, ", ")
	case len(now.Concerns) > len(earlier.Concerns):
		return "its tests leave more of it open"
	case earlier.After != nil && (now.After == nil || now.After.Passed < earlier.After.Passed):
		// The base does not have the change's own tests, so their loss is no weakening.
		return "fewer tests pass than before it"
	}
	return ""
}

// LowerStatus reports whether now proves less than earlier, which may be nil.
func LowerStatus(earlier, now *record.Proof) bool {
	return earlier != nil && now.Status.Strength() < earlier.Status.Strength()
}

// Justified gives now's weakenings with the justifications that earlier, which may be nil, has for the same ones.
// A stored proof is redacted, so redact has to do the same to a subject.
func Justified(earlier, now *record.Proof, redact func(string) string) []record.Weakening {
	list := slices.Clone(now.Weakened)
	for i, w := range list {
		if at := find(earlier, w.Kind, redact(w.Subject)); at >= 0 {
			list[i].Justification = earlier.Weakened[at].Justification
		}
	}
	return list
}

// find does not go by IDs, which are only places in one proof's list.
func find(proof *record.Proof, kind record.WeakeningKind, subject string) int {
	if proof == nil {
		return -1
	}
	return slices.IndexFunc(proof.Weakened, func(w record.Weakening) bool { return w.Kind == kind && w.Subject == subject })
}
