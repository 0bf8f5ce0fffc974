package project

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// runSideBySide drives the tasks until each has ended. They share the project's CLI, and its money.
func (r *Runner) runSideBySide(ctx context.Context, tasks []*record.ProjectTask) error {
	p := r.Log.Run.Project
	bases := make([]string, len(tasks))
	for i, task := range tasks {
		if task.Run == "" {
			task.Run = record.TaskRunID(r.Log.Run.ID, slices.IndexFunc(p.Tasks, func(other record.ProjectTask) bool { return other.ID == task.ID }))
			task.After = len(r.Log.Run.Attempts)
		}
		task.Status, task.Reason = record.TaskRunning, ""
		var err error
		if bases[i], err = BaseOf(ctx, r.Target, r.Log.Run, task); err != nil {
			return err
		}
	}
	if err := r.Log.Save(); err != nil {
		return err
	}
	pool := r.Meter.NewPool()
	faults, slots := make([]error, len(tasks)), make(chan struct{}, max(p.Concurrency, 1))
	var running sync.WaitGroup
	for i, task := range tasks {
		if slots <- struct{}{}; ctx.Err() != nil {
			break
		}
		running.Go(func() {
			faults[i] = r.runTask(ctx, pool, task, bases[i])
			r.Log.Note("%s has ended", task.ID) // A project that is killed knows its time from its journal.
			<-slots
		})
	}
	running.Wait()
	if r.tried == nil {
		r.tried = map[string]error{}
	}
	for i, task := range tasks {
		r.tried[task.ID] = faults[i]
	}
	return nil
}

// BaseOf makes the commit that a task builds on: the project as it stood when the task began.
func BaseOf(ctx context.Context, t *target.Resolved, project *record.Run, task *record.ProjectTask) (string, error) {
	if task.After == 0 {
		return project.BaseSHA, nil
	}
	attempt := &project.Attempts[task.After-1]
	if err := patches.ToStaging(ctx, t, project, attempt); err != nil {
		return "", err
	}
	return t.Staging.Stack(ctx, attempt.Parent, attempt.Tree)
}

// runTask starts or continues the task's run on its own base.
func (r *Runner) runTask(ctx context.Context, pool *budget.Pool, task *record.ProjectTask, base string) error {
	lease, err := r.Target.Store.Create(ctx, task.Run)
	if err != nil {
		return err
	}
	defer lease.Release()
	t := new(*r.Target)
	t.Machine, t.BaseSHA, t.Warnings = t.ObservedAs(task.ID), base, nil
	t.BaseIsUnmerged = task.After > 0
	run, err := budget.TaskRun(r.Target.Store, task)
	if err == nil && run == nil {
		run, err = r.newTaskRun(t, task)
	}
	if err != nil {
		return err
	}
	runlog.Apply(t.Machine, run, pipeline.Response{})
	run.Script, run.Settings.Budget = r.Log.Run.Script, r.Log.Run.Settings.Budget
	run.Task.Notes = union(run.Task.Notes, r.Log.Run.Task.Notes)
	return r.Drive(ctx, task.ID, t, run, lease, pool)
}

func (r *Runner) newTaskRun(t *target.Resolved, task *record.ProjectTask) (run *record.Run, err error) {
	project := r.Log.Run
	description := fmt.Sprintf("%s\n\nThis is one task of the goal %q. Leave these to others:", task.Description, project.Task.Title)
	for _, other := range project.Project.Tasks {
		if other.ID != task.ID {
			description += "\n- " + other.Title
		}
		if other.Status == record.TaskIntegrated {
			description += " (done)"
		}
	}
	run = t.NewRun()
	run.ID, run.Parent, run.Base, run.Settings = task.Run, project.ID, project.Base, project.Settings
	run.Runtime, run.ModelProfile, run.ModelsFrom = project.Runtime, project.ModelProfile, project.ModelsFrom
	run.Task, err = taskfile.Tidy(record.Task{Title: task.Title, Description: description})
	return run, err
}
