package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Mode is a tree entry's kind and permission, as git writes it.
type Mode string

// The modes that are not regular files.
const (
	ModeAbsent    Mode = "000000"
	ModeSymlink   Mode = "120000"
	ModeSubmodule Mode = "160000"
)

// fact asks git only once, unless that fails or the answer is long. It is for questions about objects, which are named by their hashes and never change.
func (w *Workspace) fact(ctx context.Context, args ...string) (string, error) {
	const longest = 64 << 10
	question := strings.Join(args, "\x00")
	if answer, known := w.facts.Load(question); known {
		return answer.(string), nil
	}
	answer, err := w.git.text(ctx, args...)
	if err == nil && len(answer) <= longest {
		w.facts.Store(question, answer)
	}
	return answer, err
}

// ReadFile returns a file of a tree, or nil when there is none.
func (w *Workspace) ReadFile(ctx context.Context, tree, path string, limit int) ([]byte, error) {
	return w.git.readFile(ctx, tree, path, limit)
}

// Blob returns an object's content, without a final newline.
func (w *Workspace) Blob(ctx context.Context, id string) (string, error) {
	return w.fact(ctx, "cat-file", "blob", id)
}

// ReadBlob returns a file's content, or ErrTooLarge. It is nil for the Blob of a deletion, and for the Source of a new file.
func (w *Workspace) ReadBlob(ctx context.Context, id string, limit int) ([]byte, error) {
	if strings.Trim(id, "0") == "" {
		return nil, nil
	}
	return w.git.limited(ctx, "", limit, "cat-file", "blob", id)
}

// Store keeps content as a blob, exactly as it is.
func (w *Workspace) Store(ctx context.Context, content string) (string, error) {
	return w.git.feed(ctx, content, "hash-object", "-w", "--stdin", "--no-filters")
}

// Mentioning lists the files of a tree that hold any of the words.
func (w *Workspace) Mentioning(ctx context.Context, tree string, words ...string) ([]string, error) {
	args := []string{"grep", "-z", "-l", "-I", "--fixed-strings", "--word-regexp"}
	for _, word := range words {
		args = append(args, "-e", word)
	}
	files, err := w.git.fields(ctx, append(args, tree, "--")...)
	if failure, failed := errors.AsType[*gitError](err); failed && failure.stderr == "" {
		return nil, nil // That is how it says that none does.
	}
	for i, file := range files {
		files[i] = strings.TrimPrefix(file, tree+":")
	}
	return files, err
}

// HasTree reports whether the tree is stored here.
func (w *Workspace) HasTree(ctx context.Context, tree string) bool {
	_, err := w.fact(ctx, "cat-file", "-e", tree+"^{tree}")
	return err == nil
}

// Rebuild stores the tree that the patch makes of the base, which must be want.
func (w *Workspace) Rebuild(ctx context.Context, patch []byte, want string) error {
	return w.git.rebuild(ctx, w.scratchIndex(), w.Base, patch, want)
}

// BaseWith returns the base's tree with only the given changes made to it.
func (w *Workspace) BaseWith(ctx context.Context, changes []Change) (string, error) {
	if len(changes) == 0 {
		return w.BaseTree, nil
	}
	var entries strings.Builder
	for _, change := range changes {
		fmt.Fprintf(&entries, "%s %s\t%s\x00", change.Mode, change.Blob, change.Path)
	}
	g := w.git.with("GIT_INDEX_FILE=" + w.scratchIndex())
	if err := g.run(ctx, "read-tree", w.Base); err != nil {
		return "", err
	}
	if _, err := g.feed(ctx, entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return g.text(ctx, "write-tree")
}

func (w *Workspace) scratchIndex() string { return filepath.Join(w.gitDir, "scratch-index") }
