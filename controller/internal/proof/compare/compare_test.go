package compare

import (
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/record"
)

func TestWeaker(t *testing.T) {
	status := func(s record.ProofStatus) record.Proof { return record.Proof{Status: s, Kind: "bug"} }
	passing := func(count int) record.Proof { return record.Proof{After: &record.TestCounts{Passed: count}} }
	weakens := func(id string, kind record.WeakeningKind) record.Proof {
		return record.Proof{Weakened: []record.Weakening{{ID: id, Kind: kind, Subject: "TestA"}}}
	}
	for _, c := range []struct {
		earlier, now record.Proof
		want         string
		lower        bool
	}{
		{status(record.ProvenByBuild), status(record.Proven), "", false},
		{status(record.Proven), status(record.ProvenByBuild), "it is proven by build, and was proven", true},
		{status(record.NotApplicable), status(record.Unproven), "it is unproven, and was not applicable", false},
		{status(record.Unproven), status(record.Unproven), "", false},
		{weakens("W1", record.WeakenedSkipped), weakens("W2", record.WeakenedSkipped), "", false},
		{weakens("W1", record.WeakenedSkipped), weakens("W1", record.WeakenedDeleted), "it weakens TestA", false},
		{passing(3), passing(3), "", false},
		{passing(3), passing(2), "fewer tests pass than before it", false},
		{passing(3), record.Proof{}, "fewer tests pass than before it", false},
		{record.Proof{}, passing(1), "", false},
	} {
		if got, lower := Weaker(&c.earlier, &c.now), LowerStatus(&c.earlier, &c.now); got != c.want || lower != c.lower {
			t.Errorf("from %+v to %+v: got %q and %t, want %q and %t", c.earlier, c.now, got, lower, c.want, c.lower)
		}
	}
}

func TestJustified(t *testing.T) {
	earlier := &record.Proof{Weakened: []record.Weakening{{Kind: record.WeakenedDeleted, Subject: "a/***", Justification: "asked for"}}}
	now := &record.Proof{Weakened: []record.Weakening{{Kind: record.WeakenedSkipped, Subject: "a/made-up"}, {Kind: record.WeakenedDeleted, Subject: "a/made-up"}}}
	redact := strings.NewReplacer("made-up", "***").Replace
	if got := Justified(earlier, now, redact); got[0].Justification != "" || got[1].Justification != "asked for" || len(now.Unjustified()) != 2 {
		t.Errorf("got %+v, from %+v", got, now.Weakened)
	}
	if got := Justified(nil, now, redact); !slices.Equal(got, now.Weakened) || LowerStatus(nil, now) {
		t.Errorf("with no earlier proof, got %+v", got)
	}
}
