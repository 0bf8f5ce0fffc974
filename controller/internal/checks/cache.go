package checks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"gh-factory/runtime/sandbox"
)

const (
	maxLockFile = 64 << 20
	// measureEvery spares most runs a walk through the whole cache.
	measureEvery = 10 * time.Minute
)

// layers say whose writes to the cache go where. Each sees those before it, but checks and model not each other.
type layers struct {
	// base is for the base's own commands, and is nil where later runs may share what they write.
	base *sandbox.Layer
	// installed is for installs on a change. installedFrom is the tree of the first, or empty.
	installed     *sandbox.Layer
	installedFrom string
	checks, model *sandbox.Layer
}

func newLayers(box *sandbox.Sandbox, shares bool) (l layers) {
	if !shares {
		l.base = box.Layer("base", nil)
	}
	l.installed = box.Layer("installed", l.base)
	l.checks, l.model = box.Layer("checks", l.installed), box.Layer("model", l.installed)
	return l
}

// forInstall returns the layer for an install on source, which the layers above must not hide.
func (l *layers) forInstall(source, base string) (*sandbox.Layer, error) {
	err := errors.Join(l.checks.Discard(), l.model.Discard())
	if l.installedFrom == "" && source == base {
		return l.base, err
	} else if l.installedFrom == "" {
		l.installedFrom = source
	}
	return l.installed, err
}

func (l *layers) forgetInstalled() error {
	l.installedFrom = ""
	return errors.Join(l.installed.Discard(), l.checks.Discard(), l.model.Discard())
}

// forgetEarlierChanges keeps what one change's code left, in the cache or among the installed files, from judging another.
func (in *installer) forgetEarlierChanges(ctx context.Context, tree string) error {
	l := &in.workspaces.Current.layers
	if l.installedFrom == "" {
		return l.checks.Discard()
	}
	_, source, err := in.source(ctx, tree)
	if err != nil || source == l.installedFrom {
		return errors.Join(err, l.checks.Discard())
	}
	in.workspaces.Current.installed.manifests = ""
	return l.forgetInstalled()
}

// detachFromCache follows commands that may have installed by hard links, as pnpm and Bun do. A write to one would reach the cache.
func (w *Workspace) detachFromCache() error {
	if !w.Sandbox.LinksAcrossFolders() {
		return nil
	}
	return w.CopyHardLinks()
}

// seedCache only costs downloads when it fails.
func (b *Baseline) seedCache(ctx context.Context) {
	w := b.workspaces.Current
	if w.layers.base != nil {
		return
	}
	for _, file := range w.Base.Paths {
		copied, err := w.Sandbox.Seed(file, func() ([]byte, error) { return w.ReadFile(ctx, w.BaseTree, file, maxLockFile) })
		if err != nil {
			b.log.Warn(fmt.Sprintf("what %s pins was not taken from your own cache: %v", file, err))
		} else if copied > 0 {
			b.target.Log.Debug("cache seeded", "lock", file, "files", copied)
		}
	}
}

// measureCache follows the baseline, after which nothing is added.
func (b *Baseline) measureCache() {
	if _, measured := b.workspaces.Current.Cache.Size(); b.run.Baseline.Cached && time.Since(measured) < measureEvery {
		return
	}
	limit := b.target.Settings.Sandbox.CacheLimit
	if size, err := b.workspaces.Current.Cache.Measure(); err != nil {
		b.log.Warn("the cache's size was not noted: " + err.Error())
	} else if size > limit.Bytes() {
		b.log.Warn(fmt.Sprintf("this repository's cache takes %s, so it will be emptied and the next run will start cold: raise sandbox.cache_limit, which is %s", humanize.IBytes(size), limit))
	}
}
