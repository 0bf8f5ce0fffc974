package pipeline

import (
	"cmp"
	"slices"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// Signal is what a stage found. The table of stages says where it leads.
type Signal int

// The signals. A stage's own work can give those that are exported.
const (
	Proceed    Signal = iota
	Finished          // nothing is left to do
	Merged            // the change was joined with others' commits, and has to prove itself again
	Rework            // the change has conflicts or feedback for the implementer
	Looped            // the implementer kept repeating a call that failed
	Unpolished        // the green change goes on as it was
	green             // the change passed for the first time, and may be polished
	research          // the cause has to be traced before planning
	recheck           // the change that is there has to be judged again
	repair            // the change goes back to the implementer
	replan            // the change left the plan
	direct            // the task is small enough to go without a plan
	reroute           // it failed without one
	large             // the task is a project's goal
	unfinished        // the project has more tasks to see to
	whole             // it has none
)

// Need is a set of things that work cannot do without.
type Need int

// The needs.
const (
	Workspace Need = 1 << iota // with its sandbox
	Agents                     // started, and held to the task's time
	Model                      // chosen from the account's list
	GitHub                     // with write access
	Admission                  // the right to begin a task, or to go on with one that has stopped

	checking   = Workspace | Agents
	consulting = checking | Model
)

// The routes of work that is no run of a task.
const (
	// Measure checks and proves a change that is given, and repairs nothing.
	Measure record.Route = "measure"
	// Standalone is one conversation, under the name of any stage.
	Standalone record.Route = "standalone"
)

// Stage is a row of the table.
type Stage struct {
	State record.State
	Need  Need
	// Role is the one that the stage runs. A stage that does no more needs no code of its own.
	Role string
	// guard may stop the run before the stage's work, and judge reads the record after it. Either may be nil.
	guard func(*transition) error
	judge func(*transition, Outcome) verdict
	next  routes
}

type routes map[Signal]record.State

// Stages is the table, in the usual order.
func Stages() []Stage {
	type t = transition
	return []Stage{
		{record.Prepare, checking, "", nil, nil, routes{Proceed: record.Profile}},
		{record.Profile, checking, "", nil, nil, routes{Proceed: record.Baseline}},
		{record.Baseline, checking, "", nil, (*t).baseline, routes{Proceed: record.Triage, large: record.Split, recheck: record.Gate, Rework: record.Implement}},
		{record.Split, consulting, role.ProjectPlanner, nil, (*t).split, routes{Proceed: record.Tasks}},
		{record.Tasks, consulting, "", (*t).checkConfirmed, (*t).tasks, routes{Proceed: record.Integrate, whole: record.Prove}},
		{record.Integrate, checking, "", nil, (*t).integrate, routes{Proceed: record.Gate, Rework: record.Implement, unfinished: record.Tasks}},
		{record.Triage, consulting, role.Triage, (*t).checkLimits, (*t).triage, routes{Proceed: record.Refine, direct: record.Implement}},
		{record.Refine, consulting, role.Refiner, nil, (*t).refine, routes{Proceed: record.Plan, research: record.Research}},
		{record.Research, consulting, role.Researcher, nil, (*t).research, routes{Proceed: record.Plan}},
		{record.Plan, consulting, role.Planner, nil, (*t).plan, routes{Proceed: record.Approve}},
		{record.Approve, checking, "", nil, (*t).approve, routes{Proceed: record.Implement, recheck: record.Gate}},
		{record.Implement, consulting, role.Implementer, (*t).checkLimits, (*t).implement, routes{Proceed: record.Gate}},
		{record.Gate, checking, "", nil, (*t).gate, routes{Proceed: record.Verify, replan: record.Plan}},
		{record.Verify, checking, "", nil, (*t).verify, routes{Proceed: record.Prove, unfinished: record.Tasks}},
		{record.Prove, checking, "", nil, (*t).prove, routes{Proceed: record.Test, green: record.Polish}},
		{record.Polish, consulting, role.Polisher, (*t).forgetUnfinishedPolish, (*t).polish, routes{Proceed: record.Gate}},
		{record.Test, consulting, role.Tester, nil, (*t).test, routes{Proceed: record.Review}},
		{record.Review, consulting, role.Reviewer, nil, (*t).review, routes{Proceed: record.Publish}},
		{record.Publish, GitHub, "", (*t).checkPublishable, (*t).publish, routes{Proceed: record.CI, Merged: record.Profile, Rework: record.Implement}},
		{record.CI, GitHub, "", nil, (*t).ci, routes{Proceed: record.Done, Merged: record.Profile}},
	}
}

// after has the signals that lead to the same place from any stage.
func (s Stage) after(found Signal) record.State {
	return cmp.Or(s.next[found], routes{repair: record.Implement, Unpolished: record.Test, reroute: record.Refine, Finished: record.Done}[found])
}

// StageOf is the stage that the run is at, as its route has it.
func StageOf(run *record.Run) Stage {
	stages := Stages()
	stage := stages[slices.IndexFunc(stages, func(s Stage) bool { return s.State == run.Stage })]
	switch run.Route {
	case Standalone:
		return Stage{State: stage.State, Need: Agents | Model, next: routes{Proceed: record.Done}}
	case Measure:
		next := map[record.State]record.State{record.Prepare: record.Baseline, record.Baseline: record.Verify, record.Verify: record.Prove, record.Prove: record.Done}[stage.State]
		return Stage{State: stage.State, Need: Workspace, judge: (*transition).measure, next: routes{Proceed: next, repair: next}}
	case record.RoutePlain:
		stage.next = routes{Proceed: cmp.Or(map[record.State]record.State{record.Baseline: record.Implement, record.Implement: record.Done}[stage.State], stage.next[Proceed])}
	}
	return stage
}

// OnGitHub reports whether the run is at a stage whose time goes to GitHub.
func OnGitHub(run *record.Run) bool { return StageOf(run).Need == GitHub }

// Planned says whether a new run expects to pass through the stage, and with which models.
func (s Stage) Planned(run *record.Run) (detail string, planned bool) {
	settings, implementers := run.Settings, run.Settings.Models.Workers
	detail = role.ModelOf(s.Role, settings.Models).Model
	switch s.State {
	case record.Split, record.Tasks, record.Integrate:
		return detail, run.Project != nil
	case record.Refine, record.Plan:
		if settings.Route == "auto" {
			detail += ", unless the task is small"
		}
	case record.Research:
		detail += ", if triage asks for it"
	case record.Implement:
		detail = "L0 " + implementers.L0.Model + ", L1 " + implementers.L1.Model + ", L2 " + implementers.L2.Model + ", L3 " + implementers.L3.Model
	case record.Polish:
		return "the same worker; " + settings.Models.Researcher.Model + " if there is no skill yet", settings.Polish.Enabled
	case record.Publish, record.CI:
		return "", run.Publishing != nil && (s.State == record.Publish || settings.CI.Enabled)
	}
	return detail, true
}
