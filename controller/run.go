package controller

import (
	"cmp"
	"context"
	"strings"
	"time"

	"gh-factory/controller/record"
)

// Request is new work.
type Request struct {
	Task record.Task
	Target
	// Runtime is FACTORY_RUNTIME when empty, or else the fake one.
	Runtime record.Runtime
	// Script is a file for the fake runtime to replay.
	Script string
}

// Run drives a new run until it ends, and returns its record, whose state says how.
// The record is nil when the run could not begin. A SetupError comes with
// the record of a run that stopped on one.
func (c *Controller) Run(ctx context.Context, request Request) (*record.Run, error) {
	task, err := tidyTask(request.Task)
	if err != nil {
		return nil, err
	}
	runtime, err := c.chooseRuntime(request.Runtime)
	if err != nil {
		return nil, err
	}
	if err := makeAbsolute(&request.Script); err != nil {
		return nil, asSetupError(err)
	}
	s, err := c.resolve(ctx, request.Target)
	if err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	run := &record.Run{
		Format: record.Format, ID: record.NewID(now), Stage: record.Prepare, CreatedAt: now,
		Task: task, Repository: s.clone.Root, Base: cmp.Or(request.Base, "HEAD"), BaseSHA: s.baseSHA,
		Runtime: runtime, Script: request.Script, ModelProfile: strings.ToLower(cmp.Or(request.ModelProfile, "default")),
		OwnProvider: s.settings.Provider != nil, Settings: s.settings.Policy, Verification: record.Unverified,
	}
	agents, err := c.startAgents(ctx, run, s.settings.Provider)
	if err != nil {
		return nil, err
	}
	defer agents.close()
	lease, err := c.store.Create(ctx, run.ID)
	if err != nil {
		return nil, asSetupError(err)
	}
	defer lease.Release()
	return c.drive(ctx, run, lease, s, agents)
}
