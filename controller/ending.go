package controller

import (
	"errors"
	"fmt"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

var errCancelled = errors.New("cancelled")

// hold is the error by which a stage hands the run to a person.
type hold struct {
	record.Hold
	// raise is the flag of resume that lifts a spent budget.
	raise []string
}

func (h *hold) Error() string { return h.Reason }

// startAgain marks a fault in what a run keeps for life, its base and settings, which resume cannot mend.
type startAgain struct{ error }

func (s startAgain) Unwrap() error { return s.error }

// end is the one way in which a driven run ends. cause is nil when it is done.
func (d *driver) end(cause error) (*record.Run, error) {
	if d.place != nil {
		d.place.close()
	}
	held, isHold := errors.AsType[*hold](cause)
	var setupErr error
	switch {
	case cause == nil:
		d.run.State, d.run.Reason, d.run.Next = record.Done, d.doneReason(), d.applyCommand()
		if err := workspace.Remove(d.controller.workDir(d.run.ID)); err != nil {
			d.warn(fmt.Sprintf("the workspace was not removed (%v): try gh factory clean", err))
		}
	case isHold:
		d.run.State, d.run.Reason, d.run.Next, d.run.Hold = record.NeedsHuman, held.Reason, d.commandFor(held), &held.Hold
	case errors.Is(cause, errCancelled):
		d.markCancelled()
	default:
		d.run.State, d.run.Reason, d.run.Next = record.Failed, cause.Error(), d.resumeCommand()
		if _, again := errors.AsType[startAgain](cause); again {
			d.run.Next = d.startAgainCommand()
		}
		if isPrerequisite(cause) && !d.calledModel {
			setupErr = asSetupError(errors.New(d.redactor.String(cause.Error())))
		}
	}
	run, err := d.conclude()
	if err != nil {
		return nil, errors.Join(setupErr, err)
	}
	return run, setupErr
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
	if attempt.Status == record.AttemptNotNeeded {
		return "no change is needed: " + attempt.Summary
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
		r.run.Next = r.resumeCommand()
	}
}

// conclude commits an ended run, writes its report, and returns it as stored, which is redacted.
func (r *recorder) conclude() (*record.Run, error) {
	r.emit(record.Event{Kind: record.EventEnd, Text: r.run.Reason, Failed: r.run.State != record.Done})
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
