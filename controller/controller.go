// Package controller turns a task into a checked, reviewed patch. Models
// propose; the controller decides, from facts that it measured itself.
//
// pipeline.go holds the transitions, each stage_*.go one stage, and ending.go
// the one way in which a run ends.
package controller

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
	"gh-factory/runtime/process"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
)

// Options describe the machine and the operator.
type Options struct {
	// DataDir is the user's default one when empty.
	DataDir string
	// ConfigFile is the highest layer of configuration, or empty.
	ConfigFile string
	Environ    []string
	// Observe sees each event of a run, redacted, one at a time. It may be nil.
	Observe func(record.Event)
	// Log receives redacted detail for debugging. It may be nil.
	Log *slog.Logger
	// Job is nil outside GitHub Actions.
	Job *Job
}

// Controller runs tasks, and keeps the runs of one data folder.
type Controller struct {
	options Options
	dataDir string
	store   record.Store
	// delivery is the event that a job is acting on, and uploaded what it leaves for the next.
	delivery string
	uploaded *Upload
	// pool is set while it drives a project's task, and worker while it serves a backlog.
	pool   *pool
	worker *worker
}

// SetupError is a fault of usage, configuration or prerequisite, on which nothing was spent.
type SetupError struct{ Err error }

func (e *SetupError) Error() string { return e.Err.Error() }
func (e *SetupError) Unwrap() error { return e.Err }

func setupErrorf(format string, args ...any) error { return &SetupError{fmt.Errorf(format, args...)} }

// asSetupError leaves nil as it is.
func asSetupError(err error) error {
	if err == nil {
		return nil
	}
	return &SetupError{err}
}

// RunHelperIfAsked must be the first call in main. It never returns in a process
// that a controller started to supervise a command, stand before a test runner, or run a program of codeact's.
func RunHelperIfAsked() {
	sandbox.RunHelperIfAsked()
	testrun.RunShimIfAsked()
	toolbox.RunHelperIfAsked()
}

// New touches nothing on disk.
func New(options Options) (*Controller, error) {
	for _, path := range []*string{&options.DataDir, &options.ConfigFile} {
		if err := makeAbsolute(path); err != nil {
			return nil, asSetupError(err)
		}
	}
	dataDir := cmp.Or(options.DataDir, defaultDataDir(options.Environ))
	if dataDir == "" {
		return nil, asSetupError(errors.New("there is no folder to keep runs in, as HOME is not set: give --data-dir"))
	}
	var observing sync.Mutex
	observe := options.Observe
	options.Observe = func(event record.Event) {
		observing.Lock()
		defer observing.Unlock()
		if observe != nil {
			observe(event)
		}
	}
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	return &Controller{options: options, dataDir: dataDir, store: record.NewStore(dataDir)}, nil
}

// makeAbsolute leaves an empty path empty.
func makeAbsolute(path *string) (err error) {
	if *path != "" {
		*path, err = filepath.Abs(*path)
	}
	return err
}

func defaultDataDir(environ []string) string {
	if dir := process.Getenv(environ, "XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "gh-factory")
	}
	if home := process.Getenv(environ, "HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "share", "gh-factory")
	}
	return ""
}

func (c *Controller) getenv(name string) string { return process.Getenv(c.options.Environ, name) }

func (c *Controller) workDir(id string) string { return filepath.Join(c.dataDir, "work", id) }

// observedAs is a controller for one of several runs that go at once.
func (c *Controller) observedAs(source string) *Controller {
	twin := *c
	twin.options.Observe = func(event record.Event) {
		event.Source = cmp.Or(event.Source, source)
		c.options.Observe(event)
	}
	return &twin
}

// announce tells of what happens before there is a run to note it in.
func (c *Controller) announce(text string) {
	c.options.Observe(record.Event{Time: time.Now().UTC(), Kind: record.EventNote, Text: text})
}
