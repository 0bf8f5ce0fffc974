// Package project splits a goal into tasks, runs them side by side, and merges their changes into one.
package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// Runner does a project's own stages.
type Runner struct {
	Target  *target.Resolved
	Log     *runlog.Log
	Checker *checks.Checker
	Meter   *budget.RunMeter
	// Drive takes a task's run to its end. It fails only when that run's own record cannot say why.
	Drive func(ctx context.Context, task string, t *target.Resolved, run *record.Run, lease *record.Lease, pool *budget.Pool) error

	// tried are the tasks that this process has driven, each with what kept it from running, if anything.
	tried map[string]error
}

// Split turns a project's goal into its tasks, and shows them.
func Split(agents stage.Agents, note func(format string, args ...any)) stage.Func {
	return func(ctx context.Context, run *record.Run, change *record.Attempt) (pipeline.Outcome, error) {
		o, err := stage.RunRole(agents, role.ProjectPlanner)(ctx, run, change)
		if goal := role.Of(run).Breakdown; err == nil && len(goal.Questions) == 0 {
			run.Project.Tasks = nil
			for _, part := range goal.Ordered() {
				task := record.ProjectTask{ID: part.ID, Title: markdown.OneLine(part.Title), Description: part.Description, DependsOn: part.DependsOn, Status: record.TaskPending}
				run.Project.Tasks = append(run.Project.Tasks, task)
				note("%s", pipeline.Headline(task))
			}
		}
		return o, err
	}
}

const withoutTask = "without "

// RunTasks runs all of a project's tasks that can start. It comes back after each integration, until none is left.
func (r *Runner) RunTasks(ctx context.Context, run *record.Run, change *record.Attempt) (pipeline.Outcome, error) {
	p := run.Project
	for {
		ready := r.refreshTasks()
		if ctx.Err() != nil {
			return pipeline.Outcome{}, ctx.Err()
		}
		if done := tasksThatAre(p, record.TaskFinished); len(done) > 0 {
			return pipeline.Outcome{Summary: "finished: " + strings.Join(done, ", ")}, nil
		}
		if len(ready) == 0 {
			return r.closeProject(change)
		}
		if err := r.Meter.Check(); err != nil {
			return pipeline.Outcome{}, err
		}
		if err := r.runSideBySide(ctx, ready); err != nil {
			return pipeline.Outcome{}, err
		}
	}
}

// refreshTasks brings each task up to date with its run's record, and returns those that can start or go on.
func (r *Runner) refreshTasks() (ready []*record.ProjectTask) {
	p := r.Log.Run.Project
	for i := range p.Tasks {
		task := &p.Tasks[i]
		if r.Log.Run.Approved(withoutTask + task.ID) {
			task.Status = record.TaskLeftOut
		}
		if task.Status == record.TaskIntegrated || task.Status == record.TaskLeftOut || !r.followRun(task) {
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
func (r *Runner) followRun(task *record.ProjectTask) (goesOn bool) {
	run, err := budget.TaskRun(r.Target.Store, task)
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
		task.Used = budget.Tally(run)
	}
	fault, tried := r.tried[task.ID]
	if fault != nil {
		task.Status, task.Reason = record.TaskStopped, fault.Error()
	}
	return !tried && (run == nil || run.State != record.Done && pipeline.GoesOnAlone(run))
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
func (r *Runner) closeProject(change *record.Attempt) (pipeline.Outcome, error) {
	p := r.Log.Run.Project
	if open := tasksThatAre(p, record.TaskStopped, record.TaskBlocked); len(open) > 0 {
		return pipeline.Outcome{}, cmp.Or(r.Meter.Check(), r.tasksHold(open))
	}
	p.Closed = true
	if r.Log.Run.Tree == "" {
		return pipeline.Outcome{Signal: pipeline.Finished, Summary: "no task needed a change"}, nil
	}
	if left := tasksThatAre(p, record.TaskLeftOut); len(left) > 0 {
		r.Log.Warn("left out of the project: " + strings.Join(left, ", "))
	}
	// The last attempt was made before it was known which tasks would be in.
	change.Title, change.Summary = role.Of(r.Log.Run).Breakdown.Describe(r.Log.Run.Project)
	return pipeline.Outcome{Signal: pipeline.Whole, Summary: "integrated: " + strings.Join(tasksThatAre(p, record.TaskIntegrated), ", ")}, nil
}

// tasksHold continues with the command of the first task that a person can help.
func (r *Runner) tasksHold(open []string) error {
	held, next := record.Hold{Cause: record.CauseTasks, Reason: "not every task has finished"}, record.Step{}
	for _, id := range open {
		task := r.Log.Run.Project.Task(id)
		held.Reason += fmt.Sprintf("\n%s is %s: %.300s", id, task.Status, markdown.OneLine(task.Reason))
		if r.Log.Run.Tree != "" {
			held.Subjects = append(held.Subjects, withoutTask+id)
		}
		if run, _ := budget.TaskRun(r.Target.Store, task); run != nil && run.NextStep.Resumes() {
			next = cmp.Or(next, record.Step{Action: run.NextStep.Action, Run: run.ID, Raise: run.NextStep.Raise})
		}
	}
	if held.Subjects != nil {
		held.Reason += "\nTo go on without them, resume the project with --approve."
	}
	stopped := stop.ForPerson(held)
	stopped.Next = next
	return stopped
}
