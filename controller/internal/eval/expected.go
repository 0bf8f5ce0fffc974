package eval

import (
	"slices"

	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/testrun"
)

// test is one that a command reports. With no ID, it is the command's exit status.
type test struct {
	Command string     `json:"command"`
	ID      testrun.ID `json:"id"`
}

func (t test) String() string {
	if t.ID == (testrun.ID{}) {
		return t.Command
	}
	return t.ID.String()
}

// measured are the results of the test commands on one tree.
type measured []proof.Result

// outcome is empty for a test that did not run.
func (m measured) outcome(t test) testrun.Outcome {
	i := slices.IndexFunc(m, func(r proof.Result) bool { return r.Command == t.Command })
	switch {
	case i < 0:
		return ""
	case t.ID != testrun.ID{} && (m[i].Counts != nil || m[i].Passed):
		return m[i].Tests.Fate(t.ID).Outcome
	case m[i].Passed:
		return testrun.Passed
	}
	return testrun.Failed // It may not have come as far as a report.
}

// expected is what the real fix achieves.
type expected struct {
	// Mended fail without the fix, and must pass. Kept pass with it, and must not fail.
	Mended []test `json:"mended"`
	Kept   []test `json:"kept"`
}

// expect compares the fix's tests alone with the whole fix. An orphan need not pass, as no other change has a place for it.
func expect(red, green measured, isOrphan func(name string) bool) (e expected) {
	for _, result := range green {
		mended := len(e.Mended)
		sort := func(t test) {
			if red.outcome(t).Red() && !isOrphan(t.ID.Name) {
				e.Mended = append(e.Mended, t)
			} else {
				e.Kept = append(e.Kept, t)
			}
		}
		for _, passed := range result.Tests.Leaves().Where(func(t testrun.Test) bool { return t.Outcome == testrun.Passed }) {
			sort(test{result.Command, passed.ID})
		}
		// The exit status counts only where the tests do not tell, as a linter may be behind it too.
		if whole := (test{Command: result.Command}); result.Passed && len(e.Mended) == mended && (result.Counts == nil || red.outcome(whole).Red()) {
			sort(whole)
		}
	}
	return e
}

// common leaves out what only one of two measurements has.
func (e expected) common(other expected) expected {
	both := func(a, b []test) []test {
		inB := map[test]bool{}
		for _, t := range b {
			inB[t] = true
		}
		return slices.DeleteFunc(slices.Clone(a), func(t test) bool { return !inB[t] })
	}
	return expected{both(e.Mended, other.Mended), both(e.Kept, other.Kept)}
}

// unmet lets a kept test be absent, as its name may come from the code.
func (e expected) unmet(m measured) expected {
	return expected{
		slices.DeleteFunc(slices.Clone(e.Mended), func(t test) bool { return m.outcome(t) == testrun.Passed }),
		slices.DeleteFunc(slices.Clone(e.Kept), func(t test) bool { return !m.outcome(t).Red() }),
	}
}

func (e expected) all() []test { return slices.Concat(e.Mended, e.Kept) }

// firstNames is never nil.
func firstNames(tests []test) []string {
	const most = 10
	names := []string{}
	for _, t := range tests[:min(len(tests), most)] {
		names = append(names, t.String())
	}
	return names
}
