package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/markdown"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
)

// examinePrograms starts, inside the sandbox, each program that the commands name.
func examinePrograms(ctx context.Context, all *diagnoses, place *workplace, commands config.Commands) {
	var seen []string
	for _, command := range allCommands(commands) {
		programs, err := programsOf(command)
		if err != nil {
			all.add("commands", "", fmt.Errorf("%q is not valid bash (%w): correct it in repository.commands", command, err))
		}
		for _, program := range programs {
			if slices.Contains(seen, program) {
				continue
			}
			seen = append(seen, program)
			detail, err := probe(ctx, place.sandbox, program)
			if err != nil && !slices.Contains(commands.Install, command) && mayBeProvided(program, place, commands) {
				all.warn(program, err.Error()+"; that is no fault if an earlier command provides it")
			} else if detail != "" || err != nil {
				all.add(program, detail, err)
			}
		}
	}
}

// mayBeProvided tells whether a command that doctor does not run could make the program, in the workspace or its .venv.
func mayBeProvided(program string, place *workplace, commands config.Commands) bool {
	if strings.Contains(program, "/") {
		return !strings.HasPrefix(program, "/") && len(commands.Install)+len(commands.Setup)+len(commands.Build) > 0
	}
	return len(commands.Install) > 0 && slices.Contains(place.base.profile.Technologies, "Python")
}

// programsOf lists the names that a script calls outright. After a cd, a relative path can no longer be judged.
func programsOf(script string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	var programs, functions []string
	for node := range syntax.Preorder(file) {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
			functions = append(functions, function.Name.Value)
		}
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		name := call.Args[0].Lit()
		moved := strings.Index(name, "/") > 0 && slices.Contains(programs, "cd")
		if name != "" && !moved && !slices.Contains(functions, name) {
			programs = append(programs, name)
		}
	}
	return programs, nil
}

// probe returns what the program says of itself, or nothing for a part of the shell.
// A program of the repository is only looked for, as --version might set it to work.
func probe(ctx context.Context, box *sandbox.Sandbox, program string) (string, error) {
	const notExecutable, notFound, builtIn = 126, 127, 200
	name := shellWord(program)
	script := fmt.Sprintf(`[[ $(type -t -- %[1]s) == builtin ]] && exit %[2]d; %[1]s --version`, name, builtIn)
	if program == "go" {
		script = "go version"
	} else if strings.Index(program, "/") > 0 {
		script = fmt.Sprintf(`[[ -x %s ]] || { echo 'the base commit has no such executable file'; exit %d; }`, name, notFound)
	}
	output := toolbox.NewCapture(4 << 10)
	result, err := box.Run(ctx, sandbox.Command{Script: script, Timeout: 30 * time.Second, Output: output})
	firstLine, _, _ := strings.Cut(strings.TrimSpace(output.String()), "\n")
	switch {
	case err != nil:
		return "", err
	case result.ExitCode == builtIn:
		return "", nil
	case result.ExitCode == notExecutable || result.ExitCode == notFound:
		return "", fmt.Errorf("it does not start in the sandbox (%s): install it and put it on PATH, or add its folder to sandbox.read_paths", markdown.OneLine(firstLine))
	case result.OK():
		return cmp.Or(markdown.OneLine(firstLine), "found"), nil
	}
	return "starts", nil
}
