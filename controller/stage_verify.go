package controller

import (
	"context"
	"slices"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/record"
)

func (d *driver) verify(ctx context.Context) (result, error) {
	attempt := d.run.LastAttempt()
	if err := d.restore(ctx, attempt); err != nil {
		return result{}, err
	}
	checks, violations, err := d.checkChange(ctx, attempt.Tree, attemptDir(attempt), true)
	if err != nil {
		return result{}, err
	}
	attempt.Checks, attempt.Violations, attempt.Proof = checks, violations, nil
	for i, check := range checks.Results {
		if p := d.run.Publishing; p != nil && slices.Contains(p.Mended, check.Command) {
			checks.Results[i].AlreadyFailing = false
		}
	}
	if failed := commandsWhere(checks.Results, record.Check.Blocks); failed != "" {
		attempt.Status = record.AttemptChecksFailed
		return result{repair, "failed: " + failed}, nil
	}
	if len(attempt.Violations) > 0 {
		attempt.Status = record.AttemptChecksFailed
		return result{repair, messagesOf(attempt.Violations)}, nil
	}
	d.run.Verification = gate.Verification(checks)
	if p := d.run.Project; p != nil && !p.Closed {
		return result{unfinished, d.run.Assurance()}, nil
	}
	return result{proceed, d.run.Assurance()}, nil
}
