package controller

import (
	"context"
	"time"

	"gh-factory/controller/record"
)

// resumeTask settles a task's hold, and has its project go on, which alone drives its tasks.
func (c *Controller) resumeTask(ctx context.Context, task *record.Run, with Resumption) (*record.Run, error) {
	project, lease, err := c.leaseRun(ctx, task.Parent)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	if project.Project == nil || project.Project.Closed {
		return nil, setupErrorf("run %s is a task of project %s, which takes no more tasks%s", task.ID, project.ID, instead(project))
	}
	task, taskLease, err := c.leaseRun(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	defer taskLease.Release()
	if err := settleAsBegun(task, with); err != nil {
		return nil, err
	}
	with.Approve, with.Answer, with.Note = false, "", ""
	return c.resumeLeased(ctx, project, lease, with, func() error {
		defer taskLease.Release()
		r := recorder{controller: c, run: task, lease: taskLease, redactor: c.redactorFor(site{}, task.Repository, task.Script), clock: time.Now()}
		return r.save()
	})
}
