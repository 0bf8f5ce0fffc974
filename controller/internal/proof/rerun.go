package proof

import (
	"context"
	"slices"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
)

// RerunFailures compares a verify command's result on the change with the base's, test by test, and reruns
// what newly fails. It sets the result's NewFailures, Flaky and AlreadyFailing, which was by exit status alone.
func RerunFailures(ctx context.Context, before Result, after *Result, changes []workspace.Change, rerun func(context.Context, testrun.Selection) (Result, error)) error {
	if len(after.NewFailures) > 0 {
		return nil // They are diagnostics, which are not flaky.
	}
	suspects := Suspects(before, *after, changes)
	// Failing tests explain a red command on the base. If none explains it now, it is red for a new reason.
	// So it is if it no longer reaches its tests.
	stillUncovered := lowCoverage().MatchString(before.Output) && lowCoverage().MatchString(after.Output)
	if len(suspects) > 0 || slices.ContainsFunc(before.Tests, isRed) && !slices.ContainsFunc(after.Tests, isRed) && !stillUncovered || len(before.Tests) > 0 && len(after.Tests) == 0 {
		after.AlreadyFailing = false
	}
	after.setNewFailures(suspects)
	certain := after.Unbuilt || after.CutShort() || gate.CannotRun(after.Check) ||
		slices.ContainsFunc(suspects, func(test testrun.Test) bool { return test.Outcome == testrun.Broken })
	if !after.Blocks() || certain {
		return nil
	}
	var selection testrun.Selection
	if len(suspects) > 0 {
		selection = Select(suspects.Suites(), after.Tests)
	}
	stands := func(again Result) bool {
		return slices.ContainsFunc(suspects, func(test testrun.Test) bool {
			// A suite has no result of its own when all is well with it.
			outcome := again.Tests.Fate(test.ID).Outcome
			return outcome != testrun.Passed && (test.Name != "" || outcome != "" || !slices.Contains(again.Tests.Suites(), test.Suite))
		})
	}
	again, err := rerun(ctx, selection)
	again.Tests = namedAs(after.Tests, again.Tests)
	// A test that passes alone may still fail each time among the others.
	if err == nil && !stands(again) && narrowed(selection, again) {
		again, err = rerun(ctx, testrun.Selection{})
		again.Tests = namedAs(after.Tests, again.Tests)
	}
	if err != nil || stands(again) {
		return err
	}
	// What fails only now has passed once too, unless the first run never reached it.
	others := Suspects(before, again, changes)
	unseen := others.Where(func(test testrun.Test) bool { return after.Tests.Find(test.ID).Outcome != testrun.Passed })
	if len(unseen) > 0 || !again.Passed && !slices.ContainsFunc(again.Tests, isRed) {
		after.setNewFailures(unseen)
		return nil
	}
	// Each part keeps its names, as the later steps look a test up among them.
	first, second := listOf(suspects), listOf(others)
	flaky := cutList{slices.Concat(first.names, second.names), first.more + second.more}
	if len(flaky.names) == 0 {
		flaky.add(after.Command)
	}
	after.Flaky, after.Omitted.Flaky = flaky.lines(), flaky.more
	after.setNewFailures(nil)
	tests := slices.Concat(again.Tests.Where(func(test testrun.Test) bool { return !test.Outcome.Red() }), after.Tests.Where(func(test testrun.Test) bool {
		return again.Tests.Find(test.ID).Outcome.Red()
	}))
	after.Tests = testrun.Merge(tests)
	after.Counts, after.AlreadyFailing = Count(after.Tests), !before.Passed && slices.ContainsFunc(after.Tests, isRed)
	if !after.AlreadyFailing {
		after.Passed, after.ExitCode, after.Output = true, 0, ""
	}
	return nil
}

func (r *Result) setNewFailures(tests testrun.Results) {
	list := listOf(tests)
	r.NewFailures, r.Omitted.NewFailures = list.lines(), list.more
}
