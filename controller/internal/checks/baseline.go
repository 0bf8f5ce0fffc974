package checks

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/toolbox"
)

const baselineDir = "baseline"

// Baseline measures the base, or recalls it from an earlier run.
type Baseline struct {
	target     *target.Resolved
	log        *runlog.Log
	run        *record.Run
	workspaces *Workspaces
	commands   *Commands
	installer  *installer
	checker    *checker
	// file caches the baseline, where no command can reach it. It is named before install, which may bring its own toolchain.
	// It is empty when the baseline may not be cached, and in a run that resumed after its baseline.
	file string
}

// Run runs the commands on the base, before anything is spent.
func (b *Baseline) Run(ctx context.Context) (summary string, err error) {
	b.seedCache(ctx)
	if b.file, err = b.nameFile(ctx); err == nil {
		b.run.Baseline, err = b.recall(ctx)
	}
	if err == nil && b.run.Baseline == nil {
		err = b.measure(ctx)
	}
	if err != nil {
		return "", err
	}
	b.measureCache()
	checks := b.run.Baseline
	if checks.Cached {
		summary = ", in an earlier run"
	}
	for _, n := range checks.NotRun {
		if n.Log != "" {
			b.log.Warn(fmt.Sprintf("%s is not run, as %s: see %s in the run's folder", n.Command, n.Reason, n.Log))
		}
	}
	if len(checks.Altered) > 0 {
		b.log.Warn("the checks alter tracked files on the base: " + strings.Join(checks.Altered, ", "))
	}
	if failing := pipeline.CommandsWhere(checks.Results, record.Check.Blocks); failing != "" {
		b.log.Warn("already failing on the base: " + failing)
		return "already failing" + summary + ": " + failing, nil
	} else if len(checks.Results) == 0 {
		return "no command to run", nil
	}
	return "passed" + summary, nil
}

func (b *Baseline) measure(ctx context.Context) error {
	w := b.workspaces.Current
	defer b.commands.setUnaffected(b.commands.unaffected)
	b.commands.useAll()
	checks, err := b.checker.check(ctx, w.BaseTree, baselineDir)
	if err != nil {
		return err
	}
	if b.run.Settings.Repository.Commands.Verify == nil || slices.Equal(b.run.Commands.Verify, w.Base.Profile.Commands.Verify) {
		for _, n := range w.Base.Profile.NotRun {
			checks.NotRun = append(checks.NotRun, record.NotRun{Command: n.Command, Source: n.Source, Reason: n.Reason})
		}
	}
	if b.run.Baseline = checks; len(checks.Results) == 0 {
		return nil
	}
	if err := b.markUnusable(ctx, checks); err != nil {
		return err
	}
	if err := w.detachFromCache(); err != nil {
		return err
	}
	if checks.Created, err = b.checkOutput(ctx); err == nil {
		b.store()
	}
	return err
}

// chatter would push the cause out of an excerpt: stack frames, and lines of progress and advice.
var chatter = lazy.RegexpOf(func() string { return `(?m)^(?:` + ecosystem.All().Messages.Chatter + `).*\n?` })

func (b *Baseline) fault(check record.Check) error {
	fix := fmt.Sprintf("Install what it needs, or correct repository.commands.%s.", check.Phase)
	switch {
	case check.TimedOut:
		fix = "If it is only slow, raise timeouts.install or timeouts.command."
	case strings.Contains(check.Output, "sandbox.allow_hosts"):
		fix = "If it is right to need that host, list it. gh factory warm --find-hosts prints all that install needs."
	case check.OverLimit:
		fix = "Raise that limit."
	case check.Phase == record.PhaseInstall && offline().MatchString(check.Output) && (b.target.FindsHosts || b.target.Settings.Sandbox.AllowHosts != nil):
		fix = "With sandbox.allow_hosts, a program that takes no notice of HTTPS_PROXY has no network: make it use the proxy, or leave it out of repository.commands.install."
	case check.Phase == record.PhaseInstall && offline().MatchString(check.Output):
		fix = "It needs a host that this machine cannot reach: check your network and proxy, or correct repository.commands.install."
	case check.Phase == record.PhaseInstall:
		fix += " A private registry needs sandbox.install_env or sandbox.install_files."
	}
	for _, pin := range b.workspaces.Current.unmetPins {
		fix = "The cause may be that " + strings.TrimSuffix(pin, " if they behave differently") + ".\n" + fix
	}
	const excerpt = 1 << 10
	return stop.Setupf("the %s command cannot run on the base: %s %s\n%s\n%s gh factory doctor shows what the sandbox can start.\nLog: %s",
		check.Phase, check.Command, check.Outcome(), strings.TrimSpace(toolbox.Clip(chatter().ReplaceAllString(check.Output, ""), excerpt)), fix, filepath.Join(b.run.Dir, check.Log))
}

// checkOutput lists what the commands left that git does not ignore, so that it is not swept into the change.
func (b *Baseline) checkOutput(ctx context.Context) ([]string, error) {
	const most = 1000
	files, err := b.workspaces.Current.NewFiles(ctx)
	files = slices.DeleteFunc(files, func(file string) bool {
		return gate.IsCache(file) || gate.Within(b.workspaces.Current.installed.paths, file)
	})
	return files[:min(len(files), most)], err
}
