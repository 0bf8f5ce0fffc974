package workspace_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"gh-factory/controller/internal/workspace"
	wt "gh-factory/controller/internal/workspace/workspacetest"
)

const poem = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n"

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	// checkedOut is how files differ from what was written, once git has converted them.
	for name, c := range map[string]struct{ base, edit, checkedOut wt.Files }{
		"nothing":        {base: wt.Files{"a": "1"}},
		"empty base":     {edit: wt.Files{"a": "", "b": "no newline"}},
		"same size":      {base: wt.Files{"a": "1\n"}, edit: wt.Files{"a": "2\n"}},
		"all deleted":    {base: wt.Files{"a": "1\n", "d/b": ""}, edit: wt.Files{"a": wt.Gone, "d/b": wt.Gone}},
		"renames":        {base: wt.Files{"a": poem, "b": "x\n"}, edit: wt.Files{"a": wt.Gone, "d/a": poem + "nine\n", "b": wt.Gone, "c": "x\n"}},
		"binary":         {base: wt.Files{"a": "\x00\x01"}, edit: wt.Files{"a": "\x00\xff", "b": "\x89PNG\x00", "latin1": "caf\xe9\n"}},
		"modes":          {base: wt.Files{"a": "1", "b": wt.Executable + "2"}, edit: wt.Files{"a": wt.Executable + "1", "b": "2"}},
		"symlinks":       {base: wt.Files{"a": "1", "b": wt.Link + "a", "c": wt.Link + "a"}, edit: wt.Files{"a": wt.Link + "b", "b": "2", "c": wt.Link + "nowhere"}},
		"file to folder": {base: wt.Files{"a": poem, "l": wt.Link + "a"}, edit: wt.Files{"a": wt.Gone, "a/b": poem, "l": wt.Gone, "l/c": "1"}},
		"folder to file": {base: wt.Files{"a/b": poem, "l/c": "1", "m/c": "2"}, edit: wt.Files{"a": poem, "l": wt.Link + "m"}},
		"names": {
			base: wt.Files{"a b.txt": "1\n", "é/日本語": poem, `"q`: "1\n", "new\nline": "1\n"},
			edit: wt.Files{"a b.txt": "2\n", "é/日本語": wt.Gone, "ü ñ ": poem, `"q`: "2\n", "new\nline": "2\n", "-rf": "3", ":(top)*": "4", "t\tb\\": "5"},
		},
		"CRLF as it is": {base: wt.Files{"a": "1\r\n2\r\n"}, edit: wt.Files{"a": "1\r\n3 \r\n", "b": "\ufeff4\r\n"}},
		"CRLF by attribute": {
			base: wt.Files{".gitattributes": "*.bat eol=crlf\n*.sh eol=lf\n", "a.bat": "1\r\n", "same.bat": "1\r\n"},
			edit: wt.Files{"a.bat": "1\r\n2\r\n", "b.bat": "3\n", "c.sh": "4\r\n"}, checkedOut: wt.Files{"b.bat": "3\r\n", "c.sh": "4\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, dir, model := t.Context(), wt.Repository(t, c.base), t.TempDir()
			for _, files := range []wt.Files{c.base, c.edit, c.checkedOut} {
				wt.Write(t, model, files)
			}
			clone, w := wt.Open(t, dir)
			tree := wt.Edit(t, w, c.edit)
			commit := commitOf(t, w, tree)
			same(t, tree, wt.Must(w.BaseWith(ctx, wt.Must(w.Changes(ctx, w.BaseTree, tree)))))

			_, elsewhere := wt.Open(t, dir)
			same(t, c.edit == nil, elsewhere.HasTree(ctx, tree) && name != "all deleted")
			wt.Check(t, elsewhere.Rebuild(ctx, commit.Patch, tree))
			for _, w := range []*workspace.Workspace{w, elsewhere} {
				wt.Check(t, w.Scrub(ctx, tree, nil))
				same(t, wt.Read(t, model), wt.Read(t, w.Dir))
				same(t, "", wt.Git(t, w.Dir, "status", "--porcelain"))
				same(t, tree, wt.Edit(t, w, nil))
			}
			same(t, tree, wt.Git(t, dir, "rev-parse", wt.Must(clone.CreateBranch(ctx, "fix", commit))+"^{tree}"))

			wt.Check(t, w.Checkout(ctx, w.BaseTree, nil))
			want := wt.Files{}
			maps.Copy(want, c.base)
			same(t, want, wt.Read(t, w.Dir))
		})
	}
}

func TestFileCommittedBeforeItsAttributeIsNoChange(t *testing.T) {
	t.Parallel()
	old := wt.Files{"old.txt": "1\r\n", "\"odd\n\\.txt": "2\r\n"}
	dir := wt.Repository(t, old)
	wt.Write(t, dir, wt.Files{".gitattributes": "* text\n"})
	wt.Git(t, dir, "add", ".gitattributes")
	wt.Git(t, dir, "commit", "--message=Normalize from now on")
	_, w := wt.Open(t, dir)
	same(t, w.BaseTree, wt.Edit(t, w, old))
}

func TestChangesAndHunks(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	_, w := wt.Open(t, wt.Repository(t, wt.Files{"edited": poem, "gone": "x\n", "moved": strings.ToUpper(poem), "mode": "m", "binary": "\x00\n"}))
	tree := wt.Edit(t, w, wt.Files{
		"edited": "one\n++ b/x\n@@ -1 +9 @@\nthree\nfour\nsix\nseven\neight\n", "gone": wt.Gone, "new": "a\nb\n", "binary": "\x00\nhidden\n",
		"moved": wt.Gone, "renamed": strings.ToUpper(poem) + "NINE\n", "mode": wt.Executable + "m",
	})
	changes, got := wt.Must(w.Changes(ctx, w.BaseTree, tree)), map[string]string{}
	for _, change := range changes {
		wt.Write(t, w.Dir, wt.Files{change.Blob: "a file that is named like an object"})
		got[change.Path] = fmt.Sprint(change.Mode, " ", change.Added, wt.Must(w.Hunks(ctx, change)))
	}
	same(t, map[string]string{
		"binary": "100644 false [{2 [hidden] 0}]", "edited": "100644 false [{2 [++ b/x @@ -1 +9 @@] 1} {5 [] 1}]",
		"gone": "000000 false []", "mode": "100755 false []", "moved": "000000 false []",
		"new": "100644 true [{1 [a b] 0}]", "renamed": "100644 true [{9 [NINE] 0}]",
	}, got)
	same(t, changes[:2], wt.Must(w.Changes(ctx, w.BaseTree, wt.Must(w.BaseWith(ctx, changes[:2])))))

	size := len(wt.Must(w.Patch(ctx, tree, roomy)))
	wt.Must(w.Patch(ctx, tree, size))
	if _, err := w.Patch(ctx, tree, size-1); !errors.Is(err, workspace.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestDiffCannotBeHiddenByAttributes(t *testing.T) {
	t.Parallel()
	_, w := wt.Open(t, wt.Repository(t, nil))
	tree := wt.Edit(t, w, wt.Files{".gitattributes": "* binary\n", "[é].go": "shown\n", "é.go": "other\n"})
	diff := wt.Must(w.Diff(t.Context(), w.BaseTree, tree, "[é].go"))
	if !strings.HasSuffix(diff, "+++ b/[é].go\n@@ -0,0 +1 @@\n+shown") || strings.Contains(diff, "other") {
		t.Error(diff)
	}
}
