// Package target finds what a command works on: this machine's folders, the clone, its base and settings, and its GitHub repository.
package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/process"
)

// Machine is the operator's side of every command.
type Machine struct {
	DataDir string
	Store   record.Store
	Environ []string
	// Config has the operator's layers of configuration.
	Config config.Sources
	// Flags let a printed command find the same configuration and runs.
	Flags []string
	// Overlay is the path of house rules that replace the repository's own, or empty.
	Overlay string
	// Throwaway is set on a runner, which keeps nothing and can reach sudo and Docker.
	Throwaway bool
	Observe   func(record.Event)
	Log       *slog.Logger
}

// Getenv reads the operator's environment.
func (m *Machine) Getenv(name string) string { return process.Getenv(m.Environ, name) }

// WorkDir holds a run's workspace and staging repository.
func (m *Machine) WorkDir(id string) string { return filepath.Join(m.DataDir, "work", id) }

// RemoveWorkDir loses nothing, as a resume rebuilds them.
func (m *Machine) RemoveWorkDir(id string) error { return workspace.Remove(m.WorkDir(id)) }

// RemoveIfUnbegun removes what was fetched for a run that never got a record.
func (m *Machine) RemoveIfUnbegun(id string) {
	if _, err := os.Stat(filepath.Join(m.DataDir, "runs", id)); err != nil {
		_ = m.RemoveWorkDir(id) // The error that ended the run matters more.
	}
}

// CachesDir holds all that clean may remove.
func (m *Machine) CachesDir() string { return filepath.Join(m.DataDir, "cache") }

// CachesLock is shared by all who use the caches, and is clean's alone while it removes them.
func (m *Machine) CachesLock() *flock.Flock { return flock.New(m.CachesDir() + ".lock") }

// UseCaches keeps clean from removing the clones, package stores and verify's workspaces until release is called.
func (m *Machine) UseCaches() (release func()) {
	_, absent := os.Stat(m.DataDir)
	lock := m.CachesLock()
	// The first write says what is wrong with a data folder that cannot be written.
	if os.MkdirAll(m.DataDir, 0o700) == nil {
		_ = lock.RLock()
	}
	return func() {
		defer lock.Close()
		// A first command that was refused leaves nothing behind.
		if entries, _ := os.ReadDir(m.DataDir); absent != nil && len(entries) == 1 && os.Remove(lock.Path()) == nil {
			_ = os.Remove(m.DataDir)
		}
	}
}

// ObservedAs is the machine for one of several runs that go at once.
func (m *Machine) ObservedAs(source string) *Machine {
	twin := *m
	twin.Observe = func(event record.Event) {
		event.Source = cmp.Or(event.Source, source)
		m.Observe(event)
	}
	return &twin
}

// Announce tells of what happens before there is a run to note it in.
func (m *Machine) Announce(text string) {
	m.Observe(record.Event{Time: time.Now().UTC(), Kind: record.EventNote, Text: text})
}

// Command is a line that can be pasted into a shell in any folder. It is empty without words.
func (m *Machine) Command(words ...string) string {
	if len(words) == 0 {
		return ""
	}
	return stop.Line(slices.Concat(words, m.Flags)...)
}

// WithoutPaths shortens this machine's paths, in JSON, to what anyone may read.
func (m *Machine) WithoutPaths(encoded []byte, run string) []byte {
	for _, path := range [][2]string{{filepath.Join(m.WorkDir(run), "tree"), "."}, {m.DataDir, "DATA"}, {m.Getenv("HOME"), "~"}} {
		if quoted, _ := json.Marshal(path[0] + "/"); len(path[0]) > 1 {
			// Only where a path starts: src/app/ holds no home folder /app.
			whole := regexp.MustCompile(`(\\[nrt]|\\u00\w\w|//|[^\w./~-])` + regexp.QuoteMeta(string(quoted[1:len(quoted)-1])))
			encoded = whole.ReplaceAll(encoded, []byte("${1}"+path[1]+"/"))
		}
	}
	return encoded
}

// RepositoryConfig is the path of the repository's settings.
func (m *Machine) RepositoryConfig() string {
	return cmp.Or(m.Config.RepositoryName, config.RepositoryFile)
}

// Load returns the run that ref names: its id, the start or end of its id, or "last".
func (m *Machine) Load(ref string) (*record.Run, error) {
	id, err := m.Store.Find(ref)
	if err != nil {
		return nil, stop.Setup(err)
	}
	run, err := m.Store.Load(id)
	return run, stop.Setup(err)
}

// Lease reads the record only once nobody else can write it.
func (m *Machine) Lease(ctx context.Context, ref string) (*record.Run, *record.Lease, error) {
	id, err := m.Store.Find(ref)
	if err != nil {
		return nil, nil, stop.Setup(err)
	}
	lease, err := m.Store.Lease(ctx, id, time.Second) // That outlasts the moment for which another command looks at a lease.
	if errors.Is(err, record.ErrBusy) {
		return nil, nil, stop.Setupf("%w: wait for it, or stop it with %s", err, m.Command("cancel", id))
	} else if err != nil {
		return nil, nil, stop.Setup(err)
	}
	run, err := m.Store.Load(id)
	if err != nil {
		lease.Release()
		return nil, nil, stop.Setup(err)
	}
	return run, lease, nil
}

// MakeAbsolute leaves an empty path empty.
func MakeAbsolute(path *string) (err error) {
	if *path != "" {
		*path, err = filepath.Abs(*path)
	}
	return err
}
