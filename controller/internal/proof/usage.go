package proof

import (
	"context"
	"encoding/json"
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
		if matches(file, "**/{node_modules,vendor}/**") || testrun.InTestData(file) {
			continue
		}
		if !isMakefile(file) && path.Base(file) != "package.json" && (path.Ext(file) != ".sh" || isTestFile(file, nil)) {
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
	program = lazy.Regexp(`(?m)(?:(?:^|[;&|(])\s*[@-]?(?:\w+=\S*\s+)*\.?/|` +
		`(?:\b(?:python[\d.]*|node|ruby|perl|php|(?:ba|z)?sh|tsx|ts-node|bun|run)|\$[({]\w+[)}])(?:\s+-(?:[^n\s]\S*|n\S+))*\s+)["']?([\w./-]+)`)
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

// namedScripts returns what a command can call in a file, by the name that it is called by.
func namedScripts(file, content string) parts {
	switch {
	case path.Base(file) == "package.json":
		var manifest struct{ Scripts parts }
		_ = json.Unmarshal([]byte(content), &manifest) // A broken one fails the checks.
		return manifest.Scripts
	case isMakefile(file):
		return makeEntries(content)
	}
	return parts{path.Base(file): content}
}

var (
	runnerName   = lazy.Regexp(`(?i)(^|[_.-]|run)(all|tests?|checks?|lint|verify|specs?|ci|run|runner|manage)([_.-]|$)`)
	startsRunner = lazy.Regexp(`\b(unittest|pytest|node:test|mocha|jest|vitest)\b`)
)

// drivesChecks tells a script that runs the checks from the code that they run or read.
func (u usage) drivesChecks(file, content string) bool {
	name := path.Base(file)
	isShell := path.Ext(file) == ".sh" && (u.programs[name] || runnerName().MatchString(name)) // One that is only linted or sourced is code.
	if u.words[name] && (isShell || matches(file, "**/{script,scripts,tools,hack,ci,.ci}/**")) {
		return true
	}
	if isTestFile(file, nil) && !strings.Contains(name, "run") {
		return false // It holds tests itself, which the run of the base's tests judges.
	}
	// python -m leaves out the extension.
	return (u.programs[name] || path.Dir(file) == "." && u.programs[strings.TrimSuffix(name, ".py")]) && (runnerName().MatchString(name) || startsRunner().MatchString(content))
}
