package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Checkout makes the work tree, the index and HEAD match tree. Ignored files
// stay, and so do the paths in keep.
func (w *Workspace) Checkout(ctx context.Context, tree string, keep []string) error {
	return withFoldersUnlocked(w.Dir, func() error { return w.reset(ctx, tree, keep, "-ffdq") })
}

// Scrub is Checkout that removes ignored files too, and those that git overlooks.
func (w *Workspace) Scrub(ctx context.Context, tree string, keep []string) error {
	return withFoldersUnlocked(w.Dir, func() error {
		if err := w.reset(ctx, tree, keep, "-ffdqx"); err != nil {
			return err
		}
		overlooked, err := w.overlooked(ctx, tree)
		for _, file := range overlooked {
			if !slices.ContainsFunc(keep, func(kept string) bool { return nested(file, path.Clean(kept)) }) {
				err = errors.Join(err, os.RemoveAll(filepath.Join(w.Dir, file)))
			}
		}
		return err
	})
}

func nested(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}

func (w *Workspace) reset(ctx context.Context, tree string, keep []string, cleanFlags string) error {
	// Commands such as git diff --exit-code expect a clean checkout, so HEAD follows the tree.
	head := w.Base
	if tree != w.BaseTree {
		var err error
		if head, err = w.fact(ctx, "commit-tree", "-p", w.Base, "-m", "Work so far", tree); err != nil {
			return err
		}
	}
	if err := errors.Join(os.WriteFile(filepath.Join(w.gitDir, "HEAD"), []byte(head+"\n"), 0o600), w.pointAt(w.usual)); err != nil {
		return err
	}
	if err := w.git.run(ctx, "read-tree", "--reset", "-u", tree); err != nil {
		if strings.Contains(err.Error(), "unable to read") {
			return errors.Join(err, w.clone.requireFiles(ctx, tree))
		}
		return err
	}
	for _, view := range w.views {
		if err := w.follow(ctx, view, head); err != nil {
			return err
		}
	}
	clean := []string{"clean", cleanFlags}
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)
	for _, kept := range keep {
		clean = append(clean, "--exclude=/"+literal.Replace(path.Clean(kept)))
	}
	return w.git.run(ctx, clean...)
}

// overlooked lists what git neither shows nor cleans: the content of a
// submodule's folder, and a .git in any tracked folder.
func (w *Workspace) overlooked(ctx context.Context, tree string) ([]string, error) {
	folders, err := w.git.fields(ctx, "ls-tree", "-r", "-z", "-d", tree)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var found []string
	for _, entry := range folders {
		_, folder, _ := strings.Cut(entry, "\t") // MODE TYPE HASH\tPATH
		if strings.HasPrefix(entry, string(ModeSubmodule)) {
			if info, err := root.Lstat(folder); err != nil || !info.IsDir() {
				continue
			}
			children, err := fs.ReadDir(root.FS(), folder)
			if err != nil {
				return nil, err
			}
			for _, child := range children {
				found = append(found, folder+"/"+child.Name())
			}
		} else if _, err := root.Lstat(folder + "/.git"); err == nil {
			found = append(found, folder+"/.git")
		}
	}
	return found, nil
}

// Remove deletes a folder of workspaces or caches, even one with read-only
// folders in it, such as Go's module cache.
func Remove(dir string) error {
	return withFoldersUnlocked(dir, func() error { return os.RemoveAll(dir) })
}

// withFoldersUnlocked gives a change that failed a second try, with every folder in dir writable.
func withFoldersUnlocked(dir string, change func() error) error {
	if change() == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(folder string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(folder, 0o700) // The second try reports what stays in the way.
		}
		return nil
	})
	return change()
}
