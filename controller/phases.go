package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"gh-factory/controller/record"
)

// Handover is what a job is told by those before it.
type Handover struct {
	// Admitted is the admit job's upload, and Built the build job's. Their phases may be left out.
	Admitted, Built Upload
	// Repo is as in Target.
	Repo string
	// With is what the build job resumes the run with.
	With Resumption
}

// Continue does the build or the publish job's part of an admitted run, and returns as Run does.
func (c *Controller) Continue(ctx context.Context, from Handover) (*record.Run, error) {
	from.Admitted.Phase, from.Built.Phase, from.Built.Run = PhaseAdmit, PhaseBuild, from.Admitted.Run
	s, err := c.resolve(ctx, Target{Repo: from.Repo})
	if err != nil {
		return nil, err
	}
	files, err := c.received(from.Admitted)
	if err != nil {
		return nil, asSetupError(err)
	}
	admitted, err := c.unpack(ctx, s, files, from.Admitted.Run, from.Admitted.Digest)
	if err != nil {
		return nil, asSetupError(err)
	}
	if c.phase() == PhaseBuild {
		return c.Resume(ctx, admitted.ID, from.With)
	}
	built, refusal := c.received(from.Built)
	if refusal == nil {
		_, refusal = c.restoreRun(ctx, admitted.ID, built, func(run *record.Run) error { return keepAdmitted(run, admitted) })
	}
	if refusal != nil {
		if _, err := c.unpack(ctx, s, files, admitted.ID, from.Admitted.Digest); err != nil {
			return nil, err
		}
	}
	return c.finish(ctx, admitted.ID, refusal)
}

// finish publishes what the build job made, or tells GitHub why that job stopped.
func (c *Controller) finish(ctx context.Context, id string, refusal error) (*record.Run, error) {
	run, lease, err := c.leaseRun(ctx, id)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	s, err := c.siteOf(ctx, run)
	if err != nil {
		return nil, err
	}
	goesOn, ending := endingOf(run)
	return c.driveBy(ctx, run, lease, s, &agents{}, func(d *driver, ctx context.Context) error {
		if err := d.takeUp(ctx); err != nil {
			return err
		}
		cancelled := d.heedCancel(ctx)
		if refusal != nil {
			return cmp.Or(cancelled, refusal)
		}
		if err := cmp.Or(d.vetCandidate(ctx), ending, cancelled); err != nil || !goesOn {
			return err
		}
		return d.runStages(ctx)
	})
}

// raisingFlag is all that is taken of the command that the build job suggests.
var raisingFlag = regexp.MustCompile(`--max-(usd|tokens|minutes|attempts) \d+\b`)

// endingOf turns the way in which the build job's run ended back into its cause.
func endingOf(run *record.Run) (goesOn bool, cause error) {
	last := run.LastAttempt()
	switch {
	case run.State == record.Waiting && onGitHub(run):
		return true, nil
	case run.State == record.NeedsHuman && run.Hold != nil:
		return false, &hold{Hold: *run.Hold, raise: strings.Fields(raisingFlag.FindString(run.Next))}
	case run.State == record.Cancelled:
		return false, errCancelled
	case run.State == record.Done && last != nil && (last.Status == record.AttemptNotNeeded || run.Publishing == nil && run.Reviewed()):
		return false, nil
	case run.State == record.Failed && !resumes(run):
		return false, startAgain{errors.New(run.Reason)}
	case run.State == record.Failed:
		return false, errors.New(run.Reason)
	}
	return false, fmt.Errorf("the build job left the run at the %s stage: see its log", run.Stage)
}
