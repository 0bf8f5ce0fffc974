package record

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
)

const (
	editLockFile = "record.lock"
	editPatience = 10 * time.Second
)

// Edit is the sole right to read a run.json and write it back. Unlike a Lease it is held for a moment, so people can add to a run that is going.
type Edit struct {
	dir  string
	lock *flock.Flock
}

// BeginEdit waits for the record in the run's folder dir, for ten seconds at most.
func BeginEdit(ctx context.Context, dir string) (*Edit, error) {
	lock := flock.New(filepath.Join(dir, editLockFile))
	ctx, cancel := context.WithTimeoutCause(ctx, editPatience, errors.New("another process has held it for ten seconds: try again, or end that process"))
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, fmt.Errorf("lock the record in %s: %w", dir, err)
	}
	return &Edit{dir, lock}, nil
}

// Load reads the record as it stands.
func (e *Edit) Load() (*Run, error) {
	return Store{dir: filepath.Dir(e.dir)}.Load(filepath.Base(e.dir))
}

// WriteFile replaces the record or its report atomically.
func (e *Edit) WriteFile(name string, data []byte) error {
	return maybe.WriteFile(filepath.Join(e.dir, name), data, 0o600)
}

// End lets the next one in.
func (e *Edit) End() { _ = e.lock.Close() }
