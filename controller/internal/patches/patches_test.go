package patches_test

import (
	"fmt"
	"strings"
	"testing"

	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/target/targettest"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
)

const secret = "made-up-4f9c2e71b8d05a36"

// stored is a run whose one attempt rewrote a.txt.
func stored(t *testing.T, content string) (*target.Resolved, *runlog.Log, *record.Attempt) {
	resolved, log := targettest.Run(t, targettest.Machine(t, "", "DEPLOY_TOKEN="+secret), workspacetest.Files{"a.txt": "old\n"})
	w := workspacetest.Must(workspace.Open(t.Context(), resolved.Clone, resolved.WorkDir(log.Run.ID), resolved.BaseSHA))
	workspacetest.Check(t, w.Scrub(t.Context(), w.BaseTree, nil))
	log.Run.Attempts = []record.Attempt{{Number: 1, Parent: resolved.BaseSHA, Tree: workspacetest.Edit(t, w, workspacetest.Files{"a.txt": content})}}
	workspacetest.Check(t, patches.Store(t.Context(), log, w, &log.Run.Attempts[0]))
	return resolved, log, &log.Run.Attempts[0]
}

func TestAStoredPatchRebuildsItsTreeElsewhere(t *testing.T) {
	resolved, log, attempt := stored(t, "new\r\n")
	_, elsewhere := workspacetest.Open(t, resolved.Clone.Root)
	if log.Run.Candidate() != attempt || elsewhere.HasTree(t.Context(), attempt.Tree) {
		t.Fatalf("the candidate is %+v", log.Run.Candidate())
	}
	workspacetest.Check(t, patches.Restore(t.Context(), elsewhere, log.Run, attempt))
	workspacetest.Check(t, elsewhere.Scrub(t.Context(), attempt.Tree, nil))
	if got := workspacetest.Read(t, elsewhere.Dir)["a.txt"]; got != "new\r\n" {
		t.Errorf("a.txt holds %q", got)
	}
}

func TestAChangeWithASecretIsNeverStored(t *testing.T) {
	_, log, attempt := stored(t, "token = "+secret+"\n")
	if _, written := workspacetest.Read(t, log.Run.Dir)[record.PatchFile]; written || len(attempt.Violations) != 1 || log.Run.Candidate() != nil {
		t.Errorf("written: %t; the attempt is %+v", written, attempt)
	}
}

func TestADamagedPatchIsRefusedUntilItIsRepaired(t *testing.T) {
	for name, digest := range map[string]bool{"with a digest": true, "in a record without digests": false} {
		t.Run(name, func(t *testing.T) {
			resolved, log, attempt := stored(t, "new\n")
			whole := workspacetest.Read(t, log.Run.Dir)[attempt.Patch]
			if !digest {
				attempt.PatchDigest = ""
			}
			if !patches.AreSound(t.Context(), resolved.Machine, log.Run) {
				t.Fatal("a whole patch is taken for a damaged one")
			}
			workspacetest.Write(t, log.Run.Dir, workspacetest.Files{attempt.Patch: strings.Replace(whole, "+new", "+other", 1)})
			if _, err := patches.Intact(t.Context(), resolved.Machine, log.Run, attempt); !strings.Contains(fmt.Sprint(err), "is not the run's change") {
				t.Fatalf("the error is %v", err)
			}
			workspacetest.Check(t, patches.Repair(t.Context(), resolved, log))
			if got := workspacetest.Must(patches.Intact(t.Context(), resolved.Machine, log.Run, attempt)); string(got) != whole {
				t.Errorf("the repaired patch is\n%s", got)
			}
		})
	}
}

func TestADamagedPatchWithNoWorkspaceCannotBeRepaired(t *testing.T) {
	resolved, log, attempt := stored(t, "new\n")
	workspacetest.Check(t, resolved.RemoveWorkDir(log.Run.ID))
	workspacetest.Write(t, log.Run.Dir, workspacetest.Files{attempt.Patch: "cut"})
	if err := patches.Repair(t.Context(), resolved, log); !strings.Contains(fmt.Sprint(err), "To restore it, copy") {
		t.Errorf("the error is %v", err)
	}
}

func TestTheMessageSaysHowFarTheChangeWasChecked(t *testing.T) {
	_, log, attempt := stored(t, "new\n")
	attempt.Title, attempt.Summary = "Fix a", "It was old.\n"
	if got, want := patches.Message(log.Run, attempt), "Fix a\n\nIt was old.\n\nFactory-Run: "+log.Run.ID+" (unverified, unreviewed, rehearsal)\n"; got != want {
		t.Errorf("the message is %q, want %q", got, want)
	}
}
