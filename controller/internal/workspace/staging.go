package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Staging is a bare repository of the controller's, through which all fetches and
// pushes go, so that the user's clone gains no ref and no object.
type Staging struct {
	// Clone is the user's clone, able to read what the staging repository holds.
	Clone *Clone

	dir     string
	git     git
	user    git
	environ []string
}

// OpenStaging makes a staging repository in dir, or adopts the one that is there.
func OpenStaging(ctx context.Context, clone *Clone, dir string, environ []string) (*Staging, error) {
	r := &Staging{dir: dir, git: clone.git.isolated(dir).with("GIT_DIR=" + dir), user: clone.git, environ: environ}
	alternates := filepath.Join(dir, "objects", "info", "alternates")
	if _, err := os.Stat(alternates); err != nil {
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
			return nil, err
		}
		if err := r.git.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+clone.objectFormat); err != nil {
			return nil, err
		}
		shallow, err := os.ReadFile(filepath.Join(clone.GitDir, "shallow"))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "shallow"), shallow, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	seeing := *clone
	seeing.store = dir
	// The quotes keep a colon in the path from splitting it.
	seeing.git = clone.git.with(fmt.Sprintf("GIT_ALTERNATE_OBJECT_DIRECTORIES=%q", filepath.Join(dir, "objects")))
	r.Clone = &seeing
	return r, errors.Join(removeLocks(dir), os.WriteFile(alternates, []byte(filepath.Join(clone.GitDir, "objects")+"\n"), 0o600))
}

// Fetch brings a remote's ref, and returns its commit, or "" when the remote has no such ref.
// With deepen, a shallow staging repository gets the whole history.
func (r *Staging) Fetch(ctx context.Context, remote Remote, ref string, deepen bool) (string, error) {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	if deepen && r.Shallow() {
		args = append(args, "--unshallow")
	}
	err := r.fetcher(ctx, remote).run(ctx, append(args, "--end-of-options", upstream, ref)...)
	if gitSaid(err, "couldn't find remote ref") {
		return "", nil
	} else if err != nil {
		return "", err
	}
	sha, err := r.git.text(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	if err != nil {
		return "", err
	}
	if err := r.complete(ctx, remote, sha); err != nil {
		return "", err
	}
	// A ref tells the next fetch what it need not bring again.
	return sha, r.git.run(ctx, "update-ref", "refs/fetched/"+sha, sha)
}

// RefsUnder lists the names of a remote's refs that start with prefix, without it.
func (r *Staging) RefsUnder(ctx context.Context, remote Remote, prefix string) (names []string, _ error) {
	listed, err := r.git.online(ctx, r.user, r.environ, remote).text(ctx, "ls-remote", "--refs", "--", remote.URL, prefix+"*")
	for field := range strings.FieldsSeq(listed) {
		if name, ok := strings.CutPrefix(field, prefix); ok {
			names = append(names, name)
		}
	}
	return names, err
}

// Shallow reports whether history is missing.
func (r *Staging) Shallow() bool {
	_, err := os.Stat(filepath.Join(r.dir, "shallow"))
	return err == nil
}

// Push moves a remote's ref forward to commit, or returns ErrBehind. It never forces.
func (r *Staging) Push(ctx context.Context, remote Remote, commit, ref string) error {
	if !r.Has(ctx, commit) {
		return fmt.Errorf("there is no commit %q to push", commit)
	}
	err := r.git.online(ctx, r.user, r.environ, remote).run(ctx, "push", "--quiet", "--end-of-options", remote.URL, commit+":"+ref)
	if gitSaid(err, "(fetch first)", "(non-fast-forward)", "cannot lock ref", "(failed to update ref)", "(incorrect old value provided)") {
		return fmt.Errorf("%w: %w", ErrBehind, err)
	}
	return err
}
