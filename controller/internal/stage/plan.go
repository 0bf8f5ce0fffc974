package stage

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// Plan also writes the plan into its file, for a run that lets a person edit it. write stores a file of the run's folder.
func Plan(agents Agents, write func(name, text string) error) Func {
	return func(ctx context.Context, run *record.Run, change *record.Attempt) (pipeline.Outcome, error) {
		if run.Planning != nil {
			run.Planning.Plan = nil
		}
		o, err := RunRole(agents, role.Planner)(ctx, run, change)
		if err != nil || run.Planning == nil {
			return o, err
		}
		plans := run.Finished(role.Planner)
		// A person may have edited the earlier file, so it stays beside the new one.
		if earlier, err := os.ReadFile(filepath.Join(run.Dir, record.PlanFile)); err == nil && len(plans) > 1 {
			if err := write(fmt.Sprintf("plan-%d.md", len(plans)-1), string(earlier)); err != nil {
				return o, err
			}
		}
		return o, write(record.PlanFile, role.Of(run).Plan.Markdown(run.Task.Title, plans[len(plans)-1].Proposal))
	}
}

// ReadPlan takes the plan from its file.
func ReadPlan(run *record.Run) (plan role.Plan, _ error) {
	name := filepath.Join(run.Dir, record.PlanFile)
	if info, err := os.Stat(name); err == nil && info.Size() > taskfile.MaxBytes {
		return plan, stop.Setupf("%s is over the limit of 256 KiB: shorten it", name)
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return plan, stop.Setupf("%w: put the plan back, or start again", err)
	}
	text, err := taskfile.Decode(content)
	if err := cmp.Or(err, taskfile.CheckText("plan", text)); err != nil {
		return plan, stop.Setupf("%s: %w", name, err)
	}
	plan, err = role.ReadPlan(text)
	if err != nil {
		return plan, stop.Setupf("%s: %w\nThe run is as it was: correct the file, and resume again", name, err)
	}
	return plan, nil
}
