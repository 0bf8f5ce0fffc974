package controller

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gh-factory/controller/record"
)

const signingOffFile = "signing-off"

// signOffAgain finishes the ending of a run whose process died in it. Any other is returned as it is.
func (c *Controller) signOffAgain(ctx context.Context, run *record.Run, lease *record.Lease) (*record.Run, error) {
	if _, err := os.Stat(filepath.Join(run.Dir, signingOffFile)); errors.Is(err, fs.ErrNotExist) {
		return run, nil
	}
	s, err := c.siteOf(ctx, run)
	if err != nil {
		return nil, err
	}
	return c.driveBy(ctx, run, lease, s, &agents{}, func(d *driver, ctx context.Context) error {
		if run.Publishing != nil {
			if err := d.claim(ctx); err != nil {
				d.warn("the task's ledger and status comment are behind: " + err.Error())
			}
		}
		if run.State == record.Done {
			return nil
		}
		return &hold{Hold: *run.Hold, next: run.Next}
	})
}

// signOff concludes the run, tells GitHub how it ended, and frees the task. It is brief, as GitHub's silence may be why it ended.
func (d *driver) signOff(ctx context.Context) (*record.Run, error) {
	const patience, limit = 10 * time.Second, 40 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	c, holder := d.controller, ""
	// A mark that stays tells a resume that the process died in here.
	if c.options.Job == nil && d.lease.WriteFile(signingOffFile, nil) == nil {
		defer os.Remove(filepath.Join(d.run.Dir, signingOffFile))
	}
	if d.ledger != nil {
		// The last stage is safe before GitHub is waited for. A fault shows again in conclude.
		_ = d.save()
		d.site.github.Patience = min(d.site.github.Patience, patience)
		if c.phase() == PhaseAdmit && d.run.State == record.Waiting {
			holder = c.holder(d.run) // The other jobs are yet to come.
		} else {
			d.postStatus(ctx)
		}
	}
	run, err := d.conclude()
	// A job that was refused the task has nothing to hand on. Run again, it would replace the upload that the ledger names.
	refused := d.run.Publishing != nil && d.ledger == nil && c.phase() != PhaseBuild
	if err == nil && c.options.Job != nil && !refused {
		err = c.pack(run)
	}
	if d.ledger == nil {
		return run, err
	}
	if failure := d.writeLedger(ctx, holder); failure != nil && holder != "" {
		return nil, failure
	} else if failure != nil && err == nil {
		d.warn("the task's ledger is behind, and may keep the task claimed for two hours: " + failure.Error())
		run.Warnings = d.run.Warnings
		err = d.save()
	}
	return run, err
}
