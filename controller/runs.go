package controller

import "gh-factory/controller/record"

// Runs returns the runs that can be read, newest first, and an error for each one that cannot.
func (c *Controller) Runs() (runs []*record.Run, unreadable []error, err error) {
	ids, err := c.store.IDs()
	for _, id := range ids {
		if run, err := c.store.Load(id); err != nil {
			unreadable = append(unreadable, err)
		} else {
			runs = append(runs, run)
		}
	}
	return runs, unreadable, asSetupError(err)
}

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
	return readPatch(run, candidate)
}
