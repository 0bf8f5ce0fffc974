package checks

import (
	"context"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

// checker builds a tree, and runs the commands in force on it.
type checker struct {
	log        *runlog.Log
	run        *record.Run
	workspaces *Workspaces
	commands   *Commands
	launcher   *launcher
	installer  *installer
	// onBase has commands write to the cache as the base's do. Such a checker must never be given a change.
	onBase bool
}

// check runs the commands in force on exactly tree, plus its installed dependencies.
func (c *checker) check(ctx context.Context, tree, logDir string) (*record.CheckRun, error) {
	w := c.workspaces.Current
	results, ready, err := c.build(ctx, tree, logDir)
	checks := &record.CheckRun{Tree: tree, Results: results, Spared: c.commands.unaffected}
	if err != nil || !ready {
		return checks, err
	}
	for i := range c.commands.inForce.Verify {
		result, err := c.runTests(ctx, tree, logDir, i, testrun.Selection{}, commandTimeout(c.run))
		if err != nil {
			return nil, err
		}
		checks.Results = append(checks.Results, result.Check)
	}
	// A build's own writes are no reason to install again, but those of a model's code are.
	if tree == w.BaseTree {
		w.installed.rebuilt = w.installed.stamp.Changed()
	}
	w.installed.acceptRebuilt()
	checks.Altered, err = c.altered(ctx, tree)
	return checks, err
}

// build makes the workspace hold tree, built afresh. It is ready for the verify commands unless install or setup failed.
func (c *checker) build(ctx context.Context, tree, logDir string) (results []record.Check, ready bool, err error) {
	results, err = c.installer.install(ctx, tree, logDir)
	if err != nil || !allPassed(results) || len(c.commands.inForce.Setup)+len(c.commands.inForce.Build)+len(c.commands.inForce.Verify) == 0 {
		return results, false, err
	}
	if err := c.workspaces.Current.clearForChecks(ctx, tree); err != nil {
		return nil, false, err
	}
	setup, err := c.launcher.runPhase(ctx, c.runner(), record.PhaseSetup, c.commands.inForce.Setup, logDir)
	if results = append(results, setup...); err != nil || !allPassed(setup) {
		return results, false, err
	}
	built, err := c.launcher.runPhase(ctx, c.runner(), record.PhaseBuild, c.commands.inForce.Build, logDir)
	return append(results, built...), true, err
}

// runner is for the checks.
func (c *checker) runner() gate.Runner {
	if c.onBase {
		return c.launcher.runnerWith(sandbox.Command{Layer: c.workspaces.Current.layers.base})
	}
	return c.launcher.runnerWith(sandbox.Command{Layer: c.workspaces.Current.layers.checks})
}

func (c *checker) altered(ctx context.Context, tree string) ([]string, error) {
	after, err := c.workspaces.Current.Snapshot(ctx, nil)
	if err != nil || after == tree {
		return nil, err
	}
	changes, err := c.workspaces.Current.Changes(ctx, tree, after)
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
