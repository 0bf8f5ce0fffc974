//go:build unix

package workspace

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// indexAfter runs a script on a commit of three files, a link and a submodule. It returns the index and the commit's tree.
func indexAfter(t testing.TB, script string) (index []byte, tree string) {
	cmd := exec.Command("sh", "-ec", `git init -q; mkdir a; touch a/b a.b é; ln -s a link; git add .
		git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,sub
		git -c user.name=A -c user.email=a@example.com commit -qm Start; git rev-parse HEAD^{tree}; `+script)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	printed, err := cmd.Output()
	if err == nil {
		index, err = os.ReadFile(filepath.Join(cmd.Dir, ".git", "index"))
	}
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return index, strings.TrimSpace(string(printed))
}

func parseIndex(index []byte) (Listing, string) {
	return readIndex(bufio.NewReader(bytes.NewReader(index)), len(index), 20)
}

func TestTheIndexStandsForATreeOnlyWhileItHoldsThat(t *testing.T) {
	t.Parallel()
	for script, holds := range map[string]bool{
		"true":              true,
		"rm a/b; touch new": true,
		"git update-index --skip-worktree a.b; git write-tree >.git/tree": true,
		"touch new; git add new":                   false,
		"touch new; git add -N new":                false,
		"git mv a.b c.d":                           false,
		"git update-index --index-version 4":       false,
		"git update-index --split-index":           false,
		"git sparse-checkout set --sparse-index x": false,
	} {
		index, want := indexAfter(t, script)
		l, tree := parseIndex(index)
		if !holds {
			want = ""
		}
		if tree != want || holds && fmt.Sprint(l.Files, l.Links, l.Submodules) != "[a.b a/b é] [link] [sub]" {
			t.Errorf("after %s: got the tree %q with %q, %q and %q, want %q", script, tree, l.Files, l.Links, l.Submodules, want)
		}
	}
}

func FuzzIndex(f *testing.F) {
	index, _ := indexAfter(f, "true")
	f.Add(index)
	f.Add(index[:len(index)/2])
	f.Fuzz(func(t *testing.T, index []byte) {
		l, tree := parseIndex(index)
		for _, path := range l.Paths() {
			if !bytes.Contains(index, []byte(path)) || tree != "" && len(tree) != 40 {
				t.Errorf("got the path %q and the tree %q", path, tree)
			}
		}
	})
}
