package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Check runs the commands on a change, and says of each failure whether it is new, old or flaky.
func (c *Checker) Check(ctx context.Context, change *record.Attempt) (*record.CheckRun, []record.Violation, error) {
	if err := c.Restore(ctx, change); err != nil {
		return nil, nil, err
	}
	return c.checkChange(ctx, change.Tree, c.logDir(change), c.Given == nil)
}

func (c *Checker) logDir(change *record.Attempt) string {
	if c.Given != nil {
		return "change"
	}
	return patches.Dir(change)
}

// checkChange may, with forRepair, leave out the checks of projects that a failing change does not affect. For one that passes it never does.
func (c *Checker) checkChange(ctx context.Context, tree, logDir string, forRepair bool) (*record.CheckRun, []record.Violation, error) {
	changes, err := c.Workspace.Changes(ctx, c.Workspace.BaseTree, tree)
	if err != nil {
		return nil, nil, err
	}
	var unaffected []string
	if forRepair {
		unaffected = c.Workspace.Base.Profile.Unaffected(touchedBy(changes))
	}
	checks, err := c.check(ctx, tree, logDir, unaffected)
	if err != nil {
		return nil, nil, err
	}
	if err := c.refreshBaseline(ctx, checks); err != nil {
		return nil, nil, err
	}
	violations := gate.Compare(c.run.Baseline, checks, workspace.PathsOf(changes))
	before, after, err := c.beforeAndAfter(checks)
	if err != nil {
		return nil, nil, err
	}
	for i := range after {
		reruns := 0
		err := proof.RerunFailures(ctx, before[i], &after[i], changes, func(ctx context.Context, selection testrun.Selection) (proof.Result, error) {
			reruns++
			c.log.Note("running what newly fails again")
			results, err := c.trial(logDir, before, after)(ctx, fmt.Sprint("rerun-", reruns), tree, proof.Plan{i: selection})
			return results[i], err
		})
		if err == nil {
			err = c.storeTests(after[i])
		}
		if err != nil {
			return nil, nil, err
		}
		checks.Results[len(checks.Results)-len(after)+i] = after[i].Check
		if flaky := after[i].Flaky; len(flaky) > 0 {
			c.log.Warn("flaky, as it failed and then passed: " + strings.Join(flaky, ", "))
		}
	}
	checks.Results = slices.DeleteFunc(checks.Results, func(check record.Check) bool {
		return check.Phase == record.PhaseVerify && slices.Contains(checks.Spared, check.Command)
	})
	if len(checks.Spared) > 0 && !slices.ContainsFunc(checks.Results, record.Check.Blocks) {
		return c.checkChange(ctx, tree, logDir, false)
	}
	return checks, violations, nil
}

// touchedBy also has the paths that renamed files left.
func touchedBy(changes []workspace.Change) []string {
	paths := workspace.PathsOf(changes)
	for _, change := range changes {
		if change.From != "" {
			paths = append(paths, change.From)
		}
	}
	return paths
}

// Prove measures whether the tests catch a change of this kind, whose checks have run.
func (c *Checker) Prove(ctx context.Context, change *record.Attempt, kind string) (*record.Proof, error) {
	if err := c.Restore(ctx, change); err != nil {
		return nil, err
	}
	before, after, err := c.beforeAndAfter(change.Checks)
	if err != nil {
		return nil, err
	}
	return proof.Measure(ctx, proof.Subject{
		Workspace: c.Workspace.Workspace, Tree: change.Tree, Kind: kind, TestFiles: c.run.Settings.Proof.TestFiles,
		Commands: slices.Concat(c.commands.Setup, c.commands.Build, c.commands.Verify),
		Base:     before, Change: after, Trial: c.trial(c.logDir(change), before, after),
	})
}
