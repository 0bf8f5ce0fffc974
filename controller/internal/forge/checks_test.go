package forge

import (
	"slices"
	"testing"

	"github.com/google/go-github/v66/github"

	"gh-factory/controller/record"
)

func TestOnlyALaterCheckOfTheSameSeriesReplacesAFailure(t *testing.T) {
	failed := Check{Name: "test", State: record.CheckFailed, series: "1 pull_request", suite: 5}
	for later, replaces := range map[Check]bool{
		{Name: "test", State: record.CheckPassed, series: "1 pull_request", suite: 6}:  true,
		{Name: "test", State: record.CheckPassed, series: "1 pull_request", suite: 4}:  false,
		{Name: "test", State: record.CheckSkipped, series: "1 pull_request", suite: 6}: false,
		{Name: "test", State: record.CheckPassed, series: "2 pull_request", suite: 6}:  false,
		{Name: "lint", State: record.CheckPassed, series: "1 pull_request", suite: 6}:  false,
	} {
		if kept := withoutReplaced([]Check{failed, later}); slices.Contains(kept, failed) == replaces {
			t.Errorf("with %+v, these are kept: %+v", later, kept)
		}
	}
}

func TestWorkflowsThatAreNotAboutTheCommitAreNoCI(t *testing.T) {
	for run, want := range map[[2]string]bool{
		{"pull_request", "ci.yml"}: true, {"workflow_dispatch", "ci.yml"}: true,
		{"pull_request_review", "renamed.yml"}: false, {"workflow_dispatch", WorkflowFile}: false,
	} {
		if got := isCI(&github.WorkflowRun{Event: &run[0], Path: new(".github/workflows/" + run[1])}); got != want {
			t.Errorf("%s is CI: %t", run, got)
		}
	}
}
