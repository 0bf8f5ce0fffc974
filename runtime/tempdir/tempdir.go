// Package tempdir makes temporary folders that a later process removes if their own is killed.
package tempdir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	prefix = "gh-factory-"
	// lockFile is locked for as long as the folder's process lives. The system frees it on death.
	lockFile = "in-use.lock"
)

// Dir is a private folder in the system's temporary one.
type Dir struct {
	Path string
	lock *flock.Flock
}

// New makes a folder whose name says what it is for, after a Sweep.
func New(purpose string) (*Dir, error) { return NewIn(os.TempDir(), purpose) }

// NewIn is New in another parent, which it sweeps instead.
func NewIn(parent, purpose string) (*Dir, error) {
	sweep(parent)
	path, err := os.MkdirTemp(parent, prefix+purpose+"-")
	if err != nil {
		return nil, err
	}
	// A sweep must never find the lock file unlocked, so it gets its name last.
	dir := &Dir{path, flock.New(filepath.Join(path, "new.lock"))}
	if err = dir.lock.Lock(); err == nil {
		err = os.Rename(dir.lock.Path(), filepath.Join(path, lockFile))
	}
	if err != nil {
		return nil, errors.Join(err, dir.Remove())
	}
	return dir, nil
}

// Remove deletes the folder with all that it holds.
func (d *Dir) Remove() error { return errors.Join(d.lock.Close(), os.RemoveAll(d.Path)) }

// Sweep removes the folders whose processes have died. One that it cannot open is another user's.
func Sweep() { sweep(os.TempDir()) }

func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // New reports a temporary folder that is not there.
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		dir := Dir{Path: filepath.Join(parent, entry.Name())}
		dir.lock = flock.New(filepath.Join(dir.Path, lockFile), flock.SetFlag(os.O_RDONLY))
		if free, _ := dir.lock.TryLock(); free {
			_ = dir.Remove() // The next sweep tries again.
		}
	}
}
