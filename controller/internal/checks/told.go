package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/ci"
	"gh-factory/controller/internal/excerpt"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
)

// ToldCommands leaves out those that cannot run here, which a role would try in vain.
func ToldCommands(run *record.Run) config.Commands {
	told := run.Commands
	told.Verify = usable(told.Verify, run.Baseline)
	return told
}

// ToldBaseline is the baseline with one line for each Output.
func ToldBaseline(run *record.Run) *record.CheckRun {
	const mostNames = 3
	if run.Baseline == nil {
		return nil
	}
	told := &record.CheckRun{Results: slices.DeleteFunc(slices.Clone(run.Baseline.Results), func(check record.Check) bool { return check.Passed })}
	for i, check := range told.Results {
		line := text.Truncate(200, markdown.OneLine(strings.Join(ci.Telling(check.Output), " ")))
		result, _ := resultOf(run, check) // Without results, that line has to do.
		if failed := result.Tests.Failures(); len(failed) > 0 {
			line = check.Counts.String()
			for _, test := range failed[:min(len(failed), mostNames)] {
				line += "; " + text.Truncate(200, test.String()+": "+test.Message)
			}
		}
		told.Results[i].Output = line
	}
	return told
}

// Told is a change's checks as a role is told them: each Output has only what the change made fail, and none stands twice.
// changed are its files.
func Told(run *record.Run, checks *record.CheckRun, changed []string) *record.CheckRun {
	if checks == nil {
		return nil
	}
	told := *checks
	told.Results = slices.Clone(checks.Results)
	for i, check := range checks.Results {
		if check.Passed && !check.Blocks() {
			continue
		}
		output := whatFailed(run, check, changed)
		if first := slices.IndexFunc(told.Results[:i], func(other record.Check) bool { return other.Output == output }); first >= 0 && output != "" {
			output = "The same as for " + told.Results[first].Command
		}
		told.Results[i].Output = output
	}
	return &told
}

func whatFailed(run *record.Run, check record.Check, changed []string) string {
	// Results that cannot be read leave the excerpt that the record has.
	after, _ := resultOf(run, check)
	isChanged := func(test testrun.Test) bool {
		return slices.ContainsFunc(changed, func(file string) bool { return test.File == file || test.File == "" && test.Suite == path.Dir(file) })
	}
	var own string
	if counts := proof.Count(after.Tests.Where(isChanged)); counts != nil {
		own = fmt.Sprintf("In the test files that the change edits: %s", counts)
	}
	failed := after.Tests.Failures().Where(func(test testrun.Test) bool { return slices.Contains(check.NewFailures, test.String()) })
	switch {
	case !check.Blocks(), len(check.NewFailures) > 0 && check.Counts == nil: // Those are diagnostics, which are listed as they were printed.
		return own
	case len(failed) == 0 || slices.ContainsFunc(failed, func(test testrun.Test) bool { return test.Name == "" }):
		return check.Output // No test explains it.
	}
	return excerpt.Failures(ReadLog(run, check), slices.Concat(failed.Where(isChanged), failed.Where(func(test testrun.Test) bool { return !isChanged(test) }))) + "\n\n" + own
}

// ReadLog is a check's whole output, or the record's excerpt of it if that is gone.
func ReadLog(run *record.Run, check record.Check) string {
	log, err := readRunFile(run, check.Log)
	if err != nil {
		return check.Output
	}
	return string(log)
}
