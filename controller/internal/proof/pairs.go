package proof

import (
	"cmp"
	"slices"
	"strings"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/lazy"
)

// likeness is what two results share if they are of one test. It is zero where it says nothing.
type likeness func(testrun.Test) testrun.ID

// successors pairs each test of the base with itself on the change: under its own name, in its
// renamed file, as a new test of the same name elsewhere, under a name that varies from run to run, or in another describe.
func successors(before, after testrun.Results, changes []workspace.Change) map[testrun.ID]testrun.ID {
	renamed, edited := map[string]string{}, map[string]bool{}
	for _, change := range changes {
		renamed[change.From], edited[change.Path] = change.Path, true
	}
	inRenamed := func(test testrun.Test) testrun.ID {
		return testrun.ID{Suite: cmp.Or(renamed[test.Suite], test.Suite), Name: test.Name}
	}
	return pair(before, after, sameID, inRenamed,
		func(test testrun.Test) testrun.ID { return testrun.ID{Name: test.Name} },
		func(test testrun.Test) testrun.ID { return steady(testrun.Test{ID: inRenamed(test)}) },
		func(test testrun.Test) testrun.ID {
			if !edited[test.File] || !test.Titled() {
				return testrun.ID{}
			}
			return testrun.ID{Suite: inRenamed(test).Suite, Name: definedAs(test.ID)}
		},
		func(test testrun.Test) testrun.ID {
			if edited[test.File] || test.File == "" {
				return testrun.ID{}
			}
			return family(test)
		})
}

// namedAs gives tests the names that they had in another run of the same test files.
func namedAs(other, tests testrun.Results) testrun.Results {
	pairs, named := pair(tests, other, sameID, steady, family), slices.Clone(tests)
	for i, test := range named {
		named[i].ID = cmp.Or(pairs[test.ID], test.ID)
	}
	return testrun.Merge(named)
}

// pair tries each likeness on the tests that are still single.
func pair(from, to testrun.Results, likenesses ...likeness) map[testrun.ID]testrun.ID {
	pairs, taken := map[testrun.ID]testrun.ID{}, map[testrun.ID]bool{}
	from, to = worstFirst(from), worstFirst(to)
	for _, like := range likenesses {
		single := map[testrun.ID][]testrun.ID{}
		for _, test := range to {
			if !taken[test.ID] {
				key := like(test)
				single[key] = append(single[key], test.ID)
			}
		}
		delete(single, testrun.ID{})
		for _, test := range from {
			if _, done := pairs[test.ID]; done {
				continue
			}
			if key := like(test); len(single[key]) > 0 {
				pairs[test.ID], taken[single[key][0]], single[key] = single[key][0], true, single[key][1:]
			}
		}
	}
	return pairs
}

// worstFirst makes tests that cannot be told apart pair by their outcome.
func worstFirst(tests testrun.Results) testrun.Results {
	rank := map[testrun.Outcome]int{testrun.Passed: 1, testrun.Skipped: 2}
	return slices.SortedStableFunc(slices.Values(tests), func(a, b testrun.Test) int { return rank[a.Outcome] - rank[b.Outcome] })
}

func sameID(test testrun.Test) testrun.ID { return test.ID }

// varying are addresses, temporary paths, UUIDs, times and long numbers.
var varying = lazy.Regexp(`(?i)0x[\da-f]{6,}|[\w./-]*/(tmp|var/folders)/[\w./-]+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|` +
	`(\d{4}-\d\d-\d\d.)?\d\d:\d\d:\d\d(\.\d+)?|[\da-f]{16,}|\d{9,}`)

func steady(test testrun.Test) testrun.ID {
	return testrun.ID{Suite: test.Suite, Name: varying().ReplaceAllString(test.Name, "*")}
}

// family is shared by a test's cases of one depth, and by the titled tests of a file.
func family(test testrun.Test) testrun.ID {
	if test.Titled() && test.Name != "" {
		return testrun.ID{Suite: test.Suite, Name: strings.Repeat(">", 1+strings.Count(test.Name, " > "))}
	}
	var top testrun.ID
	depth := ""
	for id, isCase := test.Parent(); isCase; id, isCase = id.Parent() {
		top, depth = id, depth+"/"
	}
	return testrun.ID{Suite: top.Suite, Name: top.Name + depth}
}
