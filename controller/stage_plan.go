package controller

import (
	"context"

	"gh-factory/controller/internal/role"
)

const dependencyRisk = "R2"

func (d *driver) plan(ctx context.Context) (result, error) {
	plan, err := consult[role.Plan](ctx, d, d.run.Settings.Models.Planner)
	if err != nil {
		return result{}, err
	}
	// R0 to R3 sort as text. A plan can raise triage's risk, and never lower it.
	d.run.Risk = max(latest[role.Assessment](d.run).Risk, plan.Risk)
	if len(plan.Dependencies) > 0 {
		d.run.Risk = max(d.run.Risk, dependencyRisk)
	}
	return result{proceed, plan.Summary}, nil
}
