package stage

import (
	"cmp"
	"context"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// Polish has the implementer's model simplify a change that passed, once guide has found it something to go by.
// The attempt that it makes is then judged like any other.
func Polish(agents Agents, w Workspace, guide Func) Func {
	return func(ctx context.Context, run *record.Run, passed *record.Attempt) (pipeline.Outcome, error) {
		o, err := guide(ctx, run, passed)
		if err != nil || o.Signal == pipeline.Unpolished {
			return o, err
		}
		model, _ := pipeline.Implementer(run)
		if err := agents.RunRole(ctx, role.Polisher, model, passed); err != nil {
			return o, err
		}
		said := role.Latest[role.Polishing](run)
		change := record.Attempt{Polish: true, Model: model.Model, Status: record.AttemptPending, Title: cmp.Or(said.Title, passed.Title), Summary: said.Summary}
		if err := capture(ctx, w, run, &change); err != nil || change.Tree == passed.Tree {
			return o, err
		}
		run.Attempts, o.Change = append(run.Attempts, change), change.Number
		return o, nil
	}
}
