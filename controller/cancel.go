package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gh-factory/controller/record"
	"gh-factory/runtime/tempdir"
)

// Cancel stops a run, in whichever process drives it, and returns it once it has stopped. It can be resumed.
func (c *Controller) Cancel(ctx context.Context, ref string) (*record.Run, error) {
	const patience = time.Minute
	run, err := c.Load(ref)
	if err != nil {
		return nil, err
	}
	if err := c.store.RequestCancel(run.ID); err != nil {
		return nil, err
	}
	lease, err := c.store.Lease(ctx, run.ID, patience)
	if errors.Is(err, record.ErrBusy) {
		return nil, fmt.Errorf("run %s has not stopped after a minute: end its process, which leaves a run that resumes", run.ID)
	} else if err != nil {
		return nil, err
	}
	defer lease.Release()
	if run, err = c.store.Load(run.ID); err != nil || run.State == record.Cancelled {
		return run, err
	}
	if run.State == record.Done {
		return nil, setupErrorf("run %s is done, so there is nothing to cancel", run.ID)
	}
	recorder, history, err := c.newRecorder(run, lease, site{})
	if err != nil {
		return nil, err
	}
	defer recorder.close()
	tempdir.Sweep()
	recorder.recoverSpending(history)
	if err := c.cancelTasks(ctx, run); err != nil {
		return nil, err
	}
	recorder.markCancelled()
	return recorder.conclude()
}

// cancelTasks ends the runs that died with their project.
func (c *Controller) cancelTasks(ctx context.Context, project *record.Run) error {
	if project.Project == nil {
		return nil
	}
	for i := range project.Project.Tasks {
		task := &project.Project.Tasks[i]
		if run, _ := c.taskRun(task); run != nil && !run.State.Ended() { // A resume reports one that cannot be read.
			ended, err := c.observedAs(task.ID).Cancel(ctx, run.ID)
			if err != nil {
				return err
			}
			task.Status, task.Reason = record.TaskStopped, ended.Reason
		}
	}
	c.recountTasks(project)
	return nil
}
