package controller

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

func (c *Controller) cachesDir() string { return filepath.Join(c.dataDir, "cache") }

// cachesLock is shared by all who use the caches, and is clean's alone while it removes them.
func (c *Controller) cachesLock() *flock.Flock { return flock.New(c.cachesDir() + ".lock") }

// useCaches keeps clean from removing the clones, package stores and verify's workspaces until release is called.
func (c *Controller) useCaches() (release func()) {
	lock, existed := c.cachesLock(), exists(c.dataDir)
	// The first write says what is wrong with a data folder that cannot be written.
	if os.MkdirAll(c.dataDir, 0o700) == nil {
		_ = lock.RLock()
	}
	return func() {
		defer lock.Close()
		// A first command that was refused leaves nothing behind.
		if entries, _ := os.ReadDir(c.dataDir); !existed && len(entries) == 1 && os.Remove(lock.Path()) == nil {
			_ = os.Remove(c.dataDir)
		}
	}
}
