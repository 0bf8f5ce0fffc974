package action

import (
	"context"
	"slices"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

// warm is the only phase whose cache is saved. It returns the step's exit status.
func (j *job) warm(ctx context.Context) int {
	// Any other event may have checked out a change.
	if name := j.runner.Getenv("GITHUB_EVENT_NAME"); !slices.Contains([]string{"schedule", "push", "workflow_dispatch"}, name) {
		return j.report(ctx, nil, setupErrorf("other jobs trust the cache that warm saves, so it refuses the event %q: use schedule, push or workflow_dispatch", name))
	}
	warmed, err := j.controller.Warm(ctx, controller.Warming{})
	if err != nil {
		return j.report(ctx, nil, err)
	}
	j.runner.EndGroup()
	return j.finish(0, nil, map[string]string{"state": string(record.Done), "base-sha": warmed.BaseSHA, "run-dir": warmed.Dir})
}
