package checks

import (
	"context"
	"slices"
	"strings"

	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/redact"
)

// RestoreCommands takes the recorded commands. One that was stored with a secret
// redacted is looked up in the configuration at hand.
func (c *Checker) RestoreCommands() error {
	atHand := target.AllCommands(target.CommandsInForce(c.target.Settings.Repository.Commands, c.Workspace.Base.Profile.Commands))
	all := &c.allCommands
	*all = c.run.Commands
	for _, list := range []*[]string{&all.Install, &all.Update, &all.Setup, &all.Build, &all.Verify} {
		*list = slices.Clone(*list)
		for i, stored := range *list {
			if !strings.Contains(stored, redact.Marker) {
				continue
			}
			found := slices.IndexFunc(atHand, func(command string) bool { return c.log.Redactor.String(command) == stored })
			if found < 0 {
				return stop.Setupf("the command %q was recorded without its secret: resume with the configuration and environment that the run began with", stored)
			}
			// Commands that differ only in their secrets are stored alike, so each serves once.
			(*list)[i], atHand[found] = atHand[found], ""
		}
	}
	c.followBaseline()
	return nil
}

// followBaseline leaves in force the commands that could run on the base. A fallback is one of the base's profile, whatever the record says.
func (c *Checker) followBaseline() {
	baseline := c.run.Baseline
	c.commands = c.allCommands
	if baseline == nil {
		return
	}
	c.commands.Build, c.commands.Verify = slices.DeleteFunc(slices.Clone(c.commands.Build), c.isSetAside), slices.DeleteFunc(slices.Clone(c.commands.Verify), c.isSetAside)
	for _, check := range baseline.Results {
		if !slices.Contains(c.commands.Verify, check.Command) && slices.ContainsFunc(c.Workspace.Base.Profile.Origins, func(o scan.Origin) bool { return slices.Contains(o.Fallback, check.Command) }) {
			c.commands.Verify = append(c.commands.Verify, check.Command)
		}
	}
}

// isSetAside reports whether a command was tried on the base, and cannot run here.
func (c *Checker) isSetAside(command string) bool {
	baseline := c.run.Baseline
	return baseline != nil && baseline.Find(record.PhaseVerify, command) == nil &&
		slices.ContainsFunc(baseline.NotRun, func(n record.NotRun) bool { return n.Command == command && n.Log != "" })
}

// spare takes commands out of force, and puts back those that an earlier call took.
func (c *Checker) spare(commands []string) {
	c.followBaseline()
	isSpared := func(command string) bool { return slices.Contains(commands, command) }
	verify := slices.DeleteFunc(slices.Clone(c.commands.Verify), isSpared)
	if c.spared = nil; len(verify) == 0 {
		return // Something has to be checked.
	}
	c.spared = slices.DeleteFunc(slices.Concat(c.commands.Build, c.commands.Verify), func(command string) bool { return !isSpared(command) })
	c.commands.Build, c.commands.Verify = slices.DeleteFunc(slices.Clone(c.commands.Build), isSpared), verify
}

// LeaveOutUnaffected is for a change that is known before the baseline. The other projects are then not even installed.
func (c *Checker) LeaveOutUnaffected(ctx context.Context, tree string) error {
	changes, err := c.Workspace.Changes(ctx, c.Workspace.BaseTree, tree)
	needless := c.Workspace.Base.Profile.Needless(workspace.PathsOf(changes))
	isNeedless := func(command string) bool { return slices.Contains(needless, command) }
	if all := &c.allCommands; len(slices.DeleteFunc(slices.Clone(all.Verify), isNeedless)) > 0 {
		for _, list := range []*[]string{&all.Install, &all.Build, &all.Verify} {
			*list = slices.DeleteFunc(*list, isNeedless)
		}
		c.followBaseline()
	}
	return err
}

// linters are the commands in force that are known to run no test.
func (c *Checker) linters() []string {
	return slices.DeleteFunc(slices.Concat(c.commands.Setup, c.commands.Build, c.commands.Verify), func(command string) bool {
		return c.originOf(command).Kind != scan.Lint
	})
}

// checkingCommands also has the scripts that commands were taken out of, as an edit to one is an edit to the checks too.
func (c *Checker) checkingCommands() []string {
	commands := slices.Concat(c.commands.Setup, c.commands.Build, c.commands.Verify)
	for _, command := range commands {
		if via := c.originOf(command).Via; via != "" {
			commands = append(commands, via)
		}
	}
	return commands
}

// originOf says where the base's profile found a command. It is empty for one that is only configured.
func (c *Checker) originOf(command string) scan.Origin {
	return c.Workspace.Base.Profile.OriginOf(command)
}
