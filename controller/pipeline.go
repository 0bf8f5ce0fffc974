package controller

import (
	"context"

	"gh-factory/controller/record"
)

// signal is what a stage found. The pipeline says where it leads.
type signal int

const (
	proceed   signal = iota
	research         // the cause has to be traced before planning
	recheck          // a new plan may cover the change that is already there
	repair           // the change goes back to the implementer
	replan           // the change left the plan
	notNeeded        // the repository already meets the task
)

// result is how a stage ended. A stage that cannot go on returns an error instead: see ending.go.
type result struct {
	signal  signal
	summary string
}

type routes map[signal]record.State

type stage struct {
	run  func(*driver, context.Context) (result, error)
	next routes
}

func pipeline() map[record.State]stage {
	return map[record.State]stage{
		record.Prepare:   {(*driver).prepare, routes{proceed: record.Profile}},
		record.Profile:   {(*driver).profile, routes{proceed: record.Baseline}},
		record.Baseline:  {(*driver).baseline, routes{proceed: record.Triage}},
		record.Triage:    {(*driver).triage, routes{proceed: record.Refine}},
		record.Refine:    {(*driver).refine, routes{proceed: record.Plan, research: record.Research}},
		record.Research:  {(*driver).research, routes{proceed: record.Plan}},
		record.Plan:      {(*driver).plan, routes{proceed: record.Approve}},
		record.Approve:   {(*driver).approve, routes{proceed: record.Implement, recheck: record.Gate}},
		record.Implement: {(*driver).implement, routes{proceed: record.Gate, repair: record.Implement, notNeeded: record.Done}},
		record.Gate:      {(*driver).gate, routes{proceed: record.Verify, repair: record.Implement, replan: record.Plan}},
		record.Verify:    {(*driver).verify, routes{proceed: record.Test, repair: record.Implement}},
		record.Test:      {(*driver).test, routes{proceed: record.Review}},
		record.Review:    {(*driver).review, routes{proceed: record.Done, repair: record.Implement}},
	}
}
