package stage_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

func TestNewPlanReplacesAnEditedOneAndKeepsItsFile(t *testing.T) {
	run := newRun()
	run.Dir = t.TempDir()
	write := func(name, text string) error { return os.WriteFile(filepath.Join(run.Dir, name), []byte(text), 0o600) }
	plan := func(scope string) {
		_, err := stage.Plan(agents{run: run, artifact: role.Plan{Summary: "Do it", Scope: []string{scope}}}, write)(t.Context(), run, nil)
		check(t, err)
	}
	plan("a.go")
	if entries, _ := os.ReadDir(run.Dir); len(entries) > 0 {
		t.Fatalf("a plan that nobody edits left %v", entries)
	}
	run.Planning = &record.Planning{Plan: role.StandIns(role.Plan{Scope: []string{"edited.go"}})[role.Planner]}
	check(t, write(record.PlanFile, "my edits"))
	plan("b.go")
	read, err := stage.ReadPlan(run)
	check(t, err)
	if earlier, _ := os.ReadFile(filepath.Join(run.Dir, "plan-1.md")); string(earlier) != "my edits" || !slices.Equal(read.Scope, []string{"b.go"}) {
		t.Errorf("the earlier file is %q, and the scope %q", earlier, read.Scope)
	}
}

func TestReadPlan(t *testing.T) {
	const plan = "Do it\n\n## Scope\n\n- a.go\n"
	for _, c := range []struct{ name, text, problem string }{
		{"as written", plan, ""},
		{"saved on Windows", "\uFEFF" + strings.ReplaceAll(plan, "\n", "\r\n"), ""},
		{"removed", "", "put the plan back"},
		{"too long", plan + strings.Repeat("\n", 256<<10), "shorten it"},
		{"no scope", "Do it\n", "has no scope"},
		{"no text", "\x00" + plan, record.PlanFile},
	} {
		run := &record.Run{Dir: t.TempDir()}
		if c.text != "" {
			check(t, os.WriteFile(filepath.Join(run.Dir, record.PlanFile), []byte(c.text), 0o600))
		}
		got, err := stage.ReadPlan(run)
		if c.problem == "" && (err != nil || got.Summary != "Do it" || !slices.Equal(got.Scope, []string{"a.go"})) || c.problem != "" && (!stop.IsSetup(err) || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%s: got %+v, %v", c.name, got, err)
		}
	}
}
