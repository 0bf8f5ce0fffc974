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
	for _, c := range []struct {
		commands []Result
		want     []string
	}{
		{[]Result{failing(100)}, []string{"a: Test099"}},
		{[]Result{failing(150)}, []string{"a: Test099", "and 50 more"}},
		{[]Result{failing(60), failing(60)}, []string{"a: Test039", "and 20 more"}},
		{[]Result{failing(150), failing(130)}, []string{"a: Test099", "and 180 more"}},
	} {
		var proof record.Proof
		p := prover{Subject: Subject{Base: make([]Result, len(c.commands)), Change: c.commands}}
		p.tally(&proof)
		if got := proof.NewFailures[99:]; !slices.Equal(got, c.want) {
			t.Errorf("the list ends in %q, want %q", got, c.want)
		}
	}
}

func TestOverFiveWeakeningsOfAKindInAFileAreOneEntry(t *testing.T) {
	losses := func(count int, kind record.WeakeningKind, suite string) []loss {
		return slices.Repeat([]loss{{record.Weakening{Kind: kind, Subject: string(kind) + " in " + suite}, suite}}, count)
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
