package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"gh-factory/runtime/sandbox/internal/setup"

	"github.com/otiai10/copy"
)

// Layer takes what commands write to the cache, which stays as it is. They see the cache, the layers beneath, and their own writes.
type Layer struct {
	sandbox *Sandbox
	dir     string
	beneath *Layer

	mutex sync.Mutex
	used  bool
}

// Layer returns an empty layer on top of beneath, which may be nil. A name is for one layer only.
func (s *Sandbox) Layer(name string, beneath *Layer) *Layer {
	return &Layer{sandbox: s, dir: filepath.Join(s.layersDir(), name), beneath: beneath}
}

func (s *Sandbox) layersDir() string { return filepath.Join(s.options.Scratch, "layers") }

// Discard forgets all that was written. No command may be using the layer, and those above it have to be discarded too.
func (l *Layer) Discard() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.used = false
	return removeTree(l.dir)
}

// files holds what was written, or a whole copy of the cache where there are no overlays.
func (l *Layer) files() string { return filepath.Join(l.dir, "files") }

// stack lists the folders that the layer shows, from the top.
func (l *Layer) stack(cache string) []string {
	if l == nil {
		return []string{cache}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.used {
		return l.beneath.stack(cache)
	}
	return append([]string{l.files()}, l.beneath.stack(cache)...)
}

func (l *Layer) create() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.used {
		return nil
	}
	// An earlier copy may have failed halfway.
	err := errors.Join(removeTree(l.dir), os.MkdirAll(l.files(), 0o700))
	if s := l.sandbox; err == nil && !s.method.Overlay {
		err = copy.Copy(l.beneath.stack(realPath(s.options.Cache))[0], l.files(), copy.Options{
			PreserveTimes: true,
			Skip: func(info fs.FileInfo, _, _ string) (bool, error) {
				return info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0, nil
			},
			OnError: func(_, _ string, err error) error {
				if errors.Is(err, fs.ErrNotExist) {
					return nil // Another run's install may be at work there.
				}
				return err
			},
		})
	}
	l.used = err == nil
	return err
}

// applyLayer keeps the job from writing to the shared cache, and returns where it finds its own.
func (s *Sandbox) applyLayer(j *job, l *Layer) (cache string, err error) {
	shared := realPath(s.options.Cache)
	if l == nil || s.method.Mode == ModeNone {
		j.written = append(j.written, shared)
		return s.options.Cache, nil
	}
	if err := l.create(); err != nil {
		return "", fmt.Errorf("make a layer over the cache: %w", err)
	}
	stack := l.stack(shared)
	j.written = append(j.written, l.files())
	if !s.method.Overlay {
		// What was installed may name the place that it was installed in.
		j.Policy.grant(readable, stack[1:]...)
		j.Policy.grant(writable, stack[0])
		return stack[0], nil
	}
	// A mount that does not wait for the disk leaves its work folder unfit for another.
	work, err := os.MkdirTemp(l.dir, "work-")
	j.cleanups = append(j.cleanups, func() error { return removeTree(work) })
	j.Setup.Overlay = &setup.Overlay{Target: shared, Upper: stack[0], Work: work, Lower: stack[1:]}
	return s.options.Cache, err
}

// makeInCache makes a folder in the cache, or in a copy of it. Commands write there, so its links must not be followed out of it.
func (s *Sandbox) makeInCache(dir string) error {
	top := s.options.Cache
	if beneath(dir, s.layersDir()) {
		top = s.layersDir()
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll(dir[len(top)+1:], 0o700)
}

// LinksAcrossFolders reports whether a command can make a hard link between the cache and the workspace. Separate mounts prevent that.
func (s *Sandbox) LinksAcrossFolders() bool { return !s.method.OwnRoot && s.method.Mode != ModeNone }
