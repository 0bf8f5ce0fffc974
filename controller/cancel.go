package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gh-factory/controller/record"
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
	removeLeftState(run.ID)
	recorder.recoverSpending(history)
	c.recountTasks(run)
	recorder.markCancelled()
	return recorder.conclude()
}
