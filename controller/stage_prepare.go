package controller

import (
	"context"
	"fmt"

	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

func (d *driver) prepare(ctx context.Context) (result, error) {
	if d.run.Runtime == record.RuntimeFake {
		d.warn("this is a rehearsal on the fake runtime: no model ran; use --runtime copilot for real work")
	}
	d.warn(d.site.settings.Warnings...)
	dirty, err := d.site.clone.HasUncommittedChanges(ctx)
	if err != nil {
		return result{}, asSetupError(err)
	}
	if dirty {
		d.warn(fmt.Sprintf("your uncommitted changes are left out: the run starts from commit %.7s", d.run.BaseSHA))
	}
	if err := d.openWorkplace(ctx); err != nil {
		return result{}, err
	}
	if d.place.base.hasSubmodules {
		d.warn("submodules are empty folders in the workspace: list those that the checks need in sandbox.copy")
	}
	return result{proceed, fmt.Sprintf("commit %.7s, sandbox %s", d.run.BaseSHA, d.run.Sandbox.Mode)}, nil
}

func (d *driver) openWorkplace(ctx context.Context) (err error) {
	if d.place, err = d.controller.newWorkplace(ctx, d.site, d.controller.workDir(d.run.ID)); err != nil {
		return err
	}
	mode := d.place.sandbox.Mode()
	if earlier := d.run.Sandbox.Mode; earlier != "" && earlier != string(mode) {
		d.warn(fmt.Sprintf("the sandbox changed from %s to %s at the %s stage", earlier, mode, d.run.Stage))
	}
	if mode == sandbox.ModeNone {
		d.warn("sandbox.mode is none: commands can read and change all that you can")
	}
	d.run.Sandbox = record.Sandbox{Mode: string(mode), Gaps: d.place.sandbox.Gaps()}
	d.controller.options.Log.Debug("workspace opened", "dir", d.place.Dir, "sandbox", mode)
	return nil
}

func (d *driver) closeWorkplace() {
	if d.place != nil {
		d.place.close()
	}
	d.place, d.installed = nil, installation{}
}
