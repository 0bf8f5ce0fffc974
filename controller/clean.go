package controller

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/caches"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/tempdir"
)

// CleanOptions say what to remove. By default that is only workspaces, which a resume rebuilds.
type CleanOptions struct {
	// Runs limits cleaning to these. When empty, it is all.
	Runs []string
	// Records removes the runs themselves too. One that is unfinished or unreadable goes only when it is named.
	Records bool
	// Caches removes the repositories' package stores and build caches too.
	Caches bool
	// OlderThan spares the runs that changed since.
	OlderThan time.Duration
	DryRun    bool
}

// Cleaned lists the folders that were removed, and says why others were not.
type Cleaned struct {
	Removed []string `json:"removed"`
	Kept    []string `json:"kept"`
	// CacheBytes is the size of the caches that are left.
	CacheBytes uint64 `json:"cache_bytes"`
}

// Clean frees disk space. It never touches a run that is going.
func (c *Controller) Clean(ctx context.Context, options CleanOptions) (Cleaned, error) {
	if !options.DryRun {
		tempdir.Sweep()
	}
	cleaner := &cleaner{machine: c.machine, CleanOptions: options, Cleaned: Cleaned{Removed: []string{}, Kept: []string{}}}
	chosen, err := c.machine.Store.IDs()
	if err != nil {
		return cleaner.Cleaned, stop.Setup(err)
	}
	if len(options.Runs) > 0 {
		chosen = nil
	}
	for _, ref := range options.Runs {
		id, err := c.machine.Store.Find(ref)
		if err != nil {
			return cleaner.Cleaned, stop.Setup(err)
		}
		if !slices.Contains(chosen, id) {
			chosen = append(chosen, id)
		}
	}
	for _, id := range chosen {
		whyKept, runErr := cleaner.cleanRun(ctx, id)
		if whyKept != "" {
			cleaner.Kept = append(cleaner.Kept, id+": "+whyKept)
		}
		err = errors.Join(err, runErr)
	}
	if len(options.Runs) == 0 {
		err = errors.Join(err, cleaner.cleanUnbegun())
	}
	if options.Caches {
		err = errors.Join(err, cleaner.cleanCaches())
	}
	cleaner.CacheBytes = caches.SizeOf(c.machine.CachesDir())
	return cleaner.Cleaned, err
}

type cleaner struct {
	machine *target.Machine
	CleanOptions
	Cleaned
}

func (c *cleaner) cleanCaches() error {
	lock := c.machine.CachesLock()
	defer lock.Close()
	if free, err := lock.TryLock(); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	} else if err == nil && !free {
		c.Kept = append(c.Kept, "the caches: a run, or a command such as verify, is using them")
		return nil
	}
	return c.remove(c.machine.CachesDir())
}

// cleanUnbegun removes the workspaces of processes that died before they had a record. A younger one may be in use.
func (c *cleaner) cleanUnbegun() (err error) {
	entries, _ := os.ReadDir(c.machine.WorkDir("")) // There may be none.
	for _, entry := range entries {
		info, infoErr := entry.Info()
		_, unrecorded := c.machine.Store.Load(entry.Name())
		if infoErr == nil && errors.Is(unrecorded, os.ErrNotExist) && time.Since(info.ModTime()) > max(24*time.Hour, c.OlderThan) {
			err = errors.Join(err, c.remove(c.machine.WorkDir(entry.Name())))
		}
	}
	return err
}

func (c *cleaner) cleanRun(ctx context.Context, id string) (whyKept string, _ error) {
	lease, err := c.machine.Store.Lease(ctx, id, 0)
	if errors.Is(err, record.ErrBusy) {
		return "it is running", nil
	} else if err != nil {
		return "", err
	}
	defer lease.Release()
	named := len(c.Runs) > 0
	run, unreadable := c.machine.Store.Load(id)
	if unreadable != nil && !named {
		return "its record cannot be read; name it to remove it", nil
	}
	if run != nil && time.Since(run.UpdatedAt) < c.OlderThan {
		return "", nil
	}
	if run != nil && (!c.Records || !named) && exists(c.machine.WorkDir(id)) && !patches.AreSound(ctx, c.machine, run) {
		return "its stored patch is damaged, and only its workspace has the change; let it go on to mend that", nil
	}
	if run != nil && c.Records && isAskedAbout(run) {
		return "a question about it is being answered", nil
	}
	if err := c.remove(c.machine.WorkDir(id)); err != nil || !c.Records {
		return "", err
	}
	if !named && run.State != record.Done && run.State != record.Failed {
		return "it waits for you; name it to remove it", nil
	}
	if !named && run.Parent != "" {
		if project, err := c.machine.Store.Load(run.Parent); err == nil && project.State != record.Done {
			return "its project needs it; name it to remove it", nil
		}
	}
	if !named && run.Replay != nil {
		if e, err := evaluation.NewStore(c.machine.DataDir).Load(run.Replay.Evaluation); err == nil && e.Needs(id) {
			return "its evaluation needs it; name it to remove it", nil
		}
	}
	return "", c.remove(lease.Dir)
}

func (c *cleaner) remove(dir string) error {
	if !exists(dir) {
		return nil
	}
	if !c.DryRun {
		if err := workspace.Remove(dir); err != nil {
			return err
		}
	}
	c.Removed = append(c.Removed, dir)
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func isAskedAbout(run *record.Run) bool {
	questions := record.QuestionsOf(run)
	ids, _ := questions.IDs() // Without them, none is known to be going.
	return slices.ContainsFunc(ids, questions.Driven)
}
