package backlog

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target/targettest"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

func TestDeletedCommentRevivesNoOlderRequest(t *testing.T) {
	day, err := openQuota(t.TempDir(), forge.RepoNamed("github.com/acme/widgets"), Backlog{})
	if err != nil {
		t.Fatal(err)
	}
	defer day.close()
	now := time.Now()
	if err := day.serve(&trigger.Trigger{Issue: 1, Delivery: "comment", Since: now}); err != nil {
		t.Fatal(err)
	}
	if !day.hasServed(&trigger.Trigger{Issue: 1, Delivery: "label", Since: now.Add(-time.Minute)}) {
		t.Error("the label would run again")
	}
	if day.hasServed(&trigger.Trigger{Issue: 1, Delivery: "next", Since: now}) {
		t.Error("another request of the same second is lost")
	}
}

// quotaIn opens the quota of acme/widgets, which allows two runs and a dollar a day.
func quotaIn(t *testing.T, dataDir string) *quota {
	t.Helper()
	q, err := openQuota(dataDir, forge.RepoNamed("github.com/acme/widgets"), Backlog{MaxRunsPerDay: 2, MaxUSDPerDay: 1})
	workspacetest.Check(t, err)
	t.Cleanup(q.close)
	return q
}

func TestDailyCaps(t *testing.T) {
	const runs, dollars = "--max-runs-per-day is 2", "--max-usd-per-day is 1"
	for _, c := range []struct{ steps, fresh, resumed string }{
		{"run", "", ""},
		{"run run", runs, ""},
		{"resume resume run", "", ""},
		{"run run refund", "", ""},
		{"refund run run", runs, ""},
		{"50c unpriced", "", ""},
		{"50c 50c", dollars, dollars},
		{"50c 50credits", dollars, dollars},
		{"run run 50c 50c midnight", "", ""},
		{"run run midnight run run", runs, ""},
		{"run run reopen", runs, ""},
		{"run run refund reopen", "", ""},
		{"50c reopen 50c", dollars, dollars},
		{"run run 50c 50c midnight reopen", "", ""},
	} {
		t.Run(c.steps, func(t *testing.T) {
			// The fake clock starts at midnight UTC.
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				q := quotaIn(t, dir)
				usages := map[string]agent.Usage{"50c": agent.Usage{}.Costing(0.5), "50credits": {NanoAIU: new(int64(50e9))}, "unpriced": {ModelCalls: 1}}
				for step := range strings.FieldsSeq(c.steps) {
					switch step {
					case "run", "resume":
						workspacetest.Check(t, q.reserve(step == "run"))
					case "refund":
						workspacetest.Check(t, q.refund())
					case "midnight":
						time.Sleep(24 * time.Hour)
					case "reopen":
						q.close()
						q = quotaIn(t, dir)
					default:
						workspacetest.Check(t, q.Charge(usages[step]))
					}
				}
				if err := q.reserve(false); !waitsFor(err, c.resumed) {
					t.Errorf("a resumed run gets %v, want %q", err, c.resumed)
				}
				if err := q.reserve(true); !waitsFor(err, c.fresh) {
					t.Errorf("a fresh run gets %v, want %q", err, c.fresh)
				}
			})
		})
	}
}

// waitsFor holds for no error when reason is empty, and otherwise for one that leaves a run waiting.
func waitsFor(err error, reason string) bool {
	return targettest.Says(err, reason) && (err == nil || stop.StateOf(err) == record.Waiting)
}

func TestOnlyOneOfTwoGetsTheLastRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, results := quotaIn(t, t.TempDir()), make(chan error)
		workspacetest.Check(t, q.reserve(true))
		for range 2 {
			go func() { results <- q.reserve(true) }()
		}
		if a, b := <-results, <-results; (a == nil) == (b == nil) || !waitsFor(errors.Join(a, b), "--max-runs-per-day") {
			t.Errorf("got %v and %v", a, b)
		}
	})
}

func TestQuotaThatCannotBeOpened(t *testing.T) {
	for _, c := range []struct{ stored, want string }{
		{"", "another worker is serving"},
		{"{", "is damaged"},
		{`{"format": 2}`, "upgrade it"},
	} {
		dir := t.TempDir()
		if first := quotaIn(t, dir); c.stored != "" {
			first.close()
			workspacetest.Check(t, os.WriteFile(first.path, []byte(c.stored), 0o600))
		}
		if _, err := openQuota(dir, forge.RepoNamed("github.com/acme/widgets"), Backlog{}); !targettest.Says(err, c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}
