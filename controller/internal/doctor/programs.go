package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/internal/ecosystem"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
	"gh-factory/skills/profile"
)

// examinePrograms starts, inside the sandbox, each program that the commands name.
func examinePrograms(ctx context.Context, all *diagnoses, w *checks.Workspace, commands config.Commands) {
	var seen []string
	for _, command := range target.AllCommands(commands) {
		programs, err := checks.ProgramsOf(command)
		if err != nil {
			all.add("commands", "", fmt.Errorf("%q is not valid bash (%w): correct it in repository.commands", command, err))
		}
		for _, program := range programs {
			if slices.Contains(seen, program) {
				continue
			}
			seen = append(seen, program)
			detail, err := probe(ctx, w.Sandbox, program)
			found := w.Base.Profile
			switch origin := found.OriginOf(command); {
			case err != nil && slices.ContainsFunc(found.Provisions, func(p profile.Provision) bool { return p.Early && strings.Contains(p.Script, program) }):
				all.add(program, "a run installs it", nil)
			case err != nil && (origin.Kind == scan.Lint || origin.Kind == scan.Test && len(commands.Verify) > 1) && !mayBeProvided(program, w, commands):
				all.warn(program, err.Error()+"; until then, its check is not run")
			case err != nil && !slices.Contains(commands.Install, command) && mayBeProvided(program, w, commands):
				all.warn(program, err.Error()+"; that is no fault if an earlier command provides it")
			case detail != "" || err != nil:
				all.add(program, detail, err)
			}
		}
	}
}

// mayBeProvided tells whether a command that doctor does not run could make the program, in the workspace or its .venv.
func mayBeProvided(program string, w *checks.Workspace, commands config.Commands) bool {
	if strings.Contains(program, "/") {
		return !strings.HasPrefix(program, "/") && len(commands.Install)+len(commands.Setup)+len(commands.Build) > 0
	}
	return len(commands.Install) > 0 && ecosystem.InstallsPrograms(w.Base.Profile.Technologies)
}

// probe returns what the program says of itself, or nothing for a part of the shell.
// A program of the repository is only looked for, as --version might set it to work.
func probe(ctx context.Context, box *sandbox.Sandbox, program string) (string, error) {
	const notExecutable, notFound, builtIn = 126, 127, 200
	name := stop.Quote(program)
	script := fmt.Sprintf(`[[ $(type -t -- %[1]s) == builtin ]] && exit %[2]d; %[1]s --version`, name, builtIn)
	if own := ecosystem.All().VersionCommands[program]; own != "" {
		script = own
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
