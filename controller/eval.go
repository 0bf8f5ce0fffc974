package controller

import (
	"context"

	"gh-factory/controller/config"
	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/eval"
	"gh-factory/controller/internal/stop"
)

// The types of Evaluate. Each is documented where it is defined.
//
//nolint:revive // As above.
type (
	EvalRequest = eval.Request
	EvalResult  = eval.Result
)

// Evaluate has set-ups make a repository's past fixes again, and judges them. The result also comes with the error of one that stopped.
func (c *Controller) Evaluate(ctx context.Context, request EvalRequest) (*EvalResult, error) {
	return eval.Start(ctx, c.machine, request)
}

// ResumeEvaluation goes on with one, and returns as Evaluate does. Each cap that is above zero replaces its own.
func (c *Controller) ResumeEvaluation(ctx context.Context, ref string, caps config.Budget) (*EvalResult, error) {
	return eval.Resume(ctx, c.machine, ref, caps)
}

// MergeEvaluations stores the shards in the files as one evaluation.
func (c *Controller) MergeEvaluations(files []string) (evaluation.Report, error) {
	return eval.Merge(c.machine, files)
}

// Evaluation reports on the one that ref names: its id, the start or end of its id, or "last".
func (c *Controller) Evaluation(ref string) (*EvalResult, error) {
	return eval.Show(c.machine, ref)
}

// Evaluations reports on all that can be read, newest first, and gives an error for each one that cannot.
func (c *Controller) Evaluations() (all []evaluation.Report, unreadable []error, _ error) {
	ids, err := evaluation.NewStore(c.machine.DataDir).IDs()
	for _, id := range ids {
		if result, err := c.Evaluation(id); err != nil {
			unreadable = append(unreadable, err)
		} else {
			all = append(all, result.Report)
		}
	}
	return all, unreadable, stop.Setup(err)
}
