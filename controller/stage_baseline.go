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

const baselineDir = "baseline"

// baseline runs the commands on the base, before anything is spent.
func (d *driver) baseline(ctx context.Context) (result, error) {
	summary, err := d.takeBaseline(ctx)
	return result{afterBaseline(d.run), summary}, err
}

func (k *checker) takeBaseline(ctx context.Context) (summary string, err error) {
	if k.cache, err = k.baselineCache(ctx); err == nil {
		k.run.Baseline, err = k.recallBaseline(ctx, k.cache)
	}
	if err == nil && k.run.Baseline == nil {
		err = k.measureBaseline(ctx, k.cache)
	}
	if err != nil {
		return "", err
	}
	checks := k.run.Baseline
	if checks.Cached {
		summary = ", in an earlier run"
	}
	if len(checks.Altered) > 0 {
		k.warn("the checks alter tracked files on the base: " + strings.Join(checks.Altered, ", "))
	}
	if failing := commandsWhere(checks.Results, record.Check.Blocks); failing != "" {
		k.warn("already failing on the base: " + failing)
		return "already failing" + summary + ": " + failing, nil
	} else if len(checks.Results) == 0 {
		return "no command to run", nil
	}
	return "passed" + summary, nil
}

func (k *checker) measureBaseline(ctx context.Context, cache baselineCache) error {
	checks, err := k.check(ctx, k.place.BaseTree, baselineDir, nil)
	if err != nil {
		return err
	}
	if k.run.Baseline = checks; len(checks.Results) == 0 {
		return nil
	}
	if err := k.checkRunnable(checks.Results); err != nil {
		return err
	}
	if checks.Created, err = k.checkOutput(ctx); err == nil {
		k.storeBaseline(cache)
	}
	return err
}

func (k *checker) checkRunnable(results []record.Check) error {
	for _, check := range results {
		if !check.Passed && isGroundwork(check.Phase) || gate.CannotRun(check) {
			return startAgain{k.baselineFault(check)}
		}
	}
	return nil
}

// afterBaseline skips the preparation for a change that was carried onto this base.
func afterBaseline(run *record.Run) signal {
	switch {
	case len(run.Attempts) == 0 && run.Project != nil:
		return large
	case len(run.Attempts) == 0:
		return proceed
	case len(run.LastAttempt().Conflicts) > 0 || ownAttempts(run) == 0 && len(run.Publishing.Feedback) > 0:
		return amend
	}
	return recheck
}

func (k *checker) baselineFault(check record.Check) error {
	fix := fmt.Sprintf("Install what it needs, or correct repository.commands.%s.", check.Phase)
	switch {
	case check.TimedOut:
		fix = "If it is only slow, raise timeouts.install or timeouts.command."
	case check.Phase == record.PhaseInstall:
		fix += " A private registry needs sandbox.install_env or sandbox.install_files."
	}
	const excerpt = 1 << 10
	return setupErrorf("the %s command cannot run on the base: %s %s\n%s\n%s gh factory doctor shows what the sandbox can start.\nLog: %s",
		check.Phase, check.Command, check.Outcome(), strings.TrimSpace(toolbox.Clip(check.Output, excerpt)), fix, filepath.Join(k.run.Dir, check.Log))
}

// checkOutput lists what the commands left that git does not ignore, so that it is not swept into the change.
func (k *checker) checkOutput(ctx context.Context) ([]string, error) {
	const most = 1000
	files, err := k.place.NewFiles(ctx)
	files = slices.DeleteFunc(files, func(file string) bool { return gate.IsCache(file) || gate.Within(k.installed.paths, file) })
	return files[:min(len(files), most)], err
}
