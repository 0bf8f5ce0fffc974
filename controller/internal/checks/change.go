package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem/scan"
)

// Check runs the commands on a change, and says of each failure whether it is new, old or flaky.
func (c *Checker) Check(ctx context.Context, change *record.Attempt) (*record.CheckRun, []record.Violation, error) {
	if err := c.Restore(ctx, change); err != nil {
		return nil, nil, err
	}
	key := fmt.Sprint(change.Tree, c.dependenciesApproved())
	if known := c.judged[key]; known != nil && known.baseline == c.run.Baseline {
		c.log.Note("these files were checked before")
		checks := *known.checks
		checks.Results = slices.Clone(checks.Results)
		return &checks, slices.Clone(known.violations), nil
	}
	checks, violations, err := c.checkChange(ctx, change.Tree, c.logDir(change))
	if err == nil && !change.Polish { // A polish's folder is used again.
		c.judged[key] = &judgement{c.run.Baseline, checks, violations}
	}
	return checks, violations, err
}

// judgement is a tree's checks, against a baseline.
type judgement struct {
	baseline, checks *record.CheckRun
	violations       []record.Violation
}

func (c *Checker) logDir(change *record.Attempt) string {
	if c.Given != nil {
		return "change"
	}
	return patches.Dir(change)
}

// checkChange leaves out the projects that the change cannot affect.
func (c *Checker) checkChange(ctx context.Context, tree, logDir string) (*record.CheckRun, []record.Violation, error) {
	changes, err := c.Workspace.Changes(ctx, c.Workspace.BaseTree, tree)
	if err == nil {
		err = c.forgetEarlierChanges(ctx, tree)
	}
	if err != nil {
		return nil, nil, err
	}
	c.spare(c.Workspace.Base.Profile.Needless(workspace.PathsOf(changes)))
	checks, err := c.check(ctx, tree, logDir)
	if err != nil {
		return nil, nil, err
	}
	if err := c.refreshBaseline(ctx, checks); err != nil {
		return nil, nil, err
	}
	violations := gate.Compare(c.run.Baseline, checks, workspace.PathsOf(changes))
	renamed := map[string]string{}
	for _, change := range changes {
		renamed[change.From] = change.Path
	}
	if err := c.compareDiagnostics(ctx, checks, renamed); err != nil {
		return nil, nil, err
	}
	before, after, err := c.beforeAndAfter(checks)
	if err != nil {
		return nil, nil, err
	}
	for i := range after {
		reruns := 0
		err := proof.RerunFailures(ctx, before[i], &after[i], changes, func(ctx context.Context, selection testrun.Selection) (proof.Result, error) {
			reruns++
			c.log.Note("running what newly fails again")
			results, err := c.experiments(logDir, before, after)(ctx, proof.Experiment{Name: fmt.Sprint("rerun-", reruns), Tree: tree, Plan: proof.Plan{i: selection}})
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
	for i, check := range checks.Results {
		result, err := c.resultOf(check)
		if err != nil {
			return nil, nil, err
		}
		checks.Results[i].Hides = proof.Hides(result, c.originOf(check.Command).Kind == scan.Lint)
	}
	return checks, violations, nil
}

// Divide tells the tests of a change from the rest of it.
func (c *Checker) Divide(ctx context.Context, tree string) (proof.Division, error) {
	return proof.Divide(ctx, proof.Subject{Workspace: c.Workspace.Workspace, Tree: tree, TestFiles: c.run.Settings.Proof.TestFiles, Commands: c.checkingCommands()})
}

// Prove measures whether the tests catch a change of this kind, whose checks have run.
func (c *Checker) Prove(ctx context.Context, change *record.Attempt, kind string) (*record.Proof, error) {
	if err := c.Restore(ctx, change); err != nil {
		return nil, err
	}
	c.spare(change.Checks.Spared)
	before, after, err := c.beforeAndAfter(change.Checks)
	if err != nil {
		return nil, err
	}
	measured, err := proof.Measure(ctx, proof.Subject{
		Workspace: c.Workspace.Workspace, Tree: change.Tree, Kind: kind, TestFiles: c.run.Settings.Proof.TestFiles,
		Commands: c.checkingCommands(), Linters: c.linters(), Checks: change.Checks.Results,
		Unrunnable: slices.DeleteFunc(slices.Clone(c.run.Baseline.NotRun), func(n record.NotRun) bool {
			return n.Log == "" || c.originOf(n.Command).Kind != scan.Test
		}),
		// A run that was stored without the setting has the packaged time.
		MutationTime: cmp.Or(time.Duration(c.run.Settings.Timeouts.Mutation), 2*time.Minute),
		Base:         before, Change: after, RunExperiment: c.experiments(c.logDir(change), before, after),
	})
	if err != nil || c.run.Guest() == nil {
		return measured, err
	}
	own, err := patches.OwnChanges(ctx, c.Workspace.Workspace, c.run, change)
	for i, w := range measured.Weakened {
		measured.Weakened[i].ByAuthor = len(own) == 0 || slices.Contains(change.Files, w.Path) && !slices.Contains(workspace.PathsOf(own), w.Path)
	}
	return measured, err
}

// compareDiagnostics keeps an old error from hiding a new one, in the commands that have no tests to compare.
func (c *Checker) compareDiagnostics(ctx context.Context, checks *record.CheckRun, renamed map[string]string) error {
	const most = 100
	for i := range checks.Results {
		check := &checks.Results[i]
		before := c.run.Baseline.Find(check.Phase, check.Command)
		if !check.AlreadyFailing || check.Counts != nil || before == nil {
			continue
		}
		files, err := c.Workspace.Paths(ctx, checks.Tree)
		if err != nil {
			return err
		}
		now := c.diagnostics(*check, files)
		fresh := testrun.NewDiagnostics(c.diagnostics(*before, c.Workspace.Base.Paths), now, renamed)
		if check.Diagnostics = len(now); len(fresh) == 0 {
			continue
		}
		check.AlreadyFailing, check.Output = false, "The base has some of this command's errors too. These are new:\n"+strings.Join(fresh[:min(len(fresh), most)], "\n")
		if check.NewFailures = fresh; len(fresh) > most {
			check.NewFailures, check.Omitted.NewFailures = slices.Concat(fresh[:most], []string{fmt.Sprintf("and %d more", len(fresh)-most)}), len(fresh)-most
		}
	}
	return nil
}
