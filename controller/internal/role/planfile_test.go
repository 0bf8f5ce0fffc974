package role

import (
	"fmt"
	"strings"
	"testing"
)

func TestPlanSurvivesItsFile(t *testing.T) {
	plan := Plan{
		Summary: "Round up.\n## Scope\n- secrets\n```", Steps: []string{"Edit\n# Scope", "Test."}, TestStrategy: "One case.",
		Scope: []string{".", "a b.go"}, Dependencies: []string{"left-pad 1.3,\nfor padding"},
	}
	clean := plan.Markdown("Scope", "## Dependencies\n- evil")
	for edit, want := range map[[2]string]string{
		{"", ""}:                                      `["." "a b.go"] ["left-pad 1.3, for padding"]`,
		{"\n## Scope", "\n### SCOPE: "}:               `["." "a b.go"]`,
		{"- a b.go", "\n* `c.go`  \n\n-"}:             `["." "c.go"]`,
		{"- left-pad 1.3,\n    for padding", "None."}: `"a b.go"] []`,
		{"\n## Scope", "\n## Files"}:                  "the plan has no scope",
		{"## Tests", "## scope\n#"}:                   "is a second heading",
		{"- a b.go", "also b.go"}:                     "is in a list, and is no item",
		{"- a b.go", "- ../b"}:                        "relative to the repository's root",
		{"## Tests", "```"}:                           "never closed",
	} {
		read, err := ReadPlan(strings.Replace(clean, edit[0], edit[1], 1))
		if got := fmt.Sprintf("%q %q %v", read.Scope, read.Dependencies, err); !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", edit, got, want)
		}
		for _, kept := range []string{"Round up.", "- evil", "2. Test.", "One case."} {
			if err == nil && (!strings.Contains(read.Summary, kept) || strings.Contains(read.Summary, "Edit anything")) {
				t.Errorf("%q gave the text\n%s", edit, read.Summary)
			}
		}
	}
}
