package controller

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"gh-factory/controller/internal/role"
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
