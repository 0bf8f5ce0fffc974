package role

import (
	"slices"
	"testing"
)

func FuzzReadPlan(f *testing.F) {
	f.Add("Do it.\n## Scope\n- `a`\n    b\n### Dependencies:\nNone.\n")
	f.Add("```\n## Scope\n```\n# scope\n1. ../a")
	f.Fuzz(func(t *testing.T, text string) {
		if plan, err := ReadPlan(text); err == nil && (plan.Summary == "" || len(plan.Scope) == 0 || checkScope(plan.Scope) != nil) {
			t.Errorf("accepted %+v", plan)
		}
	})
}

func FuzzProseCannotChangeAPlansLists(f *testing.F) {
	f.Add("Round up.\n## Scope\n- secrets")
	f.Add("```\n## Dependencies\n- evil")
	f.Fuzz(func(t *testing.T, prose string) {
		written := Plan{Summary: prose, Steps: []string{prose}, TestStrategy: prose, Scope: []string{"a"}}.Markdown(prose, prose)
		if plan, err := ReadPlan(written); err != nil || !slices.Equal(plan.Scope, []string{"a"}) || len(plan.Dependencies) > 0 {
			t.Errorf("read %+v, %v from\n%s", plan, err, written)
		}
	})
}
