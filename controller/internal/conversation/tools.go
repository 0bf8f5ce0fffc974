package conversation

import (
	"context"
	"errors"
	"io"
	"slices"

	"gh-factory/controller/internal/role"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/toolbox"
)

// tools returns all that a role may call. Only the implementer can write or run anything.
func (r *Roles) tools(t *transcriber, brief role.Brief) (tools []agent.Tool, release func(), err error) {
	invocation := t.invocation
	options := toolbox.Options{Root: r.Checker.Workspace.Dir, Redactor: r.Log.Redactor, Files: r.Checker.Workspace.Files, Shell: r.Checker.Shell}
	writes, closeLog := role.Writes(invocation.Role), func() {}
	if writes {
		log, err := r.Log.Lease.CreateLog(invocation.Dir + "/commands.log")
		if err != nil {
			return nil, nil, err
		}
		options.Log, closeLog = log, func() { log.Close() }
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
		tools = append(tools, r.installTool(options.Log))
	}
	if brief.Previous != nil && len(brief.Previous.Files) > 0 && brief.Diff == "" {
		tools = append(tools, r.diffTool(brief.Previous.Tree))
	}
	settings := r.Target.Settings.Tools
	if tools = r.allowed(tools); settings.Allows("codeact") && len(tools) > 0 {
		codeact := box.Codeact(tools, r.Target.Helpers, t.calledByProgram)
		if settings.Codeact == "exclusive" {
			tools = nil
		}
		tools = append(tools, codeact)
	}
	return tools, func() { box.Close(); closeLog() }, nil
}

func (r *Roles) allowed(tools []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(tools, func(tool agent.Tool) bool { return !r.Target.Settings.Tools.Allows(tool.Name) })
}

func (r *Roles) diffTool(tree string) agent.Tool {
	type args struct {
		Path      string `json:"path" jsonschema:"A changed file, a folder, or . for all"`
		ViewRange []int  `json:"view_range,omitempty" jsonschema:"First and last line of the diff; -1 is the end"`
	}
	return agent.NewTool("view_diff", "Read the change's diff against the base.", func(ctx context.Context, a args) (string, error) {
		diff, err := r.Checker.Workspace.Diff(ctx, r.Checker.Workspace.BaseTree, tree, r.Checker.Workspace.Relative(a.Path))
		if err != nil || diff == "" {
			return "", errors.New("the change touches no such path: give one of the files that the brief lists")
		}
		return toolbox.Page(r.Log.Redactor.String(diff), a.ViewRange)
	})
}

func (r *Roles) installTool(log io.Writer) agent.Tool {
	const description = "Have the package manager, with the network, bring lock files and installed packages in line with the manifests. Removes ignored files."
	return agent.NewTool("install", description, func(ctx context.Context, _ struct{}) (string, error) {
		if err := r.Checker.UpdateDependencies(ctx, log); err != nil {
			return "", errors.New(r.Log.Redactor.String(err.Error()))
		}
		return "Installed. Lock files are up to date.", nil
	})
}
