package controller

import (
	"context"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
)

// Preview is what a run would do.
type Preview struct {
	Runtime record.Runtime `json:"runtime"`
	BaseSHA string         `json:"base_sha"`
	Stages  []PreviewItem  `json:"stages"`
	// Settings hold the models, the budget, and the commands in force.
	Settings config.Policy `json:"settings"`
	Gates    []PreviewItem `json:"gates"`
	// Preflight is what doctor finds, with the sandbox.
	Preflight []Diagnosis `json:"preflight"`
	// Estimate is that of real work, also for a rehearsal.
	Estimate Estimate `json:"estimate"`
}

// PreviewItem is a stage or a gate.
type PreviewItem struct {
	Name   string `json:"name"`
	Detail string `json:"detail"`
}

// Preview calls no model, runs none of the repository's code, and changes nothing on GitHub.
func (c *Controller) Preview(ctx context.Context, request Request) (Preview, error) {
	if err := c.tidy(&request); err != nil {
		return Preview{}, err
	}
	s, diagnoses, err := c.diagnose(ctx, request, true)
	if err != nil || s.clone == nil || s.settings.Route == "" {
		return Preview{Preflight: diagnoses}, err
	}
	run := request.newRun(s)
	run.Settings.Budget = run.Settings.Budget.With(request.Budget)
	preview := Preview{
		Runtime: run.Runtime, BaseSHA: run.BaseSHA, Stages: previewStages(run.Settings, request.publishes(s)), Settings: run.Settings,
		Gates: previewGates(run.Settings), Preflight: diagnoses, Estimate: c.estimate(run, s.settings.Prices),
	}
	return redacted(c.redactorFor(s), preview)
}

func previewStages(settings config.Policy, publishes bool) (stages []PreviewItem) {
	models, workers := settings.Models, settings.Models.Workers
	add := func(runs bool, state record.State, detail string) {
		if runs {
			stages = append(stages, PreviewItem{string(state), detail})
		}
	}
	unlessDirect := ""
	if settings.Route == "auto" {
		unlessDirect = ", unless the task is small"
	}
	add(true, record.Prepare, "")
	add(true, record.Profile, "")
	add(true, record.Baseline, "")
	add(true, record.Triage, models.Triage.Model)
	add(true, record.Refine, models.Refiner.Model+unlessDirect)
	add(true, record.Research, models.Researcher.Model+", if triage asks for it")
	add(true, record.Plan, models.Planner.Model+unlessDirect)
	add(true, record.Approve, "")
	add(true, record.Implement, "L0 "+workers.L0.Model+", L1 "+workers.L1.Model+", L2 "+workers.L2.Model+", L3 "+workers.L3.Model)
	add(true, record.Gate, "")
	add(true, record.Verify, "")
	add(true, record.Prove, "")
	add(settings.Polish.Enabled, record.Polish, "the same worker; "+models.Researcher.Model+" if there is no skill yet")
	add(true, record.Test, models.Tester.Model)
	add(true, record.Review, models.Reviewer.Model)
	add(publishes, record.Publish, "")
	add(publishes && settings.CI.Enabled, record.CI, "")
	return stages
}

func previewGates(settings config.Policy) []PreviewItem {
	scope, unproven := "only the files that the plan names", "is marked so"
	if settings.Route == "auto" {
		scope += "; any, if the task is small"
	}
	if settings.Proof.Required {
		unproven = "waits for you"
	}
	return []PreviewItem{
		{"risk", "a plan above " + settings.Risk.AutoApprove + " waits for you"},
		{string(record.GateScope), scope},
		{string(record.GateDependencies), "only those that the plan names"},
		{string(record.GateProtected), "workflows, keys and secret files wait for you"},
		{string(record.GateSecret), "none may be added"},
		{string(record.GateSize), "200 files and 8 MiB at most"},
		{"proof", "an unproven fix or feature " + unproven},
	}
}
