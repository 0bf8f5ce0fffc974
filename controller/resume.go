package controller

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
	"gh-factory/runtime/tempdir"
)

// leasePatience outlasts the moment for which another command looks at a lease.
const leasePatience = time.Second

// Resumption is what a person brings to a stopped run.
type Resumption struct {
	Approve bool
	Answer  string
	// Note is guidance for the roles that are yet to come.
	Note string
	// Budget replaces each of the run's caps for which it is above zero.
	Budget config.Budget
	// Runtime and ModelProfile may only repeat the run's own.
	Runtime      record.Runtime
	ModelProfile string
	// Script replaces the one that a fake run replays.
	Script string
	// Repo is as in Target. It is where a run that is not here is fetched to from GitHub Actions.
	Repo string
}

// Resume drives a run on from where it stopped, and returns as Run does. A
// run that is done, or whose hold the resumption does not settle, is returned as it is.
// For a project's task, it is the project that goes on and is returned.
func (c *Controller) Resume(ctx context.Context, ref string, with Resumption) (*record.Run, error) {
	defer c.useCaches()()
	tempdir.Sweep() // A run that was killed may have no more use for a CLI.
	if _, missing := c.store.Find(ref); missing != nil && record.IsID(ref) {
		if err := c.fetchRun(ctx, ref, with.Repo); err != nil {
			return nil, setupErrorf("%w\nNor could it be fetched from GitHub Actions: %w", missing, err)
		}
	}
	if run, err := c.Load(ref); err == nil && run.Parent != "" {
		return c.resumeTask(ctx, run, with)
	}
	run, lease, err := c.leaseRun(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	return c.resumeLeased(ctx, run, lease, with, func() error { return nil })
}

func settleAsBegun(run *record.Run, with Resumption) error {
	if err := checkSameAgents("run "+run.ID, run, with.Runtime, with.ModelProfile); err != nil {
		return err
	}
	return settle(run, with)
}

// resumeLeased calls accepted once nothing can refuse the command any more, so that a refused one stores nothing.
func (c *Controller) resumeLeased(ctx context.Context, run *record.Run, lease *record.Lease, with Resumption, accepted func() error) (*record.Run, error) {
	if err := settleAsBegun(run, with); err != nil {
		return nil, err
	}
	followFindings(run)
	if run.State == record.Done || run.State == record.NeedsHuman && run.Hold != nil && with.Budget == (config.Budget{}) {
		if with.Note != "" {
			return nil, setupErrorf("a note does not take run %s on%s", run.ID, instead(run))
		}
		if err := accepted(); err != nil {
			return nil, err
		}
		return c.signOffAgain(ctx, run, lease)
	}
	if err := readEditedPlan(run); err != nil {
		return nil, err
	}
	s, err := c.siteOf(ctx, run)
	if err != nil {
		return nil, err
	}
	if err := makeAbsolute(&with.Script); err != nil {
		return nil, asSetupError(err)
	}
	run.Script = cmp.Or(with.Script, run.Script)
	upgrade(run, s.settings.Policy)
	run.SetCaps(with.Budget)
	crew, dismiss := c.crew()
	defer dismiss()
	if err := c.startAgentsEarly(ctx, crew, run, s); err != nil {
		return nil, err
	}
	if err := accepted(); err != nil {
		return nil, err
	}
	return c.drive(ctx, run, lease, s, crew)
}

// leaseRun reads the record only once nobody else can write it.
func (c *Controller) leaseRun(ctx context.Context, ref string) (*record.Run, *record.Lease, error) {
	id, err := c.store.Find(ref)
	if err != nil {
		return nil, nil, asSetupError(err)
	}
	lease, err := c.store.Lease(ctx, id, leasePatience)
	if errors.Is(err, record.ErrBusy) {
		return nil, nil, setupErrorf("%w: wait for it, or stop it with %s", err, c.commandLine([]string{"cancel", id}))
	} else if err != nil {
		return nil, nil, asSetupError(err)
	}
	run, err := c.store.Load(id)
	if err != nil {
		lease.Release()
		return nil, nil, asSetupError(err)
	}
	return run, lease, nil
}

// warnOfOtherSettings tells a person who edited the configuration that this run will not follow.
// The budget is left out, as resume has flags for it.
func (d *driver) warnOfOtherSettings() {
	var sections []string
	compare := func(section string, kept, atHand any) {
		// The record is redacted, so both are compared as they would be stored. Settings always encode.
		before, _ := d.encode(kept)
		after, _ := d.encode(atHand)
		if !bytes.Equal(before, after) {
			sections = append(sections, section)
		}
	}
	kept, atHand := d.run.Settings, d.site.settings.Policy
	compare("models", kept.Models.AsConfigured(), atHand.Models.AsConfigured())
	compare("repository", kept.Repository, atHand.Repository)
	compare("risk", kept.Risk, atHand.Risk)
	compare("timeouts", kept.Timeouts, atHand.Timeouts)
	if len(sections) > 0 {
		d.emit(record.Event{Kind: record.EventWarning, Text: "the run keeps the settings that it began with; yours now differ in " +
			strings.Join(sections, ", ") + ", and apply to a new run: " + d.controller.startAgainCommand(d.run)})
	}
}

func checkSameAgents(what string, run *record.Run, runtime record.Runtime, modelProfile string) error {
	if runtime != "" && !strings.EqualFold(string(runtime), string(run.Runtime)) {
		return setupErrorf("%s keeps its runtime, %s: leave out --runtime, or start a new run", what, run.Runtime)
	}
	if modelProfile != "" && !strings.EqualFold(modelProfile, run.ModelProfile) {
		return setupErrorf("%s keeps its model profile, %s: leave out --model-profile, or start a new run", what, run.ModelProfile)
	}
	return nil
}
