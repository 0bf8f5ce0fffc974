package proof

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/testrun"
	"gh-factory/runtime/lazy"
)

// usage is what the commands reach through scripts and make rules.
type usage struct {
	// words are all on the way, and programs the names of the files that are run.
	words, programs map[string]bool
}

func (p *prover) usage(ctx context.Context) (used usage, err error) {
	definitions := map[string][]string{}
	for _, file := range p.baseFiles {
		if matches(file, known().Vendored...) || testrun.InTestData(file) {
			continue
		}
		if !isMakefile(file) && !hasScripts(file) && (path.Ext(file) != ".sh" || isTestFile(file, nil)) {
			continue
		}
		content, readErr := p.read(ctx, p.Workspace.BaseTree, file)
		err = errors.Join(err, readErr)
		for name, text := range namedScripts(file, tidy(content)) {
			if isMakefile(file) && isMakeGlobal(name, text) {
				name = "make"
			}
			definitions[name] = append(definitions[name], text)
		}
	}
	return follow(p.Commands, definitions), err
}

var (
	commandWord = lazy.Regexp(`[\w./:@*-]+`)
	// program is a file that starts a command, or is given to an interpreter.
	program = lazy.RegexpOf(func() string {
		return `(?m)(?:(?:^|[;&|(])\s*[@-]?(?:\w+=\S*\s+)*\.?/|` +
			`(?:\b(?:` + known().Interpreter + `|run)|\$[({]\w+[)}])(?:\s+-(?:[^n\s]\S*|n\S+))*\s+)["']?([\w./-]+)`
	})
)

func follow(commands []string, definitions map[string][]string) usage {
	used := usage{map[string]bool{}, map[string]bool{}}
	for queue := slices.Clone(commands); len(queue) > 0; queue = queue[1:] {
		for _, line := range []string{queue[0], strings.ReplaceAll(queue[0], " run ", " ")} { // As in uv run python a.py
			for _, match := range program().FindAllStringSubmatch(line, -1) {
				used.programs[path.Base(match[1])] = true
			}
		}
		words := commandWord().FindAllString(queue[0], -1)
		if bareMake().MatchString(queue[0]) {
			words = append(words, defaultGoal)
		}
		for _, found := range words {
			for _, name := range []string{found, path.Base(found), "pre" + found, "post" + found} {
				if !used.words[name] {
					used.words[name], queue = true, append(queue, definitions[name]...)
				}
			}
			// As in npm-run-all test:*
			for name := range definitions {
				if strings.HasSuffix(found, ":*") && strings.HasPrefix(name, strings.TrimSuffix(found, "*")) {
					queue = append(queue, name)
				}
			}
		}
	}
	return used
}

// hasScripts tells a manifest that gives names to command lines.
func hasScripts(file string) bool { return known().Scripts[path.Base(file)] != nil }

// namedScripts returns what a command can call in a file, by the name that it is called by.
func namedScripts(file, content string) parts {
	switch {
	case hasScripts(file):
		return known().Scripts[path.Base(file)](content)
	case isMakefile(file):
		return makeEntries(content)
	}
	return parts{path.Base(file): content}
}

var (
	runnerName   = lazy.Regexp(`(?i)(^|[_.-]|run)(all|tests?|checks?|lint|verify|specs?|ci|run|runner|manage)([_.-]|$)`)
	startsRunner = lazy.RegexpOf(func() string { return `\b(?:` + known().Framework + `)\b` })
)

// configuresProgram tells the settings of a program that the commands reach.
func (u usage) configuresProgram(file string) bool {
	for name, pattern := range known().ProgramConfig {
		if u.words[name] && matches(file, pattern) {
			return true
		}
	}
	return false
}

// drivesChecks tells a script that runs the checks from the code that they run or read.
func (u usage) drivesChecks(file, content string) bool {
	name, extension := path.Base(file), path.Ext(file)
	isShell := extension == ".sh" && (u.programs[name] || runnerName().MatchString(name)) // One that is only linted or sourced is code.
	if u.words[name] && (isShell || matches(file, "**/{script,scripts,tools,hack,ci,.ci}/**")) {
		return true
	}
	if isTestFile(file, nil) && !strings.Contains(name, "run") {
		return false // It holds tests itself, which the run of the base's tests judges.
	}
	isModule := path.Dir(file) == "." && slices.Contains(known().Modules, extension) // As in python -m suite
	return (u.programs[name] || isModule && u.programs[strings.TrimSuffix(name, extension)]) && (runnerName().MatchString(name) || startsRunner().MatchString(content))
}
