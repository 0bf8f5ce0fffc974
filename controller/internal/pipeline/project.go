package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

// WithoutTask starts the subject by which a person lets a project go on without one of its tasks.
const WithoutTask = "without "

func (t *transition) split(Outcome) verdict {
	if goal := t.Breakdown; len(goal.Questions) > 0 {
		return asks("the planner", goal.Summary, goal.Questions)
	}
	return goes(Proceed, "%s: %s", text.Pluralize(len(t.run.Project.Tasks), "task"), t.Breakdown.Title)
}

// checkConfirmed holds a project whose owner asked to see its tasks first. Each new split needs its own approval.
func (t *transition) checkConfirmed() error {
	run := t.run
	subject := fmt.Sprint("breakdown ", len(run.Finished(role.ProjectPlanner)))
	if !run.Project.Confirm || run.Approved(subject) {
		return nil
	}
	reason := "the tasks await your approval"
	for _, task := range run.Project.Tasks {
		reason += "\n" + Headline(task) + "\n  " + markdown.OneLine(task.Description)
	}
	return stop.ForPerson(record.Hold{Cause: record.CauseBreakdown, Reason: reason, Subjects: []string{subject}})
}

// Headline names a project's task, with those that it comes after.
func Headline(task record.ProjectTask) string {
	if len(task.DependsOn) == 0 {
		return task.ID + ": " + task.Title
	}
	return fmt.Sprintf("%s, after %s: %s", task.ID, strings.Join(task.DependsOn, ", "), task.Title)
}

// TasksThatAre lists the ids of a project's tasks that have one of the statuses.
func TasksThatAre(p *record.Project, statuses ...record.TaskStatus) (ids []string) {
	for _, task := range p.Tasks {
		if slices.Contains(statuses, task.Status) {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

// tasks lets the whole be judged once none is left to integrate, unless a person has to decide about one that stopped.
func (t *transition) tasks(o Outcome) verdict {
	p := t.run.Project
	if done := TasksThatAre(p, record.TaskFinished); len(done) > 0 {
		return goes(Proceed, "finished: %s", strings.Join(done, ", "))
	}
	if open := TasksThatAre(p, record.TaskStopped, record.TaskBlocked); len(open) > 0 {
		return verdict{stop: t.tasksHold(open, o.TaskStep)}
	}
	p.Closed = true
	if t.run.Tree == "" {
		return goes(Finished, "no task needed a change")
	}
	if left := TasksThatAre(p, record.TaskLeftOut); len(left) > 0 {
		t.Warnings = append(t.Warnings, "left out of the project: "+strings.Join(left, ", "))
	}
	// The last attempt was made before it was known which tasks would be in.
	t.change.Title, t.change.Summary = t.Breakdown.Describe(p)
	return goes(whole, "integrated: %s", strings.Join(TasksThatAre(p, record.TaskIntegrated), ", "))
}

func (t *transition) tasksHold(open []string, next record.Step) error {
	held := record.Hold{Cause: record.CauseTasks, Reason: "not every task has finished"}
	for _, id := range open {
		task := t.run.Project.Task(id)
		held.Reason += fmt.Sprintf("\n%s is %s: %.300s", id, task.Status, markdown.OneLine(task.Reason))
		if t.run.Tree != "" {
			held.Subjects = append(held.Subjects, WithoutTask+id)
		}
	}
	if held.Subjects != nil {
		held.Reason += "\nTo go on without them, resume the project with --approve."
	}
	stopped := stop.ForPerson(held)
	stopped.Next = next
	return stopped
}

// integrate is told in the summary which tasks were merged.
func (t *transition) integrate(o Outcome) verdict {
	switch {
	case o.Change == 0:
		return goes(unfinished, "%s: nothing new", o.Summary)
	case len(t.change.Conflicts) > 0:
		return goes(Rework, "%s, with conflicts in %s", o.Summary, strings.Join(t.change.Conflicts, ", "))
	}
	return goes(Proceed, "%s", o.Summary)
}
