package ledger_test

import (
	"errors"
	"regexp"
	"slices"
	"testing"
	"time"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/forgetest"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
)

func connect(t *testing.T) (*forgetest.Server, *target.Resolved) {
	clone := workspacetest.Repository(t, workspacetest.Files{"a.txt": "a\n"})
	server, m := targettest.OnGitHub(t, clone, "")
	at := workspacetest.Must(m.Resolve(t.Context(), target.Target{Repo: clone}))
	workspacetest.Check(t, at.ConnectByRemote(t.Context()))
	workspacetest.Check(t, at.OpenStaging(t.Context(), t.TempDir()))
	return server, at
}

// newClaim is for a new run of issue 1. Until that is saved, it is as one on another machine.
func newClaim(t *testing.T, at *target.Resolved, attempts int) *ledger.Claim {
	run := at.NewRun()
	run.State, run.Attempts = run.Stage, make([]record.Attempt, attempts)
	run.Publishing = &record.Publishing{PushRepository: at.Repo.Qualified(), Task: "issue-1"}
	lease := workspacetest.Must(at.Store.Create(t.Context(), run.ID))
	log := workspacetest.Must(runlog.Open(at, run, lease))
	t.Cleanup(func() { log.Close(); lease.Release() })
	return &ledger.Claim{Target: at, Log: log}
}

func read(t *testing.T, at *target.Resolved, task string) *ledger.Ledger {
	return workspacetest.Must(ledger.Read(t.Context(), at, at.Repo.Repo, task))
}

func amend(t *testing.T, at *target.Resolved, book *ledger.Ledger, change func(*ledger.Ledger)) {
	t.Helper()
	workspacetest.Check(t, book.Amend(t.Context(), at, func(book *ledger.Ledger) (bool, error) { change(book); return true, nil }))
}

func TestTaskKey(t *testing.T) {
	const here = "github.com/acme/widgets"
	for _, c := range []struct {
		runtime record.Runtime
		task    record.Task
		want    string
	}{
		{record.RuntimeCopilot, record.Task{Issue: &record.Issue{Repository: here, Number: 123}}, `^issue-123$`},
		{record.RuntimeFake, record.Task{Issue: &record.Issue{Repository: here, Number: 123}}, `^rehearsal-issue-123$`},
		{record.RuntimeCopilot, record.Task{Issue: &record.Issue{Repository: "github.com/acme/plans", Number: 123}}, `^issue-123-acme-plans$`},
		{record.RuntimeCopilot, record.Task{Title: "Fix the total"}, `^fix-the-total-.*wxyz$`},
		{record.RuntimeCopilot, record.Task{Title: "Rehearsal notes"}, `^task-rehearsal-notes-`},
	} {
		got := ledger.TaskKey(&record.Run{ID: "20260101-120000-000wxyz", Runtime: c.runtime, Task: c.task}, forge.RepoNamed(here))
		if !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAClaimLapsesOnceItsHolderHasEnded(t *testing.T) {
	server, at := connect(t)
	server.SetWorkflowRun(1, "")
	server.SetWorkflowRun(2, "failure")
	driven, died := newClaim(t, at, 0).Log, newClaim(t, at, 0).Log
	workspacetest.Check(t, errors.Join(driven.Save(), died.Save()))
	died.Lease.Release()
	for _, c := range []struct {
		name, holder string
		left         time.Duration
		taken        bool
	}{
		{"nobody", "", time.Hour, false},
		{"the one who asks", "self", time.Hour, false},
		{"a run elsewhere", "other", time.Hour, true},
		{"a run elsewhere, past its time", "other", -time.Hour, false},
		{"a run here, past its time", driven.Run.ID, -time.Hour, true},
		{"a run that died here", died.Run.ID, time.Hour, false},
		{"a workflow run that goes on", "actions-1", -time.Hour, true},
		{"a workflow run that has ended", "actions-2", time.Hour, false},
	} {
		err := (&ledger.Ledger{Holder: c.holder, Until: time.Now().Add(c.left)}).CheckFree(t.Context(), at, "self")
		if errors.As(err, new(stop.Taken)) != c.taken || (err != nil) != c.taken {
			t.Errorf("held by %s: got %v", c.name, err)
		}
	}
}

func TestRunsHaveATaskInTurnAndShareItsCounts(t *testing.T) {
	_, at := connect(t)
	first, second := newClaim(t, at, 2), newClaim(t, at, 1)
	workspacetest.Check(t, first.Take(t.Context()))
	if err := second.Take(t.Context()); !errors.As(err, new(stop.Taken)) || second.Ledger != nil {
		t.Fatalf("a second run took the task: %v", err)
	}
	workspacetest.Check(t, first.Release(t.Context()))
	workspacetest.Check(t, second.Take(t.Context()))
	if book, earlier := read(t, at, "issue-1"), second.Log.Run.Publishing.Earlier; book.Holder != second.Log.Run.ID || len(book.Runs) != 2 || earlier.Attempts != 2 {
		t.Errorf("the ledger is %+v, and earlier runs used %+v", book, earlier)
	}
	if err := first.Take(t.Context()); !errors.As(err, new(stop.Taken)) || first.Ledger != nil {
		t.Errorf("a run with an old copy of the ledger took the task back: %v", err)
	}
}

func TestAnOldRunDoesNotUndoARevision(t *testing.T) {
	_, at := connect(t)
	old, revision := newClaim(t, at, 1), newClaim(t, at, 1)
	old.Log.Run.Publishing.Commits, old.Log.Run.Proof = []string{"a"}, &record.Proof{Tree: "old"}
	revision.Log.Run.Publishing.Commits, revision.Log.Run.Proof = []string{"b"}, &record.Proof{Tree: "revised"}
	for _, claim := range []*ledger.Claim{old, revision, old} {
		workspacetest.Check(t, claim.Release(t.Context()))
	}
	if book := read(t, at, "issue-1"); !slices.Equal(book.Commits, []string{"a", "b"}) || book.Proof.Tree != "revised" {
		t.Errorf("got the commits %q, and the proof of %q", book.Commits, book.Proof.Tree)
	}
}

func TestOnlyTheLatestUploadGoesOn(t *testing.T) {
	_, at := connect(t)
	amend(t, at, read(t, at, "issue-1"), func(book *ledger.Ledger) { book.Upload = &uploads.Upload{Digest: "latest"} })
	for digest, want := range map[string]string{"latest": "", "older": "the task has gone on"} {
		run := newClaim(t, at, 0).Log.Run
		run.Publishing.Upload = digest
		if _, err := ledger.Open(t.Context(), at, run, ""); !targettest.Says(err, want) {
			t.Errorf("the %s upload: got %v", digest, err)
		}
	}
}

func TestACancelOutlastsTheHoldersWritesButNotItsClaim(t *testing.T) {
	_, at := connect(t)
	claim := newClaim(t, at, 0)
	claim.Holder, claim.HeedsCancel = "actions-1", true
	workspacetest.Check(t, claim.Take(t.Context()))
	workspacetest.Check(t, claim.Renew(t.Context()))
	amend(t, at, read(t, at, "issue-1"), func(book *ledger.Ledger) { book.Cancelled = true })
	workspacetest.Check(t, claim.Take(t.Context()))
	if err := claim.Renew(t.Context()); stop.StateOf(err) != record.Cancelled {
		t.Errorf("the holder was not stopped: %v", err)
	}
	if workspacetest.Check(t, claim.Release(t.Context())); read(t, at, "issue-1").Cancelled {
		t.Error("the next holder would be cancelled too")
	}
}

func TestALedgerThatCannotBeReadNamesItsFix(t *testing.T) {
	_, at := connect(t)
	for _, c := range []struct{ task, content, want string }{
		{"issue-1", `{"format": 2}`, "upgrade"},
		{"issue-2", `{"format": 1`, "--delete refs/factory/issue-2"},
	} {
		commit := workspacetest.Must(at.Staging.CommitFile(t.Context(), "", "ledger.json", []byte(c.content), "Write"))
		workspacetest.Check(t, at.GitHub.Push(t.Context(), at.Staging, at.Repo.Repo, commit, "refs/factory/"+c.task))
		if _, err := ledger.Read(t.Context(), at, at.Repo.Repo, c.task); !targettest.Says(err, c.want) {
			t.Errorf("%s: got %v", c.content, err)
		}
	}
}

func TestABranchIsKnownByItsLedger(t *testing.T) {
	_, at := connect(t)
	for _, task := range []string{"issue-1", "issue-12"} {
		amend(t, at, read(t, at, task), func(book *ledger.Ledger) { book.Branch = "feature/" + task })
	}
	for branch, want := range map[string]string{"feature/issue-1": "issue-1", "feature/issue-12": "issue-12", "mine/issue-1": ""} {
		got := ""
		if found := workspacetest.Must(ledger.OfBranch(t.Context(), at, at.Repo.Repo, branch)); found != nil {
			got = found.Task()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", branch, got, want)
		}
	}
}
