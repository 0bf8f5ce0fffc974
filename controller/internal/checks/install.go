package checks

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
	"gh-factory/skills/profile"
)

// installation is what the install commands and sandbox.copy left in the workspace.
type installation struct {
	// manifests is the base's tree with the manifests that were installed, or empty when install has to run.
	manifests string
	paths     []string
	// stamp shows whether a model or its code has touched the paths since.
	stamp workspace.Stamp
	// rebuilt are the installed files that the other commands rewrite even on the base.
	rebuilt []string
	// submodules shows an edit inside one, which no patch can carry.
	submodules workspace.Stamp
}

// acceptRebuilt follows the checks, whose own writes are no edits.
func (i installation) acceptRebuilt() {
	i.stamp.Accept(i.rebuilt)
	i.submodules.Accept(append(i.submodules.Changed(), i.submodules.Added()...))
}

// installer provides a tree's dependencies. What it installed is noted in the workspace, and goes with that.
type installer struct {
	target     *target.Resolved
	log        *runlog.Log
	run        *record.Run
	workspaces *Workspaces
	commands   *Commands
	gates      *Gates
	launcher   *launcher
}

// install provides the dependencies of tree, and returns the results of the commands
// that this took. The workspace's tracked files are undefined afterwards.
func (in *installer) install(ctx context.Context, tree, logDir string) ([]record.Check, error) {
	w := in.workspaces.Current
	if len(in.commands.inForce.Install) == 0 && len(in.target.Settings.Sandbox.Copy)+len(in.provisions())+len(w.Base.Submodules) == 0 && (tree == w.BaseTree || !in.gates.dependenciesApproved()) {
		return nil, nil
	}
	manifests, source, err := in.source(ctx, tree)
	if err != nil {
		return nil, err
	}
	if w.installed.manifests == manifests && len(w.installed.stamp.Changed()) == 0 {
		return nil, nil
	}
	commands, err := in.commandsFor(ctx, source)
	if err != nil {
		return nil, err
	}
	if err := in.clear(ctx, source); err != nil {
		return nil, err
	}
	runner, err := in.runner(source)
	if err == nil {
		err = in.provide(ctx, runner, true, logDir)
	}
	if err != nil {
		return nil, err
	}
	results, err := in.launcher.runPhase(ctx, runner, record.PhaseInstall, commands.Install, logDir)
	if err == nil && allPassed(results) {
		err = in.provide(ctx, runner, false, logDir)
	}
	if err == nil {
		err = w.detachFromCache()
	}
	if err != nil {
		return nil, err
	}
	paths, err := w.Untracked(ctx)
	w.installed.paths, w.installed.stamp = paths, w.Stamp(paths)
	w.installed.submodules = w.Stamp(w.Base.Submodules)
	if err == nil && allPassed(results) {
		w.installed.manifests = manifests
	}
	return results, err
}

// runner notes the hosts that the base's install needs.
func (in *installer) runner(source string) (gate.Runner, error) {
	w := in.workspaces.Current
	layer, err := w.layers.forInstall(source, w.BaseTree)
	command := sandbox.Command{Layer: layer, AnyHost: in.target.FindsHosts}
	if source == w.BaseTree && !in.target.BaseIsUnmerged {
		command.Reached = func(hosts []string) {
			if err := w.Cache.AddHosts(hosts); err != nil {
				in.log.Warn("the hosts that install needs were not noted: " + err.Error())
			}
		}
	}
	return in.launcher.runnerWith(command), err
}

// source picks the tree to install on. Install has the network and
// credentials, so it sees a model's code only once new dependencies are approved.
func (in *installer) source(ctx context.Context, tree string) (manifests, source string, err error) {
	base := in.workspaces.Current.BaseTree
	// For a replay, a later release of the project itself would hold the real fix.
	if tree == base || in.run.Replay != nil {
		return base, base, nil
	}
	changes, err := in.workspaces.Current.Changes(ctx, base, tree)
	if err != nil {
		return "", "", err
	}
	unapproved, err := in.gates.dependencyViolations(ctx, tree, changes)
	if err != nil || len(unapproved) > 0 {
		return base, base, err
	}
	manifests, err = in.workspaces.Current.BaseWith(ctx, manifestChanges(changes))
	if in.gates.dependenciesApproved() {
		return manifests, tree, err
	}
	return manifests, manifests, err
}

// commandsFor detects install and update again on a tree with approved
// dependencies: the base's may name its packages, or be none because it has none.
func (in *installer) commandsFor(ctx context.Context, tree string) (config.Commands, error) {
	commands := in.commands.inForce
	if tree == in.workspaces.Current.BaseTree || !in.gates.dependenciesApproved() {
		return commands, nil
	}
	found, err := in.workspaces.Current.Survey(ctx, tree)
	configured := in.run.Settings.Repository.Commands
	if configured.Install == nil {
		commands.Install = found.Profile.Commands.Install
	}
	if configured.Update == nil {
		commands.Update = found.Profile.Commands.Update
	}
	return commands, err
}

func manifestChanges(changes []workspace.Change) []workspace.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change workspace.Change) bool {
		return !profile.IsManifest(change.Path) && change.Mode != workspace.ModeSubmodule
	})
}

// clear removes all that is not in tree, such as an ignored .npmrc that a model wrote.
func (in *installer) clear(ctx context.Context, tree string) error {
	in.workspaces.Current.installed.manifests = ""
	if err := in.workspaces.Current.clearForCommands(ctx, tree, nil); err != nil {
		return err
	}
	if len(in.workspaces.Current.Base.Submodules) > 0 {
		missing, err := in.workspaces.Current.FillSubmodules(ctx, in.target.Clone, tree)
		if err != nil {
			return fmt.Errorf("check out the submodules: %w", err)
		} else if missing != nil {
			in.log.Warn("these submodules are empty, as your clone lacks their commits: " + strings.Join(missing, ", ") + ". Run git submodule update --init --recursive")
		}
	}
	for _, name := range in.target.Settings.Sandbox.Copy {
		if err := in.workspaces.Current.Copy(in.target.Clone, name); err != nil {
			return CopyFault(name, err)
		}
	}
	return nil
}

// CopyFault explains an entry of sandbox.copy that cannot be copied.
func CopyFault(name string, err error) error {
	return stop.Setupf("sandbox.copy: cannot copy %s (%w): correct the entry or remove it", name, err)
}

func (in *installer) update(ctx context.Context, runner gate.Runner, commands []string, log io.Writer) error {
	if err := in.provide(ctx, runner, true, "tools"); err != nil {
		return err
	}
	for _, command := range commands {
		fmt.Fprintf(log, "$ %s\n", in.log.Redactor.String(command))
		check, err := in.launcher.runCommand(ctx, runner, record.PhaseInstall, command, log)
		if err != nil {
			return err
		}
		if !check.Passed {
			return fmt.Errorf("%s %s:\n%s", check.Command, check.Outcome(), check.Output)
		}
	}
	return nil
}
