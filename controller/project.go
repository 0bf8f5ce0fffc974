package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"gh-factory/controller/record"
	"gh-factory/runtime/fake"
)

// taskRun is nil for a task that has not begun, or whose run has been removed.
func (c *Controller) taskRun(task *record.ProjectTask) (*record.Run, error) {
	if !record.IsID(task.Run) {
		return nil, nil
	}
	run, err := c.store.Load(task.Run)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return run, err
}

// recountTasks is for a project that was killed, which could not note what its tasks last used.
func (c *Controller) recountTasks(project *record.Run) {
	if project.Project == nil {
		return
	}
	for i := range project.Project.Tasks {
		task := &project.Project.Tasks[i]
		if run, _ := c.taskRun(task); run != nil {
			task.Used = tallyOf(run)
		}
	}
}

// runSideBySide drives the tasks until each has ended. They share the project's CLI, and its money.
func (d *driver) runSideBySide(ctx context.Context, tasks []*record.ProjectTask) error {
	p := d.run.Project
	bases := make([]string, len(tasks))
	for i, task := range tasks {
		if task.Run == "" {
			task.Run = record.TaskRunID(d.run.ID, slices.IndexFunc(p.Tasks, func(other record.ProjectTask) bool { return other.ID == task.ID }))
			task.After = len(d.run.Attempts)
		}
		task.Status, task.Reason = record.TaskRunning, ""
		var err error
		if bases[i], err = d.site.baseOf(ctx, d.run, task); err != nil {
			return err
		}
	}
	if err := d.save(); err != nil {
		return err
	}
	shared := &pool{spent: map[string]spending{d.run.ID: d.spent.plus(spendingOf(earlierTally(d.run)))}}
	for _, task := range p.Tasks {
		shared.spent[task.Run] = spendingOf(task.Used)
	}
	faults, slots := make([]error, len(tasks)), make(chan struct{}, max(p.Concurrency, 1))
	var running sync.WaitGroup
	for i, task := range tasks {
		if slots <- struct{}{}; ctx.Err() != nil {
			break
		}
		c := d.controller.observedAs(task.ID)
		c.pool = shared
		running.Go(func() {
			faults[i] = d.runTask(ctx, c, task, bases[i])
			d.note("%s has ended", task.ID) // A project that is killed knows its time from its journal.
			<-slots
		})
	}
	running.Wait()
	for i, task := range tasks {
		d.triedTasks[task.ID] = faults[i]
	}
	return nil
}

// baseOf makes the commit that a task builds on: the project as it stood when the task began.
func (s *site) baseOf(ctx context.Context, project *record.Run, task *record.ProjectTask) (string, error) {
	if task.After == 0 {
		return project.BaseSHA, nil
	}
	attempt := &project.Attempts[task.After-1]
	if err := s.restoreInRelay(ctx, project, attempt); err != nil {
		return "", err
	}
	return s.relay.Stack(ctx, attempt.Parent, attempt.Tree)
}

// runTask fails only when the task's own record cannot say why.
func (d *driver) runTask(ctx context.Context, c *Controller, task *record.ProjectTask, base string) error {
	lease, err := c.store.Create(ctx, task.Run)
	if err != nil {
		return err
	}
	defer lease.Release()
	s := d.site
	s.baseSHA, s.warnings = base, nil
	run, err := c.taskRun(task)
	if err == nil && run == nil {
		run, err = d.newTaskRun(s, task)
	}
	if err != nil {
		return err
	}
	run.Hold, run.Script, run.Settings.Budget = nil, d.run.Script, d.run.Settings.Budget
	run.Task.Notes = union(run.Task.Notes, d.run.Task.Notes)
	crew := d.agents
	if run.Runtime == record.RuntimeFake {
		script, err := readScript(run.Script)
		if err != nil {
			return err
		}
		crew = &agents{Runtime: fake.New(script.ForTask(task.ID))}
	}
	if ended, err := c.drive(ctx, run, lease, s, crew); ended == nil {
		return err
	}
	return nil
}

func (d *driver) newTaskRun(s site, task *record.ProjectTask) (run *record.Run, err error) {
	project := d.run
	description := fmt.Sprintf("%s\n\nThis is one task of the goal %q. Leave these to others:", task.Description, project.Task.Title)
	for _, other := range project.Project.Tasks {
		if other.ID != task.ID {
			description += "\n- " + other.Title
		}
		if other.Status == record.TaskIntegrated {
			description += " (done)"
		}
	}
	run = newRun(s)
	run.ID, run.Parent, run.Base, run.Settings = task.Run, project.ID, project.Base, project.Settings
	run.Runtime, run.ModelProfile, run.ModelsFrom = project.Runtime, project.ModelProfile, project.ModelsFrom
	run.Task, err = tidyTask(record.Task{Title: task.Title, Description: description})
	return run, err
}
