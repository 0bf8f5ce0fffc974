package checks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/toolbox"
)

// runTests runs a verify command on the workspace, which holds tree, and keeps a result for each test that it reports.
func (c *Checker) runTests(ctx context.Context, tree, logDir string, index int, selection testrun.Selection, timeout time.Duration, cover ...string) (result proof.Result, err error) {
	runner := c.runner()
	runner.CommandTimeout = timeout
	runner.Probe, err = testrun.NewProbe(c.Workspace.scratch, c.Workspace.Dir, selection, cover, c.Workspace.Sandbox.Has)
	if err != nil {
		return result, fmt.Errorf("prepare for the tests' results: %w", err)
	}
	defer runner.Probe.Close()
	files, err := c.Workspace.Paths(ctx, tree)
	if err != nil {
		return result, err
	}
	patterns := slices.Concat(c.run.Settings.Proof.Reports, ecosystem.ReportPatterns(files))
	earlier := c.reports(patterns, files)
	command, log := c.commands.Verify[index], logName(logDir, record.PhaseVerify, index)
	result.Check, err = c.runLogged(ctx, runner, record.PhaseVerify, command, log)
	output, _ := c.readRunFile(log) // Without it, only reports give results.
	if len(output) >= toolbox.MaxLog {
		output = nil // Its middle is gone, and with that some tests.
	}
	if err == nil && testrun.PytestRefused(output) {
		runner.Probe.PlainPytest = true
		result.Check, err = c.runLogged(ctx, runner, record.PhaseVerify, command, log)
	}
	if err != nil || result.CutShort() {
		return result, err
	}
	if len(cover) > 0 {
		written := c.reports(slices.Concat(c.run.Settings.Proof.CoverageReports, ecosystem.CoveragePatterns(cover)), files)
		if result.Coverage, err = runner.Probe.CollectCoverage(slices.Sorted(maps.Keys(written)), files); err != nil {
			return result, err
		}
	}
	reports := c.reports(patterns, files)
	maps.DeleteFunc(reports, func(name string, written time.Time) bool { return written.Equal(earlier[name]) })
	tests, problems := runner.Probe.Collect(slices.Sorted(maps.Keys(reports)), files, string(output))
	if problems != nil {
		c.log.Warn(fmt.Sprintf("only the exit status of %s is known: %v", result.Command, problems))
		return result, nil
	}
	for i, test := range tests {
		tests[i].Name, tests[i].Message = c.log.Redactor.String(test.Name), c.log.Redactor.String(test.Message)
	}
	result.Tests = testrun.Merge(tests)
	result.Counts = proof.Count(result.Tests)
	return result, c.storeTests(result)
}

// reports says when each report in the workspace was written. One that is committed is a fixture.
func (c *Checker) reports(patterns, files []string) map[string]time.Time {
	reports := map[string]time.Time{}
	for _, pattern := range patterns {
		// What cannot be listed holds no report.
		_ = doublestar.GlobWalk(os.DirFS(c.Workspace.Dir), pattern, func(name string, entry fs.DirEntry) error {
			if info, err := entry.Info(); err == nil && !slices.Contains(files, name) {
				reports[name] = info.ModTime()
			}
			return nil
		}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	}
	return reports
}

func (c *Checker) storeTests(result proof.Result) error {
	if result.Counts == nil {
		return nil
	}
	return c.log.WriteJSON(result.TestsFile(), result.Tests)
}

// testResults has one result for each verify command that ran, and is not spared.
func (c *Checker) testResults(checks *record.CheckRun) (results []proof.Result, _ error) {
	for _, check := range checks.Results {
		if check.Phase != record.PhaseVerify || slices.Contains(c.spared, check.Command) {
			continue
		}
		result, err := c.resultOf(check)
		if err != nil {
			return nil, err
		}
		result.Unbuilt = c.unbuilt(checks.Results)
		results = append(results, result)
	}
	return results, nil
}

func (c *Checker) resultOf(check record.Check) (proof.Result, error) {
	result := proof.Result{Check: check}
	if check.Counts == nil {
		return result, nil
	}
	encoded, err := c.readRunFile(check.TestsFile())
	if err == nil {
		err = json.Unmarshal(encoded, &result.Tests)
	}
	if err != nil {
		return result, stop.Again(fmt.Errorf("read the results of %s: %w", check.Command, err))
	}
	return result, nil
}

// beforeAndAfter has the baseline's results beside those of checks.
func (c *Checker) beforeAndAfter(checks *record.CheckRun) (before, after []proof.Result, err error) {
	if before, err = c.testResults(c.run.Baseline); err == nil {
		after, err = c.testResults(checks)
	}
	return before, after, err
}

// unbuilt reports whether a command before the verify commands fails that does not on the base.
func (c *Checker) unbuilt(results []record.Check) bool {
	return slices.ContainsFunc(results, func(check record.Check) bool {
		before := c.run.Baseline.Find(check.Phase, check.Command)
		return check.Phase != record.PhaseVerify && !check.Passed && (before == nil || before.Passed)
	})
}

// experiments returns a proof.RunExperiment whose logs go beneath logDir. usual are the results that say how long a command takes.
func (c *Checker) experiments(logDir string, usual ...[]proof.Result) proof.RunExperiment {
	return func(ctx context.Context, e proof.Experiment) (map[int]proof.Result, error) {
		dir, tree, plan := logDir+"/"+e.Name, e.Tree, e.Plan
		if purpose := proof.Purpose(e.Name); purpose != "" {
			c.log.Note("%s", purpose)
		}
		built, ready, err := c.build(ctx, tree, dir)
		if err != nil {
			return nil, err
		}
		if !ready && built[len(built)-1].Phase == record.PhaseInstall {
			return nil, proof.InstallError{Check: built[len(built)-1], Dir: c.run.Dir}
		}
		results := map[int]proof.Result{}
		for _, i := range slices.Sorted(maps.Keys(plan)) {
			// A test for an endless loop never ends on the base.
			patience := time.Minute
			for _, results := range usual {
				patience = max(patience, time.Duration(10*results[i].Seconds*float64(time.Second)))
			}
			var result proof.Result
			if !ready {
				result.Check = built[len(built)-1]
			} else if result, err = c.runTests(ctx, tree, dir, i, plan[i], min(cmp.Or(e.Patience, patience), c.commandTimeout()), e.Cover...); err != nil {
				return nil, err
			}
			result.Unbuilt = c.unbuilt(built)
			results[i] = result
		}
		c.installed.acceptRebuilt()
		return results, nil
	}
}

// Test builds a tree afresh and runs the verify commands that may hold tests, with their logs under name. It needs a baseline.
func (c *Checker) Test(ctx context.Context, name, tree string) ([]proof.Result, error) {
	plan, linters := proof.Plan{}, c.linters()
	for i, command := range c.commands.Verify {
		if !slices.Contains(linters, command) {
			plan[i] = testrun.Selection{}
		}
	}
	usual, err := c.testResults(c.run.Baseline)
	if err = cmp.Or(err, c.forgetEarlierChanges(ctx, tree)); err != nil {
		return nil, err
	}
	// A name can mislead, so it never rules out the last command.
	for i, result := range usual {
		if len(plan) > 1 && proof.SeemsToOnlyLint(result) {
			delete(plan, i)
		}
	}
	found, err := c.experiments("tests", usual)(ctx, proof.Experiment{Name: name, Tree: tree, Plan: plan})
	var results []proof.Result
	for _, i := range slices.Sorted(maps.Keys(found)) {
		result := found[i]
		result.Command = c.log.Redactor.String(c.commands.Verify[i]) // It is that of the setup command, if that failed.
		results = append(results, result)
	}
	return results, err
}
