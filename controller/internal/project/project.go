// Package project splits a goal into tasks, runs them side by side, and merges their changes into one.
package project

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Runner does a project's own stages.
type Runner struct {
	Target *target.Resolved
	Log    *runlog.Log
	Meter  *budget.RunMeter
	// Workspace is the project's own, which is open by the time that a stage asks for it.
	Workspace func() *workspace.Workspace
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

// RunTasks runs all of a project's tasks that can start. It comes back after each integration, until none is left.
func (r *Runner) RunTasks(ctx context.Context, run *record.Run, _ *record.Attempt) (pipeline.Outcome, error) {
	for {
		ready := r.refreshTasks()
		if ctx.Err() != nil {
			return pipeline.Outcome{}, ctx.Err()
		}
		open := pipeline.TasksThatAre(run.Project, record.TaskStopped, record.TaskBlocked)
		if len(pipeline.TasksThatAre(run.Project, record.TaskFinished)) > 0 || len(ready)+len(open) == 0 {
			return pipeline.Outcome{}, nil
		}
		// A cap may also be why the open ones stopped.
		if err := r.Meter.Check(); err != nil {
			return pipeline.Outcome{}, err
		}
		if len(ready) == 0 {
			return pipeline.Outcome{TaskStep: r.firstStep(open)}, nil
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
		if r.Log.Run.Approved(pipeline.WithoutTask + task.ID) {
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

// firstStep is that of the first of these tasks whose run a person can resume.
func (r *Runner) firstStep(tasks []string) record.Step {
	for _, id := range tasks {
		if run, _ := budget.TaskRun(r.Target.Store, r.Log.Run.Project.Task(id)); run != nil && run.NextStep.Resumes() {
			return record.Step{Action: run.NextStep.Action, Run: run.ID, Raise: run.NextStep.Raise}
		}
	}
	return record.Step{}
}
