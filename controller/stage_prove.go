package controller

import (
	"context"
	"slices"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// prove measures whether the tests catch the change. A weakened check is the reviewer's to judge.
func (d *driver) prove(ctx context.Context) (result, error) {
	attempt := d.run.LastAttempt()
	if attempt.Proof == nil {
		if err := d.restore(ctx, attempt); err != nil {
			return result{}, err
		}
		measured, err := d.measureProof(ctx, attempt.Checks, latest[role.Assessment](d.run).Kind, attemptDir(attempt))
		if err != nil {
			return result{}, err
		}
		attempt.Proof = measured
	}
	if d.run.Polishing() {
		return judgePolishedProof(d.run.Attempts[d.run.Polish.Green-1].Proof, attempt.Proof), nil
	}
	summary, subject := describeProof(attempt.Proof), "unproven "+attempt.Tree
	switch {
	case !attempt.Proof.Missing():
	case d.mayRepairProof():
		attempt.Status = record.AttemptUnproven
		return result{repair, summary}, nil
	case d.run.Settings.Proof.Required && !d.run.Approved(subject):
		return result{}, &hold{Hold: record.Hold{
			Cause: record.CauseProof, Subjects: []string{subject}, Reason: "proof.required is set, and the change is unproven: " + attempt.Proof.Reason,
		}}
	}
	if wantsPolish(d.run) {
		return result{green, summary}, nil
	}
	return result{proceed, summary}, nil
}

func describeProof(p *record.Proof) string {
	summary := p.Verdict() + ": " + p.Reason
	if len(p.Weakened) > 0 {
		summary += "; " + text.Pluralize(len(p.Weakened), "check") + " weakened"
	}
	return summary
}

// mayRepairProof gives a task one repair. A change that is already published has had it.
func (d *driver) mayRepairProof() bool {
	had := slices.ContainsFunc(d.run.Attempts, func(attempt record.Attempt) bool { return attempt.Status == record.AttemptUnproven })
	return !had && d.run.PullRequest == nil && len(d.commands.Verify) > 0 && d.checkLimits() == nil
}
