package checks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/excerpt"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/redact"
	"gh-factory/runtime/toolbox"
)

const (
	maxTesterFile = 1 << 20
	// maxTesterDiff is what the reviewer and the repair are shown of the tester's tests.
	maxTesterDiff = 6 << 10
)

// Tester keeps and runs the tests that the tester writes.
type Tester struct {
	// Soiled is set once the tester may have written to the workspace.
	Soiled bool

	log        *runlog.Log
	run        *record.Run
	workspaces *Workspaces
	commands   *Commands
	checker    *checker
	work       *Work
	// files are the exact texts of those that the run's folder has redacted, by their names there.
	files map[string][]byte
}

// ReadFile takes a file that the tester hands in from the workspace. With code, it could break the change and blame it.
func (t *Tester) ReadFile(file string) ([]byte, error) {
	if file = t.workspaces.Current.Relative(file); !proof.HoldsTests(file, t.run.Settings.Proof.TestFiles) {
		return nil, fmt.Errorf("%s is not a test file by its name: put the test where this repository keeps its own", file)
	}
	if t.workspaces.Hides(file) {
		return nil, fmt.Errorf("%s is hidden by repository.hidden_paths: put the test elsewhere", file)
	}
	root, err := os.OpenRoot(t.workspaces.Current.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxTesterFile {
		return nil, fmt.Errorf("%s is not a file of at most 1 MiB: create it first", file)
	}
	return root.ReadFile(file)
}

func testerDir(change *record.Attempt) string { return patches.Dir(change) + "/tester" }

// KeepTests copies the files that the tester handed in to the run's folder, and returns their names as git lists them.
func (t *Tester) KeepTests(change *record.Attempt, files []string) (kept []string, _ error) {
	for _, file := range files {
		content, err := t.ReadFile(file)
		if file = t.workspaces.Current.Relative(file); err == nil {
			name := path.Join(testerDir(change), "files", file)
			t.files[name], err = content, t.log.WriteText(name, string(content))
		}
		if err != nil {
			return nil, err
		}
		kept = append(kept, file)
	}
	return slices.Compact(slices.Sorted(slices.Values(kept))), nil
}

// Discard removes all that the tester left in the workspace.
func (t *Tester) Discard(ctx context.Context, change *record.Attempt) error {
	if !t.Soiled {
		return nil
	}
	if t.Soiled = false; len(t.work.submoduleEdits()) > 0 {
		t.workspaces.Current.installed.manifests = "" // The next install puts them back.
	}
	return t.workspaces.Current.clearForChecks(ctx, change.Tree)
}

// RunTesterFiles runs the change with the files that the tester wrote for the attempt from. A failure counts if it happens twice.
func (t *Tester) RunTesterFiles(ctx context.Context, change, from *record.Attempt, files []string) (*record.TesterRun, error) {
	t.commands.setUnaffected(change.Checks.Spared)
	before, after, err := t.checker.beforeAndAfter(change.Checks)
	if err != nil {
		return nil, err
	}
	tree, err := t.withFiles(ctx, change, from, files)
	if err != nil || tree == "" || tree == change.Tree {
		return &record.TesterRun{Files: files, Tree: tree, Result: record.TesterNotRun}, err
	}
	run, plan := &record.TesterRun{Files: files, Tree: tree}, proof.PlanFor(files, after, t.commands.linters())
	for _, name := range []string{"run", "run-again"} {
		results, err := t.checker.experiments(testerDir(change), before, after)(ctx, proof.Experiment{Name: fmt.Sprint(from.Number, "-", name), Tree: tree, Plan: plan})
		if err != nil {
			return nil, err
		}
		earlier := run.Failures
		if t.judge(run, after, results); earlier != nil && !slices.Equal(earlier, run.Failures) {
			run.Result, run.Failures, run.Output = record.TesterFlaky, nil, ""
		}
		if run.Result != record.TesterFailed {
			break
		}
	}
	return run, t.workspaces.Current.clearForChecks(ctx, change.Tree)
}

// withFiles is empty when a resumed run no longer has them as they were written.
func (t *Tester) withFiles(ctx context.Context, change, from *record.Attempt, files []string) (string, error) {
	w := t.workspaces.Current
	changes, err := w.Changes(ctx, w.BaseTree, change.Tree)
	for _, file := range files {
		name := path.Join(testerDir(from), "files", file)
		content, exact := t.files[name]
		if !exact {
			var readErr error
			if content, readErr = readRunFile(t.run, name); readErr != nil || bytes.Contains(content, []byte(redact.Marker)) {
				return "", err
			}
		}
		blob, storeErr := w.Store(ctx, string(content))
		changes, err = append(changes, workspace.Change{Path: file, Mode: "100644", Blob: blob}), errors.Join(err, storeErr)
	}
	if err != nil {
		return "", fmt.Errorf("take the tester's files: %w", err)
	}
	return w.BaseWith(ctx, changes)
}

// judge compares the results with those of the change alone.
func (t *Tester) judge(run *record.TesterRun, alone []proof.Result, results map[int]proof.Result) {
	run.Result, run.Failures, run.Output = record.TesterNotRun, nil, ""
	var outputs []string
	for i, without := range alone {
		result, ran := results[i]
		suspects := proof.Suspects(without, result, nil)
		failed := suspects.Where(func(test testrun.Test) bool { return test.Outcome == testrun.Failed })
		switch {
		case !ran:
		case result.TimedOut && !without.TimedOut:
			run.Failures, run.TimedOut = append(run.Failures, result.Command+" (timed out)"), true
			outputs = append(outputs, "It did not end in time. It had printed:\n"+result.Output)
		case len(failed) > 0 && !result.Unbuilt:
			for _, test := range failed {
				run.Failures = append(run.Failures, test.String())
			}
			outputs = append(outputs, excerpt.Failures(ReadLog(t.run, result.Check), failed))
		case len(suspects) > 0 || result.Unbuilt || len(without.Tests) > 0 && len(result.Tests) == 0:
			run.Result = record.TesterBroken
		case !result.Passed && without.Passed:
			run.Failures, outputs = append(run.Failures, result.Command), append(outputs, result.Output)
		case run.Result == record.TesterNotRun && (len(result.Tests) == 0 && result.Passed || ranNew(result.Tests, without.Tests)):
			run.Result = record.TesterPassed
		}
	}
	if len(run.Failures) > 0 {
		run.Result, run.Output = record.TesterFailed, toolbox.Clip(strings.Join(outputs, "\n\n"), maxTesterDiff)
		run.Failures = run.Failures[:min(len(run.Failures), patches.MaxListed)]
	}
}

func ranNew(tests, earlier testrun.Results) bool {
	return slices.ContainsFunc(tests, func(test testrun.Test) bool {
		return test.Outcome == testrun.Passed && earlier.Find(test.ID).Outcome == ""
	})
}
