package skills

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"gh-factory/skills/profile"
)

// Shelf is a skill cache: one repository's folder of skills, which also holds its overlay.
type Shelf struct {
	Dir string
	// names are all that the repository goes by, as paths.
	names []string
}

// FindShelf returns the cache that one of the repository's names already has, or else the first name's. It writes nothing.
func FindShelf(dir string, names ...string) Shelf {
	var cache Shelf
	for _, name := range names {
		cache.names = append(cache.names, filepath.Join(dir, name))
	}
	cache.Dir = cache.names[0]
	for _, name := range cache.names {
		// A link still counts once its folder is deleted, as no folder could be made in its place.
		if _, err := os.Lstat(name); err == nil {
			cache.Dir = name
			if target, err := os.Readlink(name); err == nil && filepath.IsLocal(target) {
				cache.Dir = filepath.Join(dir, target)
			}
			break
		}
	}
	return cache
}

// Create makes the folder, and links the repository's other names to it: a shallow clone, or one without a remote, knows only one.
func (s Shelf) Create() error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	for _, name := range s.names {
		if err := os.Symlink(filepath.Base(s.Dir), name); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// OverlayPath need not exist.
func (s Shelf) OverlayPath() string { return filepath.Join(s.Dir, "repository-skill-overlay.yaml") }

// Slot is the place of the skill for a profile. A rehearsal has its own, as no model made what it holds.
func (s Shelf) Slot(p profile.Normalized, rehearsal bool) Slot {
	name := "skill-"
	if rehearsal {
		name = "rehearsal-"
	}
	return Slot{filepath.Join(s.Dir, name+p.Fingerprint()+".json"), s, p}
}

// Slot is an entry of the cache. It holds one skill, or none.
type Slot struct {
	Path    string
	cache   Shelf
	profile profile.Normalized
}

// Load validates the skill. The error wraps fs.ErrNotExist when there is none.
func (s Slot) Load(sources Sources) (Skill, error) {
	encoded, err := readAtMost(s.Path, MaxBytes)
	if err != nil {
		return Skill{}, err
	}
	skill, err := Decode(encoded, s.profile, sources)
	if err != nil {
		return Skill{}, fmt.Errorf("the skill %s is not valid: %w", s.Path, err)
	}
	return skill, nil
}

// Decode reads and validates a stored skill.
func Decode(encoded []byte, p profile.Normalized, sources Sources) (skill Skill, err error) {
	if err := json.Unmarshal(encoded, &skill); err != nil {
		return skill, err
	}
	return skill, skill.Validate(p, sources)
}

// Lock waits until no other process is researching the skill.
func (s Slot) Lock(ctx context.Context) (unlock func(), err error) {
	if err := s.cache.Create(); err != nil {
		return nil, err
	}
	lock := flock.New(s.Path + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another run's research: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}

// Store replaces the skill atomically. It needs the lock.
func (s Slot) Store(encoded []byte) error { return maybe.WriteFile(s.Path, encoded, 0o600) }
