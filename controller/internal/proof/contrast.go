package proof

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/proof/source"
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
		results, err := p.try(ctx, name, c, plan)
		if err != nil {
			return nil, err
		}
		earlier := map[failure]bool{}
		for _, f := range found {
			earlier[f.key()] = true
		}
		found = nil
		for _, i := range slices.Sorted(maps.Keys(plan)) {
			failed := slices.DeleteFunc(failuresOf(i, c.expected[i], results[i], plan[i]), func(f failure) bool {
				return !c.counts(f) || name != c.name && !earlier[f.key()]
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
	control, err := p.Trial(ctx, Experiment{Name: c.name + "-control", Tree: c.home, Plan: alone})
	for i, result := range control {
		result.Tests = namedAs(c.expected[i].Tests, result.Tests)
		control[i] = result
	}
	return slices.DeleteFunc(found, func(f failure) bool {
		result, ran := control[f.command]
		switch {
		case f.Suite == "":
			return ran && !result.Passed && (c.expected[f.command].Passed || len(result.Tests) == 0)
		case f.Name == "":
			return ran && (result.Tests.Find(f.ID).Outcome.Red() || !slices.Contains(result.Tests.Suites(), f.Suite))
		}
		return ran && result.Tests.Find(f.ID).Outcome != testrun.Passed
	}), err
}

// try runs a plan on the contrast's tree. That mixes two others, so it may well not install.
func (p *prover) try(ctx context.Context, name string, c contrast, plan Plan) (map[int]Result, error) {
	results, err := p.Trial(ctx, Experiment{Name: name, Tree: c.tree, Plan: plan})
	if failed, uninstalled := errors.AsType[InstallError](err); uninstalled {
		results, err = map[int]Result{}, nil
		for i := range plan {
			results[i] = Result{Check: failed.Check, Unbuilt: true}
		}
	}
	for i, result := range results {
		result.Tests = namedAs(c.expected[i].Tests, result.Tests)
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

var (
	linter    = lazy.RegexpOf(func() string { return `(?i)lint|\b(` + known().Linter + `)\b` })
	runsTests = lazy.RegexpOf(func() string { return `(?i)\b(` + known().Runner + `)\b` })
)

// onlyLints goes by the name where the command is not among those that are known to be linters.
func onlyLints(command string, linters []string) bool {
	return slices.Contains(linters, command) || looksLikeLinter(command)
}

// SeemsToOnlyLint is for a command that was not detected. Both its name and its result have to say so.
func SeemsToOnlyLint(result Result) bool {
	return len(result.Tests) == 0 && looksLikeLinter(result.Command) && !isTestCommand(result.Command)
}

func looksLikeLinter(command string) bool {
	return linter().MatchString(command) && !runsTests().MatchString(command)
}

var exports = lazy.Regexp(`(?m)^(export |(module\.)?exports\b)`)

// serves tells a file that other tests may use, though a runner takes it for a suite.
func (p *prover) serves(file string) bool {
	return slices.ContainsFunc(p.testEdits, func(e source.Edit) bool {
		return e.Old.Path == file && (exports().MatchString(strings.Join(e.Old.Code, "\n")) || !namesTests(file) && !slices.ContainsFunc(e.Old.Functions(), func(f source.Function) bool { return f.Test }) && len(e.Old.Lines) > 1)
	})
}

// plan picks the suites that the change's test files affect, among those of the results, and adds more.
func (p *prover) plan(results []Result, more ...string) Plan {
	located := map[string]bool{}
	for _, result := range slices.Concat(p.Base, p.Change) {
		for _, test := range result.Tests {
			// Where a report leads to no file, any test file may be its source.
			located[test.Suite] = located[test.Suite] || test.File != "" || test.Name == ""
		}
	}
	suites, folders := slices.Clone(more), []string{}
	unexplained := false
	for _, change := range p.tests {
		switch folder := path.Dir(change.Path); {
		case located[change.Path] && (!p.serves(change.Path) || !isTestFile(change.Path, p.TestFiles)):
			suites = append(suites, change.Path)
		case strings.HasSuffix(change.Path, "_test.go") && located[folder]:
			suites = append(suites, folder)
		default:
			folders, unexplained = append(folders, reach(change.Path)), true
		}
	}
	plan := Plan{}
	for i, result := range results {
		all := result.Tests.Suites()
		only := slices.DeleteFunc(slices.Clone(all), func(suite string) bool {
			return !slices.Contains(suites, suite) && !gate.Within(folders, suite) && (located[suite] || !unexplained)
		})
		reports := len(p.Base[i].Tests)+len(p.Change[i].Tests) > 0
		switch {
		case len(only) == len(all) && len(all) > 0:
			plan[i] = testrun.Selection{}
		case len(only) > 0:
			plan[i] = Select(only, p.Base[i].Tests, p.Change[i].Tests)
		case unexplained && result.Passed && (!reports || len(all) > 0 && len(suites) == len(more)) && !onlyLints(result.Command, p.Linters):
			plan[i] = testrun.Selection{}
		}
	}
	return plan
}

// Purpose says what a trial of the proof is for. It is empty for any other.
func Purpose(trial string) string {
	switch {
	case strings.HasSuffix(trial, "-again"):
		return "running that again, to rule out a flaky test"
	case strings.HasSuffix(trial, "-control"):
		return "running the same tests where they should pass"
	case strings.HasPrefix(trial, "red"):
		return "running the change's tests on the base"
	case trial == "coverage":
		return "measuring which changed lines the tests run"
	case strings.HasPrefix(trial, "undo-"):
		return "running the tests with one hunk undone"
	case strings.HasPrefix(trial, "alone-"):
		return "trying that hunk alone on the base"
	case strings.HasPrefix(trial, "mutant-"):
		return "running the tests on a mutant"
	case trial == "coverage-all", strings.HasPrefix(trial, "all-tests-"):
		return "trying that with all tests"
	case trial == "old-failures":
		return "running what already failed on the base again"
	case trial == "base-tests":
		return "running the base's tests on the change"
	}
	return ""
}
