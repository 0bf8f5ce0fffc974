// Package stage does the work of the core stages, and leaves what it finds in the record for the pipeline to judge.
package stage

import (
	"cmp"
	"context"
	"slices"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// Func is a stage's work on a run. change is the attempt under judgement, and nil before there is one.
type Func func(ctx context.Context, run *record.Run, change *record.Attempt) (pipeline.Outcome, error)

// Agents runs a role on a change, or on the base if that is nil. Its artifact is then the record's latest.
type Agents interface {
	RunRole(ctx context.Context, role string, model config.Model, change *record.Attempt) error
}

// Gates find what a change may not do.
type Gates interface {
	Violations(context.Context, *record.Attempt) ([]record.Violation, error)
}

// Judge measures a change.
type Judge interface {
	Check(context.Context, *record.Attempt) (*record.CheckRun, []record.Violation, error)
	Prove(ctx context.Context, change *record.Attempt, kind string) (*record.Proof, error)
}

// Summarized is a stage whose work only has to say how it went.
func Summarized(work func(context.Context) (string, error)) Func {
	return func(ctx context.Context, _ *record.Run, _ *record.Attempt) (o pipeline.Outcome, err error) {
		o.Summary, err = work(ctx)
		return o, err
	}
}

// RunRole is a stage that runs a role on its own model. Without a role, it does nothing.
func RunRole(agents Agents, name string) Func {
	return func(ctx context.Context, run *record.Run, change *record.Attempt) (o pipeline.Outcome, err error) {
		if name != "" {
			err = agents.RunRole(ctx, name, role.ModelOf(name, run.Settings.Models), change)
		}
		return o, err
	}
}

// Gate comes before any of the change's code runs as a check.
func Gate(gates Gates) Func {
	return func(ctx context.Context, _ *record.Run, change *record.Attempt) (o pipeline.Outcome, _ error) {
		if change.Patch == "" {
			return o, nil // It keeps the violations that forbade storing it.
		}
		violations, err := gates.Violations(ctx, change)
		if err == nil {
			change.Violations = violations
		}
		return o, err
	}
}

// Verify excuses no failure of a command that the published change had mended.
func Verify(judge Judge) Func {
	return func(ctx context.Context, run *record.Run, change *record.Attempt) (o pipeline.Outcome, _ error) {
		checks, violations, err := judge.Check(ctx, change)
		if err != nil {
			return o, err
		}
		change.Checks, change.Violations, change.Proof = checks, violations, nil
		for i, check := range checks.Results {
			if p := run.Publishing; p != nil && slices.Contains(p.Mended, check.Command) {
				checks.Results[i].AlreadyFailing = false
			}
		}
		return o, nil
	}
}

// Prove measures a change once. An empty kind stands for triage's.
func Prove(judge Judge, kind string) Func {
	return func(ctx context.Context, run *record.Run, change *record.Attempt) (o pipeline.Outcome, _ error) {
		if change.Proof != nil {
			return o, nil
		}
		proof, err := judge.Prove(ctx, change, cmp.Or(kind, cmp.Or(role.Of(run).Triage, &role.Assessment{}).Kind))
		if err == nil {
			change.Proof = proof
		}
		return o, err
	}
}
