package pipeline

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/proof/compare"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

// implement believes git over the implementer on whether anything changed.
func (t *transition) implement(o Outcome) verdict {
	change, said := t.change, role.Changed
	if o.Signal != Looped {
		said = t.Implementation.Outcome
	}
	var before *record.Attempt
	if change.Number > 1 {
		before = &t.run.Attempts[change.Number-2]
	}
	if o.Signal == Looped || repeatsFailure(before, change, said) {
		if change.Status = record.AttemptStalled; before != nil && before.Tree == change.Tree {
			// The next attempt needs to hear them again.
			change.Checks, change.Violations = before.Checks, before.Violations
		}
		return goes(repair, "attempt %d: %s", change.Number, cmp.Or(o.Summary, "It changed nothing, so it fails as the last one did."))
	}
	if len(change.LeftOut) > 0 {
		t.Warnings = append(t.Warnings, "left out of the change as build output: "+strings.Join(change.LeftOut, ", "))
	}
	switch {
	case said == role.Blocked || said == role.NoChangeNeeded && len(change.Files) == 0 && t.wasWanted(before):
		change.Status = record.AttemptBlocked
		return verdict{stop: stop.Holdf(record.CauseBlocked, "%s: %s", BlockedReason, change.Summary)}
	case len(change.Files) > 0:
		return goes(Proceed, "attempt %d changed %s", change.Number, text.Pluralize(len(change.Files), "file"))
	case said == role.NoChangeNeeded:
		change.Status = record.AttemptNotNeeded
		return goes(Finished, "no change is needed")
	}
	change.Status = record.AttemptEmpty
	return goes(repair, "attempt %d changed nothing", change.Number)
}

// BlockedReason is all that the tester and the reviewer learn of why an implementer stopped.
const BlockedReason = "the implementer is blocked"

// repeatsFailure spares the checks and two roles a tree that they have refused. An implementer may still dispute a review.
func repeatsFailure(last, attempt *record.Attempt, outcome role.Outcome) bool {
	if last == nil || last.Tree != attempt.Tree || len(attempt.Files) == 0 || outcome == role.Blocked || last.Checks == nil {
		return false
	}
	if slices.ContainsFunc(last.Checks.Results, record.Check.Blocks) {
		return true
	}
	return outcome == role.Changed && (last.Status == record.AttemptRejected || last.Status == record.AttemptStalled)
}

// wasWanted tells a change that was refused or has to stay. To undo it is to give up, whatever that is called.
func (t *transition) wasWanted(before *record.Attempt) bool {
	return before != nil && len(before.Files) > 0 &&
		(before.Status.Failed() || before.Status.SentBackByProof() || t.run.PullRequest != nil || t.run.Project != nil)
}

// gate judges the same attempt again after a new plan or an approval.
func (t *transition) gate(Outcome) verdict {
	change := t.change
	if change.Status = record.AttemptPending; len(change.Violations) == 0 {
		return goes(Proceed, "within the plan")
	}
	change.Status = record.AttemptGateFailed
	next, needsPerson := t.remedy()
	if needsPerson {
		return verdict{stop: gateHold(change.Violations)}
	}
	change.Replanned = change.Replanned || next == replan
	return goes(next, "%s", Messages(change.Violations))
}

// remedy gives a change that left the plan one new plan, and one that touched
// what is forbidden one repair. After that a person decides.
func (t *transition) remedy() (next Signal, needsPerson bool) {
	attempt, earlier := t.change, t.run.Attempts[:t.change.Number-1]
	var past []record.Violation
	for _, before := range earlier {
		past = append(past, before.Violations...)
	}
	forbidden := slices.DeleteFunc(slices.Clone(attempt.Violations), gate.LeavesPlan)
	repeated := func(v record.Violation) bool {
		return slices.ContainsFunc(past, func(old record.Violation) bool { return old.Gate == v.Gate })
	}
	unplanned := func(v record.Violation) bool {
		return v.Gate != record.GateProtected || !slices.ContainsFunc(t.Plan.Scope, func(name string) bool { return path.Clean(name) == v.Path })
	}
	switch {
	case len(forbidden) > 0:
		// Where the plan asks for all of it, a repair would only undo that.
		return repair, slices.ContainsFunc(forbidden, repeated) || !slices.ContainsFunc(forbidden, unplanned)
	case t.run.Planning != nil:
		// No model widens a plan that is a person's.
		return repair, slices.ContainsFunc(past, gate.LeavesPlan)
	case attempt.Replanned:
		return repair, false // The new plan refused it, and says how to undo it.
	case slices.ContainsFunc(earlier, func(before record.Attempt) bool { return before.Replanned }):
		return repair, true
	}
	return replan, false
}

func gateHold(violations []record.Violation) error {
	held := record.Hold{Cause: record.CauseGate, Reason: "a gate stopped the change: " + Messages(violations)}
	for _, violation := range violations {
		held.Subjects = append(held.Subjects, violation.Subject)
	}
	if slices.Contains(held.Subjects, "") {
		held.Subjects = nil
	}
	return stop.ForPerson(held)
}

// Messages joins those of the violations.
func Messages(violations []record.Violation) string {
	messages := make([]string, len(violations))
	for i, violation := range violations {
		messages[i] = violation.Message
	}
	return strings.Join(messages, "; ")
}

func (t *transition) verify(Outcome) verdict {
	change := t.change
	if failed := CommandsWhere(change.Checks.Results, record.Check.Blocks); failed != "" {
		change.Status = record.AttemptChecksFailed
		return goes(repair, "failed: %s", failed)
	} else if len(change.Violations) > 0 {
		change.Status = record.AttemptChecksFailed
		return goes(repair, "%s", Messages(change.Violations))
	}
	t.run.Verification = gate.Verification(change.Checks)
	if p := t.run.Project; p != nil && !p.Closed {
		return goes(unfinished, "%s", t.run.Assurance())
	}
	return goes(Proceed, "%s", t.run.Assurance())
}

// CommandsWhere names the commands whose result matches.
func CommandsWhere(results []record.Check, match func(record.Check) bool) string {
	var names []string
	for _, check := range results {
		if match(check) {
			names = append(names, check.Command)
		}
	}
	return strings.Join(names, "; ")
}

// prove leaves a weakened check to the reviewer.
func (t *transition) prove(Outcome) verdict {
	run, found := t.run, t.change.Proof
	v := goes(Proceed, "%s", t.proofLine(found.Verdict()))
	if run.Polishing() {
		if weaker := compare.Weaker(run.Attempts[run.Polish.Green-1].Proof, found); weaker != "" {
			return goes(repair, "%s", weaker)
		}
		return v
	}
	subject := "unproven " + t.change.Tree
	// A task gets one repair of its proof. A change that is already published has had it.
	repaired := run.PullRequest != nil || slices.ContainsFunc(run.Attempts, func(a record.Attempt) bool { return a.Status.SentBackByProof() })
	switch {
	case found.AtFault() && !repaired && len(run.Commands.Verify) > 0 && t.checkLimits() == nil:
		t.change.Status, v.signal = record.AttemptUnproven, repair
	case found.Missing() && run.Settings.Proof.Required && run.Guest() == nil && !run.Approved(subject):
		v.stop = stop.ForPerson(record.Hold{Cause: record.CauseProof, Subjects: []string{subject}, Reason: "proof.required is set, and the change is unproven: " + found.Reason})
	case len(found.Concerns) > 0 && !repaired && t.checkLimits() == nil:
		t.change.Status, v.signal = record.AttemptQuestioned, repair
	case t.wantsPolish():
		v.signal = green
	}
	return v
}

// DescribeProof words a proof in one line.
func DescribeProof(p *record.Proof) string {
	return strings.Join(append([]string{p.Verdict() + ": " + p.Reason}, doubtsOf(p)...), "; ")
}

func doubtsOf(p *record.Proof) (doubts []string) {
	if len(p.Weakened) > 0 {
		doubts = append(doubts, text.Pluralize(len(p.Weakened), "check")+" weakened")
	}
	if len(p.Concerns) > 0 {
		doubts = append(doubts, text.Pluralize(len(p.Concerns), "concern"))
	}
	return doubts
}

// proofDoubts are why the prove stage is no plain success, whatever the proof's status.
func (t *transition) proofDoubts() []string {
	switch doubts, checks := doubtsOf(t.change.Proof), t.change.Checks; {
	case verified(checks):
		return doubts
	case checks != nil && slices.ContainsFunc(checks.Results, func(c record.Check) bool { return !c.Passed }):
		return append(doubts, "failing checks")
	default:
		return append(doubts, "no passing check")
	}
}

// proofLine puts the doubts before the evidence, as a terminal cuts off the line's end. status may be empty.
func (t *transition) proofLine(status string) string {
	if doubts := strings.Join(t.proofDoubts(), " and "); status == "" {
		status = doubts
	} else if doubts != "" {
		status += ", with " + doubts
	}
	return strings.TrimPrefix(status+": "+t.change.Proof.Reason, ": ")
}

// measure only reports.
func (t *transition) measure(o Outcome) verdict {
	switch t.run.Stage {
	case record.Verify:
		if failed := CommandsWhere(t.change.Checks.Results, record.Check.Blocks); failed != "" {
			return goes(repair, "failed: %s", failed)
		}
		o.Summary = "nothing newly fails"
		if unclear := CommandsWhere(t.change.Checks.Results, func(c record.Check) bool { return c.Hides != "" }); unclear != "" {
			o.Summary = "could not tell whether anything newly fails in " + unclear
		}
	case record.Prove:
		// The verdict follows, and also weighs the checks.
		if o.Summary = t.proofLine(""); t.change.Proof.AtFault() {
			o.Signal = repair
		}
	}
	return goes(o.Signal, "%s", o.Summary)
}

// LastMerged is nil while the change has stayed where it began.
func LastMerged(run *record.Run) *record.Attempt {
	for i, attempt := range slices.Backward(run.Attempts) {
		if attempt.Carried != "" {
			return &run.Attempts[i]
		}
	}
	return nil
}
