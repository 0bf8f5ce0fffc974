package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// Has reports whether the commit is here.
func (r *Staging) Has(ctx context.Context, commit string) bool {
	return commit != "" && r.git.run(ctx, "cat-file", "-e", "--end-of-options", commit+"^{commit}") == nil
}

// IsBranchName reports whether a branch could have the name.
func (r *Staging) IsBranchName(ctx context.Context, name string) bool {
	return r.git.run(ctx, "check-ref-format", "refs/heads/"+name) == nil
}

// TreeOf returns a commit's tree.
func (r *Staging) TreeOf(ctx context.Context, commit string) (string, error) {
	return r.git.treeOf(ctx, commit)
}

func (g git) treeOf(ctx context.Context, commit string) (string, error) {
	return g.text(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// MergeBase returns the newest commit that both descend from, or "" when none is here.
func (r *Staging) MergeBase(ctx context.Context, a, b string) (string, error) {
	sha, err := r.git.text(ctx, "merge-base", "--end-of-options", a, b)
	if failure, ok := errors.AsType[*gitError](err); ok && failure.stderr == "" {
		return "", nil
	}
	return sha, err
}

// Rebuild stores the tree that the commit's patch makes, which must be the commit's Tree.
func (r *Staging) Rebuild(ctx context.Context, commit Commit) error {
	return r.git.rebuild(ctx, filepath.Join(r.dir, "scratch-index"), commit.Parent, commit.Patch, commit.Tree)
}

// Commit commits tree as the user, and signs it with the user's key if asked.
func (r *Staging) Commit(ctx context.Context, tree, message string, sign bool, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	// The user's git directory gives identity and key, and the staging repository takes the object.
	g := r.user.withIdentity(ctx).with("GIT_OBJECT_DIRECTORY=" + filepath.Join(r.dir, "objects"))
	if sign {
		args[1] = "--gpg-sign"
		g = g.with(keepEnv(r.environ, strings.Fields("GNUPGHOME GPG_TTY SSH_AUTH_SOCK DISPLAY WAYLAND_DISPLAY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS")...)...)
	}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.feed(ctx, message, args...)
}

// Emails returns the addresses that Commit would use.
func (r *Staging) Emails(ctx context.Context) (author, committer string, err error) {
	g := r.user.withIdentity(ctx)
	address := func(variable string) string {
		identity, failed := g.text(ctx, "var", variable)
		err = cmp.Or(err, failed)
		_, identity, _ = strings.Cut(identity, "<")
		identity, _, _ = strings.Cut(identity, ">")
		return identity
	}
	author, committer = address("GIT_AUTHOR_IDENT"), address("GIT_COMMITTER_IDENT")
	return author, committer, err
}

// WorkflowsDiffer reports whether two commits differ in .github/workflows.
func (r *Staging) WorkflowsDiffer(ctx context.Context, a, b string) (bool, error) {
	files, err := r.git.fields(ctx, "diff-tree", "-r", "-z", "--name-only", a, b, "--", ".github/workflows")
	return len(files) > 0, err
}

// ChangedBy lists the files in which a commit differs from its first parent.
func (r *Staging) ChangedBy(ctx context.Context, commit string) ([]string, error) {
	return r.git.fields(ctx, "diff-tree", "-r", "-z", "--name-only", commit+"^", commit)
}

// Stack commits tree on top of parent. The same two always give the same commit, so it need not be kept.
func (r *Staging) Stack(ctx context.Context, parent, tree string) (string, error) {
	const date = "@1000000000 +0000"
	return r.git.with("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).text(ctx, "commit-tree", "-m", "The project so far", "-p", parent, tree)
}

// CommitFile makes a commit that holds one file, on top of parent unless that is empty.
func (r *Staging) CommitFile(ctx context.Context, parent, name string, content []byte, message string) (string, error) {
	blob, err := r.git.feed(ctx, string(content), "hash-object", "-w", "--stdin")
	if err != nil {
		return "", err
	}
	tree, err := r.git.feed(ctx, fmt.Sprintf("100644 blob %s\t%s\n", blob, name), "mktree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	return r.git.feed(ctx, message, args...)
}

// Edit returns a tree or commit's tree with one file as edit leaves it. It does nothing where there is no plain file of that path.
func (r *Staging) Edit(ctx context.Context, tree, path string, edit func(content string) string) (string, error) {
	g := r.git.with("GIT_INDEX_FILE=" + filepath.Join(r.dir, "edit-index"))
	listed, err := g.text(ctx, "--literal-pathspecs", "ls-tree", "--format=%(objectmode)", tree, "--", path)
	if err != nil || listed != "100644" && listed != "100755" {
		return tree, err
	}
	content, err := g.readFile(ctx, tree, path, maxHunkBytes)
	if err != nil {
		return "", err
	}
	blob, err := g.feed(ctx, edit(string(content)), "hash-object", "-w", "--stdin")
	if err = cmp.Or(err, g.run(ctx, "read-tree", tree), g.run(ctx, "update-index", "--cacheinfo", listed+","+blob+","+path)); err != nil {
		return "", err
	}
	return g.text(ctx, "write-tree")
}

// Patch returns what git apply needs to turn one tree or commit into another.
func (r *Staging) Patch(ctx context.Context, from, to string) ([]byte, error) {
	return r.git.limited(ctx, "", maxHunkBytes, "diff-tree", "-r", "--find-renames", "--binary", from, to)
}

var conflictMark = regexp.MustCompile(`(?m)^(<{7,} this-change|>{7,} upstream)\b`)

// HasConflictMarks looks for those that Merge leaves.
func HasConflictMarks(content []byte) bool { return conflictMark.Match(content) }

// Merge joins what two trees or commits changed since a third. The files in conflicts hold marks where they are text.
func (r *Staging) Merge(ctx context.Context, since, ours, theirs string) (tree string, conflicts []string, err error) {
	// Before 2.40, merge-tree takes no merge base, so the three get a history of their own.
	root, err := r.git.text(ctx, "commit-tree", "-m", "since", since+"^{tree}")
	if err != nil {
		return "", nil, err
	}
	for name, side := range map[string]string{"this-change": ours, "upstream": theirs} {
		commit, err := r.git.text(ctx, "commit-tree", "-m", name, "-p", root, side+"^{tree}")
		if err == nil {
			err = r.git.run(ctx, "update-ref", "refs/heads/"+name, commit)
		}
		if err != nil {
			return "", nil, err
		}
	}
	fields, err := r.git.fields(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "this-change", "upstream")
	// A conflict fails the command, which still prints the tree.
	if _, ran := errors.AsType[*gitError](err); len(fields) == 0 || err != nil && !ran {
		return "", nil, fmt.Errorf("merge, which needs git 2.38 or later: %w", err)
	}
	return fields[0], fields[1:], nil
}

// FilesIn names the files that lie directly in a commit's folders. "." is the top.
func (r *Staging) FilesIn(ctx context.Context, commit string, folders ...string) ([]string, error) {
	args := []string{"ls-tree", "-z", "--name-only", commit, "--"}
	for _, folder := range folders {
		args = append(args, folder+"/")
	}
	return r.git.fields(ctx, args...)
}

// LFSFiles lists the files that tree adds or changes and that its attributes give to Git LFS.
func (r *Staging) LFSFiles(ctx context.Context, since, tree string) ([]string, error) {
	changed, err := r.git.text(ctx, "diff-tree", "-r", "-z", "--name-only", "--find-renames=100%", "--diff-filter=AMT", since, tree)
	if err != nil {
		return nil, err
	}
	g := r.git.with("GIT_INDEX_FILE=" + filepath.Join(r.dir, "scratch-index"))
	if err := g.run(ctx, "read-tree", tree); err != nil {
		return nil, err
	}
	out, err := g.feed(ctx, changed, "check-attr", "--cached", "-z", "--stdin", "filter")
	var files []string
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		if fields[2] == "lfs" {
			files = append(files, fields[0])
		}
	}
	return files, err
}
