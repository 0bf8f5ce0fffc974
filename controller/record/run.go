// Package record is the run record and its store. run.json is a run's only
// commit point: whatever is not in it has not happened.
package record

import (
	"encoding/json"
	"slices"
	"time"

	"gh-factory/controller/config"
	"gh-factory/runtime/agent"
)

// Format is the version of run.json that this build writes.
const Format = 1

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

// Runtime names what runs the agents.
type Runtime string

// The runtimes.
const (
	RuntimeFake    Runtime = "fake"
	RuntimeCopilot Runtime = "copilot"
	RuntimeACP     Runtime = "acp"
)

// Known reports whether this gh-factory has the runtime.
func (r Runtime) Known() bool { return r == RuntimeFake || r == RuntimeCopilot || r == RuntimeACP }

// Route is a way through the stages.
type Route string

// The routes. The direct one has no refiner and no planner.
const (
	RouteFull   Route = "full"
	RouteDirect Route = "direct"
)

// Run is all that is known of one run.
type Run struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Dir is where the record was found, so a moved data folder still opens.
	Dir   string `json:"dir"`
	State State  `json:"state"`
	// Stage is where the run goes on from.
	Stage  State  `json:"stage"`
	Reason string `json:"reason"`
	// Next is the one command that continues.
	Next string `json:"next"`
	// Hold is what a person has yet to settle. It outlasts cancelling.
	Hold      *Hold     `json:"hold"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// Seconds is the time for which the run was driven, over all resumes.
	Seconds float64 `json:"seconds"`

	Task       Task   `json:"task"`
	Repository string `json:"repository"`
	// MirrorOf is HOST/OWNER/REPO when Repository is a clone in the cache.
	MirrorOf string `json:"mirror_of,omitempty"`
	Base     string `json:"base"`
	BaseSHA  string `json:"base_sha"`
	// Tree is the latest candidate's, and empty while there is no change.
	Tree string `json:"tree"`

	Runtime Runtime `json:"runtime"`
	// Script is the file that the fake runtime replays, if any.
	Script       string        `json:"script,omitempty"`
	ModelProfile string        `json:"model_profile"`
	OwnProvider  bool          `json:"own_provider"`
	Settings     config.Policy `json:"settings"`
	Sandbox      Sandbox       `json:"sandbox"`
	// Commands are those in force: configured, or else detected.
	Commands config.Commands `json:"commands"`
	Baseline *CheckRun       `json:"baseline"`

	// Route is the one that the run is on. Implied stands in for the artifacts of the roles that it or a project skipped, until they run.
	Route   Route                      `json:"route"`
	Implied map[string]json.RawMessage `json:"implied,omitempty"`

	Risk         string       `json:"risk"`
	Approvals    []Approval   `json:"approvals"`
	Attempts     []Attempt    `json:"attempts"`
	Findings     []Finding    `json:"findings"`
	Verification Verification `json:"verification"`
	Invocations  []Invocation `json:"invocations"`
	Usage        agent.Usage  `json:"usage"`
	Warnings     []string     `json:"warnings"`

	// Publishing is nil for a run that keeps its change here, and PullRequest until there is one.
	Publishing  *Publishing  `json:"publishing"`
	PullRequest *PullRequest `json:"pull_request"`
	// Proof is the candidate's, and nil until that is measured.
	Proof *Proof `json:"proof"`
	// Polish is nil until the pass begins.
	Polish *Polishing `json:"polish"`

	// Project is nil unless the run is one. Parent is the project that the run is a task of.
	Project *Project `json:"project"`
	Parent  string   `json:"parent,omitempty"`
	// Planning is nil unless the run began with the plan command.
	Planning *Planning `json:"planning"`
	// Questions are those that people asked about the run.
	Questions []Question `json:"questions"`
	// Ask names the label or comment that a worker last took the run up for.
	Ask string `json:"ask,omitempty"`
}

// Task is what was asked for.
type Task struct {
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Answers     []Answer `json:"answers"`
	Issue       *Issue   `json:"issue"`
	// Notes are guidance that a person gave on the way.
	Notes []string `json:"notes,omitempty"`
}

// Answer is what a person said to a stopped run.
type Answer struct {
	Question string `json:"question"`
	Text     string `json:"text"`
}

// Planning is a plan that a person gets to edit.
type Planning struct {
	// Shown is the planner's invocation whose plan the run has stopped for.
	Shown int `json:"shown"`
	// Plan is the file's, once the run has gone on. It replaces the planner's artifact.
	Plan json.RawMessage `json:"plan,omitempty"`
}

// Question is a conversation about the run, which is no part of it. Its usage is not in the run's.
type Question struct {
	Text      string      `json:"text"`
	Answer    string      `json:"answer"`
	CleanRoom bool        `json:"clean_room"`
	Runtime   Runtime     `json:"runtime"`
	Model     string      `json:"model"`
	At        time.Time   `json:"at"`
	Seconds   float64     `json:"seconds"`
	Usage     agent.Usage `json:"usage"`
	// Dir, within the run's folder, holds the prompt and the transcript.
	Dir string `json:"dir"`
}

// Sandbox says how commands were confined.
type Sandbox struct {
	Mode string `json:"mode"`
	// Gaps say what that mode does not stop.
	Gaps []string `json:"gaps"`
}

// Cause is why a run needs a person.
type Cause string

// The causes of a Hold.
const (
	CauseQuestions    Cause = "questions"
	CauseDeclined     Cause = "declined"
	CauseRisk         Cause = "risk"
	CauseBlocked      Cause = "blocked"
	CauseGate         Cause = "gate"
	CauseProof        Cause = "proof"
	CauseAttempts     Cause = "attempts"
	CauseReviewRounds Cause = "review_rounds"
	CauseBudget       Cause = "budget"
	CausePullRequest  Cause = "pull_request"
	CauseCI           Cause = "ci"
	CauseBreakdown    Cause = "breakdown"
	CauseTasks        Cause = "tasks"
)

// Hold keeps a run from going on until a person settles it.
type Hold struct {
	Cause     Cause    `json:"cause"`
	Reason    string   `json:"reason"`
	Questions []string `json:"questions,omitempty"`
	// Subjects are what resume --approve would approve. There are none when approval cannot settle the hold.
	Subjects []string `json:"subjects,omitempty"`
}

// Approval is a person's yes to a plan or to something that a gate stopped.
type Approval struct {
	Subject string    `json:"subject"`
	At      time.Time `json:"at"`
}

// InvocationStatus is how a conversation stands.
type InvocationStatus string

// The statuses of an Invocation.
const (
	InvocationRunning     InvocationStatus = "running"
	InvocationFinished    InvocationStatus = "finished"
	InvocationFailed      InvocationStatus = "failed"
	InvocationInterrupted InvocationStatus = "interrupted"
)

// Invocation is one conversation with a model.
type Invocation struct {
	Number int    `json:"number"`
	Role   string `json:"role"`
	agent.Choice
	Status InvocationStatus `json:"status"`
	Error  string           `json:"error,omitempty"`
	// Dir, within the run's folder, holds the prompt, transcript, artifact and logs.
	Dir         string          `json:"dir"`
	StartedAt   time.Time       `json:"started_at"`
	Seconds     float64         `json:"seconds"`
	Usage       agent.Usage     `json:"usage"`
	Corrections []string        `json:"corrections"`
	FilesRead   []string        `json:"files_read"`
	Artifact    json.RawMessage `json:"artifact"`
	// Proposal is what the model brought to exit_plan_mode.
	Proposal string `json:"proposal,omitempty"`
}

// Approved reports whether a person approved the subject.
func (r *Run) Approved(subject string) bool {
	return slices.ContainsFunc(r.Approvals, func(a Approval) bool { return a.Subject == subject })
}

// Finished lists a role's finished invocations, oldest first.
func (r *Run) Finished(role string) []Invocation {
	return slices.DeleteFunc(slices.Clone(r.Invocations), func(i Invocation) bool {
		return i.Role != role || i.Status != InvocationFinished
	})
}

// TotalUsage also has that of a project's tasks.
func (r *Run) TotalUsage() agent.Usage { return r.Usage.Plus(r.Project.Used().Usage) }

// LastAttempt is nil before the first attempt.
func (r *Run) LastAttempt() *Attempt {
	if len(r.Attempts) == 0 {
		return nil
	}
	return &r.Attempts[len(r.Attempts)-1]
}

// Candidate is the latest attempt whose patch is stored, or nil when the run holds no change.
func (r *Run) Candidate() *Attempt {
	for i, attempt := range slices.Backward(r.Attempts) {
		if attempt.Patch != "" && attempt.Tree == r.Tree {
			return &r.Attempts[i]
		}
	}
	return nil
}

// Reviewed reports whether the run's change has passed its checks and its review, and no person has blocked it since.
func (r *Run) Reviewed() bool {
	candidate := r.Candidate()
	return candidate != nil && candidate.Status == AttemptApproved && candidate.Review != nil && !slices.ContainsFunc(r.Findings, Finding.Blocks)
}

// Artifact is a role's latest, which a revision may have inherited, or nil.
func (r *Run) Artifact(role string) json.RawMessage {
	if role == "planner" && r.Planning != nil && r.Planning.Plan != nil {
		return r.Planning.Plan
	}
	if finished := r.Finished(role); len(finished) > 0 {
		return finished[len(finished)-1].Artifact
	}
	if implied := r.Implied[role]; implied != nil || r.Publishing == nil {
		return implied
	}
	return r.Publishing.Inherited[role]
}
