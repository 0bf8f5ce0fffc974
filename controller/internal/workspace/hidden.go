package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Hidden are the patterns of repository.hidden_paths. As in .gitignore, one without a slash
// before its end matches at any depth, and a folder's holds for all in it. Letter case does not count.
type Hidden []string

// Matches takes a slash path from the repository's top.
func (h Hidden) Matches(file string) bool {
	return slices.ContainsFunc(h, func(pattern string) bool {
		pattern = strings.TrimSuffix(strings.ToLower(pattern), "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		return doublestar.MatchUnvalidated(path.Clean("/" + pattern)[1:]+"/**", strings.ToLower(file))
	})
}

// HiddenFiles lists what matches in the work tree, tracked or not. A folder that matches is one entry.
func (w *Workspace) HiddenFiles(hidden Hidden) (files []string, _ error) {
	err := withFoldersUnlocked(w.Dir, func() error {
		files = nil
		return filepath.WalkDir(w.Dir, func(file string, entry fs.DirEntry, err error) error {
			name := strings.TrimPrefix(file, w.Dir+"/")
			if err != nil || file == w.Dir || name == ".git" || !hidden.Matches(name) {
				return err
			}
			if files = append(files, name); entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	})
	return files, err
}

func (w *Workspace) asideDir() string { return filepath.Join(filepath.Dir(w.Dir), "aside") }

// Hide takes the files out of the work tree, and has git there use the view, until Unhide. Nothing may be running there.
// Covering them with mounts would not do: not every sandbox has those, and a command could rename the folder above one.
func (w *Workspace) Hide(files []string, view *View) error {
	err := errors.Join(Remove(w.asideDir()), os.Mkdir(w.asideDir(), 0o700), w.pointAt(view))
	for i, file := range files {
		if err == nil {
			err = w.move(file, func(inTree string) error { return os.Rename(inTree, filepath.Join(w.asideDir(), strconv.Itoa(i))) })
		}
	}
	return err
}

// Unhide returns the names under which something else had been written meanwhile, which is lost.
func (w *Workspace) Unhide(files []string) (overwritten []string, err error) {
	for i, file := range files {
		aside := filepath.Join(w.asideDir(), strconv.Itoa(i))
		if _, absent := os.Lstat(aside); absent != nil {
			continue // Hide failed before this one.
		}
		err = errors.Join(err, w.move(file, func(inTree string) error {
			if _, absent := os.Lstat(inTree); absent == nil {
				overwritten = append(overwritten, file)
			}
			return errors.Join(Remove(inTree), os.Rename(aside, inTree))
		}))
	}
	return overwritten, errors.Join(err, w.pointAt(w.usual))
}

// move first makes real folders of all above the file. Through a link, it would land where a model can read it.
func (w *Workspace) move(file string, rename func(inTree string) error) error {
	return withFoldersUnlocked(w.Dir, func() error {
		folder := w.Dir
		for name := range strings.SplitSeq(path.Dir(file), "/") {
			folder = filepath.Join(folder, name)
			if info, err := os.Lstat(folder); err == nil && info.IsDir() {
				continue
			}
			if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o755)); err != nil {
				return err
			}
		}
		return rename(filepath.Join(w.Dir, file))
	})
}
