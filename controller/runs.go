package controller

import (
	"context"
	"os"
	"path/filepath"

	"gh-factory/controller/record"
)

// Runs returns the newest runs that can be read, or all for a limit of 0, and an error for each one among them that cannot.
func (c *Controller) Runs(limit uint) (runs []*record.Run, unreadable []error, err error) {
	runs, unreadable, err = c.store.Newest(limit)
	return runs, unreadable, asSetupError(err)
}

// History summarises every run that can be read, newest first, and gives an error for each one that cannot.
func (c *Controller) History() (runs []*record.Summary, unreadable []error, err error) {
	runs, unreadable, err = c.store.Summaries(filepath.Join(c.cachesDir(), "summaries"))
	return runs, unreadable, asSetupError(err)
}

// Folder opens the run's files. No name or link leads out of it.
func (c *Controller) Folder(run *record.Run) (*os.Root, error) { return os.OpenRoot(run.Dir) }

// Load returns the run that ref names: its id, the start or end of its id, or "last".
func (c *Controller) Load(ref string) (*record.Run, error) {
	id, err := c.store.Find(ref)
	if err != nil {
		return nil, asSetupError(err)
	}
	run, err := c.store.Load(id)
	return run, asSetupError(err)
}

// Interrupted reports whether the run's process died before it ended.
func (c *Controller) Interrupted(run *record.Run) bool {
	return !run.State.Ended() && !c.store.Driven(run.ID)
}

// Patch returns the run's change as git apply takes it, or nil when it holds none.
func (c *Controller) Patch(run *record.Run) ([]byte, error) {
	candidate := run.Candidate()
	if candidate == nil {
		return nil, nil
	}
	return c.intactPatch(context.Background(), run, candidate)
}
