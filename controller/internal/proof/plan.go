package proof

import (
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/testrun"
	"gh-factory/runtime/lazy"
)

var (
	linter    = lazy.RegexpOf(func() string { return `(?i)lint|\b(` + known().Linter + `)\b` })
	runsTests = lazy.RegexpOf(func() string { return `(?i)\b(` + known().Runner + `)\b` })
)

// onlyLints goes by the name where the command is not among those that are known to be linters.
func onlyLints(command string, linters []string) bool {
	return slices.Contains(linters, command) || linter().MatchString(command) && !runsTests().MatchString(command)
}

// SeemsToOnlyLint is for a command that was not detected. Both its name and its result have to say so.
func SeemsToOnlyLint(result Result) bool {
	return len(result.Tests) == 0 && onlyLints(result.Command, nil) && !isTestCommand(result.Command)
}

// isTestCommand goes by the name, which is all there is of a command that reports no test.
func isTestCommand(command string) bool {
	return runsTests().MatchString(command) || strings.Contains(strings.TrimPrefix(command, "test "), "test")
}

var exports = lazy.Regexp(`(?m)^(export |(module\.)?exports\b)`)

// isShared tells a file that other tests may use, though a runner takes it for a suite.
func (p *prover) isShared(file string) bool {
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
	for _, change := range p.tests {
		switch folder := path.Dir(change.Path); {
		case located[change.Path] && (!p.isShared(change.Path) || !isTestFile(change.Path, p.TestFiles)):
			suites = append(suites, change.Path)
		case strings.HasSuffix(change.Path, "_test.go") && located[folder]:
			suites = append(suites, folder)
		default:
			folders = append(folders, affectedFolder(change.Path))
		}
	}
	plan, unexplained := Plan{}, len(folders) > 0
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

// fullPlan runs, whole, each command that may hold tests.
func fullPlan(results []Result, linters []string) Plan {
	plan := Plan{}
	for i, result := range results {
		if len(result.Tests) > 0 || result.Passed && !onlyLints(result.Command, linters) {
			plan[i] = testrun.Selection{}
		}
	}
	return plan
}

// PlanFor runs test files that the results may not have seen. It narrows a command only where that has suites beside each of them.
func PlanFor(files []string, results []Result, linters []string) Plan {
	narrow, all := Plan{}, fullPlan(results, linters)
	for i := range all {
		result := results[i]
		var only []string
		for _, file := range files {
			beside := slices.IndexFunc(result.Tests, func(test testrun.Test) bool {
				return test.File != "" && path.Dir(test.File) == path.Dir(file) && (test.Suite == test.File || test.Suite == path.Dir(file))
			})
			if beside >= 0 && result.Tests[beside].Suite == path.Dir(file) {
				only = append(only, path.Dir(file))
			} else if beside >= 0 {
				only = append(only, file)
			}
		}
		if len(only) == len(files) {
			narrow[i] = Select(only, result.Tests)
		}
	}
	if len(narrow) > 0 {
		return narrow
	}
	return all
}
