package workspace_test

import (
	"fmt"
	"testing"

	"gh-factory/controller/internal/workspace/workspacetest"
)

func TestLogTakesAMergedBranchAsOneChange(t *testing.T) {
	dir := workspacetest.Repository(t, workspacetest.Files{"a": "1"})
	git := func(args ...string) { workspacetest.Git(t, dir, args...) }
	git("checkout", "-q", "-b", "topic")
	workspacetest.Commit(t, dir, workspacetest.Files{"b c\nd": "1"})
	workspacetest.Commit(t, dir, workspacetest.Files{"é": "1"})
	git("checkout", "-q", "-")
	git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", "")
	git("merge", "-q", "-m", "Join, at last\n\nBoth.", "topic")
	clone, _ := workspacetest.Open(t, dir)
	var got []string
	for commit, err := range clone.Log(t.Context(), "HEAD") {
		workspacetest.Check(t, err)
		got = append(got, fmt.Sprintf("%q %t", commit.Files, commit.Parent != ""))
		if len(got) == 1 && commit.Message != "Join, at last\n\nBoth.\n" {
			t.Errorf("the message is %q", commit.Message)
		}
	}
	if want := `[["b c\nd" "é"] true [] true ["a"] false]`; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
