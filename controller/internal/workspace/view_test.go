package workspace_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gh-factory/controller/internal/workspace"
	. "gh-factory/controller/internal/workspace/workspacetest"
)

// everything is all that git can read in a folder.
func everything(t *testing.T, dir string) string {
	return Git(t, dir, "--no-replace-objects", "cat-file", "--batch-all-objects", "--batch") + Git(t, dir, "for-each-ref")
}

func TestAViewHoldsOnlyTheBasesHistory(t *testing.T) {
	archives := t.TempDir()
	dir := Repository(t, Files{"a": "first\n"})
	Git(t, dir, "tag", "-a", "-m", "One", "v1")
	for _, content := range []string{"second", "third", "made-up-later"} {
		Commit(t, dir, Files{"a": "first\n" + content + "\n"})
	}
	Git(t, dir, "tag", "-a", "-m", "made-up-tag", "made-up-v2")
	Write(t, dir, Files{"a": "made-up-stash\n"})
	Git(t, dir, "stash")
	Git(t, dir, "gc", "--quiet")
	// The archive of a later commit must not serve an earlier one, and that of an earlier one serves its descendant.
	for _, c := range []struct {
		base, described string
		archives        int
	}{{"main", "made-up-v2", 1}, {"main~2", "v1-1-", 2}, {"main~1", "v1-2-", 2}} {
		Git(t, dir, "checkout", "--quiet", "--detach", c.base)
		_, w := Open(t, dir)
		Check(t, w.ShowOnlyBase(t.Context(), archives))
		Check(t, w.Checkout(t.Context(), w.BaseTree, nil))
		if got := Git(t, w.Dir, "describe"); !strings.HasPrefix(got, c.described) || len(Must(os.ReadDir(archives))) != c.archives {
			t.Errorf("%s is described as %s, with the archives %v", c.base, got, Must(os.ReadDir(archives)))
		}
		if c.base != "main" && strings.Contains(everything(t, w.Dir), "made-up") {
			t.Errorf("%s shows more than its history:\n%s", c.base, everything(t, w.Dir))
		}
		// The clone has these objects already, so the workspace's own git directory does not get them.
		Check(t, w.Checkout(t.Context(), Edit(t, w, Files{"a": "first\nmade-up-later\n", "b": "new\n"}), nil))
		if blamed := Git(t, w.Dir, "blame", "a"); !strings.Contains(blamed, "made-up-later") || Git(t, w.Dir, "status", "--short") != "" {
			t.Errorf("the work so far is not HEAD:\n%s", blamed)
		}
		Git(t, w.Dir, "fsck", "--strict")
	}
}

func TestHiddenFilesAreInNoCommit(t *testing.T) {
	archives, hidden := t.TempDir(), workspace.Hidden{"keys/", "*.pem"}
	dir := Repository(t, Files{"open": "open\n", "empty": "", "keys/empty": "", "keys/a": "made-up-1\n", "moved": "made-up-2\n"})
	_, first := Open(t, dir)
	Must(first.NewView(t.Context(), archives, hidden))
	Git(t, dir, "checkout", "--quiet", "-b", "side")
	Commit(t, dir, Files{"keys/a": "made-up-3\n"})
	Git(t, dir, "checkout", "--quiet", "main")
	Commit(t, dir, Files{"keys/a": "made-up-4\n", "moved": Gone, "deep/new\nline.PEM": "made-up-2\n"})
	Git(t, dir, "merge", "--no-commit", "--strategy=ours", "side")
	Commit(t, dir, Files{"keys/a": "made-up-5\n"})

	_, w := Open(t, dir)
	view := Must(w.NewView(t.Context(), archives, hidden))
	Check(t, w.Checkout(t.Context(), w.BaseTree, nil))
	before, files := Read(t, w.Dir), Must(w.HiddenFiles(hidden))
	Check(t, w.PutAside(files, view))
	if seen := everything(t, w.Dir) + Git(t, w.Dir, "log", "-p", "-m"); strings.Contains(seen, "made-up") || !strings.Contains(seen, "+This file is hidden") || len(Read(t, w.Dir)) != 2 {
		t.Errorf("the files %v, or git, show what is hidden:\n%s", Read(t, w.Dir), seen)
	}
	if got := Git(t, w.Dir, "status", "--short") + Git(t, w.Dir, "show", "HEAD:empty"); got != "" {
		t.Errorf("git shows %q", got)
	}

	// A link in a folder's place must not lead the file elsewhere.
	Write(t, w.Dir, Files{"keys/a": "forged", "deep": Link + "."})
	if overwritten := Must(w.PutBack(files)); len(overwritten) != 1 || overwritten[0] != "keys" {
		t.Errorf("overwritten: %q", overwritten)
	}
	if after := Read(t, w.Dir); !maps.Equal(before, after) || !strings.Contains(Git(t, filepath.Join(w.Dir, "keys"), "show", "HEAD:keys/a"), "made-up-5") {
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
	_, w := Open(t, Repository(t, Files{"a": "a"}))
	store := t.TempDir()
	Write(t, store, Files{"tool": Executable + "sound"})
	before := Read(t, store)
	Check(t, os.Link(store+"/tool", w.Dir+"/tool"))
	Check(t, w.CopyHardLinks())
	if copied := Read(t, w.Dir); copied["tool"] != before["tool"] || len(copied) != 2 {
		t.Errorf("the work tree holds %v", copied)
	}
	Check(t, os.WriteFile(w.Dir+"/tool", []byte("poisoned"), 0o700))
	if after := Read(t, store); !maps.Equal(before, after) {
		t.Errorf("the store holds %v", after)
	}
}
