package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"gh-factory/runtime/tempdir"
)

// Commit describes a commit to be made from a patch.
type Commit struct {
	Parent string
	Patch  []byte
	// Tree is what the patch must produce.
	Tree    string
	Message string
}

// CreateBranch makes the commit and a new branch at it, and leaves the index,
// the work tree and HEAD alone. A branch that holds this very change already is no error.
func (c *Clone) CreateBranch(ctx context.Context, name string, commit Commit) (string, error) {
	ref := "refs/heads/" + name
	if strings.HasPrefix(name, "-") || name == "HEAD" || c.git.run(ctx, "check-ref-format", ref) != nil {
		return "", fmt.Errorf("%q is not a valid branch name: choose another with --branch", name)
	}
	if sha, err := c.git.text(ctx, "rev-parse", "--verify", "--quiet", ref); err == nil {
		if held, _ := c.git.text(ctx, "rev-parse", sha+"^{tree}", sha+"^"); held == commit.Tree+"\n"+commit.Parent {
			return sha, nil
		}
		return "", fmt.Errorf("branch %s already exists: choose another with --branch", name)
	}
	if err := c.requireFiles(ctx, commit.Parent); err != nil {
		return "", err
	}
	scratch, err := tempdir.New("index")
	if err != nil {
		return "", err
	}
	defer scratch.Remove() //nolint:errcheck // The next sweep tries again.
	if err := c.git.rebuild(ctx, filepath.Join(scratch.Path, "index"), commit.Parent, commit.Patch, commit.Tree); err != nil {
		return "", fmt.Errorf("apply the patch to %.12s: %w", commit.Parent, err)
	}
	committer := c.git.withIdentity(ctx)
	sha, err := committer.feed(ctx, commit.Message, "commit-tree", "-p", commit.Parent, commit.Tree)
	if err != nil {
		return "", err
	}
	// The empty old value makes git refuse a branch that appeared meanwhile.
	if err := committer.run(ctx, "update-ref", "-m", "gh factory apply", ref, sha, ""); err != nil {
		return "", fmt.Errorf("cannot create branch %s (%w): choose another with --branch", name, err)
	}
	return sha, nil
}

// Branches lists the local branches of the repository at dir.
func Branches(ctx context.Context, dir string, environ []string) ([]string, error) {
	g, err := userGit(dir, environ)
	if err != nil {
		return nil, err
	}
	out, err := g.text(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	return strings.Split(out, "\n"), err
}
