//go:build unix

package toolbox

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func linkedWorkspace(t *testing.T) *workspace {
	w := newWorkspace(t, map[string]string{
		"file": "open\n", "sub/file": "open\n",
		".git/file": "FORBIDDEN", "sub/.GIT/file": "FORBIDDEN", "../file": "FORBIDDEN", "../root2/file": "FORBIDDEN",
	})
	for link, target := range map[string]string{
		"up": "..", "out": w.path("../root2"), "git": ".git", "sub/back": "..", "sub/leak": "../.git/file",
		"dangling": "../new", "hook": ".git/new", "loop": "loop", "absolute": w.path("sub"), "alias": "file",
	} {
		w.must(os.Symlink(target, w.path(link)))
		w.listed = append(w.listed, link, link+"/file")
	}
	return w
}

func TestNoPathLeavesTheRootOrEntersGit(t *testing.T) {
	w := linkedWorkspace(t)
	guardedFiles := func() map[string]string {
		files := map[string]string{}
		w.must(filepath.WalkDir(w.path(".."), func(name string, _ fs.DirEntry, err error) error {
			if !strings.HasPrefix(name, w.root+"/") || strings.Contains(strings.ToLower(name), "/.git") {
				content, _ := os.ReadFile(name)
				files[name] = string(content)
			}
			return err
		}))
		return files
	}
	before := guardedFiles()
	parts := strings.Split("..,..,.,,file,file,new,sub,.git,.GIT,.Git,up,out,git,back,leak,dangling,hook,loop,absolute,root,root2", ",")
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		name := []string{"./", "./", w.root + "/", w.root + "2/"}[random.IntN(4)] + parts[random.IntN(len(parts))]
		for range random.IntN(4) {
			name += "/" + parts[random.IntN(len(parts))]
		}
		args := object{"path": name, "paths": name, "pattern": ".", "output_mode": "content", "old_str": "FORB", "new_str": "x", "file_text": "open\n"}
		for _, tool := range []string{"view", "grep", "edit", "create"} {
			if got, _ := w.call(tool, args); strings.Contains(got, "FORBIDDEN") {
				t.Fatalf("%s read %s", tool, name)
			}
		}
	}
	if after := guardedFiles(); !maps.Equal(before, after) {
		t.Errorf("guarded files changed from %v to %v", before, after)
	}
}

func TestPathsInsideTheRootWork(t *testing.T) {
	w := linkedWorkspace(t)
	for _, name := range []string{w.path("file"), "sub/../file", "absolute/file", "sub/back/alias"} {
		w.answers("view", object{"path": name}, "1. open\n")
	}
	w.answers("edit", object{"path": "alias", "old_str": "open", "new_str": "shut"}, "Edited file at line 1.")
	w.holds("alias", "shut\n")
	w.answers("glob", object{"pattern": "file"}, "file\nsub/file\n")
}

func TestRefusalsNameTheirCause(t *testing.T) {
	w := linkedWorkspace(t)
	w.must(syscall.Mkfifo(w.path("pipe"), 0o644))
	for name, want := range map[string]string{
		"up/file": "outside the repository", "git/file": "out of reach", ".g\u200cit/file": "out of reach",
		"loop": "loop of symlinks", "pipe": "a pipe or a device", "pipe/x": "not a folder", strings.Repeat("a/", 3000) + "a": "over the limit",
	} {
		w.refuses("view", object{"path": name}, want)
		w.refuses("create", object{"path": name, "file_text": ""}, want)
	}
	w.answers("grep", object{"pattern": "x", "paths": "pipe"}, "No matches.\n")
}

func TestWritesKeepModeAndSpareHardLinks(t *testing.T) {
	w := newWorkspace(t, map[string]string{"run.sh": "one\n"})
	w.must(os.Chmod(w.path("run.sh"), 0o555))
	w.must(os.Link(w.path("run.sh"), w.path("../store")))
	w.answers("edit", object{"path": "run.sh", "old_str": "one", "new_str": "two"}, "Edited run.sh at line 1.")
	w.answers("create", object{"path": "run.sh", "file_text": "three\n"}, "Replaced run.sh.")
	if info, err := os.Stat(w.path("run.sh")); err != nil || info.Mode() != 0o555 {
		t.Errorf("got %v, %v", info, err)
	}
	w.holds("../store", "one\n")
}
