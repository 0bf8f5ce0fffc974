package pipeline_test

import (
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// tasks is a project whose tasks, a, b and so on, have these statuses.
func tasks(statuses ...record.TaskStatus) edit {
	return func(run *record.Run) {
		project(run)
		for i, status := range statuses {
			run.Project.Tasks = append(run.Project.Tasks, record.ProjectTask{ID: string(rune('a' + i)), Status: status})
		}
	}
}

func TestProject(t *testing.T) {
	split := said(role.Breakdown{})
	confirm := func(run *record.Run) {
		run.Project = &record.Project{Confirm: true, Tasks: []record.ProjectTask{{ID: "b", Title: "Use it", DependsOn: []string{"a"}}}}
	}
	closed := func(run *record.Run) { run.Project = &record.Project{Closed: true} }
	decide(t, []row{
		{"split", at(record.Split, project, split), worked, "tasks"},
		{"questions", at(record.Split, project, said(role.Breakdown{Questions: []string{"a?"}})), worked, "hold questions, questions=a?"},
		{"tasks start unasked", at(record.Tasks, project, split), pipeline.Entering{}, "tasks"},
		{"unless confirm is set", at(record.Tasks, confirm, split), pipeline.Entering{}, "hold breakdown, subjects=breakdown 1, text~after a: Use it"},
		{"confirmed", at(record.Tasks, confirm, split, approval("breakdown 1")), pipeline.Entering{}, "tasks"},
		{"a new split needs its own", at(record.Tasks, confirm, split, approval("breakdown 1"), split), pipeline.Entering{}, "hold breakdown, subjects=breakdown 2"},
		{"a task finished", at(record.Tasks, tasks(record.TaskFinished, record.TaskStopped)), worked, "integrate, text~finished: a"},
		{"all are in", at(record.Tasks, tasks(record.TaskIntegrated), split, pending()), worked, "prove, closed=true, warnings=0"},
		{"but for one that was left out", at(record.Tasks, tasks(record.TaskIntegrated, record.TaskLeftOut), split, pending()), worked, "prove, text~left out of the project: b"},
		{"none changed anything", at(record.Tasks, tasks(record.TaskIntegrated)), worked, "done, closed=true"},
		{"one stopped", at(record.Tasks, tasks(record.TaskIntegrated, record.TaskStopped, record.TaskBlocked), pending()), worked,
			"hold tasks, closed=false, subjects=without b+without c, next=approve"},
		{"and there is nothing to go on with", at(record.Tasks, tasks(record.TaskStopped)), pipeline.Outcome{TaskStep: record.Step{Action: record.ActionAnswer, Run: "r-a"}},
			"hold tasks, subjects=, next=answer"},
		{"joined", at(record.Integrate, project, pending()), made(1), "gate"},
		{"with conflicts", at(record.Integrate, project, pending(func(a *record.Attempt) { a.Conflicts = []string{"a.go"} })), made(1), "implement, text~conflicts in a.go"},
		{"nothing to join", at(record.Integrate, project, pending()), worked, "tasks, text~nothing new"},
		{"checked, with tasks left", at(record.Verify, project, pending()), worked, "tasks"},
		{"checked as a whole", at(record.Verify, closed, pending()), worked, "prove"},
	})
}
