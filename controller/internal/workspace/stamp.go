package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Stamp remembers untracked files of the work tree, such as installed packages, so that a later write shows.
type Stamp struct {
	dir   string
	tops  []string
	files map[string]fileState
}

// fileState is zero for a missing file.
type fileState struct {
	mode          fs.FileMode
	size, changed int64
}

// Stamp records the paths and all beneath them.
func (w *Workspace) Stamp(paths []string) Stamp {
	s := Stamp{dir: w.Dir, tops: paths, files: map[string]fileState{}}
	s.walk(func(file string) (enter bool) {
		s.files[file] = s.state(file)
		return true
	})
	return s
}

// Changed lists the recorded files that have been written or removed.
func (s Stamp) Changed() []string {
	var changed []string
	for file, was := range s.files {
		if s.state(file) != was {
			changed = append(changed, file)
		}
	}
	return changed
}

// Added lists the files that have appeared among the recorded ones.
func (s Stamp) Added() (added []string) {
	s.walk(func(file string) (enter bool) {
		if _, recorded := s.files[file]; !recorded && !s.state(file).mode.IsDir() {
			added = append(added, file)
		}
		return true
	})
	return added
}

// Accept records the files as they are now.
func (s Stamp) Accept(files []string) {
	for _, file := range files {
		s.files[file] = s.state(file)
	}
}

// AcceptKnown is Accept for those of the files that are recorded.
func (s Stamp) AcceptKnown(files []string) {
	for _, file := range files {
		if _, recorded := s.files[file]; recorded {
			s.files[file] = s.state(file)
		}
	}
}

// RemoveAdded deletes what has appeared among the recorded files.
func (s Stamp) RemoveAdded() error {
	if len(s.tops) == 0 {
		return nil
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return withFoldersUnlocked(s.dir, func() (err error) {
		s.walk(func(file string) (enter bool) {
			_, recorded := s.files[file]
			if !recorded && err == nil {
				err = root.RemoveAll(file)
			}
			return recorded
		})
		return err
	})
}

// walk follows no link, and passes over a folder that it cannot list.
func (s Stamp) walk(visit func(file string) (enter bool)) {
	for _, top := range s.tops {
		_ = filepath.WalkDir(filepath.Join(s.dir, top), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !visit(file[len(s.dir)+1:]) && entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
}

func (s Stamp) state(file string) fileState {
	info, err := os.Lstat(filepath.Join(s.dir, file))
	switch {
	case err != nil:
		return fileState{}
	case info.IsDir():
		// Its size and times follow its entries.
		return fileState{mode: info.Mode()}
	}
	return fileState{info.Mode(), info.Size(), changeTime(info)}
}
