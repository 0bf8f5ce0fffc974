package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Clone is the user's repository. Only CreateBranch writes to it.
type Clone struct {
	// Root is the top of the user's checkout.
	Root string
	// GitDir is shared by all of the clone's linked worktrees.
	GitDir       string
	objectFormat string
	// store is the git directory whose objects and depth a workspace takes: GitDir, or a staging repository.
	store   string
	partial bool
	git     git
}

func userGit(dir string, environ []string) (git, error) {
	path, err := exec.LookPath("git")
	if err != nil {
		return git{}, errors.New("git is not on PATH: install git 2.38 or later")
	}
	env := keepEnv(environ, "PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "SYSTEMROOT", "EMAIL", "SUDO_UID",
		"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES",
		"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL")
	return git{
		path: path, dir: dir,
		env: append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1",
			// A partial clone must not fetch what it lacks. An older git knows only the second.
			"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="),
		// A split index would leave a part of any scratch index in the user's git directory.
		flags: []string{"-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull},
	}, nil
}

// OpenClone finds the repository that holds dir.
func OpenClone(ctx context.Context, dir string, environ []string) (*Clone, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder: give --repo the path of a clone", dir)
	}
	g, err := userGit(dir, environ)
	if err != nil {
		return nil, err
	}
	out, err := g.text(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-object-format")
	if gitSaid(err, "not a git repository") {
		return nil, fmt.Errorf("%s is not a git repository: run this inside a clone, or name one with --repo", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the repository at %s: %w", dir, err)
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 3 {
		return nil, fmt.Errorf("git described %s as %q: install git 2.38 or later", dir, out)
	}
	g.dir = lines[0]
	return &Clone{Root: lines[0], GitDir: lines[1], store: lines[1], objectFormat: lines[2], partial: isPartial(filepath.Join(lines[1], "objects")), git: g}, nil
}

// Resolve returns the commit that ref names.
func (c *Clone) Resolve(ctx context.Context, ref string) (string, error) {
	sha, err := c.git.text(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if _, unknown := errors.AsType[*gitError](err); !unknown && !strings.HasPrefix(sha, "^") {
		return sha, err
	}
	// A mirror has the remote's branches only under this name.
	if sha, err := c.git.text(ctx, "rev-parse", "--verify", "--quiet", "refs/remotes/origin/"+ref+"^{commit}"); err == nil && ref != "HEAD" {
		return sha, nil
	}
	if ref == "HEAD" {
		return "", fmt.Errorf("%s has no commit yet: make a first commit, then run again", c.Root)
	}
	return "", fmt.Errorf("unknown base %q in %s: give --base a branch, tag or commit, and git fetch it first if it is remote", ref, c.Root)
}

// FirstCommit is where a commit's history begins. It is empty in a shallow clone, which cannot tell.
func (c *Clone) FirstCommit(ctx context.Context, commit string) (string, error) {
	if shallow, err := c.git.text(ctx, "rev-parse", "--is-shallow-repository"); err != nil || shallow == "true" {
		return "", err
	}
	return c.git.text(ctx, "rev-list", "--first-parent", "--max-parents=0", "--end-of-options", commit)
}

// HasUncommittedChanges counts untracked files too.
func (c *Clone) HasUncommittedChanges(ctx context.Context) (bool, error) {
	out, err := c.git.text(ctx, "status", "--porcelain", "--no-renames", "--ignore-submodules=dirty")
	return out != "", err
}

// ReadFile returns a file as committed, or nil when the commit has none.
func (c *Clone) ReadFile(ctx context.Context, commit, path string, limit int) ([]byte, error) {
	if err := c.requireFiles(ctx, commit); err != nil {
		return nil, err
	}
	return c.git.readFile(ctx, commit, path, limit)
}
