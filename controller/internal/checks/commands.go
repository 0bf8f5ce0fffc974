package checks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/redact"
)

// Commands knows which of the run's commands are in force.
type Commands struct {
	target     *target.Resolved
	log        *runlog.Log
	run        *record.Run
	workspaces *Workspaces
	// all are the record's, with no secret redacted. inForce are those of them that can run here, and that the change at hand can affect.
	all, inForce config.Commands
	// unaffected are those that it cannot affect.
	unaffected []string
}

// Profile settles the commands that the run keeps.
func (c *Commands) Profile(context.Context) (summary string, _ error) {
	found := c.workspaces.Current.Base.Profile
	c.log.Warn(found.Warnings...)
	c.run.Commands = target.CommandsInForce(c.run.Settings.Repository.Commands, found.Commands)
	if err := c.Restore(); err != nil {
		return "", err
	}
	if len(c.inForce.Verify) == 0 {
		c.log.Warn("no check is configured or detected, so the change will be unverified: " + c.target.HowToAddACheck(found))
	}
	summary = cmp.Or(strings.Join(found.Technologies, ", "), "no known technology")
	return summary, c.log.WriteJSON(record.ProfileFile, found)
}

// Restore takes the recorded commands, before any runs in a newly opened workspace.
// One that was stored with a secret redacted is looked up in the configuration at hand.
func (c *Commands) Restore() error {
	atHand := target.AllCommands(target.CommandsInForce(c.target.Settings.Repository.Commands, c.workspaces.Current.Base.Profile.Commands))
	all := &c.all
	*all, c.unaffected = c.run.Commands, nil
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

// useAll puts every command in force, for a baseline that may add its fallbacks.
func (c *Commands) useAll() {
	c.inForce, c.unaffected = c.all, nil
	c.inForce.Verify = slices.Clone(c.inForce.Verify)
}

// followBaseline leaves in force the commands that could run on the base. A fallback is one of the base's profile, whatever the record says.
func (c *Commands) followBaseline() {
	baseline := c.run.Baseline
	c.inForce = c.all
	if baseline == nil {
		return
	}
	c.inForce.Build, c.inForce.Verify = usable(c.inForce.Build, baseline), usable(c.inForce.Verify, baseline)
	for _, check := range baseline.Results {
		if !slices.Contains(c.inForce.Verify, check.Command) && slices.ContainsFunc(c.workspaces.Current.Base.Profile.Origins, func(o scan.Origin) bool { return slices.Contains(o.Fallback, check.Command) }) {
			c.inForce.Verify = append(c.inForce.Verify, check.Command)
		}
	}
}

// usable leaves out the commands that were tried on the base, and cannot run here.
func usable(commands []string, baseline *record.CheckRun) []string {
	return slices.DeleteFunc(slices.Clone(commands), func(command string) bool {
		return baseline != nil && baseline.Find(record.PhaseVerify, command) == nil &&
			slices.ContainsFunc(baseline.NotRun, func(n record.NotRun) bool { return n.Command == command && n.Log != "" })
	})
}

// setUnaffected takes commands out of force, and puts back those that an earlier call took.
func (c *Commands) setUnaffected(commands []string) {
	c.followBaseline()
	isUnaffected := func(command string) bool { return slices.Contains(commands, command) }
	verify := slices.DeleteFunc(slices.Clone(c.inForce.Verify), isUnaffected)
	if c.unaffected = nil; len(verify) == 0 {
		return // Something has to be checked.
	}
	c.unaffected = slices.DeleteFunc(slices.Concat(c.inForce.Build, c.inForce.Verify), func(command string) bool { return !isUnaffected(command) })
	c.inForce.Build, c.inForce.Verify = slices.DeleteFunc(slices.Clone(c.inForce.Build), isUnaffected), verify
}

// LeaveOutUnaffected is for a change that is known before the baseline. The other projects are then not even installed.
func (c *Commands) LeaveOutUnaffected(ctx context.Context, tree string) error {
	changes, err := c.workspaces.Current.Changes(ctx, c.workspaces.Current.BaseTree, tree)
	needless := c.workspaces.Current.Base.Profile.Needless(workspace.PathsOf(changes))
	isNeedless := func(command string) bool { return slices.Contains(needless, command) }
	if all := &c.all; len(slices.DeleteFunc(slices.Clone(all.Verify), isNeedless)) > 0 {
		for _, list := range []*[]string{&all.Install, &all.Build, &all.Verify} {
			*list = slices.DeleteFunc(*list, isNeedless)
		}
		c.followBaseline()
	}
	return err
}

// linters are the commands in force that are known to run no test.
func (c *Commands) linters() []string {
	return slices.DeleteFunc(slices.Concat(c.inForce.Setup, c.inForce.Build, c.inForce.Verify), func(command string) bool {
		return c.workspaces.Current.originOf(command).Kind != scan.Lint
	})
}

// checkingCommands also has the scripts that commands were taken out of, as an edit to one is an edit to the checks too.
func (c *Commands) checkingCommands() []string {
	commands := slices.Concat(c.inForce.Setup, c.inForce.Build, c.inForce.Verify)
	for _, command := range commands {
		if via := c.workspaces.Current.originOf(command).Via; via != "" {
			commands = append(commands, via)
		}
	}
	return commands
}
