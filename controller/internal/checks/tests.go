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
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/toolbox"
)

// runTests runs a verify command on the workspace, which holds tree, and keeps a result for each test that it reports.
func (c *checker) runTests(ctx context.Context, tree, logDir string, index int, selection testrun.Selection, timeout time.Duration, cover ...string) (result proof.Result, err error) {
	runner := c.runner()
	runner.CommandTimeout = timeout
	runner.Probe, err = testrun.NewProbe(c.workspaces.Current.scratch, c.workspaces.Current.Dir, selection, cover, c.workspaces.Current.Sandbox.Has)
	if err != nil {
		return result, fmt.Errorf("prepare for the tests' results: %w", err)
	}
	defer runner.Probe.Close()
	files, err := c.workspaces.Current.Paths(ctx, tree)
	if err != nil {
		return result, err
	}
	patterns := slices.Concat(c.run.Settings.Proof.Reports, ecosystem.ReportPatterns(files))
	earlier := c.workspaces.Current.reports(patterns, files)
	command, log := c.commands.inForce.Verify[index], logName(logDir, record.PhaseVerify, index)
	result.Check, err = c.launcher.runLogged(ctx, runner, record.PhaseVerify, command, log)
	output, _ := readRunFile(c.run, log) // Without it, only reports give results.
	if len(output) >= toolbox.MaxLog {
		output = nil // Its middle is gone, and with that some tests.
	}
	if err == nil && testrun.PytestRefused(output) {
		runner.Probe.PlainPytest = true
		result.Check, err = c.launcher.runLogged(ctx, runner, record.PhaseVerify, command, log)
	}
	if err != nil || result.CutShort() {
		return result, err
	}
	if len(cover) > 0 {
		written := c.workspaces.Current.reports(slices.Concat(c.run.Settings.Proof.CoverageReports, ecosystem.CoveragePatterns(cover)), files)
		if result.Coverage, err = runner.Probe.CollectCoverage(slices.Sorted(maps.Keys(written)), files); err != nil {
			return result, err
		}
	}
	reports := c.workspaces.Current.reports(patterns, files)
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
func (w *Workspace) reports(patterns, files []string) map[string]time.Time {
	reports := map[string]time.Time{}
	for _, pattern := range patterns {
		// What cannot be listed holds no report.
		_ = doublestar.GlobWalk(os.DirFS(w.Dir), pattern, func(name string, entry fs.DirEntry) error {
			if info, err := entry.Info(); err == nil && !slices.Contains(files, name) {
				reports[name] = info.ModTime()
			}
			return nil
		}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	}
	return reports
}

func (c *checker) storeTests(result proof.Result) error {
	if result.Counts == nil {
		return nil
	}
	return c.log.WriteJSON(result.TestsFile(), result.Tests)
}

// testResults has one result for each verify command that ran, and that the change at hand can affect.
func (c *checker) testResults(checks *record.CheckRun) (results []proof.Result, _ error) {
	for _, check := range checks.Results {
		if check.Phase != record.PhaseVerify || slices.Contains(c.commands.unaffected, check.Command) {
			continue
		}
		result, err := resultOf(c.run, check)
		if err != nil {
			return nil, err
		}
		result.Unbuilt = c.unbuilt(checks.Results)
		results = append(results, result)
	}
	return results, nil
}

// readRunFile reads a file of the run's folder.
func readRunFile(run *record.Run, name string) ([]byte, error) {
	return fs.ReadFile(os.DirFS(run.Dir), name)
}

func resultOf(run *record.Run, check record.Check) (proof.Result, error) {
	result := proof.Result{Check: check}
	if check.Counts == nil {
		return result, nil
	}
	encoded, err := readRunFile(run, check.TestsFile())
	if err == nil {
		err = json.Unmarshal(encoded, &result.Tests)
	}
	if err != nil {
		return result, stop.Again(fmt.Errorf("read the results of %s: %w", check.Command, err))
	}
	return result, nil
}

// beforeAndAfter has the baseline's results beside those of checks.
func (c *checker) beforeAndAfter(checks *record.CheckRun) (before, after []proof.Result, err error) {
	if before, err = c.testResults(c.run.Baseline); err == nil {
		after, err = c.testResults(checks)
	}
	return before, after, err
}

// unbuilt reports whether a command before the verify commands fails that does not on the base.
func (c *checker) unbuilt(results []record.Check) bool {
	return slices.ContainsFunc(results, func(check record.Check) bool {
		before := c.run.Baseline.Find(check.Phase, check.Command)
		return check.Phase != record.PhaseVerify && !check.Passed && (before == nil || before.Passed)
	})
}

func (c *checker) diagnostics(check record.Check, files []string) []testrun.Diagnostic {
	output, _ := readRunFile(c.run, check.Log) // Without its log, a failure is judged by its exit status.
	// The log may be from another run's workspace.
	return testrun.Diagnostics(anyWorkspace().ReplaceAllString(string(output), " "), c.workspaces.Current.Dir, files)
}

var anyWorkspace = lazy.Regexp(`(?m)(?:^|file://|[ '"(])/[^\s'"]*/work/[\w-]+/tree/`)

// experiments returns a proof.RunExperiment whose logs go beneath logDir. usual are the results that say how long a command takes.
func (c *checker) experiments(logDir string, usual ...[]proof.Result) proof.RunExperiment {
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
			} else if result, err = c.runTests(ctx, tree, dir, i, plan[i], min(cmp.Or(e.Patience, patience), commandTimeout(c.run)), e.Cover...); err != nil {
				return nil, err
			}
			result.Unbuilt = c.unbuilt(built)
			results[i] = result
		}
		c.workspaces.Current.installed.acceptRebuilt()
		return results, nil
	}
}
