package follow_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/follow"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
)

type files = workspacetest.Files

// twoAttempts has git's own patches for two changes to one base.
func twoAttempts(t *testing.T, base, first, second files) *record.Run {
	run := &record.Run{Dir: t.TempDir()}
	_, w := workspacetest.Open(t, workspacetest.Repository(t, base))
	for i, change := range []files{first, second} {
		workspacetest.Check(t, w.Scrub(t.Context(), w.BaseTree, nil))
		attempt := record.Attempt{Number: i + 1, Tree: workspacetest.Edit(t, w, change), Patch: fmt.Sprint(i, ".diff")}
		workspacetest.Write(t, run.Dir, files{attempt.Patch: string(workspacetest.Must(w.Patch(t.Context(), attempt.Tree, 1<<20)))})
		run.Attempts = append(run.Attempts, attempt)
	}
	return run
}

func placeAfterRepair(run *record.Run, path string, line int) string {
	finding := record.Finding{FindingState: record.FindingState{Path: path, Line: line}}
	finding.Revise(record.ByReviewer, 1)
	finding.Revise(record.ByReviewer, 2) // A later word on it does not move it.
	run.Findings = []record.Finding{finding}
	return follow.Findings(run, &run.Attempts[1])[0].Where()
}

func TestAFindingFollowsItsLine(t *testing.T) {
	lines := func(words string) files { return files{"a": strings.ReplaceAll(words, " ", "\n") + "\n"} }
	for _, c := range []struct {
		name          string
		first, second files
		line          int
		want          string
	}{
		{"an added line moves down", lines("one new two"), lines("top top one new two"), 2, "a:4"},
		{"a line of the base moves up", lines("one new two"), lines("two"), 3, "a:1"},
		{"the line is rewritten", lines("one new two"), lines("one newer two"), 2, "a:2 (outdated)"},
		{"a line of the base is deleted", lines("one new two"), lines("one new"), 3, "a:3 (outdated)"},
		{"the repair repeats the line", lines("one x end y two"), lines("end one x end y two"), 3, "a:4"},
		{"the line is indented", lines("one new two"), lines("top one \tnew two"), 2, "a:3"},
		{"the file is deleted", lines("one new two"), files{"a": workspacetest.Gone}, 1, "a:1 (outdated)"},
		{"the file is put back", lines("top one two"), files{"b": "b\n"}, 3, "a:2"},
		{"neither touches the file", files{"b": "b\n"}, files{"b": "c\n"}, 2, "a:2"},
		{"the whole file is meant", lines("one new two"), lines("other"), 0, "a"},
	} {
		if got := placeAfterRepair(twoAttempts(t, lines("one two"), c.first, c.second), "a", c.line); got != c.want {
			t.Errorf("%s: the finding is at %s, want %s", c.name, got, c.want)
		}
	}
}

func TestEveryLineIsFoundWhereItsTextIs(t *testing.T) {
	random, made := rand.New(rand.NewPCG(15, 0)), 0
	edit := func(lines []string, times int) []string {
		lines = slices.Clone(lines)
		for range times {
			if at := random.IntN(len(lines) + 1); at < len(lines) && random.IntN(3) == 0 {
				lines = slices.Delete(lines, at, at+1)
			} else {
				made++
				lines = slices.Insert(lines, at, fmt.Sprintln("line", made))
			}
		}
		return lines
	}
	for range 15 {
		base := edit(nil, 150)
		first := edit(base, 5)
		second := edit(first, 5)
		run := twoAttempts(t, files{"a": strings.Join(base, "")}, files{"a": strings.Join(first, "")}, files{"a": strings.Join(second, "")})
		for i, text := range first {
			want := fmt.Sprint("a:", slices.Index(second, text)+1)
			if want == "a:0" {
				want = fmt.Sprint("a:", i+1, " (outdated)")
			}
			if got := placeAfterRepair(run, "a", i+1); got != want {
				t.Fatalf("line %d is at %s, want %s", i+1, got, want)
			}
		}
	}
}
