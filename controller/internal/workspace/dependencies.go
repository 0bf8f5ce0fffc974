package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var errGitDir = errors.New("it holds a git directory, or is part of one")

// Copy brings a file or folder of the user's checkout to the same place in the
// work tree. It leaves tracked files as they are, and follows no link out of either side.
func (w *Workspace) Copy(clone *Clone, name string) error {
	name = path.Clean(name)
	// The walk follows links in name itself, and a git directory's config may hold a token.
	resolved, err := filepath.EvalSymlinks(filepath.Join(clone.Root, name))
	if err != nil {
		return err
	}
	if resolved == clone.Root || inGitDir(strings.TrimPrefix(resolved, clone.Root)) {
		return errGitDir
	}
	source, err := os.OpenRoot(clone.Root)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer target.Close()
	return fs.WalkDir(source.FS(), name, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == ".git" && entry.Type().IsRegular() {
			return nil // A submodule's pointer to its git directory.
		}
		if inGitDir(file) {
			return errGitDir
		}
		if _, err := target.Lstat(file); err == nil || entry.IsDir() {
			return nil
		}
		if err := target.MkdirAll(path.Dir(file), 0o755); err != nil {
			return err
		}
		return copyEntry(source, target, file, entry)
	})
}

func inGitDir(file string) bool {
	return slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(file)), "/"), ".git")
}

func copyEntry(source, target *os.Root, file string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		link, err := source.Readlink(file)
		if err != nil {
			return err
		}
		return target.Symlink(link, file)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	in, err := source.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := target.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = out.ReadFrom(in)
	return errors.Join(err, out.Close())
}
