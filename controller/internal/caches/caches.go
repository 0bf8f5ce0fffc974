// Package caches keeps, for each repository, what its runs share, and holds all of that to one size.
package caches

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"gh-factory/controller/internal/workspace"
)

// maxHosts bounds what an install can have recorded.
const maxHosts = 200

// Cache is one repository's. Only Dir is within a command's reach.
type Cache struct {
	root, name string
	lock       *flock.Flock
}

// Of names the cache of the clone with this git directory. It touches nothing.
func Of(root, gitDir string) *Cache {
	// The first release let any command write its caches, so their names are not used again.
	return named(root, nameOf("base only\x00"+gitDir))
}

func named(root, name string) *Cache {
	c := &Cache{root: root, name: name}
	c.lock = flock.New(c.about("lock"))
	return c
}

func nameOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// Open is Of, and keeps the cache from being trimmed until Close.
func Open(root, gitDir string) (*Cache, error) {
	c := Of(root, gitDir)
	err := errors.Join(workspace.Remove(filepath.Join(root, nameOf(gitDir))), os.MkdirAll(c.about(""), 0o700))
	if err == nil {
		err = c.lock.RLock()
	}
	if err != nil {
		return nil, fmt.Errorf("open the repository's cache: %w", err)
	}
	return c, nil
}

// Close lets the cache be trimmed. The last to close it drops the packs of history that are out of use.
func (c *Cache) Close() {
	_ = c.lock.Unlock()
	if alone, _ := c.lock.TryLock(); alone {
		_ = workspace.PruneArchives(c.Archives()) // The next one tries again.
	}
	_ = c.lock.Close()
}

// Dir holds the package stores and build caches.
func (c *Cache) Dir() string { return filepath.Join(c.root, c.name) }

// Archives holds packs of history.
func (c *Cache) Archives() string { return c.about("history") }

func (c *Cache) about(name string) string { return filepath.Join(c.root, "repositories", c.name, name) }

// Baselines is the folder of every repository's cached baselines.
func Baselines(root string) string { return filepath.Join(root, "baselines") }

// Size is as it was last measured, which was at the time given.
func (c *Cache) Size() (size uint64, measured time.Time) {
	if info, err := os.Stat(c.about("size")); err == nil {
		text, _ := os.ReadFile(c.about("size")) // One that cannot be read is measured again.
		size, _ = strconv.ParseUint(string(text), 10, 64)
		measured = info.ModTime()
	}
	return size, measured
}

// Measure notes the size, and with it that the cache is in use.
func (c *Cache) Measure() (uint64, error) {
	size := SizeOf(c.Dir()) + SizeOf(c.Archives())
	return size, maybe.WriteFile(c.about("size"), fmt.Append(nil, size), 0o600)
}

// SizeOf adds up the files in a folder. It passes over what it cannot read.
func SizeOf(dir string) (size uint64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += uint64(info.Size())
			}
		}
		return nil
	})
	return size
}

// Trim empties whole caches that are not in use, the longest unused first, until the rest is within the limit.
// Tools do not survive the loss of single files.
func Trim(root string, limit uint64) error {
	type measured struct {
		*Cache
		size uint64
		at   time.Time
	}
	var all []measured
	var total uint64
	entries, _ := os.ReadDir(filepath.Join(root, "repositories")) // There may be none.
	for _, entry := range entries {
		m := measured{Cache: named(root, entry.Name())}
		if m.size, m.at = m.Size(); m.size > 0 {
			all, total = append(all, m), total+m.size
		}
	}
	// One that passes the limit by itself has to go in any case, which may spare all others.
	slices.SortFunc(all, func(a, b measured) int {
		return cmp.Or(cmp.Compare(max(b.size, limit), max(a.size, limit)), a.at.Compare(b.at))
	})
	for _, m := range all {
		if total <= limit {
			break
		}
		if free, _ := m.lock.TryLock(); !free {
			if m.size > limit {
				total -= m.size
			}
			continue
		}
		err := m.empty()
		if m.Close(); err != nil {
			return err
		}
		total -= m.size
	}
	return nil
}

// empty renames first, so that a kill leaves no half of a store in use. A cached baseline would keep the base's commands from filling it again.
func (c *Cache) empty() error {
	doomed := c.about("doomed")
	err := errors.Join(workspace.Remove(doomed), os.MkdirAll(doomed, 0o700))
	for _, dir := range []string{c.Dir(), c.Archives(), Baselines(c.root), c.about("size")} {
		if failed := os.Rename(dir, filepath.Join(doomed, filepath.Base(dir))); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	return errors.Join(err, workspace.Remove(doomed))
}

// Hosts are those that installs on a base commit were seen to need.
func (c *Cache) Hosts() []string {
	text, _ := os.ReadFile(c.about("hosts")) // None may have been seen.
	return strings.Fields(string(text))
}

// AddHosts keeps the earlier ones, as an install from a warm cache needs fewer.
func (c *Cache) AddHosts(hosts []string) error {
	hosts = slices.Compact(slices.Sorted(slices.Values(append(c.Hosts(), hosts...))))
	return maybe.WriteFile(c.about("hosts"), []byte(strings.Join(hosts[:min(len(hosts), maxHosts)], "\n")), 0o600)
}
