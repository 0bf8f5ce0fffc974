package conversation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/toolbox"
)

// runWithTools keeps the workspace's tools and the MCP servers open for as long as the conversation lasts.
func (r *Roles) runWithTools(ctx context.Context, request agent.Request, brief role.Brief, t *transcriber) (agent.Result, error) {
	w := r.Workspaces.Current
	options := toolbox.Options{
		Root: w.Dir, Redactor: r.Log.Redactor, Files: w.Files, IgnoredBy: w.IgnoredBy,
		Hidden: r.Workspaces.Hidden().Matches, Shell: r.Work.Shell,
	}
	if role.Writes(request.Role) {
		log, err := r.Log.Lease.CreateLog(t.invocation.Dir + "/commands.log")
		if err != nil {
			return agent.Result{}, err
		}
		defer log.Close()
		options.Log = log
	}
	box, err := toolbox.Open(options)
	if err != nil {
		return agent.Result{}, err
	}
	defer box.Close()
	served, disconnect, err := connectServers(ctx, r.Target, request.Role)
	if err != nil {
		return agent.Result{}, err
	}
	defer disconnect()
	request.Tools = append(r.tools(box, options.Log, brief, t), box.Guarded(served...)...)
	return r.run(ctx, request, t)
}

// tools are the controller's own that a role may call. Only the implementer, the polisher and the tester can write or run anything.
func (r *Roles) tools(box *toolbox.Toolbox, commandLog io.Writer, brief role.Brief, t *transcriber) []agent.Tool {
	name, settings := t.invocation.Role, r.Target.Settings.Tools
	tools := box.ReadTools()
	if role.Writes(name) {
		tools = append(tools, box.WriteTools()...)
	}
	if brief.CanInstall {
		tools = append(tools, r.installTool(commandLog))
	}
	if brief.Previous != nil && len(brief.Previous.Files) > 0 && brief.Diff == "" {
		tools = append(tools, r.diffTool(brief.Previous.Tree))
	}
	tools = append(tools, box.Guarded(r.githubTools(name)...)...)
	view := &tools[slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == "view" })]
	*view = r.withLogs(*view, brief)
	tools = slices.DeleteFunc(tools, func(tool agent.Tool) bool { return !settings.Allows(tool.Name) })
	// A program gets a tool's bare answer.
	bare := tools
	if role.Authors(name) {
		tools = r.withInstructions(bare, name, brief.Instructions)
	}
	if settings.Allows("codeact") && len(tools) > 0 {
		if settings.Codeact == "exclusive" {
			tools = nil
		}
		tools = append(slices.Clip(tools), box.Codeact(bare, r.Target.Helpers, t.calledByProgram))
	}
	return tools
}

func (r *Roles) diffTool(tree string) agent.Tool {
	type args struct {
		Path      string `json:"path" jsonschema:"A changed file, a folder, or . for all"`
		ViewRange []int  `json:"view_range,omitempty" jsonschema:"First and last line of the diff; -1 is the end"`
	}
	return agent.NewTool("view_diff", "Read the change's diff against the base.", func(ctx context.Context, a args) (string, error) {
		diff, err := r.diff(ctx, r.Workspaces.Current.BaseTree, tree, r.Workspaces.Current.Relative(a.Path))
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

// viewArgs are those of the tool view.
type viewArgs struct {
	Path      string
	ViewRange []int `json:"view_range"`
}

// withLogs lets view read the checks' logs and the attached ones, which lie outside the workspace.
func (r *Roles) withLogs(view agent.Tool, brief role.Brief) agent.Tool {
	viewFile, logs := view.Call, checksByLog(brief)
	view.Call = func(ctx context.Context, encoded json.RawMessage) (string, error) {
		var args viewArgs
		_ = json.Unmarshal(encoded, &args) // The tool tells the model of bad arguments.
		if check, isLog := logs[args.Path]; isLog {
			return toolbox.Page(r.Log.Redactor.String(checks.ReadLog(r.Log.Run, check)), args.ViewRange)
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
		if err := r.Work.UpdateDependencies(ctx, log); err != nil {
			return "", errors.New(r.Log.Redactor.String(err.Error()))
		}
		return "Installed. Lock files are up to date.", nil
	})
}
