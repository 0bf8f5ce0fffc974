package verify_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/verify"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelperIfAsked()
	testrun.RunShimIfAsked()
	os.Exit(m.Run())
}

// The one check is a shell script, so a proof goes by its exit status.
func newClone(t *testing.T) string {
	return workspacetest.Repository(t, workspacetest.Files{
		".github/factory.yaml": "repository: {commands: {verify: [sh check.sh]}}\nproof: {test_files: [check.sh]}\n",
		"total.txt":            "total wrong\n", "check.sh": "grep -q total total.txt\n",
	})
}

func TestAClaimHoldsOnlyIfItIsMeasuredSo(t *testing.T) {
	const catches = "grep -q total total.txt && grep -q right total.txt\n"
	weakens := workspacetest.Files{"total.txt": "sum\n", "check.sh": "grep -q sum total.txt\n"}
	e := &engine.Engine{Machine: targettest.Machine(t, ""), Host: engine.Laptop{}}
	for _, c := range []struct {
		name    string
		change  workspacetest.Files
		claim   verify.Claim
		problem string
	}{
		{"a fix that its test catches", workspacetest.Files{"total.txt": "total right\n", "check.sh": catches}, verify.Claim{}, ""},
		{"a fix with no test", workspacetest.Files{"total.txt": "total right\n"}, verify.Claim{}, "unproven"},
		{"a refactoring with no test", workspacetest.Files{"total.txt": "total right\n"}, verify.Claim{Kind: "Refactor"}, ""},
		{"a new failure", workspacetest.Files{"total.txt": "sum\n"}, verify.Claim{Kind: "refactor"}, "sh check.sh"},
		{"settings that would hide it", workspacetest.Files{"total.txt": "sum\n", ".github/factory.yaml": "repository: {commands: {verify: [exit 0]}}"}, verify.Claim{Kind: "refactor", AllowWeakened: true}, "sh check.sh"},
		{"a weakened test", weakens, verify.Claim{}, "With the base's test files, sh check.sh fails"},
		{"one that is allowed", weakens, verify.Claim{AllowWeakened: true}, ""},
	} {
		c.claim.Repo, c.claim.Base = newClone(t), "HEAD~"
		workspacetest.Commit(t, c.claim.Repo, c.change)
		got, err := verify.Verify(t.Context(), e, c.claim)
		if err != nil || got.Holds != (c.problem == "") || !strings.Contains(fmt.Sprint(got.Problems), c.problem) {
			t.Errorf("%s: it holds: %t, with %q and %v", c.name, got.Holds, got.Problems, err)
		}
	}
	if runs := workspacetest.Must(e.Store.IDs()); len(runs) > 0 {
		t.Errorf("it left the runs %q", runs)
	}
}

func TestAClaimThatNamesNoChangeIsRefused(t *testing.T) {
	e, clone := &engine.Engine{Machine: targettest.Machine(t, ""), Host: engine.Laptop{}}, newClone(t)
	for claim, want := range map[verify.Claim]string{
		{}:                              "there is no change",
		{Ref: "last"}:                   "no run",
		{Ref: "last", Base: "main"}:     "leave out --base",
		{Base: "main"}:                  "there is no change",
		{Base: "main", Head: "missing"}: `unknown head "missing"`,
		{Base: "main", Kind: "typo"}:    "bug, feature, refactor, docs, chore",
	} {
		claim.Repo = clone
		if _, err := verify.Verify(t.Context(), e, claim); !stop.IsSetup(err) || !targettest.Says(err, want) {
			t.Errorf("%+v: got %v, want %q", claim, err, want)
		}
	}
}

func TestARunIsReplayedFromItsPatch(t *testing.T) {
	e := &engine.Engine{Machine: targettest.Machine(t, ""), Host: engine.Laptop{}}
	run := workspacetest.Must(e.Run(t.Context(), engine.Request{Task: record.Task{Title: "Tidy", Description: "Tidy it."}, Target: target.Target{Repo: newClone(t)}}, nil))
	before := workspacetest.Read(t, run.Dir)
	got := workspacetest.Must(verify.Verify(t.Context(), e, verify.Claim{Ref: "last"}))
	if !got.Holds || got.Proof.Tree != run.Tree || got.Proof.Kind != "chore" || !maps.Equal(before, workspacetest.Read(t, run.Dir)) {
		t.Errorf("got %q with the proof %+v, or the run was changed", got.Problems, got.Proof)
	}
}
