package workspace_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gh-factory/controller/internal/workspace"
	wt "gh-factory/controller/internal/workspace/workspacetest"
)

// everything is all that git can read in a folder.
func everything(t *testing.T, dir string) string {
	return wt.Git(t, dir, "--no-replace-objects", "cat-file", "--batch-all-objects", "--batch") + wt.Git(t, dir, "for-each-ref")
}

func TestAViewHoldsOnlyTheBasesHistory(t *testing.T) {
	archives := t.TempDir()
	dir := wt.Repository(t, wt.Files{"a": "first\n"})
	wt.Git(t, dir, "tag", "-a", "-m", "One", "v1")
	for _, content := range []string{"second", "third", "made-up-later"} {
		wt.Commit(t, dir, wt.Files{"a": "first\n" + content + "\n"})
	}
	wt.Git(t, dir, "tag", "-a", "-m", "made-up-tag", "made-up-v2")
	wt.Write(t, dir, wt.Files{"a": "made-up-stash\n"})
	wt.Git(t, dir, "stash")
	wt.Git(t, dir, "gc", "--quiet")
	// The archive of a later commit must not serve an earlier one, and that of an earlier one serves its descendant.
	for _, c := range []struct {
		base, described string
		archives        int
	}{{"main", "made-up-v2", 1}, {"main~2", "v1-1-", 2}, {"main~1", "v1-2-", 2}} {
		wt.Git(t, dir, "checkout", "--quiet", "--detach", c.base)
		_, w := wt.Open(t, dir)
		wt.Check(t, w.ShowOnlyBase(t.Context(), archives))
		wt.Check(t, w.Checkout(t.Context(), w.BaseTree, nil))
		if got := wt.Git(t, w.Dir, "describe"); !strings.HasPrefix(got, c.described) || len(wt.Must(os.ReadDir(archives))) != c.archives {
			t.Errorf("%s is described as %s, with the archives %v", c.base, got, wt.Must(os.ReadDir(archives)))
		}
		if c.base != "main" && strings.Contains(everything(t, w.Dir), "made-up") {
			t.Errorf("%s shows more than its history:\n%s", c.base, everything(t, w.Dir))
		}
		// The clone has these objects already, so the workspace's own git directory does not get them.
		wt.Check(t, w.Checkout(t.Context(), wt.Edit(t, w, wt.Files{"a": "first\nmade-up-later\n", "b": "new\n"}), nil))
		if blamed := wt.Git(t, w.Dir, "blame", "a"); !strings.Contains(blamed, "made-up-later") || wt.Git(t, w.Dir, "status", "--short") != "" {
			t.Errorf("the work so far is not HEAD:\n%s", blamed)
		}
		wt.Git(t, w.Dir, "fsck", "--strict")
	}
}

func TestHiddenFilesAreInNoCommit(t *testing.T) {
	archives, hidden := t.TempDir(), workspace.Hidden{"keys/", "*.pem"}
	dir := wt.Repository(t, wt.Files{"open": "open\n", "empty": "", "keys/empty": "", "keys/a": "made-up-1\n", "moved": "made-up-2\n"})
	_, first := wt.Open(t, dir)
	wt.Must(first.NewView(t.Context(), archives, hidden))
	wt.Git(t, dir, "checkout", "--quiet", "-b", "side")
	wt.Commit(t, dir, wt.Files{"keys/a": "made-up-3\n"})
	wt.Git(t, dir, "checkout", "--quiet", "main")
	wt.Commit(t, dir, wt.Files{"keys/a": "made-up-4\n", "moved": wt.Gone, "deep/new\nline.PEM": "made-up-2\n"})
	wt.Git(t, dir, "merge", "--no-commit", "--strategy=ours", "side")
	wt.Commit(t, dir, wt.Files{"keys/a": "made-up-5\n"})

	_, w := wt.Open(t, dir)
	view := wt.Must(w.NewView(t.Context(), archives, hidden))
	wt.Check(t, w.Checkout(t.Context(), w.BaseTree, nil))
	before, files := wt.Read(t, w.Dir), wt.Must(w.HiddenFiles(hidden))
	wt.Check(t, w.Hide(files, view))
	if seen := everything(t, w.Dir) + wt.Git(t, w.Dir, "log", "-p", "-m"); strings.Contains(seen, "made-up") || !strings.Contains(seen, "+This file is hidden") || len(wt.Read(t, w.Dir)) != 2 {
		t.Errorf("the files %v, or git, show what is hidden:\n%s", wt.Read(t, w.Dir), seen)
	}
	if got := wt.Git(t, w.Dir, "status", "--short") + wt.Git(t, w.Dir, "show", "HEAD:empty"); got != "" {
		t.Errorf("git shows %q", got)
	}

	// A link in a folder's place must not lead the file elsewhere.
	wt.Write(t, w.Dir, wt.Files{"keys/a": "forged", "deep": wt.Link + "."})
	if overwritten := wt.Must(w.Unhide(files)); len(overwritten) != 1 || overwritten[0] != "keys" {
		t.Errorf("overwritten: %q", overwritten)
	}
	if after := wt.Read(t, w.Dir); !maps.Equal(before, after) || !strings.Contains(wt.Git(t, filepath.Join(w.Dir, "keys"), "show", "HEAD:keys/a"), "made-up-5") {
		t.Errorf("the checks would see %v, not %v", after, before)
	}
}

func TestHiddenMatches(t *testing.T) {
	hidden := workspace.Hidden{"keys/", "*.pem", "/top.env", "./config/*.yaml"}
	for file, want := range map[string]bool{
		"keys": true, "a/Keys/b/c": true, "keys2/a": false, "a/b.pem": true, "b.pem/c": true, "b.pem.md": false,
		"top.env": true, "a/top.env": false, "config/a.yaml": true, "config": false, "config/a/b.yaml": false, "a/config/a.yaml": false,
	} {
		if hidden.Matches(file) != want {
			t.Errorf("Matches(%q) is not %v", file, want)
		}
	}
}

func TestAWriteToAnInstalledFileStaysInTheWorkTree(t *testing.T) {
	_, w := wt.Open(t, wt.Repository(t, wt.Files{"a": "a"}))
	store := t.TempDir()
	wt.Write(t, store, wt.Files{"tool": wt.Executable + "sound"})
	before := wt.Read(t, store)
	wt.Check(t, os.Link(store+"/tool", w.Dir+"/tool"))
	wt.Check(t, w.CopyHardLinks())
	if copied := wt.Read(t, w.Dir); copied["tool"] != before["tool"] || len(copied) != 2 {
		t.Errorf("the work tree holds %v", copied)
	}
	wt.Check(t, os.WriteFile(w.Dir+"/tool", []byte("poisoned"), 0o700))
	if after := wt.Read(t, store); !maps.Equal(before, after) {
		t.Errorf("the store holds %v", after)
	}
}
