package eval

import (
	"testing"
	"time"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/target/targettest"
	wt "gh-factory/controller/internal/workspace/workspacetest"
)

func TestATaskHasAllOfItsIssuesOrNone(t *testing.T) {
	clone := wt.Repository(t, wt.Files{"a.txt": ""})
	server, m := targettest.OnGitHub(t, clone, "")
	server.OpenIssue("maintainer", "First", "One.")
	server.OpenIssue("maintainer", "Second", "Two.")
	today := wt.Must(m.Resolve(t.Context(), target.Target{Repo: clone}))
	wt.Check(t, today.ConnectByRemote(t.Context()))
	v := &evaluator{Evaluation: &evaluation.Evaluation{}, machine: m, today: today, redactor: today.Redactor()}

	const lacksNine = "the fix also closes #9, which was not there when it began"
	earlier, later := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		closes      []int
		begun       time.Time
		task, fault string
	}{
		"both are there":           {[]int{1, 2}, later, "First: One.\n\nAlso resolve this issue: Second\n\nTwo.", ""},
		"the first is missing":     {[]int{9, 1}, later, "", lacksNine},
		"the last is missing":      {[]int{1, 9}, later, "", lacksNine},
		"the only one is missing":  {[]int{9}, later, "", ""},
		"both came after it began": {[]int{1, 2}, earlier, "", ""},
	} {
		var issues []forge.Reference
		for _, number := range c.closes {
			issues = append(issues, forge.Reference{Repo: today.Repo.Repo, Number: number})
		}
		task, err := v.taskBefore(t.Context(), issues, c.begun)
		got := ""
		if err == nil && task.Issue != nil {
			got = task.Title + ": " + task.Description
		}
		if got != c.task || !targettest.Says(err, c.fault) {
			t.Errorf("%s: got %q and %v, want %q and %q", name, got, err, c.task, c.fault)
		}
	}
}
