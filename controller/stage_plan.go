package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

const dependencyRisk = "R2"

func (d *driver) plan(ctx context.Context) (result, error) {
	if p := d.run.Planning; p != nil {
		p.Plan = nil
	}
	plan, err := consult[role.Plan](ctx, d, d.run.Settings.Models.Planner)
	if err == nil && d.run.Planning != nil {
		err = d.writePlan(plan)
	}
	if err != nil {
		return result{}, err
	}
	d.run.Risk = riskOf(d.run, plan)
	return result{proceed, plan.Summary}, nil
}

// riskOf lets a plan raise triage's risk, and never lower it. R0 to R3 sort as text.
func riskOf(run *record.Run, plan role.Plan) string {
	risk := max(latest[role.Assessment](run).Risk, plan.Risk)
	if len(plan.Dependencies) > 0 {
		return max(risk, dependencyRisk)
	}
	return risk
}

// writePlan keeps an earlier file, which a person may have edited, beside the new one.
func (d *driver) writePlan(plan role.Plan) error {
	plans := d.run.Finished(role.Planner)
	if earlier, err := os.ReadFile(filepath.Join(d.run.Dir, record.PlanFile)); err == nil && len(plans) > 1 {
		if err := d.lease.WriteFile(fmt.Sprintf("plan-%d.md", len(plans)-1), earlier); err != nil {
			return err
		}
	}
	return d.lease.WriteFile(record.PlanFile, []byte(plan.Markdown(d.redactor.String(d.run.Task.Title), plans[len(plans)-1].Proposal)))
}

// readEditedPlan takes the plan from its file, until the work on it has begun.
func readEditedPlan(run *record.Run) error {
	if run.Planning == nil || run.Stage != record.Approve {
		return nil
	}
	name := filepath.Join(run.Dir, record.PlanFile)
	if info, err := os.Stat(name); err == nil && info.Size() > maxTaskBytes {
		return setupErrorf("%s is over the limit of 256 KiB: shorten it", name)
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return setupErrorf("%w: put the plan back, or start again", err)
	}
	text, err := decodeText(content)
	if err := cmp.Or(err, checkText("plan", text)); err != nil {
		return setupErrorf("%s: %w", name, err)
	}
	plan, err := role.ReadPlan(text)
	if err != nil {
		return setupErrorf("%s: %w\nThe run is as it was: correct the file, and resume again", name, err)
	}
	plan.Risk = latest[role.Plan](run).Risk
	run.Risk = riskOf(run, plan)
	run.Planning.Plan, err = json.Marshal(plan)
	return err
}
