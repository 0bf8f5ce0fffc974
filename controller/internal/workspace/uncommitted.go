package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// WorkingTree stores the clone's files as they are now, with those that are untracked and not ignored. The clone gains nothing.
func (r *Staging) WorkingTree(ctx context.Context) (string, error) {
	// A copy of the index knows which files a sparse checkout leaves out, and which need not be read again.
	own, err := r.user.text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return "", err
	}
	index := filepath.Join(r.dir, "working-index")
	info, err := os.Stat(own)
	if err == nil {
		content, readErr := os.ReadFile(own)
		// By the index's own time, git knows of the files that were edited just as it was written.
		err = errors.Join(readErr, os.WriteFile(index, content, 0o600), os.Chtimes(index, info.ModTime(), info.ModTime()))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	g := r.user.with("GIT_INDEX_FILE="+index, "GIT_OBJECT_DIRECTORY="+filepath.Join(r.dir, "objects"))
	if err := g.run(ctx, "add", "--all"); err != nil {
		return "", fmt.Errorf("read your uncommitted work: %w\nMove or ignore what git cannot add, or commit your work and give --base", err)
	}
	return g.text(ctx, "write-tree")
}

// DefaultBranch is the remote's, or else the first of the usual names that exists. It is empty when there is none.
func (c *Clone) DefaultBranch(ctx context.Context) string {
	for _, ref := range []string{"upstream/HEAD", "origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk"} {
		if name, err := c.git.text(ctx, "rev-parse", "--verify", "--quiet", "--abbrev-ref", ref); err == nil && name != "" {
			return name
		}
	}
	return ""
}

// IsBranch reports whether name is that of a local or remote branch.
func (c *Clone) IsBranch(ctx context.Context, name string) bool {
	return c.git.run(ctx, "show-ref", "--verify", "--quiet", "refs/heads/"+name) == nil || c.git.run(ctx, "show-ref", "--verify", "--quiet", "refs/remotes/"+name) == nil
}
