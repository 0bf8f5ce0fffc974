package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/record"
)

const withoutTask = "without "

// runTasks runs all of a project's tasks that can start. It comes back after each integration, until none is left.
func (d *driver) runTasks(ctx context.Context) (result, error) {
	if err := checkConfirmed(d.run); err != nil {
		return result{}, err
	}
	p := d.run.Project
	for {
		ready := d.reviewTasks()
		if ctx.Err() != nil {
			return result{}, ctx.Err()
		}
		if done := tasksThatAre(p, record.TaskFinished); len(done) > 0 {
			return result{proceed, "finished: " + strings.Join(done, ", ")}, nil
		}
		if len(ready) == 0 {
			return d.closeProject()
		}
		if err := d.checkBudget(); err != nil {
			return result{}, err
		}
		if err := d.runSideBySide(ctx, ready); err != nil {
			return result{}, err
		}
	}
}

// reviewTasks brings each task up to date with its run's record, and returns those that can start or go on.
func (d *driver) reviewTasks() (ready []*record.ProjectTask) {
	p := d.run.Project
	for i := range p.Tasks {
		task := &p.Tasks[i]
		if d.run.Approved(withoutTask + task.ID) {
			task.Status = record.TaskLeftOut
		}
		if task.Status == record.TaskIntegrated || task.Status == record.TaskLeftOut {
			continue
		}
		if !d.followRun(task) {
			continue
		}
		awaited := slices.DeleteFunc(slices.Clone(task.DependsOn), func(id string) bool { return p.Task(id).Status == record.TaskIntegrated })
		if len(awaited) == 0 {
			ready = append(ready, task)
		} else if slices.ContainsFunc(awaited, func(id string) bool {
			return p.Task(id).Status == record.TaskStopped || p.Task(id).Status == record.TaskBlocked
		}) {
			task.Status, task.Reason = record.TaskBlocked, "it needs "+strings.Join(awaited, ", ")
		}
	}
	return ready
}

// followRun reports whether the task has work to do that needs no person. One process tries a task once.
func (d *driver) followRun(task *record.ProjectTask) (goesOn bool) {
	run, err := d.controller.taskRun(task)
	switch {
	case err != nil:
		task.Status, task.Reason = record.TaskStopped, err.Error()
		return false
	case run == nil:
		task.Status, task.Reason = record.TaskPending, ""
	case run.State == record.Done:
		task.Status, task.Reason = record.TaskFinished, ""
	default:
		task.Status, task.Reason = record.TaskStopped, cmp.Or(run.Reason, "it was interrupted")
	}
	if run != nil {
		task.Used = tallyOf(run)
	}
	fault, tried := d.triedTasks[task.ID]
	if fault != nil {
		task.Status, task.Reason = record.TaskStopped, fault.Error()
	}
	return !tried && (run == nil || run.State != record.Done && (run.Hold == nil || isCheckedAgain(run.Hold.Cause, Resumption{})))
}

func tasksThatAre(p *record.Project, statuses ...record.TaskStatus) (ids []string) {
	for _, task := range p.Tasks {
		if slices.Contains(statuses, task.Status) {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

// closeProject lets the whole be judged, unless a person has to decide about a task that stopped.
func (d *driver) closeProject() (result, error) {
	p := d.run.Project
	if open := tasksThatAre(p, record.TaskStopped, record.TaskBlocked); len(open) > 0 {
		return result{}, cmp.Or(d.checkBudget(), d.tasksHold(open))
	}
	p.Closed = true
	if d.run.Tree == "" {
		return result{finished, "no task needed a change"}, nil
	}
	if left := tasksThatAre(p, record.TaskLeftOut); len(left) > 0 {
		d.warn("left out of the project: " + strings.Join(left, ", "))
	}
	// The last attempt was made before it was known which tasks would be in.
	d.run.LastAttempt().Title, d.run.LastAttempt().Summary = describeProject(d.run)
	return result{whole, "integrated: " + strings.Join(tasksThatAre(p, record.TaskIntegrated), ", ")}, nil
}

// tasksHold continues with the command of the first task that a person can help.
func (d *driver) tasksHold(open []string) error {
	held := &hold{Hold: record.Hold{Cause: record.CauseTasks, Reason: "not every task has finished"}}
	for _, id := range open {
		task := d.run.Project.Task(id)
		held.Reason += fmt.Sprintf("\n%s is %s: %.300s", id, task.Status, markdown.OneLine(task.Reason))
		if d.run.Tree != "" {
			held.Subjects = append(held.Subjects, withoutTask+id)
		}
		if run, _ := d.controller.taskRun(task); run != nil && resumes(run) {
			held.next = cmp.Or(held.next, run.Next)
		}
	}
	if held.Subjects != nil {
		held.Reason += "\nTo go on without them, resume the project with --approve."
	}
	return held
}
