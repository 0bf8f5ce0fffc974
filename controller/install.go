package controller

import (
	"context"
	"slices"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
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
}

// installPolicy says how much of a change install may see.
type installPolicy interface {
	dependencyViolations(ctx context.Context, tree string, changes []workspace.Change) ([]record.Violation, error)
	dependenciesApproved() bool
}

// install provides the dependencies of tree, and returns the results of the commands
// that this took. The workspace's tracked files are undefined afterwards.
func (k *checker) install(ctx context.Context, tree, logDir string) ([]record.Check, error) {
	if len(k.commands.Install) == 0 && len(k.site.settings.Sandbox.Copy) == 0 && (tree == k.place.BaseTree || !k.policy.dependenciesApproved()) {
		return nil, nil
	}
	manifests, source, err := k.installSource(ctx, tree)
	if err != nil {
		return nil, err
	}
	if k.installed.manifests == manifests && len(k.installed.stamp.Changed()) == 0 {
		return nil, nil
	}
	commands, err := k.installCommands(ctx, source)
	if err != nil {
		return nil, err
	}
	if err := k.clearForInstall(ctx, source); err != nil {
		return nil, err
	}
	results, err := k.runPhase(ctx, record.PhaseInstall, commands.Install, logDir)
	if err != nil {
		return nil, err
	}
	paths, err := k.place.Untracked(ctx)
	k.installed.paths, k.installed.stamp = paths, k.place.Stamp(paths)
	if err == nil && allPassed(results) {
		k.installed.manifests = manifests
	}
	return results, err
}

// installSource picks the tree to install on. Install has the network and
// credentials, so it sees a model's code only once new dependencies are approved.
func (k *checker) installSource(ctx context.Context, tree string) (manifests, source string, err error) {
	base := k.place.BaseTree
	if tree == base {
		return base, base, nil
	}
	changes, err := k.place.Changes(ctx, base, tree)
	if err != nil {
		return "", "", err
	}
	unapproved, err := k.policy.dependencyViolations(ctx, tree, changes)
	if err != nil || len(unapproved) > 0 {
		return base, base, err
	}
	manifests, err = k.place.BaseWith(ctx, manifestChanges(changes))
	if k.policy.dependenciesApproved() {
		return manifests, tree, err
	}
	return manifests, manifests, err
}

// installCommands detects install and update again on a tree with approved
// dependencies: the base's may name its packages, or be none because it has none.
func (k *checker) installCommands(ctx context.Context, tree string) (config.Commands, error) {
	commands := k.commands
	if tree == k.place.BaseTree || !k.policy.dependenciesApproved() {
		return commands, nil
	}
	found, err := k.place.survey(ctx, tree)
	configured := k.run.Settings.Repository.Commands
	if configured.Install == nil {
		commands.Install = found.profile.Commands.Install
	}
	if configured.Update == nil {
		commands.Update = found.profile.Commands.Update
	}
	return commands, err
}

// mayInstall is false only when the configuration rules it out: a first dependency brings its own commands.
func (k *checker) mayInstall() bool {
	configured := k.run.Settings.Repository.Commands
	return configured.Install == nil || len(configured.Install)+len(k.commands.Update) > 0
}

func manifestChanges(changes []workspace.Change) []workspace.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change workspace.Change) bool { return !profile.IsManifest(change.Path) })
}

// clearForInstall removes all that is not in tree, such as an ignored .npmrc that a model wrote.
func (k *checker) clearForInstall(ctx context.Context, tree string) error {
	k.installed.manifests = ""
	if err := k.place.clearForCommands(ctx, tree, nil); err != nil {
		return err
	}
	for _, name := range k.site.settings.Sandbox.Copy {
		if err := k.place.Copy(k.site.clone, name); err != nil {
			return copyFault(name, err)
		}
	}
	return nil
}

func copyFault(name string, err error) error {
	return setupErrorf("sandbox.copy: cannot copy %s (%w): correct the entry or remove it", name, err)
}
