package checks

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"

	"gh-factory/controller/internal/caches"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/sandbox"
)

// baselineLasts bounds the drift of what no key covers: unlocked dependencies, system libraries and the date.
const baselineLasts = 24 * time.Hour

type cachedBaseline struct {
	Checks  record.CheckRun
	Rebuilt []string
	// Files are the logs and the tests' results.
	Files map[string][]byte
}

// nameFile names it after the base's tree, the commands and the toolchain.
func (b *Baseline) nameFile(ctx context.Context) (string, error) {
	w := b.workspaces.Current
	operator := b.target.Settings.Sandbox
	// What these hold can change unseen.
	if len(operator.Copy)+len(operator.Services) > 0 || len(b.commands.inForce.Verify) == 0 || b.target.FindsHosts {
		return "", nil
	}
	key := sha256.New()
	fmt.Fprintf(key, "%q %q %#v %v %v %q\n", w.BaseTree, b.commands.all, operator, b.target.Untrusted, b.run.Settings.Timeouts.Command, b.run.Settings.Proof.Reports)
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	programs := []string{self, w.Sandbox.Find("cc")}
	for _, command := range target.AllCommands(b.commands.all) {
		names, _ := ProgramsOf(command) // One that is not valid fails the baseline.
		for _, name := range names {
			programs = append(programs, w.Sandbox.Find(name))
		}
	}
	for _, program := range programs {
		if info, err := os.Stat(program); err == nil {
			fmt.Fprintln(key, program, info.Size(), info.ModTime().UnixNano())
		}
	}
	if err := w.ShowBase(ctx); err != nil {
		return "", err
	}
	_, err = w.Sandbox.Run(ctx, sandbox.Command{
		Script: b.workspaces.Current.prelude + ecosystem.ToolchainScript(w.Base.Paths), Output: key, Timeout: time.Minute,
		Offline: true, Layer: w.layers.base,
	})
	return filepath.Join(caches.Baselines(b.target.CachesDir()), fmt.Sprintf("%x.json", key.Sum(nil)[:16])), err
}

// recall is nil when the cache has none that still holds. Install runs all the same, so that its failure costs nothing.
func (b *Baseline) recall(ctx context.Context) (*record.CheckRun, error) {
	var cached cachedBaseline
	encoded, _ := os.ReadFile(b.file) // Whatever is wrong with it, the baseline is measured.
	if info, err := os.Stat(b.file); err != nil || time.Since(info.ModTime()) > baselineLasts || json.Unmarshal(encoded, &cached) != nil {
		return nil, nil //nolint:nilerr // As above.
	}
	installs, err := b.installer.install(ctx, b.workspaces.Current.BaseTree, baselineDir)
	if err == nil && !allPassed(installs) {
		err = stop.Again(b.fault(installs[len(installs)-1]))
	}
	for name, content := range cached.Files {
		err = errors.Join(err, b.log.Lease.WriteFile(name, content))
	}
	cached.Checks.Results, cached.Checks.Cached, b.workspaces.Current.installed.rebuilt = append(installs, cached.Checks.Results...), true, cached.Rebuilt
	if err != nil {
		return nil, err
	}
	b.run.Baseline = &cached.Checks
	b.commands.followBaseline()
	if holds, err := b.stillFails(ctx, &cached.Checks); !holds {
		return nil, err
	}
	return &cached.Checks, nil
}

// stillFails runs what failed in a cached baseline again. A failure that came from
// a flake or a missing tool would otherwise excuse a change that breaks the same test.
func (b *Baseline) stillFails(ctx context.Context, baseline *record.CheckRun) (bool, error) {
	before, err := b.checker.testResults(baseline)
	if err != nil {
		return false, err
	}
	plan, failed := proof.Plan{}, map[int]testrun.Results{}
	for i, result := range before {
		if failed[i] = result.Tests.Where(func(test testrun.Test) bool { return test.Outcome.Red() }); len(failed[i]) > 0 {
			plan[i] = proof.Select(failed[i].Suites(), result.Tests)
		} else if !result.Passed {
			plan[i] = testrun.Selection{}
		}
	}
	if len(plan) == 0 {
		return true, nil
	}
	b.log.Note("running what failed in the cached baseline again")
	results, err := b.checker.experiments(baselineDir, before)(ctx, proof.Experiment{Name: "again", Tree: b.workspaces.Current.BaseTree, Plan: plan})
	for i, again := range results {
		if again.Unbuilt || again.CutShort() || again.Passed != before[i].Passed ||
			slices.ContainsFunc(failed[i], func(test testrun.Test) bool { return again.Tests.Find(test.ID).Outcome != test.Outcome }) {
			return false, err
		}
	}
	return err == nil, err
}

// store only costs the next run time when it fails.
func (b *Baseline) store() {
	cached := cachedBaseline{*b.run.Baseline, b.workspaces.Current.installed.rebuilt, map[string][]byte{}}
	cached.Checks.Results = slices.DeleteFunc(slices.Clone(cached.Checks.Results), func(check record.Check) bool { return check.Phase == record.PhaseInstall })
	// stillFails can confirm neither a command that was cut short nor a failed build.
	if b.file == "" || slices.ContainsFunc(cached.Checks.Results, func(check record.Check) bool {
		return check.CutShort() || !check.Passed && check.Phase != record.PhaseVerify
	}) {
		return
	}
	// Tests that could not run are tried again each time.
	if slices.ContainsFunc(cached.Checks.NotRun, func(n record.NotRun) bool { return n.Log != "" && b.workspaces.Current.originOf(n.Command).Reports }) {
		return
	}
	var names []string
	for _, check := range cached.Checks.Results {
		names = append(names, check.Log, check.TestsFile())
	}
	for _, n := range cached.Checks.NotRun {
		names = append(names, n.Log)
	}
	for _, name := range names {
		if content, err := readRunFile(b.run, name); err == nil {
			cached.Files[name] = content
		}
	}
	dir := filepath.Dir(b.file)
	others, _ := os.ReadDir(dir) // There may be none yet.
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > baselineLasts {
			_ = os.Remove(filepath.Join(dir, other.Name())) // The next run tries again.
		}
	}
	encoded, err := json.Marshal(cached)
	if err := errors.Join(err, os.MkdirAll(dir, 0o700), maybe.WriteFile(b.file, encoded, 0o600)); err != nil {
		b.log.Warn("the baseline was not cached: " + err.Error())
	}
}

// refresh measures a cached baseline again before a change is blamed for a failure or a skip that it lacks.
func (b *Baseline) refresh(ctx context.Context, checks *record.CheckRun) error {
	if !b.run.Baseline.Cached {
		return nil
	}
	before, after, err := b.checker.beforeAndAfter(checks)
	if err != nil {
		return err
	}
	blamed := slices.ContainsFunc(checks.Results, func(check record.Check) bool {
		before := b.run.Baseline.Find(check.Phase, check.Command)
		return !check.Passed && before != nil && before.Passed
	})
	for i := range after {
		blamed = blamed || len(proof.Suspects(before[i], after[i], nil)) > 0 || slices.ContainsFunc(before[i].Tests, func(test testrun.Test) bool {
			return test.Outcome != testrun.Skipped && after[i].Tests.Fate(test.ID).Outcome == testrun.Skipped
		})
	}
	if !blamed {
		return nil
	}
	b.log.Note("measuring the cached baseline again")
	b.workspaces.Current.installed = installation{} // The change's code has been near them.
	if err := b.workspaces.Current.layers.forgetInstalled(); err != nil {
		return err
	}
	return b.measure(ctx)
}
