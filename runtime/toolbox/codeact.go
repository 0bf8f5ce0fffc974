package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/toolbox/internal/program"
)

// maxProgramInput is the most that one call returns to a program, which costs no tokens.
const maxProgramInput = 16 << 20

// RunHelperIfAsked never returns in a process that codeact started for a program.
func RunHelperIfAsked() { program.RunIfAsked() }

// Helper is a file of the operator's functions for codeact.
type Helper struct {
	source    program.Source
	functions []string
}

// ParseHelper runs none of it. It may use the functions of earlier helpers.
func ParseHelper(name, text string, earlier []Helper) (Helper, error) {
	var sources []program.Source
	for _, helper := range earlier {
		sources = append(sources, helper.source)
	}
	source := program.Source{Name: name, Text: text}
	functions, err := program.Describe(source, sources)
	return Helper{source, functions}, err
}

type programKey struct{}

// inProgram tells a tool that a program is calling, which wants all of a result and no notes.
func inProgram(ctx context.Context) bool { return ctx.Value(programKey{}) != nil }

func roomFor(ctx context.Context) int {
	if inProgram(ctx) {
		return maxProgramInput
	}
	return maxOutput
}

// Codeact returns the tool that runs a program over exactly these tools. called is told of each call that a program makes.
func (t *Toolbox) Codeact(tools []agent.Tool, helpers []Helper, called func(tool string, args json.RawMessage)) agent.Tool {
	var job program.Job
	var signatures []string
	for _, tool := range tools {
		parameters := map[string][]string{
			"view": {"path", "view_range"}, "view_diff": {"path", "view_range"}, "glob": {"pattern", "paths"}, "grep": {"pattern", "paths", "glob", "output_mode"},
		}[tool.Name]
		if parameters == nil {
			parameters = tool.Schema.Required
		}
		job.Functions = append(job.Functions, program.Function{Name: tool.Name, Parameters: parameters, Lines: tool.Name == "glob" || tool.Name == "grep"})
		signatures = append(signatures, fmt.Sprintf("%s(%s)", tool.Name, strings.Join(parameters, ", "))+map[string]string{
			"view": ": a file's whole text, unnumbered", "glob": ": a list of paths", "bash": ": its output, then [exit code N]",
			"grep": `: a list of paths, or with output_mode="content" of path:line:text`,
		}[tool.Name])
	}
	for _, helper := range helpers {
		job.Helpers, signatures = append(job.Helpers, helper.source), append(signatures, helper.functions...)
	}
	call := func(ctx context.Context, name string, args json.RawMessage) (string, error) {
		called(name, args)
		tool := tools[slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == name })]
		return agent.CallWithin(context.WithValue(ctx, programKey{}, true), tool, args)
	}
	type args struct {
		Code string `json:"code"`
	}
	description := "Run a Starlark program (Python without import, try, class or f-strings; with json and re). Only what it prints comes back, " +
		"so use it to answer a question across many files in one turn. Functions:\n" + strings.Join(signatures, "\n")
	return t.Guarded(agent.NewTool("codeact", description, func(ctx context.Context, a args) (string, error) {
		job, printed := job, NewCapture(maxBody-2<<10)
		job.Code = a.Code
		redacted := t.options.Redactor.Writer(printed)
		err := errors.Join(program.Run(ctx, job, call, redacted), redacted.Close())
		if err != nil {
			return "", fmt.Errorf("%s%w", printed, err)
		}
		if printed.String() == "" {
			return "[The program printed nothing.]", nil
		}
		return printed.String(), nil
	}))[0]
}
