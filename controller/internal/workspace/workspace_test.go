//go:build unix

package workspace_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"gh-factory/controller/internal/workspace"
	wt "gh-factory/controller/internal/workspace/workspacetest"
)

func names(files wt.Files) []string { return slices.Sorted(maps.Keys(files)) }

func TestPlantedProgramsNeverRun(t *testing.T) {
	t.Parallel()
	ctx, marks := t.Context(), t.TempDir()
	script := wt.Executable + "#!/bin/sh\ntouch '" + marks + "/ran'\nexit 1\n"
	wt.Write(t, marks, wt.Files{"program": script})
	plant := func(dir string) {
		config := filepath.Join(dir, ".git", "config")
		for _, key := range []string{"core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external", "gpg.program"} {
			wt.Git(t, marks, "config", "--file", config, key, filepath.Join(marks, "program"))
		}
		wt.Git(t, marks, "config", "--file", config, "commit.gpgSign", "true")
		for _, hook := range []string{"post-index-change", "reference-transaction", "post-checkout", "pre-commit"} {
			wt.Write(t, dir, wt.Files{".git/hooks/" + hook: script})
		}
	}
	files := wt.Files{".gitattributes": "* filter=x diff=x\n", "a": "1\n"}
	nest := func(dir string) {
		wt.Check(t, os.RemoveAll(dir))
		wt.Check(t, os.Rename(wt.Repository(t, files), dir))
		plant(dir)
		wt.Write(t, dir, wt.Files{"a": "2\n"})
	}
	dir := wt.Repository(t, files)
	wt.Git(t, dir, "clone", ".", "module")
	wt.Commit(t, dir, wt.Files{"src/a": "1\n", "file": "1\n"})
	plant(dir)

	clone := wt.Must(workspace.OpenClone(ctx, dir, append(wt.Environ(), "GIT_CONFIG_GLOBAL="+filepath.Join(dir, ".git", "config"))))
	w := wt.Must(workspace.Open(ctx, clone, t.TempDir(), wt.Must(clone.Resolve(ctx, "HEAD"))))
	wt.Check(t, w.Checkout(ctx, w.BaseTree, nil))
	for _, name := range []string{"nested", "module", "src", "file"} {
		nest(filepath.Join(w.Dir, name))
	}
	tree := wt.Edit(t, w, wt.Files{"a": "2\n", ".git": "gitdir: nested/.git\n"})
	for _, change := range wt.Must(w.Changes(ctx, w.BaseTree, tree)) {
		wt.Must(w.Hunks(ctx, change))
		same(t, false, change.Mode == workspace.ModeSubmodule)
	}
	wt.Must(w.Diff(ctx, w.BaseTree, tree))
	wt.Must(w.Untracked(ctx))
	wt.Must(clone.CreateBranch(ctx, "fix", commitOf(t, w, tree)))
	wt.Check(t, w.Scrub(ctx, tree, nil))

	same(t, []string{"program"}, names(wt.Read(t, marks)))
	same(t, []string{".gitattributes", "a", "src/.gitattributes", "src/a"}, names(wt.Read(t, w.Dir)))
	same(t, tree, wt.Git(t, w.Dir, "rev-parse", "HEAD^{tree}"))

	// The same programs do run for a git that takes no care.
	wt.Git(t, dir, "status")
	same(t, []string{"program", "ran"}, names(wt.Read(t, marks)))
}

func TestCheckoutAndScrub(t *testing.T) {
	t.Parallel()
	ctx, base := t.Context(), wt.Files{".gitignore": "*.log\nnode_modules\n", "src/a": "1"}
	_, w := wt.Open(t, wt.Repository(t, base))
	keep := []string{"node_modules", "./new/deep/kept/", "[a] *", "src/é "}
	kept := wt.Files{"node_modules/x/.git/HEAD": "1", "node_modules/x/i.js": "1", "new/deep/kept/f": "2", "[a] *": "3", "src/é ": "4"}
	ignored := wt.Files{"x.log": "5", "src/node_modules/y": "6"}
	for _, files := range []wt.Files{kept, ignored, {"a b": "7", "new/deep/other": "8", "src/a": "changed"}} {
		wt.Write(t, w.Dir, files)
	}
	fresh := []string{"[a] *", "a b", "new/deep/kept/f", "new/deep/other", "src/é "}
	same(t, fresh, wt.Must(w.NewFiles(ctx)))
	same(t, append(fresh, ".gitignore", "src/a"), wt.Must(w.Files(ctx)))
	same(t, []string{"[a] *", "a b", "new", "node_modules", "src/node_modules", "src/é ", "x.log"}, wt.Must(w.Untracked(ctx)))

	maps.Copy(kept, base)
	maps.Copy(ignored, kept)
	wt.Check(t, w.Checkout(ctx, w.BaseTree, keep))
	same(t, ignored, wt.Read(t, w.Dir))
	wt.Check(t, w.Scrub(ctx, w.BaseTree, keep))
	same(t, kept, wt.Read(t, w.Dir))
	wt.Check(t, w.Scrub(ctx, w.BaseTree, nil))
	same(t, base, wt.Read(t, w.Dir))
}

func TestSubmodules(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), wt.Repository(t, nil)
	wt.Check(t, os.Rename(wt.Repository(t, wt.Files{"a": "1"}), filepath.Join(dir, "module")))
	wt.Commit(t, dir, nil)
	_, w := wt.Open(t, dir)
	same(t, []string{"module"}, listed(t, w, w.BaseTree).Submodules)

	same(t, w.BaseTree, wt.Edit(t, w, wt.Files{"module/installed/a": "1"}))
	installed := wt.Must(w.Untracked(ctx))
	wt.Write(t, w.Dir, wt.Files{"module/later": "2"})
	wt.Check(t, w.Scrub(ctx, w.BaseTree, installed))
	same(t, wt.Files{"module/installed/a": "1"}, wt.Read(t, w.Dir))

	same(t, w.BaseTree, wt.Edit(t, w, wt.Files{"module": "a file"}))
	wt.Check(t, w.Scrub(ctx, w.BaseTree, nil))
	same(t, wt.Files{}, wt.Read(t, w.Dir))
}

func TestWhatCommandsLeaveBehind(t *testing.T) {
	t.Parallel()
	ctx, outside, base := t.Context(), t.TempDir(), wt.Files{"pipe": "1", "linked/a": "2", "locked/a": "3"}
	_, w := wt.Open(t, wt.Repository(t, base))
	wt.Write(t, outside, wt.Files{"a": "private", ".git/HEAD": "private"})
	wt.Write(t, w.Dir, wt.Files{"pipe": wt.Gone, "linked": wt.Link + outside, ".git": wt.Link + outside, "locked/a": "4", "locked/b": "5"})
	wt.Check(t, syscall.Mkfifo(filepath.Join(w.Dir, "pipe"), 0o600))
	wt.Check(t, os.Chmod(filepath.Join(w.Dir, "locked"), 0o500))

	tree, err := w.Snapshot(ctx, []string{"linked", "vanished"})
	wt.Check(t, err)
	same(t, []string{"linked"}, listed(t, w, tree).Links)
	same(t, []string{"linked", "locked/a"}, wt.Must(w.Paths(ctx, tree)))
	wt.Check(t, w.Scrub(ctx, w.BaseTree, nil))
	same(t, base, wt.Read(t, w.Dir))
	same(t, wt.Files{"a": "private", ".git/HEAD": "private"}, wt.Read(t, outside))

	wt.Check(t, os.Chmod(filepath.Join(w.Dir, "locked"), 0o500))
	wt.Check(t, workspace.Remove(w.Dir))
	_, err = os.Stat(w.Dir)
	same(t, true, os.IsNotExist(err))
}

func TestOpenAdoptsAKilledDriversWorkspace(t *testing.T) {
	ctx, dir := t.Context(), wt.Repository(t, wt.Files{"a": "1"})
	wt.Git(t, dir, "tag", "dropped")
	clone := wt.Must(workspace.OpenClone(ctx, dir, wt.Environ()))
	t.Chdir(t.TempDir())
	w := wt.Must(workspace.Open(ctx, clone, "relative", wt.Must(clone.Resolve(ctx, "main"))))
	wt.Check(t, w.Checkout(ctx, w.BaseTree, nil))
	tree := wt.Edit(t, w, wt.Files{"a": "2"})
	wt.Write(t, w.GitPaths[0], wt.Files{"index.lock": "", "config.lock": ""})
	wt.Git(t, dir, "tag", "--delete", "dropped")

	w = wt.Must(workspace.Open(ctx, clone, "relative", w.Base))
	wt.Check(t, w.Scrub(ctx, tree, nil))
	same(t, wt.Files{"a": "2"}, wt.Read(t, w.Dir))
	same(t, "", wt.Git(t, w.Dir, "tag"))
}

func TestCopy(t *testing.T) {
	t.Parallel()
	dir, outside := wt.Repository(t, wt.Files{"data/tracked": "committed"}), t.TempDir()
	clone, w := wt.Open(t, dir)
	wt.Write(t, outside, wt.Files{"private": "1"})
	wt.Write(t, dir, wt.Files{
		"data/tracked": "edited", "data/d/run": wt.Executable + "x", "data/link": wt.Link + outside, ".env": "A=1",
		"out": wt.Link + outside, "config": wt.Link + ".git/config", "vendor/x/.git/config": "1", "trap/file": "1",
	})
	wt.Write(t, w.Dir, wt.Files{"trap": wt.Link + outside})
	for _, name := range []string{"./data/", ".env", ".env"} {
		if err := w.Copy(clone, name); err != nil {
			t.Error(err)
		}
	}
	for _, name := range []string{".", ".git", ".git/config", "config", "vendor", "vendor/x/.git/config", "out", "out/private", "../x", outside, "missing", "trap"} {
		if w.Copy(clone, name) == nil {
			t.Errorf("%s was copied", name)
		}
	}
	same(t, wt.Files{
		"data/tracked": "committed", "data/d/run": wt.Executable + "x", "data/link": wt.Link + outside, ".env": "A=1", "trap": wt.Link + outside,
	}, wt.Read(t, w.Dir))
	same(t, wt.Files{"private": "1"}, wt.Read(t, outside))
}

func TestStamp(t *testing.T) {
	t.Parallel()
	w := &workspace.Workspace{Dir: t.TempDir()}
	wt.Write(t, w.Dir, wt.Files{"deps/kept": "1", "deps/edited": "1", "deps/a/gone": "1"})
	stamp := w.Stamp([]string{"deps"})
	wt.Write(t, w.Dir, wt.Files{"deps/edited": "22", "deps/a/gone": wt.Gone, "deps/a/new": "1", "deps/.cache/new": "1", "other": "1"})
	same(t, []string{"deps/a/gone", "deps/edited"}, slices.Sorted(slices.Values(stamp.Changed())))
	stamp.Accept([]string{"deps/edited"})
	same(t, []string{"deps/a/gone"}, stamp.Changed())
	wt.Check(t, stamp.RemoveAdded())
	same(t, wt.Files{"deps/kept": "1", "deps/edited": "22", "other": "1"}, wt.Read(t, w.Dir))
}

func listed(t *testing.T, w *workspace.Workspace, tree string) *workspace.Listing {
	listing := wt.Must(w.List(t.Context(), tree))
	t.Cleanup(listing.Close)
	return listing
}
