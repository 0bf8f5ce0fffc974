package proof

import (
	"context"
	"errors"
	"maps"
	"slices"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// failure is a test that fails on one tree and passes on another. One without a Suite is its whole command.
type failure struct {
	command int
	testrun.Test
	// output is the whole command's.
	output string
}

func (p *prover) nameOf(f failure) string {
	if f.Suite == "" {
		return p.Change[f.command].Command
	}
	return f.String()
}

// contrast is a tree on which the tests of another are tried.
type contrast struct {
	name, tree string
	// home is the tree that the tests come from, and expected what they did there.
	home     string
	expected []Result
	// suites are tried beside those of the change's test files, and so are the whole commands.
	suites   []string
	commands []int
	// counts may rule a failure out.
	counts func(failure) bool
}

// failures returns what fails on the tree twice, and passes at home when it is run in the same way.
// Without that, a flaky test, or one that needs its neighbours, would be put down to the change.
func (p *prover) failures(ctx context.Context, c contrast) ([]failure, error) {
	plan := p.plan(c.expected, c.suites...)
	for _, i := range c.commands {
		plan[i] = testrun.Selection{}
	}
	var found []failure
	alone := Plan{}
	for _, name := range []string{c.name, c.name + "-again"} {
		if len(plan) == 0 {
			return nil, nil
		}
		results, err := p.run(ctx, Experiment{Name: name, Tree: c.tree, Plan: plan}, c.expected)
		// The tree mixes two others, so it may well not install.
		if failed, uninstalled := errors.AsType[InstallError](err); uninstalled {
			results = map[int]Result{}
			for i := range plan {
				results[i] = Result{Check: failed.Check, Unbuilt: true}
			}
		} else if err != nil {
			return nil, err
		}
		earlier := map[failure]bool{}
		for _, f := range found {
			earlier[f.key()] = true
		}
		found = nil
		for _, i := range slices.Sorted(maps.Keys(plan)) {
			failed := slices.DeleteFunc(failuresOf(i, c.expected[i], results[i], plan[i]), func(f failure) bool {
				return !c.counts(f) || slices.Contains(p.Change[i].Flaky, p.nameOf(f)) || name != c.name && !earlier[f.key()]
			})
			if found = append(found, failed...); len(failed) == 0 {
				delete(plan, i)
				delete(alone, i)
			} else if narrowed(plan[i], results[i]) || results[i].Phase == record.PhaseInstall {
				alone[i] = plan[i]
			}
		}
	}
	if len(alone) == 0 {
		return found, nil
	}
	control, err := p.run(ctx, Experiment{Name: c.name + "-control", Tree: c.home, Plan: alone}, c.expected)
	return slices.DeleteFunc(found, func(f failure) bool {
		result, ran := control[f.command]
		switch {
		case !ran:
			return false
		case f.Suite == "":
			return !result.Passed && (c.expected[f.command].Passed || len(result.Tests) == 0)
		case f.Name == "":
			return result.Tests.Find(f.ID).Outcome.Red() || !slices.Contains(result.Tests.Suites(), f.Suite)
		}
		return result.Tests.Find(f.ID).Outcome != testrun.Passed
	}), err
}

// run is RunExperiment, with the tests under the names that they have in the expected results.
func (p *prover) run(ctx context.Context, experiment Experiment, expected []Result) (map[int]Result, error) {
	results, err := p.RunExperiment(ctx, experiment)
	for i, result := range results {
		result.Tests = namedAs(expected[i].Tests, result.Tests)
		results[i] = result
	}
	return results, err
}

func (f failure) key() failure { return failure{command: f.command, Test: testrun.Test{ID: f.ID}} }

var buildError = lazy.RegexpOf(func() string { return `(?m)` + known().BuildError })

var lowCoverage = lazy.Regexp(`(?i)coverage.* (does not meet|not met|not reached)|Coverage failure: |Coverage checks have not been met|incomplete \w+ coverage|minimum coverage`)

// failuresOf lists what passed as expected, and fails in the result.
func failuresOf(command int, expected, result Result, selection testrun.Selection) (found []failure) {
	seen, leaves := map[testrun.ID]bool{}, result.Tests.Leaves()
	// A test can fail on its own account while all its cases pass.
	lowest := result.Tests.Where(isRed).Leaves()
	candidates := slices.Concat(expected.Tests.Leaves(), expected.Tests.Where(func(test testrun.Test) bool { return lowest.Find(test.ID).Outcome != "" }))
	for _, test := range candidates {
		fate := result.Tests.Fate(test.ID)
		// A case that never began shares the fate of its test.
		for id, isCase := test.Parent(); fate.Outcome == "" && isCase; id, isCase = id.Parent() {
			fate = leaves.Find(id)
		}
		if test.Outcome != testrun.Passed || !fate.Outcome.Red() || seen[fate.ID] || len(selection.Only) > 0 && !slices.Contains(selection.Only, test.Suite) {
			continue
		}
		seen[fate.ID], fate.File = true, test.File
		if result.Unbuilt {
			fate.Outcome = testrun.Broken
		}
		found = append(found, failure{command, fate, result.Output})
	}
	if result.Passed || slices.ContainsFunc(result.Tests, isRed) || len(result.Tests) > 0 && len(selection.Only) > 0 {
		return found
	}
	// One tree's tests cannot be expected to cover another's code.
	if len(result.Tests) > 0 && lowCoverage().MatchString(result.Output) {
		return found
	}
	// No test explains the exit status. Where there are results as a rule, none means that the tests were never reached.
	unreached := len(expected.Tests) > 0 && len(result.Tests) == 0
	whole := testrun.Test{Outcome: testrun.Failed, Message: result.Outcome()}
	if result.Phase == record.PhaseInstall {
		whole.Message = "install " + whole.Message
	}
	if !result.TimedOut && (unreached || result.Unbuilt || gate.CannotRun(result.Check) || buildError().MatchString(result.Output) || testrun.LacksPythonAPI(result.Output)) {
		whole.Outcome = testrun.Broken
	}
	if expected.Passed || unreached && !result.TimedOut {
		return []failure{{command, whole, result.Output}}
	}
	return nil
}
