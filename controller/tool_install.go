package controller

import (
	"context"
	"errors"
	"fmt"
	"io"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

func (d *driver) installTool(log io.Writer) agent.Tool {
	const description = "Have the package manager, with the network, bring lock files and installed packages in line with the manifests. Removes ignored files."
	return agent.NewTool("install", description, func(ctx context.Context, _ struct{}) (string, error) {
		if err := d.updateDependencies(ctx, log); err != nil {
			return "", errors.New(d.redactor.String(err.Error()))
		}
		return "Installed. Lock files are up to date.", nil
	})
}

// updateDependencies gives the network only to manifests that hold nothing unapproved.
func (d *driver) updateDependencies(ctx context.Context, log io.Writer) error {
	tree, _, err := d.snapshot(ctx)
	if err != nil {
		return err
	}
	changes, err := d.place.Changes(ctx, d.place.BaseTree, tree)
	if err != nil {
		return err
	}
	violations, err := d.dependencyViolations(ctx, tree, changes)
	if err != nil {
		return err
	}
	if len(violations) > 0 {
		return fmt.Errorf("nothing was installed: %s. Undo that and call install again, or submit to have the plan reconsidered", messagesOf(violations))
	}
	inForce, err := d.installCommands(ctx, tree)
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
	if err := d.clearForInstall(ctx, tree); err != nil {
		return err
	}
	for _, command := range commands {
		fmt.Fprintf(log, "$ %s\n", d.redactor.String(command))
		check, err := d.runCommand(ctx, d.runner(), record.PhaseInstall, command, log)
		if err != nil {
			return err
		}
		if !check.Passed {
			return fmt.Errorf("%s %s:\n%s", check.Command, check.Outcome(), check.Output)
		}
	}
	return nil
}
