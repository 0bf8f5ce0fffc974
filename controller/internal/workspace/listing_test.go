//go:build unix

package workspace_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gh-factory/controller/internal/workspace"
	wt "gh-factory/controller/internal/workspace/workspacetest"
)

func TestListAgreesWithGit(t *testing.T) {
	t.Parallel()
	files := wt.Files{"a.b": "", "a/b c/é": "long enough\n", "a0": "x", "line\nbreak": ""}
	// A level this wide is shared among processes.
	for i := range 1100 {
		files[fmt.Sprintf("wide/%d/f", i)] = ""
	}
	for _, format := range []string{"sha1", "sha256"} {
		dir := wt.Repository(t, files, "--object-format="+format)
		wt.Check(t, os.Symlink("a0", filepath.Join(dir, "link")))
		wt.Commit(t, dir, nil)
		clone, w := wt.Open(t, dir)
		listing := wt.Must(clone.List(t.Context(), w.Base))
		defer listing.Close()
		same(t, names(files), listing.Files)
		same(t, []string{"link"}, listing.Links)

		// The index now holds another commit, so the trees are read.
		wt.Commit(t, dir, wt.Files{"later": ""})
		earlier := wt.Must(clone.List(t.Context(), w.Base))
		defer earlier.Close()
		same(t, names(files), earlier.Files)
		same(t, []string{"link"}, earlier.Links)

		if _, err := listing.Read("a/b c/é", 3); !errors.Is(err, workspace.ErrTooLarge) {
			t.Errorf("got %v for a file past the limit", err)
		}
		for path, want := range map[string]string{"a/b c/é": "long enough\n", "a0": "x", "a": "", "no such 1": ""} {
			same(t, want, string(wt.Must(listing.Read(path, 100))))
		}
		if _, err := w.List(t.Context(), strings.Repeat("1", len(w.Base))); err == nil {
			t.Error("a tree that is not there was listed")
		}
	}
}
