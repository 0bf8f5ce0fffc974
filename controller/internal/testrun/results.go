// Package testrun gets a result for each test out of a repository's own commands, without
// editing them: a Probe has the runners that they start write reports, and reads those.
package testrun

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/lazy"
)

// Outcome is how a test ended. It is empty for one that did not run.
type Outcome string

// The outcomes.
const (
	Skipped Outcome = "skipped"
	Passed  Outcome = "passed"
	// Broken is a failure to compile or import, which says nothing about behaviour.
	Broken Outcome = "broken"
	Failed Outcome = "failed"
)

// Red reports whether the outcome is a failure of either kind.
func (o Outcome) Red() bool { return o == Failed || o == Broken }

func (o Outcome) weight() int { return slices.Index([]Outcome{Skipped, Passed, Broken, Failed}, o) }

// ID names a test.
type ID struct {
	// Suite is what a runner can be told to run alone: a Go package's folder, or a file.
	// Where a report does not lead to one, it is the report's name for the group.
	Suite string `json:"suite"`
	// Name is empty for a result that is about the whole suite.
	Name string `json:"name"`
}

func (id ID) String() string {
	if id.Suite == "." {
		return cmp.Or(id.Name, "the root package")
	}
	return strings.TrimSuffix(id.Suite+": "+id.Name, ": ")
}

// Parent is the test that this is a case of, as in Go's TestA/case, and pytest's and JUnit's test_a[case].
func (id ID) Parent() (parent ID, found bool) {
	end := 0
	switch {
	case id.Titled():
	case slashCase().MatchString(id.Name):
		end = strings.LastIndexByte(id.Name, '/')
	case strings.HasSuffix(id.Name, "]") && slices.Contains(ecosystem.All().Tests.BracketCases, path.Ext(id.Suite)):
		end = max(strings.IndexByte(id.Name, '['), 0)
	}
	return ID{id.Suite, id.Name[:end]}, end > 0
}

var (
	slashCase   = lazy.RegexpOf(func() string { return ecosystem.All().Tests.SlashCase })
	titledSuite = lazy.RegexpOf(func() string { return ecosystem.All().Tests.Titled })
)

// Titled reports whether the name is free text, as JavaScript's are, in which a slash or a bracket means nothing.
func (id ID) Titled() bool {
	return id.Suite == tapSuite || titledSuite().MatchString(id.Suite)
}

// Test is one result.
type Test struct {
	ID
	// File is empty when it is not known.
	File    string  `json:"file,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Message is the start of what a failure said. A test that fails only through its cases has none.
	Message string `json:"message,omitempty"`
}

// Results are one command's tests, sorted, each once.
type Results []Test

func compareIDs(a, b ID) int {
	return cmp.Or(cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Name, b.Name))
}

// Merge keeps the worst result of a test that ran more than once.
func Merge(tests []Test) Results {
	slices.SortStableFunc(tests, func(a, b Test) int { return cmp.Or(compareIDs(a.ID, b.ID), b.Outcome.weight()-a.Outcome.weight()) })
	return slices.CompactFunc(tests, func(a, b Test) bool { return a.ID == b.ID })
}

// Find returns the zero Test for one that did not run.
func (r Results) Find(id ID) Test {
	if i, found := slices.BinarySearchFunc(r, id, func(t Test, id ID) int { return compareIDs(t.ID, id) }); found {
		return r[i]
	}
	return Test{}
}

// Fate is a test's own result, or else that of a suite that failed or was skipped as a whole.
func (r Results) Fate(id ID) Test {
	if suite := r.Find(ID{Suite: id.Suite}); r.Find(id).Outcome == "" && suite.Outcome != Passed {
		return suite
	}
	return r.Find(id)
}

// Suites lists them in order.
func (r Results) Suites() []string {
	suites := make([]string, len(r))
	for i, test := range r {
		suites[i] = test.Suite
	}
	return slices.Compact(suites)
}

// Where returns the results that match.
func (r Results) Where(match func(Test) bool) Results {
	return slices.DeleteFunc(slices.Clone(r), func(test Test) bool { return !match(test) })
}

// Leaves drops each test that has a case among the results.
func (r Results) Leaves() Results {
	parents := map[ID]bool{}
	for _, test := range r {
		for id, found := test.Parent(); found; id, found = id.Parent() {
			parents[id] = true
		}
	}
	return r.Where(func(test Test) bool { return !parents[test.ID] })
}

// Failures are the tests that fail on their own account, and not merely through a case.
func (r Results) Failures() Results {
	red := r.Where(func(test Test) bool { return test.Outcome.Red() })
	leaves := red.Leaves()
	return red.Where(func(test Test) bool { return test.Message != "" || leaves.Find(test.ID).Outcome != "" })
}

var missingImport = lazy.RegexpOf(func() string { return ecosystem.All().Messages.MissingImport })

// failure tells a test that could not reach the code from one that the code failed.
func failure(message string) Outcome {
	if missingImport().MatchString(firstLine(message)) {
		return Broken
	}
	return Failed
}

func firstLine(text string) string {
	const most = 300
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.ToValidUTF8(line[:min(len(line), most)], "")
}
