package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

// check runs the commands in force on exactly tree, plus its installed dependencies.
func (c *Checker) check(ctx context.Context, tree, logDir string) (*record.CheckRun, error) {
	results, ready, err := c.build(ctx, tree, logDir)
	checks := &record.CheckRun{Tree: tree, Results: results, Spared: c.spared}
	if err != nil || !ready {
		return checks, err
	}
	for i := range c.commands.Verify {
		result, err := c.runTests(ctx, tree, logDir, i, testrun.Selection{}, c.commandTimeout())
		if err != nil {
			return nil, err
		}
		checks.Results = append(checks.Results, result.Check)
	}
	// A build's own writes are no reason to install again, but those of a model's code are.
	if tree == c.Workspace.BaseTree {
		c.installed.rebuilt = c.installed.stamp.Changed()
	}
	c.installed.acceptRebuilt()
	checks.Altered, err = c.altered(ctx, tree)
	return checks, err
}

// build makes the workspace hold tree, built afresh. It is ready for the verify commands unless install or setup failed.
func (c *Checker) build(ctx context.Context, tree, logDir string) (results []record.Check, ready bool, err error) {
	results, err = c.install(ctx, tree, logDir)
	if err != nil || !allPassed(results) || len(c.commands.Setup)+len(c.commands.Build)+len(c.commands.Verify) == 0 {
		return results, false, err
	}
	if err := c.clearForChecks(ctx, tree); err != nil {
		return nil, false, err
	}
	setup, err := c.runPhase(ctx, c.runner(), record.PhaseSetup, c.commands.Setup, logDir)
	if results = append(results, setup...); err != nil || !allPassed(setup) {
		return results, false, err
	}
	built, err := c.runPhase(ctx, c.runner(), record.PhaseBuild, c.commands.Build, logDir)
	return append(results, built...), true, err
}

// clearForChecks removes what earlier commands left, which could make a check pass that would fail on a fresh clone.
func (c *Checker) clearForChecks(ctx context.Context, tree string) error {
	if err := errors.Join(c.installed.stamp.RemoveAdded(), c.Workspace.Sandbox.Reset()); err != nil {
		return fmt.Errorf("clear the workspace for the checks: %w", err)
	}
	return c.Workspace.clearForCommands(ctx, tree, c.installed.paths)
}

// runPhase stops at a failed install or setup command, on which the next depends. All others run.
func (c *Checker) runPhase(ctx context.Context, runner gate.Runner, phase record.Phase, commands []string, logDir string) ([]record.Check, error) {
	var results []record.Check
	for i, command := range commands {
		check, err := c.runLogged(ctx, runner, phase, command, logName(logDir, phase, i))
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

func (c *Checker) commandTimeout() time.Duration {
	return time.Duration(c.run.Settings.Timeouts.Command)
}

// runner is for the checks.
func (c *Checker) runner() gate.Runner {
	if c.onBase {
		return c.runnerWith(sandbox.Command{Layer: c.Workspace.layers.base})
	}
	return c.runnerWith(sandbox.Command{Layer: c.Workspace.layers.checks})
}

func (c *Checker) runnerWith(command sandbox.Command) gate.Runner {
	timeouts := c.run.Settings.Timeouts
	command.Notice = func(sentence string) { c.log.Warn(sentence) }
	return gate.Runner{
		Command: command,
		Sandbox: c.Workspace.Sandbox, Redactor: c.log.Redactor, Prelude: c.prelude,
		InstallTimeout: time.Duration(timeouts.Install), CommandTimeout: time.Duration(timeouts.Command),
	}
}

func (c *Checker) runLogged(ctx context.Context, runner gate.Runner, phase record.Phase, command, name string) (record.Check, error) {
	log, err := c.log.Lease.CreateLog(name)
	if err != nil {
		return record.Check{}, err
	}
	check, err := c.runCommand(ctx, runner, phase, command, log)
	check.Log = name
	return check, errors.Join(err, log.Close())
}

func (c *Checker) runCommand(ctx context.Context, runner gate.Runner, phase record.Phase, command string, log io.Writer) (record.Check, error) {
	c.log.Emit(record.Event{Kind: record.EventCommand, Text: command})
	check, err := runner.Run(ctx, phase, command, log)
	// Results are matched with recorded ones by command.
	check.Command = c.log.Redactor.String(command)
	c.target.Log.Debug("command ended", "command", check.Command, "exit", check.ExitCode, "seconds", check.Seconds)
	return check, err
}

func (c *Checker) altered(ctx context.Context, tree string) ([]string, error) {
	after, err := c.Workspace.Snapshot(ctx, nil)
	if err != nil || after == tree {
		return nil, err
	}
	changes, err := c.Workspace.Changes(ctx, tree, after)
	return workspace.PathsOf(changes), err
}

func allPassed(results []record.Check) bool {
	return !slices.ContainsFunc(results, func(check record.Check) bool { return !check.Passed })
}

// ProgramsOf lists the names that a script calls outright. After a cd, a relative path can no longer be judged.
func ProgramsOf(script string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	var programs, functions []string
	for node := range syntax.Preorder(file) {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
			functions = append(functions, function.Name.Value)
		}
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		name := call.Args[0].Lit()
		moved := strings.Index(name, "/") > 0 && slices.Contains(programs, "cd")
		if name != "" && !moved && !slices.Contains(functions, name) {
			programs = append(programs, name)
		}
	}
	return programs, nil
}
