package stop

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

func TestAStopIsFoundThroughWrapping(t *testing.T) {
	fault := errors.New("it broke")
	for _, c := range []struct {
		err                 error
		state               record.State
		cause               record.Cause
		setup, prerequisite bool
	}{
		{err: fault},
		{err: Holdf(record.CauseCI, "red"), state: record.NeedsHuman, cause: record.CauseCI},
		{err: Wait("later"), state: record.Waiting},
		{err: Cancelled, state: record.Cancelled},
		{err: Again(Setup(fault)), state: record.Failed, setup: true, prerequisite: true},
		{err: Of(&record.Run{State: record.NeedsHuman, Hold: &record.Hold{Cause: record.CauseRisk}}), state: record.NeedsHuman, cause: record.CauseRisk},
		{err: &agent.Failure{Kind: agent.FailureAuth}, prerequisite: true},
		{err: &agent.Failure{Kind: agent.FailureSetup}, prerequisite: true},
		{err: &agent.Failure{Kind: agent.FailureRateLimit}},
	} {
		err := fmt.Errorf("in a turn: %w", c.err)
		if StateOf(err) != c.state || CauseOf(err) != c.cause || IsSetup(err) != c.setup || IsPrerequisite(err) != c.prerequisite {
			t.Errorf("%#v: state %q, cause %q, setup %t, prerequisite %t", c.err, StateOf(err), CauseOf(err), IsSetup(err), IsPrerequisite(err))
		}
	}
	if err := Setup(nil); err != nil {
		t.Errorf("Setup(nil) is %#v", err)
	}
}

func TestInterruption(t *testing.T) {
	ended, cancel := context.WithCancelCause(t.Context())
	cancel(Cancelled)
	killed, held := errors.New("signal: killed"), Holdf(record.CauseGate, "a gate")
	for name, c := range map[string][2]error{
		"the cause replaces an error":  {Interruption(ended, killed), Cancelled},
		"finished work stays finished": {Interruption(ended, nil), nil},
		"a hold stands":                {Interruption(ended, held), held},
		"nothing was interrupted":      {Interruption(t.Context(), killed), killed},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("%s: got %v", name, c[0])
		}
	}
}

func TestOnlyAFullDiskGetsItsHint(t *testing.T) {
	for errno, want := range map[syscall.Errno]bool{syscall.ENOSPC: true, syscall.EDQUOT: true, syscall.EACCES: false} {
		if err := WithDiskHint(fmt.Errorf("write: %w", errno)); !errors.Is(err, errno) || strings.Contains(err.Error(), "clean --caches") != want {
			t.Errorf("got %v", err)
		}
	}
}

func TestARunThatIsDoneStaysSoWhenItsEndingIsInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(Cancelled)
	if got := StateOf(Interruption(ctx, Of(&record.Run{State: record.Done}))); got != record.Done {
		t.Errorf("it is %s", got)
	}
}
