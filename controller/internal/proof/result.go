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

// successors pairs each test of the base with itself on the change: under its own
// name, in its renamed file, or as a new test of the same name elsewhere.
func successors(before, after testrun.Results, changes []workspace.Change) map[testrun.ID]testrun.ID {
	renamed := map[string]string{}
	for _, change := range changes {
		renamed[change.From] = change.Path
	}
	pairs, taken := map[testrun.ID]testrun.ID{}, map[testrun.ID]bool{}
	pair := func(candidate func(old testrun.ID) testrun.ID) {
		for _, test := range before {
			if _, done := pairs[test.ID]; done {
				continue
			}
			if id := candidate(test.ID); !taken[id] && after.Find(id).Outcome != "" {
				pairs[test.ID], taken[id] = id, true
			}
		}
	}
	pair(func(old testrun.ID) testrun.ID { return old })
	pair(func(old testrun.ID) testrun.ID { return testrun.ID{Suite: renamed[old.Suite], Name: old.Name} })
	fresh := map[string][]testrun.ID{}
	for _, test := range after {
		if !taken[test.ID] && test.Name != "" {
			fresh[test.Name] = append(fresh[test.Name], test.ID)
		}
	}
	pair(func(old testrun.ID) (id testrun.ID) {
		if ids := fresh[old.Name]; len(ids) > 0 {
			id, fresh[old.Name] = ids[0], ids[1:]
		}
		return id
	})
	return pairs
}

// Suspects are the failures that the base does not have.
func Suspects(before, after Result, changes []workspace.Change) testrun.Results {
	excused := map[testrun.ID]bool{}
	for old, now := range successors(before.Tests, after.Tests, changes) {
		// A suite that failed as it ran on the base is not excused for no longer building.
		was := before.Tests.Find(old).Outcome
		excused[now] = was == testrun.Broken || was == testrun.Failed && (now.Name != "" || after.Tests.Find(now).Outcome == was)
	}
	return after.Tests.Where(isRed).Leaves().Where(func(test testrun.Test) bool { return !excused[test.ID] })
}

// Select narrows a command to the suites, among all that it is known to run.
func Select(only []string, known ...testrun.Results) testrun.Selection {
	selection := testrun.Selection{Only: only}
	for _, results := range known {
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
