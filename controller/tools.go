package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/process"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
)

// equip returns all that a role may call. Only the implementer can write or run anything.
func (d *driver) equip(t *transcriber, brief role.Brief) (tools []agent.Tool, release func(), err error) {
	invocation := t.invocation
	options := toolbox.Options{Root: d.place.Dir, Redactor: d.redactor, Files: d.place.Files, Shell: d.shell}
	writes, closeLog := role.Writes(invocation.Role), func() {}
	if writes {
		log, err := d.lease.CreateLog(invocation.Dir + "/commands.log")
		if err != nil {
			return nil, nil, err
		}
		options.Log, closeLog = log, func() { log.Close() }
		d.place.shown, d.editing = "", true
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
	settings := d.site.settings.Tools
	if tools = d.allowed(tools); settings.Allows("codeact") && len(tools) > 0 {
		codeact := box.Codeact(tools, d.site.helpers, t.calledByProgram)
		if settings.Codeact == "exclusive" {
			tools = nil
		}
		tools = append(tools, codeact)
	}
	return tools, func() { box.Close(); closeLog() }, nil
}

func (d *driver) allowed(tools []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(tools, func(tool agent.Tool) bool { return !d.site.settings.Tools.Allows(tool.Name) })
}

// readHelpers takes the .star files beside the user's config.
func readHelpers(userFile string) (helpers []toolbox.Helper, err error) {
	const limit = 256 << 10
	entries, _ := os.ReadDir(filepath.Dir(userFile)) // There need be no such folder.
	for _, entry := range entries {
		name := filepath.Join(filepath.Dir(userFile), entry.Name())
		if userFile == "" || !strings.EqualFold(filepath.Ext(name), ".star") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if info, err := os.Stat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
			return nil, fmt.Errorf("%s is not a file of at most %d KiB: shorten or remove it", name, limit>>10)
		}
		content, readErr := os.ReadFile(name)
		text, textErr := decodeText(content)
		helper, err := toolbox.ParseHelper(entry.Name(), text, helpers)
		if err := cmp.Or(readErr, textErr, err); err != nil {
			return nil, fmt.Errorf("a helper for codeact in %s: %w: correct or remove it", filepath.Dir(name), err)
		}
		helpers = append(helpers, helper)
	}
	return helpers, nil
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
