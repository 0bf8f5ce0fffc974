package checks

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/toolbox"
)

const baselineDir = "baseline"

// Baseline runs the commands on the base, before anything is spent.
func (c *Checker) Baseline(ctx context.Context) (summary string, err error) {
	c.onBase = true
	defer func() { c.onBase = false }()
	c.seedCache(ctx)
	if c.baselineFile, err = c.nameBaselineFile(ctx); err == nil {
		c.run.Baseline, err = c.recallBaseline(ctx)
	}
	if err == nil && c.run.Baseline == nil {
		err = c.measureBaseline(ctx)
	}
	if err != nil {
		return "", err
	}
	c.measureCache()
	checks := c.run.Baseline
	if checks.Cached {
		summary = ", in an earlier run"
	}
	for _, n := range checks.NotRun {
		if n.Log != "" {
			c.log.Warn(fmt.Sprintf("%s is not run, as %s: see %s in the run's folder", n.Command, n.Reason, n.Log))
		}
	}
	if len(checks.Altered) > 0 {
		c.log.Warn("the checks alter tracked files on the base: " + strings.Join(checks.Altered, ", "))
	}
	if failing := pipeline.CommandsWhere(checks.Results, record.Check.Blocks); failing != "" {
		c.log.Warn("already failing on the base: " + failing)
		return "already failing" + summary + ": " + failing, nil
	} else if len(checks.Results) == 0 {
		return "no command to run", nil
	}
	return "passed" + summary, nil
}

func (c *Checker) measureBaseline(ctx context.Context) error {
	spared := c.spared
	defer func() { c.spare(spared) }()
	c.commands, c.spared = c.allCommands, nil
	c.commands.Verify = slices.Clone(c.commands.Verify)
	checks, err := c.check(ctx, c.Workspace.BaseTree, baselineDir)
	if err != nil {
		return err
	}
	if c.run.Settings.Repository.Commands.Verify == nil || slices.Equal(c.run.Commands.Verify, c.Workspace.Base.Profile.Commands.Verify) {
		for _, n := range c.Workspace.Base.Profile.NotRun {
			checks.NotRun = append(checks.NotRun, record.NotRun{Command: n.Command, Source: n.Source, Reason: n.Reason})
		}
	}
	if c.run.Baseline = checks; len(checks.Results) == 0 {
		return nil
	}
	if err := c.setAside(ctx, checks); err != nil {
		return err
	}
	if err := c.Workspace.detachFromCache(); err != nil {
		return err
	}
	if checks.Created, err = c.checkOutput(ctx); err == nil {
		c.storeBaseline()
	}
	return err
}

// chatter would push the cause out of an excerpt: stack frames, and lines of progress and advice.
var chatter = lazy.RegexpOf(func() string { return `(?m)^(?:` + ecosystem.All().Messages.Chatter + `).*\n?` })

func (c *Checker) baselineFault(check record.Check) error {
	fix := fmt.Sprintf("Install what it needs, or correct repository.commands.%s.", check.Phase)
	switch {
	case check.TimedOut:
		fix = "If it is only slow, raise timeouts.install or timeouts.command."
	case strings.Contains(check.Output, "sandbox.allow_hosts"):
		fix = "If it is right to need that host, list it. gh factory warm --find-hosts prints all that install needs."
	case check.OverLimit:
		fix = "Raise that limit."
	case check.Phase == record.PhaseInstall && offline().MatchString(check.Output) && (c.target.FindsHosts || c.target.Settings.Sandbox.AllowHosts != nil):
		fix = "With sandbox.allow_hosts, a program that takes no notice of HTTPS_PROXY has no network: make it use the proxy, or leave it out of repository.commands.install."
	case check.Phase == record.PhaseInstall && offline().MatchString(check.Output):
		fix = "It needs a host that this machine cannot reach: check your network and proxy, or correct repository.commands.install."
	case check.Phase == record.PhaseInstall:
		fix += " A private registry needs sandbox.install_env or sandbox.install_files."
	}
	for _, pin := range c.unmetPins {
		fix = "The cause may be that " + strings.TrimSuffix(pin, " if they behave differently") + ".\n" + fix
	}
	const excerpt = 1 << 10
	return stop.Setupf("the %s command cannot run on the base: %s %s\n%s\n%s gh factory doctor shows what the sandbox can start.\nLog: %s",
		check.Phase, check.Command, check.Outcome(), strings.TrimSpace(toolbox.Clip(chatter().ReplaceAllString(check.Output, ""), excerpt)), fix, filepath.Join(c.run.Dir, check.Log))
}

// checkOutput lists what the commands left that git does not ignore, so that it is not swept into the change.
func (c *Checker) checkOutput(ctx context.Context) ([]string, error) {
	const most = 1000
	files, err := c.Workspace.NewFiles(ctx)
	files = slices.DeleteFunc(files, func(file string) bool { return gate.IsCache(file) || gate.Within(c.installed.paths, file) })
	return files[:min(len(files), most)], err
}
