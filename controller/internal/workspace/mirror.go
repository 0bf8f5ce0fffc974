package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Mirror makes or updates a clone of remote in dir, checked out at branch. Several runs may share it.
func Mirror(ctx context.Context, dir string, remote Remote, branch string, environ []string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	defer lock.Close()
	waiting, cancel := context.WithTimeout(ctx, 2*gitTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 100*time.Millisecond); err != nil {
		return err
	}
	user, err := userGit(dir, environ)
	if err != nil {
		return err
	}
	g := user.isolated(dir)
	if err := errors.Join(removeLocks(filepath.Join(dir, ".git")), g.run(ctx, "init", "--quiet", "--template=")); err != nil {
		return err
	}
	if err := g.run(ctx, "config", "remote.origin.url", remote.URL); err != nil {
		return err
	}
	err = g.online(ctx, user, environ, remote).run(ctx, "fetch", "--quiet", "--update-head-ok", "--no-recurse-submodules", "--prune",
		remote.URL, "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
	if err != nil {
		return err
	}
	return g.run(ctx, "checkout", "--quiet", "--force", "--detach", "refs/remotes/origin/"+branch)
}

// removeLocks is for a git directory that nobody else is writing, where only a killed git can have left one.
func removeLocks(gitDir string) error {
	err := filepath.WalkDir(gitDir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == filepath.Join(gitDir, "objects"):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(path, ".lock"):
			return os.Remove(path)
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
