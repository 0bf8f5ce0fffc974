// Package stop says why a run stopped and which command takes it on, as values.
package stop

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Stop is how a run ends. It is an error, so that it can rise from the middle of a model's turn.
type Stop struct {
	State record.State
	// Hold is what a person has to settle, if anything.
	Hold *record.Hold
	// Next replaces the step that the state and the hold imply.
	Next record.Step
	// Err is the reason.
	Err error
}

func (s *Stop) Error() string { return s.Err.Error() }
func (s *Stop) Unwrap() error { return s.Err }

// Cancelled is the stop of a run that a person interrupted.
var Cancelled error = &Stop{State: record.Cancelled, Err: errors.New("cancelled")}

// ForPerson hands the run to a person.
func ForPerson(hold record.Hold) *Stop {
	return &Stop{State: record.NeedsHuman, Hold: &hold, Err: errors.New(hold.Reason)}
}

// Holdf is ForPerson for a hold that no approval settles.
func Holdf(cause record.Cause, format string, args ...any) *Stop {
	return ForPerson(record.Hold{Cause: cause, Reason: fmt.Sprintf(format, args...)})
}

// Wait leaves the run waiting for something that needs no person.
func Wait(reason string) error { return &Stop{State: record.Waiting, Err: errors.New(reason)} }

// Again marks a fault in what a run keeps for life, its base and settings, which resume cannot fix.
func Again(err error) error {
	return &Stop{State: record.Failed, Next: record.Step{Action: record.ActionStartAgain}, Err: err}
}

// Of is the stop that an ended run has on record.
func Of(run *record.Run) *Stop {
	return &Stop{State: run.State, Hold: run.Hold, Next: run.NextStep, Err: errors.New(run.Reason)}
}

// StateOf is the state in which err leaves a run. It is empty for an error that is no Stop.
func StateOf(err error) record.State {
	if s, ok := errors.AsType[*Stop](err); ok {
		return s.State
	}
	return ""
}

// CauseOf is empty unless err hands a run to a person.
func CauseOf(err error) record.Cause {
	if s, ok := errors.AsType[*Stop](err); ok && s.Hold != nil {
		return s.Hold.Cause
	}
	return ""
}

// Interruption replaces the words in which whatever ctx interrupted reports that. A run that is done stays so.
func Interruption(ctx context.Context, err error) error {
	if err != nil && CauseOf(err) == "" && StateOf(err) != record.Done && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Taken reports a task that another run holds.
type Taken string

func (e Taken) Error() string { return string(e) }

// SetupError is a fault of usage, configuration or prerequisite, on which nothing was spent.
type SetupError struct{ Err error }

func (e *SetupError) Error() string { return e.Err.Error() }
func (e *SetupError) Unwrap() error { return e.Err }

// Setupf makes a SetupError.
func Setupf(format string, args ...any) error { return &SetupError{fmt.Errorf(format, args...)} }

// Setup makes err a SetupError, and leaves nil as it is.
func Setup(err error) error {
	if err == nil {
		return nil
	}
	return &SetupError{err}
}

// IsSetup reports whether err holds a SetupError.
func IsSetup(err error) bool { return errors.As(err, new(*SetupError)) }

// IsPrerequisite also holds for a runtime that cannot start or sign in.
func IsPrerequisite(err error) bool {
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return failure.Kind == agent.FailureSetup || failure.Kind == agent.FailureAuth
	}
	return IsSetup(err)
}

// WithDiskHint adds the fix to the error of a full disk.
func WithDiskHint(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("%w\nFree some space, as with gh factory clean --caches, and then resume", err)
	}
	return err
}
