package controller

import (
	"context"
	"fmt"

	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

func (d *driver) prepare(ctx context.Context) (result, error) {
	// A project has said all this for its tasks.
	if d.run.Parent == "" {
		if err := d.warnOfStart(ctx); err != nil {
			return result{}, err
		}
	}
	if err := d.openWorkplace(ctx); err != nil {
		return result{}, err
	}
	if d.place.base.hasSubmodules {
		d.warn("submodules are empty folders in the workspace: list those that the checks need in sandbox.copy")
	}
	return result{proceed, fmt.Sprintf("commit %.7s, sandbox %s", d.run.BaseSHA, d.run.Sandbox.Mode)}, nil
}

func (d *driver) warnOfStart(ctx context.Context) error {
	if d.run.Runtime == record.RuntimeFake {
		d.warn("this is a rehearsal on the fake runtime: no model ran; use --runtime copilot for real work")
	}
	d.warn(d.site.settings.Warnings...)
	dirty, err := d.site.clone.HasUncommittedChanges(ctx)
	if dirty {
		d.warn(fmt.Sprintf("your uncommitted changes are left out: the run starts from commit %.7s", d.run.BaseSHA))
	}
	return asSetupError(err)
}

func (k *checker) openWorkplace(ctx context.Context) (err error) {
	if k.place, err = k.controller.newWorkplace(ctx, k.site, k.dir); err != nil {
		return err
	}
	mode := k.place.sandbox.Mode()
	if earlier := k.run.Sandbox.Mode; earlier != "" && earlier != string(mode) {
		k.warn(fmt.Sprintf("the sandbox changed from %s to %s at the %s stage", earlier, mode, k.run.Stage))
	}
	if mode == sandbox.ModeNone {
		k.warn("sandbox.mode is none: commands can read and change all that you can")
	}
	k.run.Sandbox = record.Sandbox{Mode: string(mode), Gaps: k.place.sandbox.Gaps()}
	k.controller.options.Log.Debug("workspace opened", "dir", k.place.Dir, "sandbox", mode)
	return nil
}

func (k *checker) closeWorkplace() {
	if k.place != nil {
		k.place.close()
	}
	k.place, k.installed = nil, installation{}
}
