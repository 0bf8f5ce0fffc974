package doctor

import (
	"context"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/target"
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
	Estimate budget.Estimate `json:"estimate"`
}

// PreviewItem is a stage or a gate.
type PreviewItem struct {
	Name   string `json:"name"`
	Detail string `json:"detail"`
}

// DryRun calls no model, runs none of the repository's code, and changes nothing on GitHub.
func DryRun(ctx context.Context, e *engine.Engine, request engine.Request) (Preview, error) {
	if err := e.Tidy(&request); err != nil {
		return Preview{}, err
	}
	t, diagnoses, err := diagnose(ctx, e, request, true)
	if err != nil || t.Clone == nil || t.Settings.Route == "" {
		return Preview{Preflight: diagnoses}, err
	}
	run := engine.NewRun(request, t)
	run.SetCaps(request.Budget)
	preview := Preview{
		Runtime: run.Runtime, BaseSHA: run.BaseSHA, Stages: previewStages(run, engine.Publishes(request, t)), Settings: run.Settings,
		Gates: previewGates(run.Settings), Preflight: diagnoses, Estimate: budget.EstimateFor(e.Store, run, t.Settings.Prices),
	}
	return target.Redacted(t.Redactor(), preview)
}

func previewStages(run *record.Run, publishes bool) (stages []PreviewItem) {
	if publishes {
		run.Publishing = &record.Publishing{}
	}
	for _, row := range pipeline.Stages() {
		if detail, planned := row.Planned(run); planned {
			stages = append(stages, PreviewItem{string(row.State), detail})
		}
	}
	return stages
}

func previewGates(settings config.Policy) []PreviewItem {
	gates, unproven := []PreviewItem{{"risk", "a plan above " + settings.Risk.AutoApprove + " waits for you"}}, "is marked so"
	for _, row := range gate.All() {
		if row.Name == record.GateScope && settings.Route == "auto" {
			row.Rule += "; any, if the task is small"
		}
		if row.Rule != "" {
			gates = append(gates, PreviewItem{string(row.Name), row.Rule})
		}
	}
	if settings.Proof.Required {
		unproven = "waits for you"
	}
	return append(gates, PreviewItem{"proof", "an unproven fix or feature " + unproven})
}
