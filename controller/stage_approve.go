package controller

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// approve stops for a person when the plan is riskier than the operator allows. Each new plan needs its own approval.
func (d *driver) approve(context.Context) (result, error) {
	plans := d.run.Finished(role.Planner)
	subject := fmt.Sprintf("plan %d", plans[len(plans)-1].Number)
	risk, allowed := d.run.Risk, d.run.Settings.Risk.AutoApprove
	summary := "risk " + risk + " needs no approval"
	where, unseen := "", false
	if p := d.run.Planning; p != nil {
		where = "; read or edit it in " + filepath.Join(d.run.Dir, record.PlanFile)
		unseen, p.Shown = p.Shown != plans[len(plans)-1].Number, plans[len(plans)-1].Number
	}
	if unseen && risk <= allowed {
		return result{}, parked("the plan is ready" + where + "\n" + outline(latest[role.Plan](d.run)))
	}
	if risk > allowed {
		if !d.run.Approved(subject) {
			return result{}, &hold{Hold: record.Hold{
				Cause: record.CauseRisk, Subjects: []string{subject},
				Reason: fmt.Sprintf("the plan needs approval: its risk is %s, and risk.auto_approve is %s%s\n%s", risk, allowed, where, outline(latest[role.Plan](d.run))),
			}}
		}
		summary = "risk " + risk + ", approved by a person"
	}
	if last := d.run.LastAttempt(); last != nil && last.Status == record.AttemptGateFailed {
		return result{recheck, summary}, nil
	}
	return result{proceed, summary}, nil
}

// outline is all that an approval covers.
func outline(plan *role.Plan) string {
	lines := []string{plan.Summary}
	for i, step := range plan.Steps {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, step))
	}
	if lines = append(lines, "Scope: "+strings.Join(plan.Scope, ", ")); plan.TestStrategy != "" {
		lines = append(lines, "Tests: "+plan.TestStrategy)
	}
	if len(plan.Dependencies) > 0 {
		lines = append(lines, "Dependencies: "+strings.Join(plan.Dependencies, "; "))
	}
	return strings.Join(lines, "\n")
}
