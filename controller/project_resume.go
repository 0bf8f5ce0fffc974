package controller

import (
	"cmp"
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
	if err := cmp.Or(checkSameAgents("run "+task.ID, task, with.Runtime, with.ModelProfile), c.settleTask(ctx, task.ID, with)); err != nil {
		return nil, err
	}
	with.Approve, with.Answer, with.Note = false, "", ""
	return c.resumeLeased(ctx, project, lease, with)
}

func (c *Controller) settleTask(ctx context.Context, id string, with Resumption) error {
	run, lease, err := c.leaseRun(ctx, id)
	if err != nil {
		return err
	}
	defer lease.Release()
	if err := settle(run, with); err != nil {
		return err
	}
	r := recorder{controller: c, run: run, lease: lease, redactor: c.redactorFor(site{}, run.Repository, run.Script), clock: time.Now()}
	return r.save()
}
