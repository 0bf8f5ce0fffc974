package controller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// check runs the repository's commands on exactly tree, plus its installed dependencies.
func (d *driver) check(ctx context.Context, tree, logDir string) (*record.CheckRun, error) {
	results, err := d.install(ctx, tree, logDir)
	checks := &record.CheckRun{Tree: tree, Results: results}
	if err != nil || !allPassed(results) || len(d.commands.Setup)+len(d.commands.Build)+len(d.commands.Verify) == 0 {
		return checks, err
	}
	if err := d.clearForChecks(ctx, tree); err != nil {
		return nil, err
	}
	for _, step := range []struct {
		phase    record.Phase
		commands []string
	}{{record.PhaseSetup, d.commands.Setup}, {record.PhaseBuild, d.commands.Build}, {record.PhaseVerify, d.commands.Verify}} {
		results, err := d.runPhase(ctx, step.phase, step.commands, logDir)
		if err != nil {
			return nil, err
		}
		checks.Results = append(checks.Results, results...)
		if step.phase == record.PhaseSetup && !allPassed(results) {
			break
		}
	}
	// A build's own writes are no reason to install again, but those of a model's code are.
	if tree == d.place.BaseTree {
		d.installed.rebuilt = d.installed.stamp.Changed()
	}
	d.installed.stamp.Accept(d.installed.rebuilt)
	checks.Altered, err = d.altered(ctx, tree)
	return checks, err
}

// clearForChecks removes what earlier commands left, which could make a check pass that would fail on a fresh clone.
func (d *driver) clearForChecks(ctx context.Context, tree string) error {
	if err := errors.Join(d.installed.stamp.RemoveAdded(), d.place.sandbox.Reset()); err != nil {
		return fmt.Errorf("clear the workspace for the checks: %w", err)
	}
	return d.place.clearForCommands(ctx, tree, d.installed.paths)
}

// runPhase stops at a failed install or setup command, on which the next depends. All others run.
func (d *driver) runPhase(ctx context.Context, phase record.Phase, commands []string, logDir string) ([]record.Check, error) {
	var results []record.Check
	for i, command := range commands {
		name := fmt.Sprintf("%s/%s-%d.log", logDir, phase, i+1)
		log, err := d.lease.CreateLog(name)
		if err != nil {
			return nil, err
		}
		check, err := d.runCommand(ctx, phase, command, log)
		if err := errors.Join(err, log.Close()); err != nil {
			return nil, err
		}
		check.Log = name
		results = append(results, check)
		if !check.Passed && isGroundwork(phase) {
			break
		}
	}
	return results, nil
}

func isGroundwork(phase record.Phase) bool {
	return phase == record.PhaseInstall || phase == record.PhaseSetup
}

func (d *driver) runCommand(ctx context.Context, phase record.Phase, command string, log io.Writer) (record.Check, error) {
	d.emit(record.Event{Kind: record.EventCommand, Text: command})
	timeouts := d.run.Settings.Timeouts
	runner := gate.Runner{
		Sandbox: d.place.sandbox, Redactor: d.redactor,
		InstallTimeout: time.Duration(timeouts.Install), CommandTimeout: time.Duration(timeouts.Command),
	}
	check, err := runner.Run(ctx, phase, command, log)
	// Results are matched with recorded ones by command.
	check.Command = d.redactor.String(command)
	d.controller.options.Log.Debug("command ended", "command", check.Command, "exit", check.ExitCode, "seconds", check.Seconds)
	return check, err
}

func (d *driver) altered(ctx context.Context, tree string) ([]string, error) {
	after, err := d.place.Snapshot(ctx, nil)
	if err != nil || after == tree {
		return nil, err
	}
	changes, err := d.place.Changes(ctx, tree, after)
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
