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

// The descriptions are those of Jenkins's GitHub Branch Source plugin, but for the last two.
func TestAStatusOfErrorIsAFailureUnlessTheBuildWasStopped(t *testing.T) {
	for status, want := range map[[2]string]record.CheckState{
		{"success", "This commit looks good"}:                         record.CheckPassed,
		{"pending", "This commit is being built"}:                     record.CheckPending,
		{"failure", "This commit has test failures"}:                  record.CheckFailed,
		{"error", "This commit cannot be built"}:                      record.CheckFailed,
		{"error", "The build of this commit was aborted"}:             record.CheckCancelled,
		{"error", "Something is wrong with the build of this commit"}: record.CheckInfrastructure,
		{"error", "Build 7 was canceled"}:                             record.CheckCancelled,
		{"error", ""}:                                                 record.CheckFailed,
	} {
		if got := stateOfStatus(&github.RepoStatus{State: &status[0], Description: &status[1]}); got != want {
			t.Errorf("%q is %s, not %s", status, got, want)
		}
	}
}
