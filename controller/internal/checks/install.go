package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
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

// install provides the dependencies of tree, and returns the results of the commands
// that this took. The workspace's tracked files are undefined afterwards.
func (c *Checker) install(ctx context.Context, tree, logDir string) ([]record.Check, error) {
	if len(c.commands.Install) == 0 && len(c.target.Settings.Sandbox.Copy)+len(c.provisions())+len(c.Workspace.Base.Submodules) == 0 && (tree == c.Workspace.BaseTree || !c.dependenciesApproved()) {
		return nil, nil
	}
	manifests, source, err := c.installSource(ctx, tree)
	if err != nil {
		return nil, err
	}
	if c.installed.manifests == manifests && len(c.installed.stamp.Changed()) == 0 {
		return nil, nil
	}
	commands, err := c.installCommands(ctx, source)
	if err != nil {
		return nil, err
	}
	if err := c.clearForInstall(ctx, source); err != nil {
		return nil, err
	}
	runner, err := c.installRunner(source)
	if err == nil {
		err = c.provide(ctx, runner, true, logDir)
	}
	if err != nil {
		return nil, err
	}
	results, err := c.runPhase(ctx, runner, record.PhaseInstall, commands.Install, logDir)
	if err == nil && allPassed(results) {
		err = c.provide(ctx, runner, false, logDir)
	}
	if err == nil {
		err = c.Workspace.detachFromCache()
	}
	if err != nil {
		return nil, err
	}
	paths, err := c.Workspace.Untracked(ctx)
	c.installed.paths, c.installed.stamp = paths, c.Workspace.Stamp(paths)
	c.installed.submodules = c.Workspace.Stamp(c.Workspace.Base.Submodules)
	if err == nil && allPassed(results) {
		c.installed.manifests = manifests
	}
	return results, err
}

// installRunner notes the hosts that the base's install needs.
func (c *Checker) installRunner(source string) (gate.Runner, error) {
	w := c.Workspace
	layer, err := w.layers.forInstall(source, w.BaseTree)
	command := sandbox.Command{Layer: layer, AnyHost: c.target.FindsHosts}
	if source == w.BaseTree && !c.target.BaseIsUnmerged {
		command.Reached = func(hosts []string) {
			if err := w.Cache.AddHosts(hosts); err != nil {
				c.log.Warn("the hosts that install needs were not noted: " + err.Error())
			}
		}
	}
	return c.runnerWith(command), err
}

// installSource picks the tree to install on. Install has the network and
// credentials, so it sees a model's code only once new dependencies are approved.
func (c *Checker) installSource(ctx context.Context, tree string) (manifests, source string, err error) {
	base := c.Workspace.BaseTree
	// For a replay, a later release of the project itself would hold the real fix.
	if tree == base || c.run.Replay != nil {
		return base, base, nil
	}
	changes, err := c.Workspace.Changes(ctx, base, tree)
	if err != nil {
		return "", "", err
	}
	unapproved, err := c.dependencyViolations(ctx, tree, changes)
	if err != nil || len(unapproved) > 0 {
		return base, base, err
	}
	manifests, err = c.Workspace.BaseWith(ctx, manifestChanges(changes))
	if c.dependenciesApproved() {
		return manifests, tree, err
	}
	return manifests, manifests, err
}

// installCommands detects install and update again on a tree with approved
// dependencies: the base's may name its packages, or be none because it has none.
func (c *Checker) installCommands(ctx context.Context, tree string) (config.Commands, error) {
	commands := c.commands
	if tree == c.Workspace.BaseTree || !c.dependenciesApproved() {
		return commands, nil
	}
	found, err := c.Workspace.Survey(ctx, tree)
	configured := c.run.Settings.Repository.Commands
	if configured.Install == nil {
		commands.Install = found.Profile.Commands.Install
	}
	if configured.Update == nil {
		commands.Update = found.Profile.Commands.Update
	}
	return commands, err
}

// MayInstall says whether a model gets the install tool. Only the configuration can rule it out once dependencies are approved, as a first one brings its own commands.
func (c *Checker) MayInstall() bool {
	configured := c.run.Settings.Repository.Commands
	return c.dependenciesApproved() && (configured.Install == nil || len(configured.Install)+len(c.commands.Update) > 0)
}

func manifestChanges(changes []workspace.Change) []workspace.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change workspace.Change) bool {
		return !profile.IsManifest(change.Path) && change.Mode != workspace.ModeSubmodule
	})
}

// clearForInstall removes all that is not in tree, such as an ignored .npmrc that a model wrote.
func (c *Checker) clearForInstall(ctx context.Context, tree string) error {
	c.installed.manifests = ""
	if err := c.Workspace.clearForCommands(ctx, tree, nil); err != nil {
		return err
	}
	if len(c.Workspace.Base.Submodules) > 0 {
		missing, err := c.Workspace.FillSubmodules(ctx, c.target.Clone, tree)
		if err != nil {
			return fmt.Errorf("check out the submodules: %w", err)
		} else if missing != nil {
			c.log.Warn("these submodules are empty, as your clone lacks their commits: " + strings.Join(missing, ", ") + ". Run git submodule update --init --recursive")
		}
	}
	for _, name := range c.target.Settings.Sandbox.Copy {
		if err := c.Workspace.Copy(c.target.Clone, name); err != nil {
			return CopyFault(name, err)
		}
	}
	return nil
}

// CopyFault explains an entry of sandbox.copy that cannot be copied.
func CopyFault(name string, err error) error {
	return stop.Setupf("sandbox.copy: cannot copy %s (%w): correct the entry or remove it", name, err)
}

// UpdateDependencies gives the network only to manifests that hold nothing unapproved.
func (c *Checker) UpdateDependencies(ctx context.Context, log io.Writer) error {
	tree, _, err := c.snapshot(ctx)
	if err != nil {
		return err
	}
	changes, err := c.Workspace.Changes(ctx, c.Workspace.BaseTree, tree)
	if err != nil {
		return err
	}
	violations, err := c.dependencyViolations(ctx, tree, changes)
	if err != nil {
		return err
	}
	if len(violations) > 0 {
		return fmt.Errorf("nothing was installed: %s. Undo that and call install again, or submit to have the plan reconsidered", pipeline.Messages(violations))
	}
	inForce, err := c.installCommands(ctx, tree)
	if err != nil {
		return err
	}
	commands := inForce.Update
	if len(commands) == 0 {
		commands = inForce.Install
	}
	if len(commands) == 0 {
		return errors.New("nothing was installed: no install command is configured or detected. Declare the dependency in a manifest first, or submit as blocked")
	}
	if err := c.clearForInstall(ctx, tree); err != nil {
		return err
	}
	// What install writes may be hidden too.
	defer func() { c.Workspace.concealed = nil }()
	return c.asModel(log, func(command sandbox.Command) error { return c.update(ctx, c.runnerWith(command), commands, log) })
}

func (c *Checker) update(ctx context.Context, runner gate.Runner, commands []string, log io.Writer) error {
	if err := c.provide(ctx, runner, true, "tools"); err != nil {
		return err
	}
	for _, command := range commands {
		fmt.Fprintf(log, "$ %s\n", c.log.Redactor.String(command))
		check, err := c.runCommand(ctx, runner, record.PhaseInstall, command, log)
		if err != nil {
			return err
		}
		if !check.Passed {
			return fmt.Errorf("%s %s:\n%s", check.Command, check.Outcome(), check.Output)
		}
	}
	return nil
}
