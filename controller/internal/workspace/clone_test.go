package workspace_test

import (
	"bytes"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gh-factory/controller/internal/workspace"
	wt "gh-factory/controller/internal/workspace/workspacetest"
)

const roomy = 1 << 20

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func commitOf(t *testing.T, w *workspace.Workspace, tree string) workspace.Commit {
	t.Helper()
	return workspace.Commit{Parent: w.Base, Tree: tree, Patch: wt.Must(w.Patch(t.Context(), tree, roomy)), Message: "Fix it\n\n# Why\n"}
}

func TestBadInputNamesItsCause(t *testing.T) {
	t.Parallel()
	ctx, empty := t.Context(), t.TempDir()
	environ := append(wt.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(empty))
	_, err := workspace.OpenClone(ctx, filepath.Join(empty, "missing"), environ)
	wantError(t, err, "is not a folder")
	_, err = workspace.OpenClone(ctx, empty, environ)
	wantError(t, err, "is not a git repository")
	wt.Git(t, empty, "init")
	_, err = wt.Must(workspace.OpenClone(ctx, empty, environ)).Resolve(ctx, "HEAD")
	wantError(t, err, "no commit yet")

	clone, w := wt.Open(t, wt.Repository(t, wt.Files{"a": "1"}))
	for _, ref := range []string{"nope", "", "--all", "^main", "main..main", w.BaseTree} {
		_, err = clone.Resolve(ctx, ref)
		wantError(t, err, "unknown base")
	}
	_, err = workspace.Open(ctx, clone, t.TempDir(), strings.Repeat("1", 40))
	wantError(t, err, "fetch it again")
}

func TestCloneIsUntouched(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), wt.Repository(t, wt.Files{"a": "1\n", "src/b": "2\n"})
	same(t, false, wt.Must(wt.Must(workspace.OpenClone(ctx, dir, wt.Environ())).HasUncommittedChanges(ctx)))
	wt.Write(t, dir, wt.Files{"a": "staged\n", "src/b": "2\n", "untracked": "3\n"})
	wt.Git(t, dir, "add", "a")
	wt.Git(t, dir, "config", "core.splitIndex", "true")
	before := wt.Read(t, dir)

	clone, w := wt.Open(t, filepath.Join(dir, "src"))
	same(t, dir, clone.Root)
	same(t, true, wt.Must(clone.HasUncommittedChanges(ctx)))
	same(t, wt.Files{"a": "1\n", "src/b": "2\n"}, wt.Read(t, w.Dir))
	tree := wt.Edit(t, w, wt.Files{"a": "changed\n"})
	wt.Check(t, w.Scrub(ctx, tree, nil))
	same(t, before, wt.Read(t, dir))

	wt.Must(clone.CreateBranch(ctx, "fix", commitOf(t, w, tree)))
	after := wt.Read(t, dir)
	for name := range after {
		if _, old := before[name]; !old && (strings.HasPrefix(name, ".git/objects/") || strings.HasSuffix(name, "refs/heads/fix")) {
			delete(after, name)
		}
	}
	same(t, before, after)
}

func TestKindsOfClone(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]func(origin, dir string) []string{
		"shallow":         func(origin, dir string) []string { return []string{"clone", "--depth=1", "file://" + origin, dir} },
		"borrowed":        func(origin, dir string) []string { return []string{"clone", "--shared", origin, dir} },
		"sparse":          func(origin, dir string) []string { return []string{"clone", "--sparse", origin, dir} },
		"linked worktree": func(_, dir string) []string { return []string{"worktree", "add", "--detach", dir} },
	} {
		for _, format := range []string{"sha1", "sha256"} {
			t.Run(name+" "+format, func(t *testing.T) {
				t.Parallel()
				origin, dir := wt.Repository(t, nil, "--object-format="+format), filepath.Join(t.TempDir(), "my clône")
				wt.Commit(t, origin, wt.Files{"src/a": "1\n"})
				wt.Git(t, origin, "tag", "--annotate", "--message=One", "v1")
				wt.Git(t, origin, command(origin, dir)...)
				clone, w := wt.Open(t, dir)
				same(t, "v1", wt.Git(t, w.Dir, "describe", "--dirty"))
				same(t, wt.Git(t, dir, "log", "--format=%H"), wt.Git(t, w.Dir, "log", "--format=%H"))
				same(t, name == "borrowed" || name == "linked worktree", w.GitPaths[len(w.GitPaths)-1] == filepath.Join(origin, ".git", "objects"))

				wt.Must(clone.CreateBranch(t.Context(), "fix", commitOf(t, w, wt.Edit(t, w, wt.Files{"src/a": "2\n"}))))
				same(t, "2", wt.Git(t, dir, "show", "fix:src/a"))
			})
		}
	}
}

func TestPartialCloneNamesItsCause(t *testing.T) {
	t.Parallel()
	ctx, origin, dir := t.Context(), wt.Repository(t, wt.Files{"a": "old"}), t.TempDir()
	wt.Commit(t, origin, wt.Files{"a": "new"})
	wt.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	wt.Git(t, origin, "clone", "--filter=blob:none", "file://"+origin, dir)
	clone, w := wt.Open(t, dir)
	same(t, wt.Files{"a": "new"}, wt.Read(t, w.Dir))
	before, old := wt.Read(t, dir), wt.Must(clone.Resolve(ctx, "HEAD^"))
	_, err := workspace.Open(ctx, clone, t.TempDir(), old)
	wantError(t, err, "partial clone")
	_, err = clone.ReadFile(ctx, old, "a", roomy)
	wantError(t, err, "partial clone")
	wantError(t, w.Scrub(ctx, wt.Git(t, dir, "rev-parse", old+"^{tree}"), nil), "partial clone")
	same(t, before, wt.Read(t, dir))
}

func TestReadFile(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), wt.Repository(t, wt.Files{
		"a é.txt": "text\r\n\n", "empty": "", "d/in": wt.Link + "../a é.txt", "out": wt.Link + "../x", "loop": wt.Link + "loop",
	})
	// A workspace has no replacements, so the clone must be read without them too.
	wt.Git(t, dir, "replace", "HEAD:a é.txt", "HEAD:empty")
	clone, w := wt.Open(t, dir)
	text := []byte("text\r\n\n")
	for path, want := range map[string][]byte{"a é.txt": text, "d/in": text, "empty": {}, "out": nil, "loop": nil, "d": nil, "missing": nil} {
		same(t, want, wt.Must(clone.ReadFile(ctx, w.Base, path, len(text))))
		same(t, want, wt.Must(w.ReadFile(ctx, w.BaseTree, path, math.MaxInt)))
	}
	if _, err := clone.ReadFile(ctx, w.Base, "d/in", len(text)-1); !errors.Is(err, workspace.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
	_, err := clone.ReadFile(ctx, w.Base, "empty\nother", roomy)
	wantError(t, err, "line break")
}

func TestCreateBranch(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), wt.Repository(t, wt.Files{"a": "1\n"})
	wt.Git(t, dir, "config", "user.useConfigOnly", "true")
	wt.Git(t, dir, "config", "apply.whitespace", "fix")
	clone, w := wt.Open(t, dir)
	commit := commitOf(t, w, wt.Edit(t, w, wt.Files{"a": "two  \n"}))

	sha := wt.Must(clone.CreateBranch(ctx, "fix/é", commit))
	same(t, strings.Join([]string{sha, commit.Tree, w.Base, "gh-factory", "Fix it\n\n# Why"}, " "), wt.Git(t, dir, "log", "-1", "--format=%H %T %P %an %B", "fix/é"))
	same(t, sha, wt.Must(clone.CreateBranch(ctx, "fix/é", commit)))

	for name, words := range map[string]string{
		"main": "already exists", "fix": "--branch", "main/x": "--branch",
		"-f": "not a valid", "HEAD": "not a valid", "a b": "not a valid", "": "not a valid", "../x": "not a valid",
	} {
		_, err := clone.CreateBranch(ctx, name, commit)
		wantError(t, err, words)
	}
	edited := commit
	edited.Patch = bytes.Replace(commit.Patch, []byte("two"), []byte("six"), 1)
	_, err := clone.CreateBranch(ctx, "edited", edited)
	wantError(t, err, "edited after the run")
	wantError(t, w.Rebuild(ctx, edited.Patch, edited.Tree), "edited after the run")
	same(t, "fix/é\n* main", wt.Git(t, dir, "branch"))

	for branch, c := range map[string]struct {
		env  []string
		want string
	}{
		"whole": {[]string{"GIT_AUTHOR_NAME=Me", "GIT_AUTHOR_EMAIL=me@example.invalid"}, "Me"},
		"half":  {nil, "gh-factory"},
	} {
		environ := append(append(wt.Environ(), "GIT_COMMITTER_NAME=Me", "GIT_COMMITTER_EMAIL=me@example.invalid"), c.env...)
		_, err := wt.Must(workspace.OpenClone(ctx, dir, environ)).CreateBranch(ctx, branch, commit)
		wt.Check(t, err)
		same(t, c.want, wt.Git(t, dir, "log", "-1", "--format=%an", branch))
	}
}
