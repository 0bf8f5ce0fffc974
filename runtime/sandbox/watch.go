//go:build linux || darwin

package sandbox

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

const watchInterval = 100 * time.Millisecond

// watch calls check until ctx ends, or until that finds a limit passed.
func watch(ctx context.Context, end context.CancelCauseFunc, check func() error) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchInterval):
			if err := check(); err != nil {
				end(err)
				return
			}
		}
	}
}

// diskWatch measures a command's files when the disk has lost enough space, as a walk is slow and others write there too.
type diskWatch struct {
	folders []string
	started time.Time
	limit   uint64
	// free is by one folder of each file system.
	free map[string]uint64
	// most is all that the command can have written.
	most uint64
	// exact is set for a limit of the user's, which must hold even while others free space. due is when the next walk is then.
	exact bool
	due   time.Time
}

func newDiskWatch(limit uint64, folders []string) *diskWatch {
	d := &diskWatch{folders: folders, started: time.Now(), free: map[string]uint64{}, exact: limit > 0, due: time.Now().Add(time.Second)}
	seen := map[int64]bool{}
	for _, folder := range folders {
		var stat unix.Stat_t
		if unix.Stat(folder, &stat) == nil && !seen[int64(stat.Dev)] {
			seen[int64(stat.Dev)], d.free[folder] = true, freeSpace(folder)
		}
	}
	d.limit = cmp.Or(limit, d.free[folders[0]]/10*9)
	return d
}

func freeSpace(folder string) uint64 {
	var stat unix.Statfs_t
	_ = unix.Statfs(folder, &stat) // A file system that cannot tell never seems to shrink.
	return stat.Bavail * uint64(stat.Bsize)
}

func (d *diskWatch) check(ended bool) error {
	for folder, before := range d.free {
		now := freeSpace(folder)
		d.free[folder], d.most = now, d.most+before-min(now, before)
	}
	if d.most <= d.limit && (!d.exact || !ended && time.Now().Before(d.due)) {
		return nil
	}
	// Such walks take at most a tenth of the time.
	defer func(began time.Time) { d.due = time.Now().Add(max(time.Second, 10*time.Since(began))) }(time.Now())
	var largest string
	var largestSize uint64
	d.most = 0
	for _, folder := range d.folders {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
			var stat unix.Stat_t
			if unix.Lstat(path, &stat) == nil && stat.Ctim.Nano() >= d.started.UnixNano() {
				size := uint64(stat.Blocks) * 512
				if d.most += size; size > largestSize {
					largest, largestSize = path, size
				}
			}
			return nil
		})
	}
	if d.most <= d.limit {
		return nil
	}
	return overLimit{key: "disk", limit: humanize.IBytes(d.limit) + " on disk", detail: " Its largest file is " + filepath.Base(largest) + "."}
}
