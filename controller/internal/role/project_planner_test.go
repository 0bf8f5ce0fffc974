package role

import (
	"fmt"
	"strings"
	"testing"
)

func TestBreakdownIsAGraphThatCanRun(t *testing.T) {
	for graph, want := range map[string]string{
		"c:a,b a b:a d":                  "a b c d",
		"a b c d e f g h i j k l":        "a b c d e f g h i j k l",
		"a b c d e f g h i j k l m":      "1 to 12 entries, and has 13",
		"":                               "1 to 12 entries, and has 0",
		"a a":                            `"a" must be unique`,
		"A/b":                            `"A/b" must be unique, and 1 to 30`,
		"a:x":                            `a depends on "x"`,
		"a:a":                            "could never start: a",
		"free a:b b:c c:a behind:free,a": "could never start: a, b, c, behind",
	} {
		breakdown := Breakdown{Title: "Goal", Summary: "All of it."}
		for node := range strings.FieldsSeq(graph) {
			id, needs, _ := strings.Cut(node, ":")
			breakdown.Tasks = append(breakdown.Tasks, Part{id, "Title", "Text.", strings.FieldsFunc(needs, func(r rune) bool { return r == ',' })})
		}
		var order []string
		for _, task := range breakdown.Ordered() {
			order = append(order, task.ID)
		}
		got := strings.Join(order, " ")
		if err := breakdown.check(Brief{}); err != nil {
			got = fmt.Sprint(err)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gave %q, want %q", graph, got, want)
		}
	}
}
