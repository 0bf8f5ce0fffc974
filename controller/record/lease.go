package record

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
)

const (
	leaseFile  = "lease.lock"
	cancelFile = "cancel-requested"
	leasePoll  = 50 * time.Millisecond
)

// ErrBusy means that another process is driving the run.
var ErrBusy = errors.New("another process is driving it")

// Lease is the sole right to write a run's folder. It is a file lock, so the
// system gives it up when its holder dies.
type Lease struct {
	// Dir is the run's folder.
	Dir  string
	lock *flock.Flock
}

// Create makes a new run's folder and leases it.
func (s Store) Create(ctx context.Context, id string) (*Lease, error) {
	if err := os.MkdirAll(filepath.Join(s.dir, id), 0o700); err != nil {
		return nil, unwritable(err)
	}
	return s.Lease(ctx, id, time.Second)
}

func unwritable(err error) error {
	return fmt.Errorf("cannot write the data folder (%w): fix its permissions, or give --data-dir", err)
}

// Lease waits up to patience for the run, then returns ErrBusy.
func (s Store) Lease(ctx context.Context, id string, patience time.Duration) (*Lease, error) {
	dir := filepath.Join(s.dir, id)
	lock := flock.New(filepath.Join(dir, leaseFile))
	ctx, cancel := context.WithTimeoutCause(ctx, patience, ErrBusy)
	defer cancel()
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrPermission) {
		return nil, unwritable(err)
	}
	if err == nil && !locked {
		if _, err = lock.TryLockContext(ctx, leasePoll); err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", id, err)
	}
	// A request that is still here was meant for an earlier holder.
	if err := os.Remove(filepath.Join(dir, cancelFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(unwritable(err), lock.Close())
	}
	return &Lease{Dir: dir, lock: lock}, nil
}

// Driven reports whether a live process holds the run's lease.
func (s Store) Driven(id string) bool {
	lock := flock.New(filepath.Join(s.dir, id, leaseFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// RequestCancel asks whoever holds the lease to stop.
func (s Store) RequestCancel(id string) error {
	return os.WriteFile(filepath.Join(s.dir, id, cancelFile), nil, 0o600)
}

// AwaitCancel returns true when RequestCancel is called, and false when ctx ends first.
func (l *Lease) AwaitCancel(ctx context.Context) bool {
	tick := time.Tick(2 * leasePoll)
	for {
		select {
		case <-ctx.Done():
			return false
		case <-tick:
			if _, err := os.Stat(filepath.Join(l.Dir, cancelFile)); err == nil {
				return true
			}
		}
	}
}

// Release gives the run up.
func (l *Lease) Release() { _ = l.lock.Close() }

// Commit replaces run.json with an encoded record, atomically.
func (l *Lease) Commit(encoded []byte) error { return l.WriteFile(RunFile, encoded) }

// WriteFile replaces a file of the run's folder atomically.
func (l *Lease) WriteFile(name string, data []byte) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("the record names the file %q, which is outside the run's folder: start a new run", name)
	}
	path := filepath.Join(l.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, 0o600)
}

// Replace makes files the whole of the run's folder.
func (l *Lease) Replace(files fs.FS) error {
	entries, err := os.ReadDir(l.Dir)
	for _, entry := range entries {
		if entry.Name() != leaseFile && entry.Name() != editLockFile {
			err = errors.Join(err, os.RemoveAll(filepath.Join(l.Dir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == leaseFile || name == editLockFile || name == cancelFile {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return l.WriteFile(name, data)
	})
}

// CreateLog starts a file of the run's folder afresh.
func (l *Lease) CreateLog(name string) (*os.File, error) {
	path := filepath.Join(l.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}
