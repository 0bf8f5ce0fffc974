package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// test never sends a change back: its findings go to the reviewer, who decides.
func (t *transition) test(o Outcome) verdict {
	if found := len(t.TestReport.Findings); found > 0 && !TesterWasSkipped(t.run) {
		return goes(Proceed, "%s", strings.TrimSuffix(text.Pluralize(found, "finding")+" for the reviewer; "+o.Summary, "; "))
	}
	return goes(Proceed, "%s", cmp.Or(o.Summary, "no findings"))
}

// TesterWasSkipped reports whether the tester's latest report is about an earlier attempt.
func TesterWasSkipped(run *record.Run) bool {
	reports, repairs := run.Finished(role.Tester), run.Finished(role.Implementer)
	return len(reports) > 0 && len(repairs) > 0 && reports[len(reports)-1].Number < repairs[len(repairs)-1].Number
}

func (t *transition) review(Outcome) verdict {
	found, next := t.change.Review, Finished
	for _, f := range t.run.Findings {
		if f.Status == record.FindingWithdrawn && f.FailsNow(t.change.Number) {
			t.Warnings = append(t.Warnings, fmt.Sprintf("the reviewer withdrew %s, a test of the tester's that fails on the change: %s", f.ID, f.Note))
		}
	}
	if !found.Passed {
		t.change.Status = record.AttemptRejected
		return goes(repair, "round %d blocks: %s", found.Round, t.run.BlockingFindings())
	}
	if t.change.Status = record.AttemptApproved; t.run.Publishing != nil {
		next = Proceed
	}
	if !found.Approved {
		return goes(next, "round %d raised only late findings, which stand as advice", found.Round)
	}
	return goes(next, "approved in round %d", found.Round)
}

// ReviewRounds lists the rounds of the present review. An approval ends one, and so does a change of base.
func ReviewRounds(run *record.Run) []record.Attempt {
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

// FindingsRead is a look at what people have stored, by the process that drives the run.
// Their findings take it to a repair or a review, out of an ending that no longer holds.
type FindingsRead struct{}

func (FindingsRead) decide(t *transition) {
	if stage := t.stageForFindings(); stage != "" {
		t.run.State, t.run.Stage, t.run.Hold, t.Moved = stage, stage, nil, true
	}
}

// FindingEdited keeps the reason and the next step true of a run that has ended.
type FindingEdited struct{}

func (FindingEdited) decide(t *transition) {
	run := t.run
	if run.State == record.Done {
		run.Reason = run.Standing().Reason
	}
	switch {
	case !run.State.Ended():
	case t.stageForFindings() != "":
		t.advise(record.Step{Action: record.ActionResume})
	case run.State == record.Done && run.PullRequest != nil:
		t.advise(record.Step{Action: record.ActionPublish}) // That brings its description up to date.
	case run.State == record.Done:
		t.advise(record.Step{Action: record.ActionApply})
	}
}

// stageForFindings is where people's findings send the run, or empty: to a repair that has yet
// to hear one, or back to the reviewer once all that blocked is dismissed.
func (t *transition) stageForFindings() record.State {
	run, last := t.run, t.change
	if last == nil || run.Polishing() {
		return ""
	}
	unheard := slices.ContainsFunc(run.Findings, func(f record.Finding) bool {
		return AwaitsRepair(run, f) || f.Blocks() && last.Status == record.AttemptApproved
	})
	switch {
	case unheard && slices.Contains([]record.State{record.Test, record.Review, record.Publish, record.CI}, run.Stage):
		return record.Implement
	case run.Stage != record.Implement || slices.ContainsFunc(run.Findings, record.Finding.Blocks):
	case last.Status == record.AttemptRejected:
		return record.Review
	case last.Status == record.AttemptStalled && stalledOnReview(run, last.Tree):
		return record.Gate // Such an attempt has no verdicts of its own.
	}
	return ""
}

// AwaitsRepair holds for a blocking finding that a person wrote or changed after the latest repair began.
func AwaitsRepair(run *record.Run, f record.Finding) bool {
	said, repairs := f.LastByPerson(), run.Finished(role.Implementer)
	return f.Blocks() && said != nil && (len(repairs) == 0 || said.At.After(repairs[len(repairs)-1].StartedAt))
}

// stalledOnReview is whether the repairs since a rejection have left its tree as it was.
func stalledOnReview(run *record.Run, tree string) bool {
	for _, attempt := range slices.Backward(run.Attempts) {
		if attempt.Status != record.AttemptStalled {
			return attempt.Status == record.AttemptRejected && attempt.Tree == tree
		}
	}
	return false
}

// NextFindingID numbers people's findings apart from the reviewer's, as both may add one at once.
func NextFindingID(findings []record.Finding, prefix string) string {
	others := slices.DeleteFunc(slices.Clone(findings), func(f record.Finding) bool { return !strings.HasPrefix(f.ID, prefix) })
	return fmt.Sprint(prefix, len(others)+1)
}
