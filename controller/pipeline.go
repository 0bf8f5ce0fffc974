package controller

import (
	"cmp"
	"context"

	"gh-factory/controller/record"
)

// signal is what a stage found. The pipeline says where it leads.
type signal int

const (
	proceed    signal = iota
	research          // the cause has to be traced before planning
	recheck           // the change that is there has to be judged again
	repair            // the change goes back to the implementer
	replan            // the change left the plan
	finished          // nothing is left to do
	carried           // the change was joined with others' commits, and has to prove itself again
	green             // the change passed for the first time, and may be polished
	unpolished        // the green change goes on as it was
	direct            // the task is small enough to go without a plan
	reroute           // it failed without one
	amend             // the change has conflicts or feedback for the implementer
	large             // the task is a project's goal
	unfinished        // the project has more tasks to see to
	whole             // it has none
)

// result is how a stage ended. A stage that cannot go on returns an error instead: see ending.go.
type result struct {
	signal  signal
	summary string
}

type routes map[signal]record.State

// need is what a stage cannot run without.
type need int

const (
	needsAgents need = iota // and a workspace with its sandbox
	needsGitHub             // with write access
)

type stage struct {
	needs need
	run   func(*driver, context.Context) (result, error)
	next  routes
}

// after is where a signal leads. Any stage can give up the polish pass, or the direct route.
func (s stage) after(found signal) record.State {
	return cmp.Or(s.next[found], routes{unpolished: record.Test, reroute: record.Refine}[found])
}

func onGitHub(run *record.Run) bool { return run.Stage == record.Publish || run.Stage == record.CI }

func pipeline() map[record.State]stage {
	return map[record.State]stage{
		record.Prepare:   {needsAgents, (*driver).prepare, routes{proceed: record.Profile}},
		record.Profile:   {needsAgents, (*driver).profile, routes{proceed: record.Baseline}},
		record.Baseline:  {needsAgents, (*driver).baseline, routes{proceed: record.Triage, large: record.Split, recheck: record.Gate, amend: record.Implement}},
		record.Split:     {needsAgents, (*driver).split, routes{proceed: record.Tasks}},
		record.Tasks:     {needsAgents, (*driver).runTasks, routes{proceed: record.Integrate, whole: record.Prove, finished: record.Done}},
		record.Integrate: {needsAgents, (*driver).integrate, routes{proceed: record.Gate, amend: record.Implement, unfinished: record.Tasks}},
		record.Triage:    {needsAgents, (*driver).triage, routes{proceed: record.Refine, direct: record.Implement}},
		record.Refine:    {needsAgents, (*driver).refine, routes{proceed: record.Plan, research: record.Research}},
		record.Research:  {needsAgents, (*driver).research, routes{proceed: record.Plan}},
		record.Plan:      {needsAgents, (*driver).plan, routes{proceed: record.Approve}},
		record.Approve:   {needsAgents, (*driver).approve, routes{proceed: record.Implement, recheck: record.Gate}},
		record.Implement: {needsAgents, (*driver).implement, routes{proceed: record.Gate, repair: record.Implement, finished: record.Done}},
		record.Gate:      {needsAgents, (*driver).gate, routes{proceed: record.Verify, repair: record.Implement, replan: record.Plan}},
		record.Verify:    {needsAgents, (*driver).verify, routes{proceed: record.Prove, unfinished: record.Tasks, repair: record.Implement}},
		record.Prove:     {needsAgents, (*driver).prove, routes{proceed: record.Test, green: record.Polish, repair: record.Implement}},
		record.Polish:    {needsAgents, (*driver).polish, routes{proceed: record.Gate}},
		record.Test:      {needsAgents, (*driver).test, routes{proceed: record.Review}},
		record.Review:    {needsAgents, (*driver).review, routes{proceed: record.Publish, repair: record.Implement, finished: record.Done}},
		record.Publish:   {needsGitHub, (*driver).publish, routes{proceed: record.CI, carried: record.Profile, amend: record.Implement, finished: record.Done}},
		record.CI:        {needsGitHub, (*driver).watchCI, routes{proceed: record.Done, carried: record.Profile, repair: record.Implement}},
	}
}
