package controller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/process"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
)

// equip returns all that a role may call. Only the implementer can write or run anything.
func (d *driver) equip(invocation *record.Invocation, brief role.Brief) (tools []agent.Tool, release func(), err error) {
	options := toolbox.Options{Root: d.place.Dir, Redactor: d.redactor, Files: d.place.Files, Shell: d.shell}
	writes, closeLog := role.Writes(invocation.Role), func() {}
	if writes {
		log, err := d.lease.CreateLog(invocation.Dir + "/commands.log")
		if err != nil {
			return nil, nil, err
		}
		options.Log, closeLog = log, func() { log.Close() }
		d.place.shown = ""
	}
	box, err := toolbox.Open(options)
	if err != nil {
		closeLog()
		return nil, nil, err
	}
	tools = box.ReadTools()
	if writes {
		tools = append(tools, box.WriteTools()...)
	}
	if brief.CanInstall {
		tools = append(tools, d.installTool(options.Log))
	}
	if brief.Previous != nil && len(brief.Previous.Files) > 0 && brief.Diff == "" {
		tools = append(tools, d.diffTool(brief.Previous.Tree))
	}
	return tools, func() { box.Close(); closeLog() }, nil
}

func (d *driver) shell(ctx context.Context, script string, output io.Writer) (process.Result, error) {
	return d.place.sandbox.Run(ctx, sandbox.Command{Script: script, Output: output, Timeout: time.Duration(d.run.Settings.Timeouts.Command)})
}

func (d *driver) diffTool(tree string) agent.Tool {
	type args struct {
		Path      string `json:"path" jsonschema:"A changed file, a folder, or . for all"`
		ViewRange []int  `json:"view_range,omitempty" jsonschema:"First and last line of the diff; -1 is the end"`
	}
	return agent.NewTool("view_diff", "Read the change's diff against the base.", func(ctx context.Context, a args) (string, error) {
		diff, err := d.place.Diff(ctx, d.place.BaseTree, tree, d.place.relative(a.Path))
		if err != nil || diff == "" {
			return "", errors.New("the change touches no such path: give one of the files that the brief lists")
		}
		return toolbox.Page(d.redactor.String(diff), a.ViewRange)
	})
}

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
