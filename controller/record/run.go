// Package record is the run record and its store. run.json is a run's only
// commit point: whatever is not in it has not happened.
package record

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/runtime/agent"
)

// Format is the version of run.json that this build writes.
const Format = 1

// Runtime names what runs the agents.
type Runtime string

// The runtimes that code refers to by name. controller.Runtimes lists all.
const (
	RuntimeFake    Runtime = "fake"
	RuntimeCopilot Runtime = "copilot"
	RuntimeACP     Runtime = "acp"
	RuntimeAPI     Runtime = "api"
)

// Known reports whether the runtime is fake, copilot or acp.
//
// Deprecated: look in controller.Runtimes, which also has those that are added later.
func (r Runtime) Known() bool { return r == RuntimeFake || r == RuntimeCopilot || r == RuntimeACP }

// ModelSource is the list that a run's model lines were resolved against.
type ModelSource string

// The packaged list stands in until the account's has been read.
const (
	ModelsPackaged ModelSource = "packaged"
	ModelsAccount  ModelSource = "account"
)

// Route is a way through the stages.
type Route string

// The routes. The direct one has no refiner and no planner.
const (
	RouteFull   Route = "full"
	RouteDirect Route = "direct"
	// RoutePlain is one implementer, whose word nothing checks. Only an evaluation takes it, for comparison.
	RoutePlain Route = "plain"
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
	// Next is the one command that continues, as it is shown. NextStep is what it does.
	Next     string `json:"next"`
	NextStep Step   `json:"next_step,omitzero"`
	// Hold is what a person has yet to respond to. It outlasts cancelling.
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
	Script string `json:"script,omitempty"`
	// RouteFlag is the setting route, if a flag gave it.
	RouteFlag    string        `json:"route_flag,omitempty"`
	ModelProfile string        `json:"model_profile"`
	OwnProvider  bool          `json:"own_provider"`
	Settings     config.Policy `json:"settings"`
	// ModelsFrom says how the roles that have lines got their models. It is empty in a record from before there were lines.
	ModelsFrom ModelSource `json:"models_from,omitempty"`
	// Caps are those of Settings.Budget that flags gave. The others are zero.
	Caps    config.Budget `json:"caps,omitzero"`
	Sandbox Sandbox       `json:"sandbox"`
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
	// Applied is nil until apply has put a change on a branch.
	Applied *LocalBranch `json:"applied,omitempty"`
	// Ask names the label or comment that a backlog worker last took the run up for.
	Ask string `json:"ask,omitempty"`
	// Replay is nil unless the run is an evaluation's.
	Replay *Replay `json:"replay,omitempty"`
}

// Replay marks a run whose task was done once before. Nothing later than its base is in its reach.
type Replay struct {
	Evaluation string `json:"evaluation"`
	Case       string `json:"case"`
	// SettingsFrom is the commit whose settings stand in for the base's.
	SettingsFrom string `json:"settings_from"`
	// ConfigFile is the highest layer of settings, or empty.
	ConfigFile string `json:"config_file,omitempty"`
}

// LocalBranch is where apply last put a run's change. Tree is that change.
type LocalBranch struct {
	Repository string `json:"repository"`
	Branch     string `json:"branch"`
	Commit     string `json:"commit"`
	Tree       string `json:"tree"`
	// Deleted is set on a copy that is shown once the repository no longer has the branch.
	Deleted bool `json:"-"`
}

// AppliedBranch is empty unless the run's present change was put on a branch.
func (r *Run) AppliedBranch() string {
	if r.Applied == nil || r.Applied.Tree != r.Tree {
		return ""
	}
	return r.Applied.Branch
}

// Task is what was asked for.
type Task struct {
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Answers     []Answer `json:"answers"`
	Issue       *Issue   `json:"issue"`
	// Notes are guidance that a person gave on the way.
	Notes []string `json:"notes,omitempty"`
	// Attachments are those of the issue or the review that could be read. LeftOut says what else the roles are not shown.
	Attachments []Attachment `json:"attachments,omitempty"`
	LeftOut     []string     `json:"left_out,omitempty"`
}

// Attachment is an image or a text from GitHub. File is within the run's folder.
type Attachment struct {
	URL       string `json:"url"`
	File      string `json:"file"`
	MediaType string `json:"media_type"`
}

// IsImage is false for a text.
func (a Attachment) IsImage() bool { return strings.HasPrefix(a.MediaType, "image/") }

// Answer is what a person said to a stopped run.
type Answer struct {
	Question string `json:"question"`
	Text     string `json:"text"`
	// Cause is that of the hold which it lifted.
	Cause Cause `json:"cause,omitempty"`
}

// Planning is a plan that a person gets to edit.
type Planning struct {
	// Shown is the planner's invocation whose plan the run has stopped for.
	Shown int `json:"shown"`
	// Plan is the file's, once the run has gone on. It replaces the planner's artifact.
	Plan json.RawMessage `json:"plan,omitempty"`
}

// Question is a conversation about the run, which is no part of it. Its usage counts in the run's total, and not against its caps.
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

// SetCaps replaces each of the run's caps for which given is above zero.
func (r *Run) SetCaps(given config.Budget) {
	r.Settings.Budget, r.Caps = r.Settings.Budget.With(given), r.Caps.With(given)
}

// find returns the first item that matches, in its place in the list, or nil.
func find[T any](list []T, match func(T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return &list[i]
	}
	return nil
}

// findLast is find from the end of the list.
func findLast[T any](list []T, match func(T) bool) *T {
	for i, item := range slices.Backward(list) {
		if match(item) {
			return &list[i]
		}
	}
	return nil
}
