package proof

import (
	"slices"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Result is a verify command's, with its tests if it reported any.
type Result struct {
	record.Check
	Tests testrun.Results
	// Coverage is set when an experiment asks for it.
	Coverage testrun.Coverage
	// Unbuilt is set when a setup or build command failed first, which does not on the base.
	Unbuilt bool
}

// Count is nil when there are no results.
func Count(tests testrun.Results) *record.TestCounts {
	if len(tests) == 0 {
		return nil
	}
	var counts record.TestCounts
	for _, test := range tests.Leaves() {
		switch {
		case test.Outcome.Red():
			counts.Failed++
		case test.Outcome == testrun.Passed:
			counts.Passed++
		default:
			counts.Skipped++
		}
	}
	return &counts
}

// Suspects are the failures that the base does not have.
func Suspects(before, after Result, changes []workspace.Change) testrun.Results {
	excused, failed := map[testrun.ID]bool{}, before.Tests.Failures()
	for old, now := range successors(before.Tests, after.Tests, changes) {
		// A suite that failed as it ran on the base is not excused for no longer building.
		was := failed.Find(old).Outcome
		excused[now] = was == testrun.Broken || was == testrun.Failed && (now.Name != "" || after.Tests.Find(now).Outcome == was)
	}
	return after.Tests.Failures().Where(func(test testrun.Test) bool { return !excused[test.ID] }).Leaves()
}

// Select narrows a command to the suites, among all that it is known to run.
func Select(only []string, all ...testrun.Results) testrun.Selection {
	selection := testrun.Selection{Only: only}
	for _, results := range all {
		selection.Others = append(selection.Others, results.Suites()...)
	}
	slices.Sort(selection.Others)
	selection.Others = slices.DeleteFunc(slices.Compact(selection.Others), func(suite string) bool { return slices.Contains(only, suite) })
	if len(selection.Others) == 0 {
		return testrun.Selection{}
	}
	return selection
}

// narrowed reports whether the runner left out what the selection does.
func narrowed(selection testrun.Selection, result Result) bool {
	ran := result.Tests.Suites()
	return slices.ContainsFunc(selection.Others, func(suite string) bool {
		_, found := slices.BinarySearch(ran, suite)
		return !found
	})
}

// reportedFiles are the files that the results' tests are known to come from.
func reportedFiles(results []Result) map[string]bool {
	files := map[string]bool{}
	for _, result := range results {
		for _, test := range result.Tests {
			files[test.File] = true
		}
	}
	delete(files, "")
	return files
}
