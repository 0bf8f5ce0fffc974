package controller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// checker runs a repository's commands on trees, for a run or for verify.
type checker struct {
	*recorder
	site   site
	policy installPolicy
	// dir holds the workspace, and place is nil while none is open.
	dir   string
	place *workplace
	// commands are the record's, with no secret redacted.
	commands  config.Commands
	installed installation
	// cache is named before install, which may bring its own toolchain. It is empty in a run that resumed after its baseline.
	cache baselineCache
}

// check runs the repository's commands on exactly tree, plus its installed dependencies. The unaffected
// verify commands come last. After a failure that looks new they are spared, and the base's results stand in for theirs.
func (k *checker) check(ctx context.Context, tree, logDir string, unaffected []string) (*record.CheckRun, error) {
	results, ready, err := k.build(ctx, tree, logDir)
	checks := &record.CheckRun{Tree: tree, Results: results}
	if err != nil || !ready {
		return checks, err
	}
	verified := make([]record.Check, len(k.commands.Verify))
	red := k.unbuilt(results)
	for _, last := range []bool{false, true} {
		spare := last && red
		for i, command := range k.commands.Verify {
			if slices.Contains(unaffected, command) != last {
				continue
			}
			before := k.run.Baseline.Find(record.PhaseVerify, command)
			if spare && before != nil {
				verified[i], checks.Spared = *before, append(checks.Spared, command)
				continue
			}
			result, err := k.runTests(ctx, tree, logDir, i, testrun.Selection{}, time.Duration(k.run.Settings.Timeouts.Command))
			if err != nil {
				return nil, err
			}
			verified[i], red = result.Check, red || !result.Passed && before != nil && before.Passed
		}
	}
	checks.Results = append(checks.Results, verified...)
	// A build's own writes are no reason to install again, but those of a model's code are.
	if tree == k.place.BaseTree {
		k.installed.rebuilt = k.installed.stamp.Changed()
	}
	k.installed.stamp.Accept(k.installed.rebuilt)
	checks.Altered, err = k.altered(ctx, tree)
	return checks, err
}

// build makes the workspace hold tree, built afresh. It is ready for the verify commands unless install or setup failed.
func (k *checker) build(ctx context.Context, tree, logDir string) (results []record.Check, ready bool, err error) {
	results, err = k.install(ctx, tree, logDir)
	if err != nil || !allPassed(results) || len(k.commands.Setup)+len(k.commands.Build)+len(k.commands.Verify) == 0 {
		return results, false, err
	}
	if err := k.clearForChecks(ctx, tree); err != nil {
		return nil, false, err
	}
	setup, err := k.runPhase(ctx, record.PhaseSetup, k.commands.Setup, logDir)
	if results = append(results, setup...); err != nil || !allPassed(setup) {
		return results, false, err
	}
	built, err := k.runPhase(ctx, record.PhaseBuild, k.commands.Build, logDir)
	return append(results, built...), true, err
}

// clearForChecks removes what earlier commands left, which could make a check pass that would fail on a fresh clone.
func (k *checker) clearForChecks(ctx context.Context, tree string) error {
	if err := errors.Join(k.installed.stamp.RemoveAdded(), k.place.sandbox.Reset()); err != nil {
		return fmt.Errorf("clear the workspace for the checks: %w", err)
	}
	return k.place.clearForCommands(ctx, tree, k.installed.paths)
}

// runPhase stops at a failed install or setup command, on which the next depends. All others run.
func (k *checker) runPhase(ctx context.Context, phase record.Phase, commands []string, logDir string) ([]record.Check, error) {
	var results []record.Check
	for i, command := range commands {
		check, err := k.runLogged(ctx, k.runner(), phase, command, logName(logDir, phase, i))
		if err != nil {
			return nil, err
		}
		results = append(results, check)
		if !check.Passed && isGroundwork(phase) {
			break
		}
	}
	return results, nil
}

func logName(dir string, phase record.Phase, index int) string {
	return fmt.Sprintf("%s/%s-%d.log", dir, phase, index+1)
}

func isGroundwork(phase record.Phase) bool {
	return phase == record.PhaseInstall || phase == record.PhaseSetup
}

func (k *checker) runner() gate.Runner {
	timeouts := k.run.Settings.Timeouts
	return gate.Runner{
		Sandbox: k.place.sandbox, Redactor: k.redactor,
		InstallTimeout: time.Duration(timeouts.Install), CommandTimeout: time.Duration(timeouts.Command),
	}
}

func (k *checker) runLogged(ctx context.Context, runner gate.Runner, phase record.Phase, command, name string) (record.Check, error) {
	log, err := k.lease.CreateLog(name)
	if err != nil {
		return record.Check{}, err
	}
	check, err := k.runCommand(ctx, runner, phase, command, log)
	check.Log = name
	return check, errors.Join(err, log.Close())
}

func (k *checker) runCommand(ctx context.Context, runner gate.Runner, phase record.Phase, command string, log io.Writer) (record.Check, error) {
	k.emit(record.Event{Kind: record.EventCommand, Text: command})
	check, err := runner.Run(ctx, phase, command, log)
	// Results are matched with recorded ones by command.
	check.Command = k.redactor.String(command)
	k.controller.options.Log.Debug("command ended", "command", check.Command, "exit", check.ExitCode, "seconds", check.Seconds)
	return check, err
}

func (k *checker) altered(ctx context.Context, tree string) ([]string, error) {
	after, err := k.place.Snapshot(ctx, nil)
	if err != nil || after == tree {
		return nil, err
	}
	changes, err := k.place.Changes(ctx, tree, after)
	return pathsOf(changes), err
}

func pathsOf(changes []workspace.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

func allPassed(results []record.Check) bool {
	return !slices.ContainsFunc(results, func(check record.Check) bool { return !check.Passed })
}

// commandsWhere names the commands whose result matches.
func commandsWhere(results []record.Check, match func(record.Check) bool) string {
	var names []string
	for _, check := range results {
		if match(check) {
			names = append(names, check.Command)
		}
	}
	return strings.Join(names, "; ")
}
