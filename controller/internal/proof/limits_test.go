package proof

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
)

func TestAListHasAHundredNamesAndCountsTheRest(t *testing.T) {
	failing := func(count int) Result {
		var lines []string
		for i := range count {
			lines = append(lines, fmt.Sprintf("Test%03d failed", i))
		}
		after := Result{Tests: resultsOf("a", lines...)}
		if err := RerunFailures(t.Context(), Result{}, &after, nil, func(context.Context, testrun.Selection) (Result, error) { return after, nil }); err != nil {
			t.Fatal(err)
		}
		return after
	}
	// An older record has the count only as a line, and two of them among its flaky tests.
	older, olderFlaky := failing(150), Result{Check: record.Check{Passed: true, Flaky: slices.Repeat(failing(110).NewFailures, 2)}}
	older.Omitted = record.Omitted{}
	for _, c := range []struct {
		commands []Result
		want     []string
		omitted  record.Omitted
	}{
		{[]Result{failing(100)}, []string{"a: Test099"}, record.Omitted{}},
		{[]Result{failing(150)}, []string{"a: Test099", "and 50 more"}, record.Omitted{NewFailures: 50}},
		{[]Result{failing(60), failing(60)}, []string{"a: Test039", "and 20 more"}, record.Omitted{NewFailures: 20}},
		{[]Result{failing(150), failing(130)}, []string{"a: Test099", "and 180 more"}, record.Omitted{NewFailures: 180}},
		{[]Result{older, failing(130)}, []string{"a: Test099", "and 180 more"}, record.Omitted{NewFailures: 180}},
		{[]Result{olderFlaky}, []string{"a: Test099", "and 120 more"}, record.Omitted{Flaky: 120}},
	} {
		var proof record.Proof
		p := prover{Subject: Subject{Base: make([]Result, len(c.commands)), Change: c.commands}}
		err := p.tally(t.Context(), &proof)
		if got := slices.Concat(proof.NewFailures, proof.Flaky)[99:]; err != nil || !slices.Equal(got, c.want) || proof.Omitted != c.omitted {
			t.Errorf("the list ends in %q and omits %+v, with %v; want %q and %+v", got, proof.Omitted, err, c.want, c.omitted)
		}
	}
}

func TestANameIsNotTakenForACount(t *testing.T) {
	names := slices.Repeat([]string{"and 7 more"}, maxListed)
	for _, want := range []cutList{{names[:1], 0}, {names, 0}, {names, 3}} {
		if got := readList(want.lines(), want.more); !slices.Equal(got.names, want.names) || got.more != want.more {
			t.Errorf("%d names and %d more came back as %d and %d", len(want.names), want.more, len(got.names), got.more)
		}
	}
}

func TestOverFiveWeakeningsOfAKindInAFileAreOneEntry(t *testing.T) {
	losses := func(count int, kind record.WeakeningKind, suite string) []loss {
		return slices.Repeat([]loss{{record.Weakening{Kind: kind, Subject: string(kind) + " in " + suite}, testrun.Test{ID: testrun.ID{Suite: suite}}}}, count)
	}
	var got []string
	for _, w := range grouped(slices.Concat(losses(6, record.WeakenedDeleted, "a"), losses(5, record.WeakenedDeleted, "b"), losses(1, record.WeakenedSkipped, "a"))) {
		got = append(got, w.Subject)
	}
	if want := slices.Concat([]string{"6 tests in a"}, slices.Repeat([]string{"deleted in b"}, 5), []string{"skipped in a"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMovedTestKeepsTwoThirdsOfItsWords(t *testing.T) {
	const header = "def test_a():\n    assert "
	for body, want := range map[string]bool{"a(b, c) == d(e, f)": true, "a(b, c) == d(x, y)": true, "a(b, c) == z(x, y)": false} {
		if got := moved(testrun.ID{Suite: "test_a.py", Name: "test_a"}, header+"a(b, c) == d(e, f)", header+body); got != want {
			t.Errorf("%s counts as moved: %t", body, got)
		}
	}
}
