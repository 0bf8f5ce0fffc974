package stage_test

import (
	"context"
	"strings"
	"testing"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/record"
)

// files has a repair from t1 to t2 that changed repaired.go.
type files struct{}

func (files) Relative(path string) string { return strings.TrimPrefix(path, "/tree/") }

func (files) Touches(ctx context.Context, from, to string, finding record.Finding) (bool, error) {
	return from == "t1" && to == "t2" && finding.Path == "repaired.go", ctx.Err()
}

func inRound(round int, weakened ...record.Weakening) *record.Run {
	attempts := []record.Attempt{{Tree: "t1", Status: record.AttemptRejected, Review: &record.Verdict{}}, {Tree: "t2", Proof: &record.Proof{Weakened: weakened}}}
	return newRun(attempts[2-round:]...)
}

// review runs after a cancellation, which may not lose a review that is paid for.
func review(t *testing.T, run *record.Run, said role.Review) *record.Verdict {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := stage.Review(agents{run: run, artifact: said}, files{})(ctx, run, run.LastAttempt())
	check(t, err)
	return run.LastAttempt().Review
}

func TestWhichNewFindingBlocks(t *testing.T) {
	raise := func(category, path string, blocking *bool) []role.ReviewFinding {
		return []role.ReviewFinding{{Finding: role.Finding{Category: category, Path: path}, Blocking: blocking}}
	}
	elsewhere, weakened := raise("correctness", "other.go", nil), record.Weakening{ID: "W1"}
	for _, c := range []struct {
		name   string
		run    *record.Run
		said   role.Review
		blocks bool
	}{
		{"a rejection's", inRound(1), role.Review{Findings: elsewhere}, true},
		{"not an approval's", inRound(1), role.Review{Approved: true, Findings: elsewhere}, false},
		{"not advice", inRound(1), role.Review{Findings: raise("tests", "", new(false))}, false},
		{"not a late one", inRound(2), role.Review{Findings: elsewhere}, false},
		{"one about the repair", inRound(2), role.Review{Findings: raise("correctness", "/tree/repaired.go", nil)}, true},
		{"but not advice about it", inRound(2), role.Review{Findings: raise("tests", "repaired.go", new(false))}, false},
		{"a late one about security", inRound(2), role.Review{Findings: raise("security", "other.go", nil)}, true},
		{"a late one while a check is weakened", inRound(2, weakened), role.Review{Findings: elsewhere}, true},
		{"unless that is justified", inRound(2, weakened), role.Review{Findings: elsewhere, Justifications: []role.Justification{{ID: "W1", Reason: "asked for"}}}, false},
	} {
		got, round := review(t, c.run, c.said), len(c.run.Attempts)
		if want := (record.Verdict{Round: round, Model: "reviews", Approved: c.said.Approved, Passed: !c.blocks}); *got != want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, want)
		}
		if f := c.run.Finding("F1"); f == nil || f.Blocks() != c.blocks || f.Round != round || f.Revision != 1 {
			t.Errorf("%s: recorded %+v", c.name, f)
		}
	}
}

func TestReviewerClosesOnlyWhatIsTheirsToClose(t *testing.T) {
	for _, c := range []struct {
		name      string
		by        record.Author
		was, want record.FindingStatus
	}{
		{"their own", record.ByReviewer, record.FindingOpen, record.FindingFixed},
		{"a dismissed one", record.ByPerson, record.FindingDismissed, record.FindingDismissed},
		{"a person's that no repair has heard", record.ByPerson, record.FindingOpen, record.FindingOpen},
	} {
		run, finding := inRound(2), record.Finding{ID: "F1", FindingState: record.FindingState{Blocking: true, Status: c.was}}
		finding.Revise(c.by, 1)
		run.Findings = []record.Finding{finding}
		verdict := review(t, run, role.Review{Approved: true, Dispositions: []role.Disposition{{ID: "F1", Status: record.FindingFixed}}, Findings: make([]role.ReviewFinding, 1)})
		if got := run.Findings[0]; got.Status != c.want || got.History[got.Revision-1].Status != c.want || verdict.Passed == (c.want == record.FindingOpen) || run.Findings[1].ID != "F2" {
			t.Errorf("%s: got %+v, %+v", c.name, run.Findings, verdict)
		}
	}
}
