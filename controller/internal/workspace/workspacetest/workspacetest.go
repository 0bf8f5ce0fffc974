// Package workspacetest makes real git repositories and workspaces for tests.
package workspacetest

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/testenv"
)

// Files maps slash paths to their content.
type Files map[string]string

// Content that starts with one of these marks is not a plain file.
const (
	Link       = "<link>"
	Executable = "<executable>"
	Gone       = "<gone>"
)

// Must returns v, and panics on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Environ is an environment without the developer's git settings.
func Environ() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
}

// Git runs git as a user would, and returns its trimmed output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "git", "apt-get install git"),
		append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Dir, cmd.Env = dir, Environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write puts files in dir, each in place of whatever has its name.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path, content := filepath.Join(dir, name), files[name]
		Check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.RemoveAll(path)))
		if target, ok := strings.CutPrefix(content, Link); ok {
			Check(t, os.Symlink(target, path))
		} else if script, ok := strings.CutPrefix(content, Executable); ok {
			Check(t, os.WriteFile(path, []byte(script), 0o755))
		} else if content != Gone {
			Check(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// Read returns all that dir holds, but for a .git file at its top.
func Read(t testing.TB, dir string) Files {
	t.Helper()
	files := Files{}
	Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == ".git" {
			return err
		}
		switch path, mode := filepath.Join(dir, name), Must(entry.Info()).Mode(); {
		case mode&fs.ModeSymlink != 0:
			files[name] = Link + Must(os.Readlink(path))
		case mode&0o100 != 0:
			files[name] = Executable + string(Must(os.ReadFile(path)))
		default:
			files[name] = string(Must(os.ReadFile(path)))
		}
		return nil
	}))
	return files
}

// Repository returns a new clone with the files as its one commit, on main.
func Repository(t testing.TB, files Files, initFlags ...string) string {
	t.Helper()
	dir := Must(filepath.EvalSymlinks(t.TempDir()))
	Git(t, dir, append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, initFlags...)...)
	Commit(t, dir, files)
	return dir
}

// Commit writes the files and commits all that dir holds.
func Commit(t testing.TB, dir string, files Files) {
	t.Helper()
	Write(t, dir, files)
	Git(t, dir, "add", "--all")
	Git(t, dir, "commit", "--quiet", "--allow-empty", "--message=Change")
}

// Open returns the clone in dir, and a new workspace with its HEAD checked out.
func Open(t testing.TB, dir string) (*workspace.Clone, *workspace.Workspace) {
	t.Helper()
	ctx := t.Context()
	clone := Must(workspace.OpenClone(ctx, dir, Environ()))
	w := Must(workspace.Open(ctx, clone, t.TempDir(), Must(clone.Resolve(ctx, "HEAD"))))
	Check(t, w.Scrub(ctx, w.BaseTree, nil))
	return clone, w
}

// Edit writes the files in the work tree, and returns its snapshot with every new file.
func Edit(t testing.TB, w *workspace.Workspace, files Files) (tree string) {
	t.Helper()
	Write(t, w.Dir, files)
	tree, err := w.Snapshot(t.Context(), Must(w.NewFiles(t.Context())))
	Check(t, err)
	return tree
}
