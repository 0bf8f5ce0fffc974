package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

var errCancelled = errors.New("cancelled")

// hold is the error by which a stage hands the run to a person.
type hold struct {
	record.Hold
	// raise is the flag of resume that lifts a spent limit.
	raise []string
	// next replaces the command that the cause implies.
	next string
}

func (h *hold) Error() string { return h.Reason }

// parked is the error by which a stage leaves the run waiting for something that needs no person.
type parked string

func (p parked) Error() string { return string(p) }

// startAgain marks a fault in what a run keeps for life, its base and settings, which resume cannot mend.
type startAgain struct{ error }

func (s startAgain) Unwrap() error { return s.error }

// end is the one way in which a driven run ends. cause is nil when it is done.
func (d *driver) end(ctx context.Context, cause error) (*record.Run, error) {
	d.closeWorkplace()
	c, run := d.controller, d.run
	held, isHold := errors.AsType[*hold](cause)
	_, isParked := errors.AsType[parked](cause)
	var setupErr error
	switch {
	case cause == nil:
		run.State, run.Reason, run.Next = record.Done, d.doneReason(), ""
		if run.PullRequest == nil {
			run.Next = c.applyCommand(run)
		}
	// A worker tries again. Nobody would hear of a failure that GitHub cannot be told.
	case isParked || c.worker != nil && forge.IsOutage(cause):
		run.State, run.Reason, run.Next = record.Waiting, cause.Error(), c.resumeCommand(run)
	case isHold:
		run.State, run.Reason, run.Next, run.Hold = record.NeedsHuman, held.Reason, c.commandFor(run, held), &held.Hold
	case errors.Is(cause, errCancelled):
		d.markCancelled()
	default:
		run.State, run.Reason, run.Next = record.Failed, withDiskHint(cause).Error(), c.resumeCommand(run)
		if onGitHub(run) {
			run.Reason += "\nThe patch is safe in " + filepath.Join(run.Dir, record.PatchFile)
		}
		if _, again := errors.AsType[startAgain](cause); again {
			run.Next = c.startAgainCommand(run)
		}
		if taken, ok := errors.AsType[takenError](cause); ok {
			setupErr = asSetupError(taken)
		} else if isPrerequisite(cause) && !d.calledModel {
			setupErr = d.conceal(withDiskHint(cause), false)
		}
	}
	if cause == nil {
		defer c.removeWorkDir(run.ID) //nolint:errcheck // What stays is for gh factory clean.
	}
	stored, err := d.signOff(ctx)
	if err != nil {
		return nil, withDiskHint(cmp.Or(setupErr, err))
	}
	return stored, setupErr
}

func withDiskHint(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("%w\nFree some space, as with gh factory clean --caches, and then resume", err)
	}
	return err
}

func isPrerequisite(err error) bool {
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return failure.Kind == agent.FailureSetup || failure.Kind == agent.FailureAuth
	}
	_, ok := errors.AsType[*SetupError](err)
	return ok
}

func (d *driver) doneReason() string {
	attempt := d.run.LastAttempt()
	if attempt == nil {
		return "no change is needed by any of the project's tasks"
	}
	if attempt.Status == record.AttemptNotNeeded {
		return "no change is needed: " + attempt.Summary
	}
	if pull := d.run.PullRequest; pull != nil && pull.CI != nil {
		return "the change is published, and " + pull.CI.Describe()
	} else if pull != nil {
		return "the change is published; CI was not watched"
	}
	if !attempt.Review.Approved {
		return "no blocking finding is open; the reviewer's late findings stand as advice"
	}
	return "the change was reviewed and approved"
}

// markCancelled leaves a hold in place, and with it the command that settles it.
func (r *recorder) markCancelled() {
	r.run.State, r.run.Reason = record.Cancelled, "cancelled at the "+string(r.run.Stage)+" stage"
	if r.run.Hold == nil {
		r.run.Next = r.controller.resumeCommand(r.run)
	}
}

// conclude commits an ended run, writes its report, and returns it as stored, which is redacted.
func (r *recorder) conclude() (*record.Run, error) {
	r.emit(record.Event{Kind: record.EventEnd, Text: r.run.Reason, Failed: r.run.State != record.Done && r.run.State != record.Waiting})
	if err := r.save(); err != nil {
		return nil, err
	}
	run, err := r.controller.store.Load(r.run.ID)
	if err != nil {
		return nil, err
	}
	page, err := report(run)
	if err == nil {
		err = r.lease.WriteFile(record.ReportFile, page)
	}
	if err != nil {
		return nil, fmt.Errorf("write the report of run %s: %w", run.ID, err)
	}
	return run, nil
}
