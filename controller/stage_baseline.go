package controller

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/record"
	"gh-factory/runtime/toolbox"
)

// baseline runs the commands on the base, before anything is spent.
func (d *driver) baseline(ctx context.Context) (result, error) {
	checks, err := d.check(ctx, d.place.BaseTree, "baseline")
	if err != nil {
		return result{}, err
	}
	d.run.Baseline = checks
	for _, check := range checks.Results {
		if !check.Passed && isGroundwork(check.Phase) || gate.CannotRun(check) {
			return result{}, startAgain{d.baselineFault(check)}
		}
	}
	if len(checks.Results) == 0 {
		return result{afterBaseline(d.run), "no command to run"}, nil
	}
	if checks.Created, err = d.checkOutput(ctx); err != nil {
		return result{}, err
	}
	if len(checks.Altered) > 0 {
		d.warn("the checks alter tracked files on the base: " + strings.Join(checks.Altered, ", "))
	}
	if failing := commandsWhere(checks.Results, record.Check.Blocks); failing != "" {
		d.warn("already failing on the base: " + failing)
		return result{afterBaseline(d.run), "already failing: " + failing}, nil
	}
	return result{afterBaseline(d.run), "passed"}, nil
}

// afterBaseline skips the preparation for a change that was carried onto this base.
func afterBaseline(run *record.Run) signal {
	switch {
	case len(run.Attempts) == 0:
		return proceed
	case len(run.LastAttempt().Conflicts) > 0 || ownAttempts(run) == 0 && len(run.Publishing.Feedback) > 0:
		return amend
	}
	return recheck
}

func (d *driver) baselineFault(check record.Check) error {
	fix := fmt.Sprintf("Install what it needs, or correct repository.commands.%s.", check.Phase)
	switch {
	case check.TimedOut:
		fix = "If it is only slow, raise timeouts.install or timeouts.command."
	case check.Phase == record.PhaseInstall:
		fix += " A private registry needs sandbox.install_env or sandbox.install_files."
	}
	const excerpt = 1 << 10
	return setupErrorf("the %s command cannot run on the base: %s %s\n%s\n%s gh factory doctor shows what the sandbox can start.\nLog: %s",
		check.Phase, check.Command, check.Outcome(), strings.TrimSpace(toolbox.Clip(check.Output, excerpt)), fix, filepath.Join(d.run.Dir, check.Log))
}

// checkOutput lists what the commands left that git does not ignore, so that it is not swept into the change.
func (d *driver) checkOutput(ctx context.Context) ([]string, error) {
	const most = 1000
	files, err := d.place.NewFiles(ctx)
	files = slices.DeleteFunc(files, func(file string) bool { return gate.IsCache(file) || gate.Within(d.installed.paths, file) })
	return files[:min(len(files), most)], err
}
