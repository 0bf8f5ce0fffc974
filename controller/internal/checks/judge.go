package checks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem/scan"
)

// Judge measures changes against the baseline.
type Judge struct {
	log        *runlog.Log
	run        *record.Run
	workspaces *Workspaces
	commands   *Commands
	gates      *Gates
	installer  *installer
	checker    *checker
	baseline   *Baseline
	// judged has what was measured of each tree, so that none is measured twice.
	judged map[string]*judgement
}

// Check runs the commands on a change, and says of each failure whether it is new, old or flaky.
func (j *Judge) Check(ctx context.Context, change *record.Attempt) (*record.CheckRun, []record.Violation, error) {
	if err := j.workspaces.Restore(ctx, change); err != nil {
		return nil, nil, err
	}
	key := fmt.Sprint(change.Tree, j.gates.dependenciesApproved())
	if known := j.judged[key]; known != nil && known.workspace == j.workspaces.Current && known.baseline == j.run.Baseline {
		j.log.Note("these files were checked before")
		checks := *known.checks
		checks.Results = slices.Clone(checks.Results)
		return &checks, slices.Clone(known.violations), nil
	}
	checks, violations, err := j.checkChange(ctx, change.Tree, j.logDir(change))
	if err == nil && !change.Polish { // A polish's folder is used again.
		j.judged[key] = &judgement{j.workspaces.Current, j.run.Baseline, checks, violations}
	}
	return checks, violations, err
}

// judgement is a tree's checks, in one workspace and against one baseline.
type judgement struct {
	workspace        *Workspace
	baseline, checks *record.CheckRun
	violations       []record.Violation
}

func (j *Judge) logDir(change *record.Attempt) string {
	if j.gates.Given != nil {
		return "change"
	}
	return patches.Dir(change)
}

// checkChange leaves out the projects that the change cannot affect.
func (j *Judge) checkChange(ctx context.Context, tree, logDir string) (*record.CheckRun, []record.Violation, error) {
	w := j.workspaces.Current
	changes, err := w.Changes(ctx, w.BaseTree, tree)
	if err == nil {
		err = j.installer.forgetEarlierChanges(ctx, tree)
	}
	if err != nil {
		return nil, nil, err
	}
	j.commands.setUnaffected(w.Base.Profile.Needless(workspace.PathsOf(changes)))
	checks, err := j.checker.check(ctx, tree, logDir)
	if err != nil {
		return nil, nil, err
	}
	if err := j.baseline.refresh(ctx, checks); err != nil {
		return nil, nil, err
	}
	violations := gate.Compare(j.run.Baseline, checks, workspace.PathsOf(changes))
	renamed := map[string]string{}
	for _, change := range changes {
		renamed[change.From] = change.Path
	}
	if err := j.compareDiagnostics(ctx, checks, renamed); err != nil {
		return nil, nil, err
	}
	before, after, err := j.checker.beforeAndAfter(checks)
	if err != nil {
		return nil, nil, err
	}
	for i := range after {
		reruns := 0
		err := proof.RerunFailures(ctx, before[i], &after[i], changes, func(ctx context.Context, selection testrun.Selection) (proof.Result, error) {
			reruns++
			j.log.Note("running what newly fails again")
			results, err := j.checker.experiments(logDir, before, after)(ctx, proof.Experiment{Name: fmt.Sprint("rerun-", reruns), Tree: tree, Plan: proof.Plan{i: selection}})
			return results[i], err
		})
		if err == nil {
			err = j.checker.storeTests(after[i])
		}
		if err != nil {
			return nil, nil, err
		}
		checks.Results[len(checks.Results)-len(after)+i] = after[i].Check
		if flaky := after[i].Flaky; len(flaky) > 0 {
			j.log.Warn("flaky, as it failed and then passed: " + strings.Join(flaky, ", "))
		}
	}
	for i, check := range checks.Results {
		result, err := resultOf(j.run, check)
		if err != nil {
			return nil, nil, err
		}
		checks.Results[i].Hides = proof.Hides(result, w.originOf(check.Command).Kind == scan.Lint)
	}
	return checks, violations, nil
}

// Divide tells the tests of a change from the rest of it.
func (j *Judge) Divide(ctx context.Context, tree string) (proof.Division, error) {
	return proof.Divide(ctx, proof.Subject{Workspace: j.workspaces.Current.Workspace, Tree: tree, TestFiles: j.run.Settings.Proof.TestFiles, Commands: j.commands.checkingCommands()})
}

// Prove measures whether the tests catch a change of this kind, whose checks have run.
func (j *Judge) Prove(ctx context.Context, change *record.Attempt, kind string) (*record.Proof, error) {
	if err := j.workspaces.Restore(ctx, change); err != nil {
		return nil, err
	}
	j.commands.setUnaffected(change.Checks.Spared)
	before, after, err := j.checker.beforeAndAfter(change.Checks)
	if err != nil {
		return nil, err
	}
	measured, err := proof.Measure(ctx, proof.Subject{
		Workspace: j.workspaces.Current.Workspace, Tree: change.Tree, Kind: kind, TestFiles: j.run.Settings.Proof.TestFiles,
		Commands: j.commands.checkingCommands(), Linters: j.commands.linters(), Checks: change.Checks.Results,
		Unrunnable: slices.DeleteFunc(slices.Clone(j.run.Baseline.NotRun), func(n record.NotRun) bool {
			return n.Log == "" || j.workspaces.Current.originOf(n.Command).Kind != scan.Test
		}),
		// A run that was stored without the setting has the packaged time.
		MutationTime: cmp.Or(time.Duration(j.run.Settings.Timeouts.Mutation), 2*time.Minute),
		Base:         before, Change: after, RunExperiment: j.checker.experiments(j.logDir(change), before, after),
	})
	if err != nil || j.run.Guest() == nil {
		return measured, err
	}
	own, err := patches.OwnChanges(ctx, j.workspaces.Current.Workspace, j.run, change)
	for i, w := range measured.Weakened {
		measured.Weakened[i].ByAuthor = len(own) == 0 || slices.Contains(change.Files, w.Path) && !slices.Contains(workspace.PathsOf(own), w.Path)
	}
	return measured, err
}

// compareDiagnostics keeps an old error from hiding a new one, in the commands that have no tests to compare.
func (j *Judge) compareDiagnostics(ctx context.Context, checks *record.CheckRun, renamed map[string]string) error {
	const most = 100
	for i := range checks.Results {
		check := &checks.Results[i]
		before := j.run.Baseline.Find(check.Phase, check.Command)
		if !check.AlreadyFailing || check.Counts != nil || before == nil {
			continue
		}
		files, err := j.workspaces.Current.Paths(ctx, checks.Tree)
		if err != nil {
			return err
		}
		now := j.checker.diagnostics(*check, files)
		fresh := testrun.NewDiagnostics(j.checker.diagnostics(*before, j.workspaces.Current.Base.Paths), now, renamed)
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

// Test builds a tree afresh and runs the verify commands that may hold tests, with their logs under name. It needs a baseline.
func (j *Judge) Test(ctx context.Context, name, tree string) ([]proof.Result, error) {
	plan, linters := proof.Plan{}, j.commands.linters()
	for i, command := range j.commands.inForce.Verify {
		if !slices.Contains(linters, command) {
			plan[i] = testrun.Selection{}
		}
	}
	usual, err := j.checker.testResults(j.run.Baseline)
	if err = cmp.Or(err, j.installer.forgetEarlierChanges(ctx, tree)); err != nil {
		return nil, err
	}
	// A name can mislead, so it never rules out the last command.
	for i, result := range usual {
		if len(plan) > 1 && proof.SeemsToOnlyLint(result) {
			delete(plan, i)
		}
	}
	found, err := j.checker.experiments("tests", usual)(ctx, proof.Experiment{Name: name, Tree: tree, Plan: plan})
	var results []proof.Result
	for _, i := range slices.Sorted(maps.Keys(found)) {
		result := found[i]
		result.Command = j.log.Redactor.String(j.commands.inForce.Verify[i]) // It is that of the setup command, if that failed.
		results = append(results, result)
	}
	return results, err
}
