// Package pipeline decides every transition of a run, and does no I/O.
package pipeline

import (
	"fmt"
	"slices"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// Event is something that happens to a run.
type Event interface{ decide(*transition) }

// Decision is what an event comes to.
type Decision struct {
	// Run is the record afterwards. Advised says that its next step was set, and Moved that findings changed its stage.
	Run            record.Run
	Advised, Moved bool
	// Summary says how a stage ended, Failed whether that was a setback, and Doubtful whether it was short of a success.
	Summary          string
	Failed, Doubtful bool
	Warnings         []string
	// Stop ends the run, and so does Done. After a Response or a PublishRequested, Stop is a refusal, and Run is not to be stored.
	Stop error
	Done bool
}

// Next leaves run as it is.
func Next(run *record.Run, event Event) Decision {
	t := &transition{Decision: Decision{Run: clone(run)}, Artifacts: role.Of(run)}
	t.run = &t.Run
	t.change = Change(t.run)
	event.decide(t)
	return t.Decision
}

// transition is a decision in the making.
type transition struct {
	Decision
	role.Artifacts
	run *record.Run
	// change is the attempt under judgement, or nil.
	change *record.Attempt
}

// Change is the attempt that the run's stage works on, or nil before there is one.
func Change(run *record.Run) *record.Attempt {
	if run.Stage == record.Polish && run.Polishing() {
		return &run.Attempts[run.Polish.Green-1]
	}
	return run.LastAttempt()
}

// clone copies all that a transition may write to.
func clone(run *record.Run) record.Run {
	c := *run
	c.Attempts, c.Approvals, c.Task.Answers, c.Task.Notes = slices.Clone(c.Attempts), slices.Clip(c.Approvals), slices.Clip(c.Task.Answers), slices.Clip(c.Task.Notes)
	c.Polish, c.Planning, c.Publishing, c.PullRequest = copyOf(c.Polish), copyOf(c.Planning), copyOf(c.Publishing), copyOf(c.PullRequest)
	c.Project = copyOf(c.Project)
	return c
}

func copyOf[T any](pointer *T) *T {
	if pointer == nil {
		return nil
	}
	return new(*pointer)
}

// TakenUp is a process that begins to drive the run.
type TakenUp struct{}

func (TakenUp) decide(t *transition) {
	t.run.State, t.run.Reason = t.run.Stage, ""
	t.advise(record.Step{Action: record.ActionResume})
}

// Entering comes before a stage does its work, and stops a run that may not pay for it.
type Entering struct{}

func (Entering) decide(t *transition) {
	if guard := StageOf(t.run).guard; guard != nil {
		t.Stop = guard(t)
	}
}

// Outcome is how a stage's work ended. What it found is in the record.
type Outcome struct {
	// Signal and Summary stand, unless the stage has a judge.
	Signal  Signal
	Summary string
	// Change is the number of an attempt that the stage made.
	Change int
	// Feedback is what failed in CI by the change's fault, and HowToRevise what asks for a repair where the run is.
	Feedback    []record.Feedback
	HowToRevise string
	// TaskStep goes on with the first of a project's stopped tasks that a person can help.
	TaskStep record.Step
	Err      error
	// Used is the task's spending so far.
	Used config.Budget
}

// verdict is where a stage leads, unless it stops the run.
type verdict struct {
	signal  Signal
	summary string
	stop    error
}

func goes(signal Signal, format string, args ...any) verdict {
	return verdict{signal: signal, summary: fmt.Sprintf(format, args...)}
}

func verified(checks *record.CheckRun) bool {
	return checks != nil && gate.Verification(checks) == record.Verified
}

// leavesDoubt judges a stage that measures, which the run may pass with nothing shown.
func (t *transition) leavesDoubt() bool {
	switch t.run.Stage {
	case record.Baseline:
		return !verified(t.run.Baseline)
	case record.Verify:
		return !verified(t.change.Checks)
	case record.Test:
		return slices.ContainsFunc(t.run.Findings, func(f record.Finding) bool { return f.FailsNow(t.change.Number) })
	case record.Prove:
		return t.change.Proof.Missing() || t.change.Proof.Obscured || len(t.proofDoubts()) > 0
	}
	return false
}

func (o Outcome) decide(t *transition) {
	if o.Change > 0 {
		t.change = &t.run.Attempts[o.Change-1]
	}
	stage, v := StageOf(t.run), verdict{o.Signal, o.Summary, o.Err}
	if o.Err == nil && stage.judge != nil {
		v = stage.judge(t, o)
	}
	if t.run.Polishing() {
		v = t.guardPolish(v)
	} else if t.run.Route == record.RouteDirect {
		v = t.leaveDirectRoute(v)
	}
	if t.Stop = v.stop; v.stop != nil {
		return
	}
	if v.signal == green {
		t.beginPolish(o.Used)
	}
	t.Summary, t.Failed = v.summary, slices.Contains([]Signal{repair, replan, reroute}, v.signal)
	t.Doubtful = t.leavesDoubt()
	// A run that is done keeps its last stage, from which a person's finding can take it on.
	if next := stage.after(v.signal); next == record.Done {
		t.Done = true
	} else {
		t.run.State, t.run.Stage = next, next
	}
}
