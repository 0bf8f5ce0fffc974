package proof

import (
	"path"
	"slices"

	"gh-factory/controller/internal/testrun"
	"gh-factory/skills/profile"
)

// HoldsTests tells a test file, or one of its data, from the code and from what decides how tests run. more are further patterns.
func HoldsTests(file string, more []string) bool {
	return isTestFile(file, more) && !profile.IsManifest(file) && !isCheckConfig(file)
}

// PlanFor runs test files that the results may not have seen. It narrows a command only where that has suites beside each of them.
func PlanFor(files []string, results []Result, linters []string) Plan {
	narrow, all := Plan{}, Plan{}
	for i, result := range results {
		if len(result.Tests) == 0 && (!result.Passed || onlyLints(result.Command, linters)) {
			continue
		}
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
		if all[i] = (testrun.Selection{}); len(only) == len(files) {
			narrow[i] = Select(only, result.Tests)
		}
	}
	if len(narrow) > 0 {
		return narrow
	}
	return all
}
