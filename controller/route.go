package controller

import (
	"encoding/json"
	"errors"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// goesDirect holds for small work that nobody has to approve a plan for.
func goesDirect(run *record.Run, assessment role.Assessment) bool {
	return run.Settings.Route == "auto" && run.Planning == nil && assessment.Complexity <= "L1" && !assessment.NeedsResearch &&
		assessment.Risk <= min("R1", run.Settings.Risk.AutoApprove)
}

// goDirect lets triage's word stand in for a specification and a plan. That plan has no dependency, so the gate refuses any.
func goDirect(run *record.Run, assessment role.Assessment) error {
	spec, specErr := json.Marshal(role.Specification{Problem: assessment.Summary})
	plan, planErr := json.Marshal(role.Plan{Summary: assessment.Summary, Scope: []string{"."}})
	run.Route, run.Implied = record.RouteDirect, map[string]json.RawMessage{role.Refiner: spec, role.Planner: plan}
	return errors.Join(specErr, planErr)
}

// leaveDirectRoute takes a run to the full route at its first failure.
func (d *driver) leaveDirectRoute(outcome result, err error) (result, error) {
	if held, isHold := errors.AsType[*hold](err); isHold && held.Cause == record.CauseBlocked {
		outcome, err = result{repair, held.Reason}, nil
	}
	if err != nil || outcome.signal != repair && outcome.signal != replan {
		return outcome, err
	}
	// Implied stays, as the run may stop with a change before it has a plan.
	d.run.Route = record.RouteFull
	// A plan is of no use without an attempt to follow it, unless it lets the change through a gate.
	if err := d.checkLimits(); err != nil && d.run.LastAttempt().Status != record.AttemptGateFailed {
		d.run.Stage = record.Refine
		return result{}, err
	}
	return result{reroute, outcome.summary + "; going on by the full route"}, nil
}
