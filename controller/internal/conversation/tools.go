package conversation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/toolbox"
)

// tools returns all that a role may call. Only the implementer, the polisher and the tester can write or run anything.
func (r *Roles) tools(ctx context.Context, t *transcriber, brief role.Brief) (tools []agent.Tool, release func(), err error) {
	invocation := t.invocation
	options := toolbox.Options{
		Root: r.Checker.Workspace.Dir, Redactor: r.Log.Redactor, Files: r.Checker.Workspace.Files, IgnoredBy: r.Checker.Workspace.IgnoredBy,
		Hidden: r.Checker.Hidden().Matches, Shell: r.Checker.Shell,
	}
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
	tools = append(tools, box.Guarded(r.githubTools(invocation.Role)...)...)
	view := &tools[slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == "view" })]
	*view = r.withLogs(*view, brief)
	settings := r.Target.Settings.Tools
	// A program gets a tool's bare answer.
	bare := r.allowed(tools)
	if tools = bare; role.Authors(invocation.Role) {
		tools = r.withInstructions(bare, invocation.Role, brief.Instructions)
	}
	if settings.Allows("codeact") && len(tools) > 0 {
		codeact := box.Codeact(bare, r.Target.Helpers, t.calledByProgram)
		if settings.Codeact == "exclusive" {
			tools = nil
		}
		tools = append(slices.Clip(tools), codeact)
	}
	served, disconnect, err := connectServers(ctx, r.Target, invocation.Role)
	if err != nil {
		box.Close()
		closeLog()
		return nil, nil, err
	}
	return append(tools, box.Guarded(served...)...), func() { disconnect(); box.Close(); closeLog() }, nil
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
		diff, err := r.diff(ctx, r.Checker.Workspace.BaseTree, tree, r.Checker.Workspace.Relative(a.Path))
		if errors.Is(err, workspace.ErrTooLarge) {
			return "", errors.New("that is too large to show: ask for a single file, or say in your result that you could not see it")
		} else if err != nil || diff == "" {
			return "", errors.New("the change touches no such path: give one of the files that the brief lists")
		}
		return toolbox.Page(diff, a.ViewRange)
	})
}

// checksByLog has the checks under the names by which the brief offers their logs.
func checksByLog(brief role.Brief) map[string]record.Check {
	checks := map[string]record.Check{}
	add := func(side string, run *record.CheckRun) {
		for i, check := range cmp.Or(run, &record.CheckRun{}).Results {
			checks[fmt.Sprintf("log:%s/%d", side, i)] = check
		}
	}
	if add("base", brief.Baseline); brief.Previous != nil {
		add("change", brief.Previous.Checks)
	}
	return checks
}

// withLogs lets view read the checks' logs and the attached ones, which lie outside the workspace.
func (r *Roles) withLogs(view agent.Tool, brief role.Brief) agent.Tool {
	viewFile, checks := view.Call, checksByLog(brief)
	view.Call = func(ctx context.Context, encoded json.RawMessage) (string, error) {
		var args struct {
			Path      string
			ViewRange []int `json:"view_range"`
		}
		_ = json.Unmarshal(encoded, &args) // The tool tells the model of bad arguments.
		if check, isLog := checks[args.Path]; isLog {
			return toolbox.Page(r.Log.Redactor.String(r.Checker.ReadLog(check)), args.ViewRange)
		}
		if i := slices.IndexFunc(brief.Attachments, func(a role.Attachment) bool { return a.Name == args.Path && !a.IsImage() }); i >= 0 {
			return toolbox.Page(r.Log.Redactor.String(brief.Attachments[i].Text), args.ViewRange)
		}
		return viewFile(ctx, encoded)
	}
	return view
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
