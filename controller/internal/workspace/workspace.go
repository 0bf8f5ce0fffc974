package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Workspace is a work tree whose git directory belongs to the controller. It
// borrows the clone's objects and none of its config, hooks or refs, so nothing
// written in the work tree can make git run a program.
type Workspace struct {
	// Dir is the work tree.
	Dir string
	// Base is the commit that the work starts from, and BaseTree its tree.
	Base, BaseTree string
	// GitPaths are the folders that read-only git needs, the git directory first.
	GitPaths []string

	clone  *Clone
	gitDir string
	git    git
	views  []*View
	// usual is the view that commands get, or nil for the git directory itself.
	usual *View
	// facts are git's answers about objects, by the arguments.
	facts sync.Map
}

// Open makes a workspace in dir, or adopts the one that is there. Its files are
// undefined until Checkout or Scrub.
func Open(ctx context.Context, clone *Clone, dir, base string) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: filepath.Join(dir, "tree"), Base: base, clone: clone, gitDir: filepath.Join(dir, "git")}
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return nil, err
	}
	w.git = clone.git.isolated(w.Dir).with("GIT_DIR="+w.gitDir, "GIT_WORK_TREE="+w.Dir)
	if err := w.initGitDir(ctx, clone); err != nil {
		return nil, fmt.Errorf("prepare the workspace: %w", err)
	}
	w.BaseTree, err = w.git.text(ctx, "rev-parse", "--verify", base+"^{tree}")
	if _, unknown := errors.AsType[*gitError](err); unknown {
		return nil, fmt.Errorf("the base commit %.12s is no longer in %s: fetch it again", base, clone.Root)
	} else if err != nil {
		return nil, err
	}
	if err := clone.requireFiles(ctx, base); err != nil {
		return nil, err
	}
	w.GitPaths = append([]string{w.gitDir}, objectDirs(filepath.Join(clone.store, "objects"), 0)...)
	return w, nil
}

func (w *Workspace) initGitDir(ctx context.Context, clone *Clone) error {
	if err := removeLocks(w.gitDir); err != nil {
		return err
	}
	if err := w.git.run(ctx, "init", "--quiet", "--template=", "--object-format="+clone.objectFormat); err != nil {
		return err
	}
	tags, err := clone.git.text(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return err
	}
	shallow, err := os.ReadFile(filepath.Join(clone.store, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for name, content := range map[string]string{
		"objects/info/alternates": filepath.Join(clone.store, "objects"),
		// Tags are for builds that call git describe.
		"packed-refs": tags,
		"shallow":     strings.TrimSpace(string(shallow)),
		// A change must not hide from its reviewer by marking files as binary.
		"info/attributes": "* !diff",
	} {
		path := filepath.Join(w.gitDir, name)
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		if content == "" {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content+"\n"), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// objectDirs follows a store's alternates, to git's own depth limit.
func objectDirs(dir string, depth int) []string {
	const maxDepth = 5
	dirs := []string{dir}
	alternates, err := os.ReadFile(filepath.Join(dir, "info", "alternates"))
	if err != nil || depth == maxDepth {
		return dirs
	}
	for line := range strings.Lines(string(alternates)) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if !filepath.IsAbs(line) {
			line = filepath.Join(dir, line)
		}
		dirs = append(dirs, objectDirs(line, depth+1)...)
	}
	return dirs
}

// Files lists the work tree's tracked files, and its untracked ones that are not ignored.
func (w *Workspace) Files(ctx context.Context) ([]string, error) {
	return w.git.fields(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
}

// IgnoredBy names the rule that keeps an untracked file out, as FILE:LINE: PATTERN. It is empty when there is none, or git cannot tell.
func (w *Workspace) IgnoredBy(ctx context.Context, file string) string {
	// The command takes no other setting for its paths, and ./ keeps a name from being taken for one.
	out, _ := w.git.with("GIT_LITERAL_PATHSPECS=0").feed(ctx, "./"+file+"\x00", "check-ignore", "--verbose", "-z", "--stdin")
	if rule := strings.Split(out, "\x00"); len(rule) > 3 && !strings.HasPrefix(rule[2], "!") {
		return rule[0] + ":" + rule[1] + ": " + rule[2]
	}
	return ""
}

// NewFiles lists untracked files that are not ignored. A nested repository is one entry that ends in a slash.
func (w *Workspace) NewFiles(ctx context.Context) ([]string, error) {
	return w.git.fields(ctx, "ls-files", "-z", "--others", "--exclude-standard")
}

// DeletedFiles lists tracked files that are gone from the work tree.
func (w *Workspace) DeletedFiles(ctx context.Context) ([]string, error) {
	return w.git.fields(ctx, "ls-files", "-z", "--deleted")
}

// Untracked lists all that git does not track, ignored or not. A wholly untracked
// folder is one entry. It needs an earlier Checkout or Scrub.
func (w *Workspace) Untracked(ctx context.Context) ([]string, error) {
	paths, err := w.git.fields(ctx, "ls-files", "-z", "--others", "--directory")
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/")
	}
	overlooked, err := w.overlooked(ctx, "HEAD")
	return append(paths, overlooked...), err
}
