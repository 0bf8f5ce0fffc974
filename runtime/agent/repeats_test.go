package agent

import (
	"strings"
	"testing"
)

func TestCallsThatBringNothingNew(t *testing.T) {
	// A letter is a call: s searches, e and f edit, l and p are commands that work, and x is one that fails.
	steps := map[rune]step{
		's': {tool: "grep"}, 'e': {tool: "edit", key: "e"}, 'f': {tool: "edit", key: "f"},
		'l': {tool: "bash", key: "ls"}, 'p': {tool: "bash", key: "pwd"}, 'x': {tool: "bash", key: "test", failed: true},
	}
	for calls, want := range map[string]string{
		"ssssss":        "..!!!X",
		"xxxx":          "..!X",
		"ssesse":        "......",
		"xxexxfxx":      "........",
		"lplplplplplp":  ".....!!!!!!X",
		"lxlxlxlx":      "....!!!X",
		"xexfxexfxexfx": ".............",
	} {
		var got strings.Builder
		r := repeats{map[step]int{}, map[step]bool{}}
		for _, call := range calls {
			warning, err := r.note("model", steps[call], nil)
			got.WriteString(map[[2]bool]string{{}: ".", {true, false}: "!", {false, true}: "X"}[[2]bool{warning != "", err != nil}])
		}
		if got.String() != want {
			t.Errorf("%s: got %s, want %s", calls, &got, want)
		}
	}
}
