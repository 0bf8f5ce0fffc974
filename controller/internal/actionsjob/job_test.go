package actionsjob_test

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/forgetest"
	"gh-factory/controller/internal/actionsjob"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelperIfAsked()
	testrun.RunShimIfAsked()
	os.Exit(m.Run())
}

// shown is one of the files in which the stand-in tells its state.
func shown(t *testing.T, server *forgetest.Server, name string) string {
	dir := t.TempDir()
	workspacetest.Check(t, server.Dump(dir))
	return workspacetest.Read(t, dir)[name]
}

func TestNoJobButAllBothRunsCodeAndPublishes(t *testing.T) {
	for _, stage := range pipeline.Stages() {
		publishes := stage.State == record.Publish || stage.State == record.CI
		for phase, want := range map[uploads.Phase]bool{uploads.PhaseAdmit: false, uploads.PhaseBuild: !publishes, uploads.PhasePublish: publishes, uploads.PhaseAll: true} {
			if got := (&actionsjob.Host{Job: &actionsjob.Job{Phase: phase}}).Offers(stage.Need); got != want {
				t.Errorf("the %s job offers %s: %t", phase, stage.State, got)
			}
		}
	}
}

func TestThreeJobsHandARunOn(t *testing.T) {
	for _, c := range []struct {
		name, digest string
		state        record.State
		reason       string
		pulls        int
	}{
		{"as it was built", "", record.Done, "published", 1},
		{"changed on the way", "sha256:other", record.Failed, "changed on the way", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			clone, folder := workspacetest.Repository(t, workspacetest.Files{"a.txt": "a\n"}), t.TempDir()
			server, m := targettest.OnGitHub(t, clone, "ci: {enabled: false}")
			server.OpenIssue("maintainer", "Fix it", "It is wrong.")
			server.SetWorkflowRun(7, "")
			// Each job has a runner of its own.
			job := func(phase uploads.Phase) (*actionsjob.Host, *engine.Engine) {
				host, runner := &actionsjob.Host{Job: &actionsjob.Job{Phase: phase, WorkflowRun: 7, Uploads: folder}}, *m
				runner.DataDir = t.TempDir()
				runner.Store = record.NewStore(runner.DataDir)
				return host, &engine.Engine{Machine: &runner, Host: host}
			}
			expect := func(run *record.Run, state, stage record.State, holder string) {
				t.Helper()
				book := workspacetest.Git(t, server.Origin(), "show", "refs/factory/rehearsal-issue-1:ledger.json")
				if run.State != state || stage != "" && run.Stage != stage || !strings.Contains(book, fmt.Sprintf(`"holder": %q`, holder)) {
					t.Fatalf("the run is %s at %s (%s), with the ledger %s", run.State, run.Stage, run.Reason, book)
				}
			}

			admit, e := job(uploads.PhaseAdmit)
			expect(workspacetest.Must(admit.Admit(t.Context(), e, trigger.Trigger{
				Command: trigger.CommandRetry, Repository: "acme/widgets", Actor: "maintainer", Issue: 1,
				Request: engine.Request{Target: target.Target{Repo: clone}, Publish: new(true)},
			})), record.Waiting, record.Prepare, "actions-7")

			from := actionsjob.Handover{Admitted: *admit.Uploaded, Repo: clone}
			build, e := job(uploads.PhaseBuild)
			workspacetest.Check(t, server.Set(`{"TokenCannotPush": true}`))
			expect(workspacetest.Must(build.Continue(t.Context(), e, from)), record.Waiting, record.Publish, "actions-7")

			from.Built.Digest = cmp.Or(c.digest, build.Uploaded.Digest)
			last, e := job(uploads.PhasePublish)
			workspacetest.Check(t, server.Set(`{"TokenCannotPush": false}`))
			run := workspacetest.Must(last.Continue(t.Context(), e, from))
			expect(run, c.state, "", "")
			if pulls := shown(t, server, "pulls.txt"); strings.Count(pulls, "\n") != c.pulls || !strings.Contains(run.Reason, c.reason) {
				t.Errorf("it ended with %q, and the pull requests %q", run.Reason, pulls)
			}
		})
	}
}
