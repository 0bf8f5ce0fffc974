package record

import (
	"cmp"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"
)

// Grade is how far a result can be trusted.
type Grade string

// The grades.
const (
	Good     Grade = "good"
	Doubtful Grade = "doubtful"
	Bad      Grade = "bad"
)

// Standing is a run's verdict in a few words, and the reason for it.
type Standing struct {
	Grade           Grade
	Verdict, Reason string
}

// Standing is worked out from what was measured, so it is also true of an old record, and of one that a person has edited.
func (r *Run) Standing() Standing {
	switch {
	case r.TakenByHand() && r.Applied.Deleted:
		return Standing{Doubtful, "unfinished, branch deleted", r.Reason}
	case r.TakenByHand():
		return Standing{Doubtful, "applied unfinished", r.Reason}
	case r.State == Done:
		return r.doneStanding()
	case r.State == NeedsHuman:
		return Standing{Doubtful, "needs you", r.Reason}
	case r.State == Failed:
		return Standing{Bad, "failed", r.Reason}
	}
	return Standing{Doubtful, string(r.State), r.Reason}
}

func (r *Run) doneStanding() Standing {
	change := r.Candidate()
	if last := r.LastAttempt(); last == nil {
		return Standing{Good, "done, with no change", "no change is needed by any of the project's tasks"}
	} else if last.Status == AttemptNotNeeded || change == nil {
		return Standing{Good, "done, with no change", "no change is needed: " + last.Summary}
	}
	if r.Route == RoutePlain {
		return Standing{Doubtful, "done, but unchecked", "one implementer made the change, with no check and no review"}
	}
	if blocking := r.BlockingFindings(); blocking != "" {
		return Standing{Bad, "blocked by a finding", "a finding that was raised after the review is open: " + blocking}
	}
	verdicts, reasons := r.doubts(change)
	switch {
	case len(verdicts) > 0:
		return Standing{Doubtful, "done, but " + strings.Join(verdicts, " and "), strings.Join(append(reasons, r.delivery(change)), "; ")}
	case change.Proof != nil && change.Proof.Status.Strength() > 0:
		return Standing{Good, "done and " + change.Proof.Verdict(), r.delivery(change)}
	}
	return Standing{Good, "done", r.delivery(change)}
}

// doubts are what a person should know before merging a change that is done.
func (r *Run) doubts(change *Attempt) (verdicts, reasons []string) {
	doubt := func(applies bool, verdict, reason string) {
		if applies {
			verdicts, reasons = append(verdicts, verdict), append(reasons, reason)
		}
	}
	proof, unverified := cmp.Or(change.Proof, &Proof{}), r.Verification == Unverified
	unproven := "no test fails without the change"
	if len(proof.Concerns) > 0 {
		unproven = proof.Reason
	}
	doubt(unverified && len(r.Commands.Verify) == 0, "unverified", "there is no check to run")
	doubt(unverified && len(r.Commands.Verify) > 0, "unverified", "no check passes, with the change or without it")
	doubt(r.Verification == PartlyVerified, "partly verified", "some checks fail, with the change and without it")
	doubt(!unverified && len(proof.Inconclusive) > 0, "inconclusive", strings.Join(proof.Inconclusive, "; "))
	doubt(!unverified && proof.AtFault(), "unproven", unproven)
	doubt(len(proof.Concerns) > 0, "with "+text.Pluralize(len(proof.Concerns), "concern"), "the tests leave part of the change open")
	doubt(len(proof.Weakened) > 0, "with "+text.Pluralize(len(proof.Weakened), "weakened check"), "the change checks less than its base did")
	if pull := r.PullRequest; pull != nil && pull.CI != nil && pull.CI.Outcome == CIFailsOnBase {
		verdicts = append(verdicts, "red in CI")
	}
	return verdicts, reasons
}

// delivery says how far the change has come.
func (r *Run) delivery(change *Attempt) string {
	switch pull := r.PullRequest; {
	case r.Guest() != nil && r.Guest().Offered != "":
		return "the revision is offered as a patch, as " + r.Guest().Offered
	case pull != nil && pull.CI != nil:
		return "the change is published, and " + pull.CI.Describe()
	case pull != nil:
		return "the change is published; CI was not watched"
	case change.Review == nil || !change.Review.Approved:
		return "no blocking finding is open; the reviewer's late findings stand as advice"
	case r.Runtime == RuntimeFake:
		return "a script approved the change, as this is a rehearsal"
	}
	return "the reviewer approved the change"
}

// TakenByHand reports whether a person applied the change of a run that had stopped short, and left it at that.
func (r *Run) TakenByHand() bool {
	return r.Applied != nil && r.State.Ended() && (r.State != Done || r.BlockingFindings() != "") && r.NextStep == Step{}
}

// BlockingFindings words the open ones, and is empty when there is none.
func (r *Run) BlockingFindings() string {
	var lines []string
	for _, finding := range r.Findings {
		if finding.Blocks() {
			lines = append(lines, finding.ID+" "+finding.Message)
		}
	}
	return strings.Join(lines, "; ")
}
