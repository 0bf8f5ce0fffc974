package publish_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/config"
	"gh-factory/controller/forgetest"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/testrun"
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

const (
	branch = "factory/rehearsal-issue-1-v1"
	fixes  = `implementer:
  - edit: {path: a.txt, old_str: wrong, new_str: right}
  - submit: {outcome: changed, title: Fix it, summary: Done.}`
)

// reviewed returns a run of issue 1 that has yet to be published. Its pull request will be number 2.
func reviewed(t *testing.T) (*forgetest.Server, *engine.Engine, *record.Run) {
	clone := workspacetest.Repository(t, workspacetest.Files{"a.txt": "wrong\n"})
	server, m := targettest.OnGitHub(t, clone, "ci: {enabled: false}\npolish: {enabled: false}")
	server.OpenIssue("maintainer", "Fix it", "It is wrong.")
	e := &engine.Engine{Machine: m, Host: engine.Laptop{}}
	return server, e, workspacetest.Must(e.Run(t.Context(), engine.Request{Issue: "1", Target: target.Target{Repo: clone}, Script: targettest.WriteScript(t, fixes)}, nil))
}

func TestOnlyAReviewedTreeIsPushedAndOnlyOnce(t *testing.T) {
	for _, c := range []struct {
		name    string
		merged  workspacetest.Files
		reviews int
	}{
		{"the base has moved", workspacetest.Files{"b.txt": "theirs\n"}, 1},
		{"its workflows have changed", workspacetest.Files{".github/workflows/ci.yml": "on: push\n"}, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			server, e, run := reviewed(t)
			workspacetest.Commit(t, run.Repository, c.merged)
			workspacetest.Git(t, run.Repository, "push", server.Origin(), "main")
			for range 2 {
				run = workspacetest.Must(e.Publish(t.Context(), run.ID, ""))
			}
			if got := len(run.Finished(role.Reviewer)); run.State != record.Done || got != c.reviews {
				t.Fatalf("it is %s after %d reviews: %s", run.State, got, run.Reason)
			}
			if pushed := workspacetest.Git(t, server.Origin(), "log", "--format=%T", "main.."+branch); pushed != run.Tree {
				t.Errorf("the branch has the trees %q, and %s was reviewed", pushed, run.Tree)
			}
			if pulls := shown(t, server, "pulls.txt"); !strings.HasPrefix(pulls, "#2 open draft "+branch+" -> main") || strings.Count(pulls, "\n") != 1 {
				t.Errorf("the pull requests are %q", pulls)
			}
			if body, comments := shown(t, server, "pull-2.md"), shown(t, server, "comments-1.txt"); !strings.Contains(body, "Closes #1") || strings.Count(comments, "== dev") != 1 {
				t.Errorf("the description is:\n%s\nThe issue's comments are:\n%s", body, comments)
			}
		})
	}
}

func TestWatchCI(t *testing.T) {
	server, e, run := reviewed(t)
	run, lease, err := e.Lease(t.Context(), workspacetest.Must(e.Publish(t.Context(), run.ID, "")).ID)
	workspacetest.Check(t, err)
	defer lease.Release()
	at := workspacetest.Must(e.TargetOf(t.Context(), run))
	log := workspacetest.Must(runlog.Open(at, run, lease))
	defer log.Close()
	publisher := publish.New(&ledger.Claim{Target: at, Log: log}, publish.Venue{}, func() {})
	onChange := func(fields string) string { return `[{"File": "a.txt", "Matches": "right", ` + fields + `}]` }
	for _, c := range []struct {
		ci       string
		closed   bool
		want     record.CIOutcome
		feedback string
	}{
		{ci: `[]`, want: record.CINone},
		{ci: onChange(`"Checks": [{"Name": "test", "Conclusion": "failure", "Log": "FAIL: THE-CAUSE"}]`), want: record.CIFailed, feedback: "THE-CAUSE"},
		{ci: `[{"Checks": [{"Name": "test", "Conclusion": "failure"}]}]`, want: record.CIFailsOnBase},
		{ci: onChange(`"Checks": [{"Name": "test", "Conclusion": "cancelled"}]`), want: record.CICancelled},
		{ci: onChange(`"AwaitingApproval": true, "Checks": [{"Name": "test"}]`), want: record.CIAwaitingApproval},
		{ci: onChange(`"Checks": [{"Name": "test", "Conclusion": "pending"}]`), want: record.CIPending},
		{ci: onChange(`"PendingPolls": 2, "Checks": [{"Name": "test"}]`), want: record.CIGreen},
		{ci: `[]`, closed: true, want: record.CISuperseded},
	} {
		run.Settings.PullRequest.ReadyWhenGreen, run.Settings.CI = true, config.CI{Timeout: config.Duration(time.Minute), PollInterval: 1}
		if c.want == record.CIPending {
			run.Settings.CI.Timeout = 1
		}
		if workspacetest.Check(t, server.SetCI(c.ci)); c.closed {
			workspacetest.Check(t, server.CloseIssue(2))
		}
		feedback := workspacetest.Must(publisher.WatchCI(t.Context(), run, run.Candidate())).Feedback
		if got := run.PullRequest.CI.Outcome; got != c.want || (len(feedback) == 0) != (c.feedback == "") || !strings.Contains(fmt.Sprint(feedback), c.feedback) {
			t.Errorf("got %s with the feedback %v, want %s", got, feedback, c.want)
		}
		if pulls := shown(t, server, "pulls.txt"); strings.Contains(pulls, "open ready") != (c.want == record.CIGreen) {
			t.Errorf("when CI is %s: %s", c.want, pulls)
		}
	}
}

func TestARevisionAnswersWritersAndKeepsTheirCommits(t *testing.T) {
	server, e, run := reviewed(t)
	workspacetest.Must(e.Publish(t.Context(), run.ID, ""))
	revision := engine.Revision{Pull: "2", Repo: run.Repository, Script: targettest.WriteScript(t, `implementer:
  - edit: {path: a.txt, old_str: right, new_str: better}
  - submit: {outcome: changed, title: Fix it, summary: Done., replies: [{id: R1, text: THE-REPLY}]}`)}
	workspacetest.Check(t, server.OpenThread(2, "stranger", "a.txt", 1, "Remove it."))
	if _, err := e.Revise(t.Context(), revision, false); !errors.Is(err, publish.ErrNothingToRevise) {
		t.Fatalf("for a stranger's comment: got %v", err)
	}

	workspacetest.Git(t, run.Repository, "pull", server.Origin(), branch)
	workspacetest.Commit(t, run.Repository, workspacetest.Files{"b.txt": "theirs\n"})
	workspacetest.Git(t, run.Repository, "push", server.Origin(), "HEAD:"+branch)
	workspacetest.Check(t, server.OpenThread(2, "maintainer", "a.txt", 1, "Make it better."))
	if run = workspacetest.Must(e.Revise(t.Context(), revision, false)); run.State != record.Done {
		t.Fatalf("it is %s: %s", run.State, run.Reason)
	}
	workspacetest.Git(t, run.Repository, "pull", "--ff-only", server.Origin(), branch)
	if files := workspacetest.Read(t, run.Repository); files["a.txt"] != "better\n" || files["b.txt"] != "theirs\n" {
		t.Errorf("the branch has %q and %q", files["a.txt"], files["b.txt"])
	}
	if stranger, writer := shown(t, server, "thread-1.txt"), shown(t, server, "thread-2.txt"); strings.Contains(stranger, "== dev") || strings.Count(writer, "THE-REPLY") != 1 {
		t.Errorf("the threads are:\n%s\n%s", stranger, writer)
	}
}
