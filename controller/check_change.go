package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// checkChange runs the commands on a change, and says of each failure whether it is new, old or flaky.
// With forRepair, a change that fails may be spared the checks of projects that it does not affect. One that passes never is.
func (k *checker) checkChange(ctx context.Context, tree, logDir string, forRepair bool) (*record.CheckRun, []record.Violation, error) {
	changes, err := k.place.Changes(ctx, k.place.BaseTree, tree)
	if err != nil {
		return nil, nil, err
	}
	var unaffected []string
	if forRepair {
		unaffected = k.place.base.profile.Unaffected(touchedBy(changes))
	}
	checks, err := k.check(ctx, tree, logDir, unaffected)
	if err != nil {
		return nil, nil, err
	}
	if err := k.refreshBaseline(ctx, checks); err != nil {
		return nil, nil, err
	}
	violations := gate.Compare(k.run.Baseline, checks, pathsOf(changes))
	before, beforeErr := k.testResults(k.run.Baseline)
	after, err := k.testResults(checks)
	if err := cmp.Or(beforeErr, err); err != nil {
		return nil, nil, err
	}
	for i := range after {
		reruns := 0
		err := proof.RerunFailures(ctx, before[i], &after[i], changes, func(ctx context.Context, selection testrun.Selection) (proof.Result, error) {
			reruns++
			k.note("running what newly fails again")
			results, err := k.trial(logDir, before, after)(ctx, fmt.Sprint("rerun-", reruns), tree, proof.Plan{i: selection})
			return results[i], err
		})
		if err == nil {
			err = k.storeTests(after[i])
		}
		if err != nil {
			return nil, nil, err
		}
		checks.Results[len(checks.Results)-len(after)+i] = after[i].Check
		if flaky := after[i].Flaky; len(flaky) > 0 {
			k.warn("flaky, as it failed and then passed: " + strings.Join(flaky, ", "))
		}
	}
	checks.Results = slices.DeleteFunc(checks.Results, func(check record.Check) bool {
		return check.Phase == record.PhaseVerify && slices.Contains(checks.Spared, check.Command)
	})
	if len(checks.Spared) > 0 && !slices.ContainsFunc(checks.Results, record.Check.Blocks) {
		return k.checkChange(ctx, tree, logDir, false)
	}
	return checks, violations, nil
}

// touchedBy also has the paths that renamed files left.
func touchedBy(changes []workspace.Change) []string {
	paths := pathsOf(changes)
	for _, change := range changes {
		if change.From != "" {
			paths = append(paths, change.From)
		}
	}
	return paths
}

func (k *checker) measureProof(ctx context.Context, checks *record.CheckRun, kind, logDir string) (*record.Proof, error) {
	before, beforeErr := k.testResults(k.run.Baseline)
	after, err := k.testResults(checks)
	if err := cmp.Or(beforeErr, err); err != nil {
		return nil, err
	}
	return proof.Measure(ctx, proof.Subject{
		Workspace: k.place.Workspace, Tree: checks.Tree, Kind: kind, TestFiles: k.run.Settings.Proof.TestFiles,
		Commands: slices.Concat(k.commands.Setup, k.commands.Build, k.commands.Verify),
		Base:     before, Change: after, Trial: k.trial(logDir, before, after),
	})
}
