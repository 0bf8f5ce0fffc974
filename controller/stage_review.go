package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

func (d *driver) review(ctx context.Context) (result, error) {
	model := d.run.Settings.Models.Reviewer
	review, err := consult[role.Review](ctx, d, model)
	if err != nil {
		return result{}, err
	}
	round := len(reviewed(d.run)) + 1
	proof := d.run.LastAttempt().Proof
	for i, weakening := range proof.Weakened {
		proof.Weakened[i].Justification = review.Justification(weakening.ID)
	}
	// The review is paid for, so Ctrl-C waits until it is stored.
	raised, err := d.newFindings(context.WithoutCancel(ctx), review, round)
	if err != nil {
		return result{}, err
	}
	for _, disposition := range review.Dispositions {
		// A person may have dismissed it meanwhile, and what they want repaired is not the reviewer's to close first.
		if finding := d.run.Finding(disposition.ID); finding.Status == record.FindingOpen && !awaitsRepair(d.run, *finding) {
			finding.Status, finding.Note = disposition.Status, disposition.Reason
			finding.Revise(record.ByReviewer, len(d.run.Attempts))
		}
	}
	for _, finding := range raised {
		finding.ID = nextFindingID(d.run.Findings, "F")
		finding.Revise(record.ByReviewer, len(d.run.Attempts))
		d.run.Findings = append(d.run.Findings, finding)
	}

	attempt, blocking := d.run.LastAttempt(), blockingFindings(d.run)
	attempt.Review = &record.Verdict{Round: round, Model: model.Model, Approved: review.Approved, Passed: blocking == "", Summary: review.Summary}
	if blocking != "" {
		attempt.Status = record.AttemptRejected
		return result{repair, fmt.Sprintf("round %d blocks: %s", round, blocking)}, nil
	}
	attempt.Status = record.AttemptApproved
	next := finished
	if d.run.Publishing != nil {
		next = proceed
	}
	if !review.Approved {
		return result{next, fmt.Sprintf("round %d raised only late findings, which stand as advice", round)}, nil
	}
	return result{next, fmt.Sprintf("approved in round %d", round)}, nil
}

// reviewed lists the rounds of the present review. An approval ends one, and so does a change of base.
func reviewed(run *record.Run) []record.Attempt {
	var rounds []record.Attempt
	for _, attempt := range run.Attempts {
		if attempt.Carried != "" || attempt.Status == record.AttemptApproved {
			rounds = nil
		}
		if attempt.Review != nil && attempt.Status != record.AttemptApproved {
			rounds = append(rounds, attempt)
		}
	}
	return rounds
}

// newFindings makes reviews converge: after the first round, a new finding
// blocks only if it is about security or about lines that the repair changed, or a check stays weakened.
func (d *driver) newFindings(ctx context.Context, review role.Review, round int) ([]record.Finding, error) {
	var findings []record.Finding
	for _, raised := range review.Findings {
		finding := record.Finding{Round: round, FindingState: record.FindingState{
			Category: raised.Category, Message: raised.Message, Evidence: raised.Evidence, Confidence: raised.Confidence,
			Line: raised.Line, Blocking: review.Blocks(raised), Status: record.FindingOpen,
		}}
		if raised.Path != "" {
			finding.Path = d.place.relative(raised.Path)
		}
		if finding.Blocking && round > 1 && !raised.IsSecurity() && len(d.run.LastAttempt().Proof.Unjustified()) == 0 {
			var err error
			if finding.Blocking, err = d.repairTouched(ctx, finding); err != nil {
				return nil, err
			}
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

// repairTouched takes a finding without a line to be about its whole file.
func (d *driver) repairTouched(ctx context.Context, finding record.Finding) (bool, error) {
	earlier := reviewed(d.run)
	changes, err := d.place.Changes(ctx, earlier[len(earlier)-1].Tree, d.run.Tree)
	i := slices.IndexFunc(changes, func(change workspace.Change) bool { return change.Path == finding.Path })
	if err != nil || i < 0 {
		return false, err
	}
	if finding.Line <= 0 || changes[i].Mode == workspace.ModeAbsent {
		return true, nil
	}
	hunks, err := d.place.Hunks(ctx, changes[i])
	return slices.ContainsFunc(hunks, func(hunk workspace.Hunk) bool {
		last := hunk.Line + len(hunk.Added) - 1
		if len(hunk.Added) == 0 {
			last = hunk.Line + 1 // A removal lies between two lines.
		}
		return hunk.Line <= finding.Line && finding.Line <= last
	}), err
}

// blockingFindings is empty when none is open.
func blockingFindings(run *record.Run) string {
	var lines []string
	for _, finding := range run.OpenFindings() {
		if finding.Blocking {
			lines = append(lines, finding.ID+" "+finding.Message)
		}
	}
	return strings.Join(lines, "; ")
}
