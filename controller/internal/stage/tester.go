package stage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/toolbox"
)

// TesterFiles is where the tester's own tests are run.
type TesterFiles interface {
	// KeepTests stores the files that it handed in, and Discard removes all that it wrote.
	KeepTests(change *record.Attempt, files []string) ([]string, error)
	Discard(context.Context, *record.Attempt) error
	RunTesterFiles(ctx context.Context, change, from *record.Attempt, files []string) (*record.TesterRun, error)
}

// Differ words what differs between two trees.
type Differ func(ctx context.Context, from, to string) (string, error)

// Test lets the tester try to break the change. A test of its own that fails becomes a finding, which a repair has to make pass.
func Test(agents Agents, tester TesterFiles, diff Differ) Func {
	return func(ctx context.Context, run *record.Run, change *record.Attempt) (o pipeline.Outcome, err error) {
		// A repair of its own finding is judged by that test, so that the two cannot go on for ever.
		if o.Summary, err = retest(ctx, tester, run, change); err != nil || o.Summary != "" {
			return o, err
		}
		var files []string
		if _, err = RunRole(agents, role.Tester)(ctx, run, change); err == nil {
			files, err = tester.KeepTests(change, role.Of(run).TestReport.Tests)
		}
		if err := cmp.Or(err, tester.Discard(context.WithoutCancel(ctx), change)); err != nil || len(files) == 0 {
			return o, err
		}
		found, err := tester.RunTesterFiles(ctx, change, change, files)
		if err != nil {
			return o, err
		}
		if found.Result == record.TesterFailed {
			tests, err := diff(ctx, change.Tree, found.Tree)
			if err != nil {
				return o, err
			}
			found.Finding = raise(run, change, found, tests)
		}
		change.Tester = found
		return pipeline.Outcome{Summary: "its own tests " + found.Result.Words()}, nil
	}
}

func raise(run *record.Run, change *record.Attempt, found *record.TesterRun, tests string) (id string) {
	const longest, mostNames = 6 << 10, 3
	finding := record.Finding{ID: pipeline.NextFindingID(run.Findings, "T"), Round: len(pipeline.ReviewRounds(run)) + 1, FindingState: record.FindingState{
		Category: "correctness", Confidence: "high", Blocking: true, Status: record.FindingOpen,
		Message:  "A test that the tester wrote fails on the change: " + strings.Join(found.Failures[:min(len(found.Failures), mostNames)], ", "),
		Evidence: found.Output + "\n\nThe test, which is not part of the change:\n" + cmp.Or(toolbox.Clip(tests, longest), "(too long to show)"),
	}}
	finding.Revise(record.ByTester, change.Number)
	run.Findings = append(run.Findings, finding)
	return finding.ID
}

// retest runs the tests behind the tester's open findings on a repair. One that no longer builds there is left to the reviewer.
func retest(ctx context.Context, tester TesterFiles, run *record.Run, change *record.Attempt) (summary string, problems error) {
	for i, earlier := range run.Attempts {
		if earlier.Tester == nil || earlier.Tester.Finding == "" || earlier.Parent != change.Parent {
			continue
		}
		finding := run.Finding(earlier.Tester.Finding)
		if finding == nil || finding.Status != record.FindingOpen {
			continue
		}
		now, err := tester.RunTesterFiles(ctx, change, &run.Attempts[i], earlier.Tester.Files)
		if problems = errors.Join(problems, err); err != nil {
			continue
		}
		switch again := slices.ContainsFunc(now.Failures, func(name string) bool { return slices.Contains(earlier.Tester.Failures, name) }); {
		case again || now.TimedOut:
			summary, finding.Confidence, finding.Note = "its earlier test still fails", "high", "Its test still fails:\n"+now.Output
		case now.Result == record.TesterPassed || now.Tree == change.Tree: // The repair may have taken the test in, and its checks pass.
			summary, finding.Status, finding.Note = cmp.Or(summary, "its earlier test now passes"), record.FindingFixed, "Its test now passes."
		default:
			finding.Confidence, finding.Note = "low", "Its test could not show whether the repair mends it: the tests "+now.Result.Words()+"."
		}
		finding.Revise(record.ByTester, change.Number)
	}
	return summary, problems
}
