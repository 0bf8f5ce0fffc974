package record

import "slices"

// State is a stage of the pipeline, or the way in which a run ended.
type State string

// The stages, in order. A project has Split, Tasks and Integrate in the place of those from Triage to Approve.
const (
	Prepare   State = "prepare"
	Profile   State = "profile"
	Baseline  State = "baseline"
	Split     State = "split"
	Tasks     State = "tasks"
	Integrate State = "integrate"
	Triage    State = "triage"
	Refine    State = "refine"
	Research  State = "research"
	Plan      State = "plan"
	Approve   State = "approve"
	Implement State = "implement"
	Gate      State = "gate"
	Verify    State = "verify"
	Prove     State = "prove"
	Polish    State = "polish"
	Test      State = "test"
	Review    State = "review"
	Publish   State = "publish"
	CI        State = "ci"
)

// The endings. Every one but Done can be resumed.
const (
	Done       State = "done"
	Waiting    State = "waiting"
	NeedsHuman State = "needs_human"
	Failed     State = "failed"
	Cancelled  State = "cancelled"
)

// Ended reports whether s is an ending, not a stage.
func (s State) Ended() bool {
	return slices.Contains([]State{Done, Waiting, NeedsHuman, Failed, Cancelled}, s)
}

func (s State) isStage() bool {
	return slices.Contains([]State{Prepare, Profile, Baseline, Split, Tasks, Integrate, Triage, Refine, Research, Plan, Approve, Implement, Gate, Verify, Prove, Polish, Test, Review, Publish, CI}, s)
}

// hasValidState reports whether the state and the stage are known, and the run has what that stage works on.
func (r *Run) hasValidState() bool {
	if !r.State.Ended() && !r.State.isStage() {
		return false
	}
	switch r.Stage {
	case Publish:
		return r.Publishing != nil
	case CI:
		return r.Publishing != nil && r.PullRequest != nil
	case Split, Tasks, Integrate:
		return r.Project != nil
	}
	return r.Stage.isStage()
}
