package stage

import (
	"context"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// Files places a finding in a change.
type Files interface {
	// Relative turns a path as a model wrote it into one as git lists it.
	Relative(path string) string
	// Touches reports whether what changed between two trees meets the finding.
	Touches(ctx context.Context, from, to string, finding record.Finding) (bool, error)
}

// Review records the reviewer's findings, and its word on the open ones.
func Review(agents Agents, files Files) Func {
	return func(ctx context.Context, run *record.Run, change *record.Attempt) (pipeline.Outcome, error) {
		o, err := RunRole(agents, role.Reviewer)(ctx, run, change)
		if err != nil {
			return o, err
		}
		review, earlier := role.Latest[role.Review](run), pipeline.ReviewRounds(run)
		for i, weakening := range change.Proof.Weakened {
			change.Proof.Weakened[i].Justification = review.Justification(weakening.ID)
		}
		// The review is paid for, so Ctrl-C waits until it is stored.
		raised, err := newFindings(context.WithoutCancel(ctx), files, review, change, earlier)
		if err != nil {
			return o, err
		}
		for _, disposition := range review.Dispositions {
			// A person may have dismissed it meanwhile, and what they want repaired is not the reviewer's to close first.
			if finding := run.Finding(disposition.ID); finding.Status == record.FindingOpen && !pipeline.AwaitsRepair(run, *finding) {
				finding.Status, finding.Note = disposition.Status, disposition.Reason
				finding.Revise(record.ByReviewer, change.Number)
			}
		}
		for _, finding := range raised {
			finding.ID = pipeline.NextFindingID(run.Findings, "F")
			finding.Revise(record.ByReviewer, change.Number)
			run.Findings = append(run.Findings, finding)
		}
		change.Review = &record.Verdict{
			Round: len(earlier) + 1, Model: run.Settings.Models.Reviewer.Model, Approved: review.Approved, Passed: run.BlockingFindings() == "", Summary: review.Summary,
		}
		return o, nil
	}
}

// newFindings makes reviews converge: after the first round, a new finding
// blocks only if it is about security or about lines that the repair changed, or a check stays weakened.
func newFindings(ctx context.Context, files Files, review *role.Review, change *record.Attempt, earlier []record.Attempt) ([]record.Finding, error) {
	var findings []record.Finding
	for _, raised := range review.Findings {
		finding := record.Finding{Round: len(earlier) + 1, FindingState: record.FindingState{
			Category: raised.Category, Message: raised.Message, Evidence: raised.Evidence, Confidence: raised.Confidence,
			Line: raised.Line, Blocking: review.Blocks(raised), Status: record.FindingOpen,
		}}
		if raised.Path != "" {
			finding.Path = files.Relative(raised.Path)
		}
		if finding.Blocking && len(earlier) > 0 && !raised.IsSecurity() && len(change.Proof.Unjustified()) == 0 {
			var err error
			if finding.Blocking, err = files.Touches(ctx, earlier[len(earlier)-1].Tree, change.Tree, finding); err != nil {
				return nil, err
			}
		}
		findings = append(findings, finding)
	}
	return findings, nil
}
