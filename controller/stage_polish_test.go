package controller

import (
	"context"
	"testing"

	"gh-factory/controller/record"
)

// No script can time a cancellation between a stage's last step and its end.
func TestPolishIsDecidedByAReviewThatOutranCancellation(t *testing.T) {
	run := &record.Run{Stage: record.Review, Attempts: make([]record.Attempt, 2), Polish: &record.Polishing{Status: record.PolishPending, Green: 1}}
	d := &driver{checker: &checker{recorder: &recorder{run: run}}}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := d.guardPolish(ctx, result{signal: finished}, nil); err != nil || run.Polish.Status != record.PolishKept {
		t.Errorf("polish is %s, with the error %v", run.Polish.Status, err)
	}
}
