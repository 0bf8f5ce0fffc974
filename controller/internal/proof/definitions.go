package proof

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/controller/record"
)

// isCheckConfig tells the files that are wholly about how the checks run.
func isCheckConfig(file string) bool {
	return matches(file, "**/{jest,vitest,eslint,ava,karma,playwright,biome}.{config,conf,workspace,setup}.*", "**/.{eslintrc,mocharc,nycrc,c8rc,golangci,taprc}{,.*}",
		"**/{.eslintignore,biome.json,biome.jsonc,staticcheck.conf,clippy.toml,.clippy.toml,.config/nextest.toml,mocha.opts,junit-platform.properties}",
		"**/{,.}{pytest.ini,pytest.toml,tox.ini,noxfile.py,mypy.ini,ruff.toml,flake8,coveragerc,pylintrc,pyrightconfig.json}", ".github/factory.{yaml,yml}")
}

// parts are the pieces of a file that define checks, by name.
type parts map[string]string

// editedChecks finds edits to what defines the checks.
func (p *prover) editedChecks(ctx context.Context) (list []record.Weakening, err error) {
	used, err := p.wordsInUse(ctx)
	if err != nil {
		return nil, err
	}
	for _, change := range p.changes {
		var sides [2]parts
		for i, tree := range []string{p.Workspace.BaseTree, p.Tree} {
			content, err := p.read(ctx, tree, change.Path)
			if sides[i] = checkParts(change.Path, tidy(content), used, p.TestFiles); err != nil {
				return nil, err
			}
		}
		names := slices.AppendSeq(slices.Collect(maps.Keys(sides[0])), maps.Keys(sides[1]))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			before, after := sides[0][name], sides[1][name]
			if before == after {
				continue
			}
			edit := record.Weakening{Kind: record.WeakenedDefinition, Subject: strings.TrimSuffix(change.Path+": "+name, ": "), Path: change.Path}
			if len(before)+len(after) < 400 {
				edit.Detail = fmt.Sprintf("from %q to %q", before, after)
			}
			list = append(list, edit)
		}
	}
	return list, nil
}

// tidy makes a file that was only saved in another way the same.
func tidy(content []byte) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n"))
}

var word = regexp.MustCompile(`[\w./:@*-]+`)

// wordsInUse follows the commands through the base's scripts and make rules, and returns every word on the way.
func (p *prover) wordsInUse(ctx context.Context) (map[string]bool, error) {
	entries, err := p.Workspace.Entries(ctx, p.Workspace.BaseTree)
	definitions := map[string][]string{}
	for _, entry := range entries {
		if matches(entry.Path, "**/{node_modules,vendor,testdata,fixtures}/**") {
			continue
		}
		if !isMakefile(entry.Path) && path.Base(entry.Path) != "package.json" && path.Ext(entry.Path) != ".sh" {
			continue
		}
		content, readErr := p.read(ctx, p.Workspace.BaseTree, entry.Path)
		err = errors.Join(err, readErr)
		for name, text := range namedScripts(entry.Path, tidy(content)) {
			definitions[name] = append(definitions[name], text)
		}
	}
	used := map[string]bool{}
	for queue := slices.Clone(p.Commands); len(queue) > 0; queue = queue[1:] {
		for _, found := range word.FindAllString(queue[0], -1) {
			for _, name := range []string{found, path.Base(found), "pre" + found, "post" + found} {
				if !used[name] {
					used[name], queue = true, append(queue, definitions[name]...)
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
	return used, err
}

func isMakefile(file string) bool {
	return matches(strings.ToLower(file), "**/{makefile,gnumakefile,justfile,*.mk}")
}

var makeEntry = regexp.MustCompile(`(?m)^(?:(?:export|override) +)?([^\s#:=][^#:=\n]*?) *(?:[:?+!]*=|:)(?:.*\\\n)*.*(?:\n+[\t ].*)*`)

// namedScripts returns what a command can call in a file, by the name that it is called by.
func namedScripts(file, content string) parts {
	scripts := parts{}
	switch {
	case path.Base(file) == "package.json":
		var manifest struct{ Scripts parts }
		_ = json.Unmarshal([]byte(content), &manifest) // A broken one fails the checks.
		return manifest.Scripts
	case isMakefile(file):
		for _, entry := range makeEntry.FindAllStringSubmatch(content, -1) {
			for name := range strings.FieldsSeq(entry[1]) {
				// A bare make runs the first rule.
				if _, has := scripts["make"]; !has && name[0] != '.' && !strings.Contains(strings.SplitN(entry[0], "\n", 2)[0], "=") {
					scripts["make"] = name
				}
				scripts[name] = strings.TrimSpace(scripts[name] + "\n" + entry[0])
			}
		}
	default:
		scripts[path.Base(file)] = content
	}
	return scripts
}

var (
	iniSection = regexp.MustCompile(`(?m)^\[(tool:pytest|flake8|mypy.*|coverage:.*)\](?:\n(?:[^\[\n].*)?)*`)
	pytestHook = regexp.MustCompile(`(?m)^(?:def (pytest_(?:collect|ignore|runtest|session|configure|pyfunc)\w*)|(collect_ignore\w*)).*(?:\n+[ \t\])].*)*`)
	blocks     = map[string]*regexp.Regexp{
		"**/pom.xml":                     regexp.MustCompile(`(?s)<artifactId>maven-(?:surefire|failsafe|checkstyle)-plugin.*?</plugin>|<(?:skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore)>[^<]*`),
		"**/build.gradle{,.kts}":         regexp.MustCompile(`(?ms)^(?:tasks\.)?(?:test|named[^{\n]*test|withType[^{\n]*Test)\b[^{\n]*\{(?:[^\n]*\}$|.*?^\})|^test\.[^\n]*`),
		"**/vite.config.*":               regexp.MustCompile(`(?s)\btest:\s*\{.*`),
		".github/workflows/*.{yml,yaml}": regexp.MustCompile(`(?im)^.*(\b(py)?test\b|lint|\bvet\b|continue-on-error).*`),
	}
)

func checkParts(file, content string, used map[string]bool, testFiles []string) parts {
	found, name := parts{}, path.Base(file)
	switch {
	case isCheckConfig(file):
		found[""] = content
	case name == "package.json" || isMakefile(file):
		for script, text := range namedScripts(file, content) {
			if used[script] && script != "make" {
				found[script] = text
			}
		}
		var keys map[string]json.RawMessage
		_ = json.Unmarshal([]byte(content), &keys) // A Makefile has none.
		for _, key := range strings.Fields("jest mocha ava tap c8 nyc xo eslintConfig eslintIgnore") {
			found[key+" settings"] = strings.Join(strings.Fields(string(keys[key])), "")
		}
	case name == "pyproject.toml":
		// The tables are only compared, whatever they hold.
		var project struct{ Tool map[string]any }
		_ = toml.Unmarshal([]byte(content), &project) // A broken one fails the checks.
		for _, tool := range strings.Fields("pytest tox coverage ruff mypy pyright pylint") {
			if table := project.Tool[tool]; table != nil {
				found["tool."+tool] = fmt.Sprint(table)
			}
		}
	case name == "setup.cfg" || name == "conftest.py":
		for _, match := range slices.Concat(iniSection.FindAllStringSubmatch(content, -1), pytestHook.FindAllStringSubmatch(content, -1)) {
			found[strings.Join(match[1:], "")] += strings.TrimSpace(match[0])
		}
	case matches(file, "**/tsconfig*.json") && used["tsc"],
		used[name] && (path.Ext(file) == ".sh" || matches(file, "**/{script,scripts,tools,hack,ci,.ci}/**")) && !namesTests(file) && !matches(file, testFiles...):
		found[""] = content
	}
	for pattern, block := range blocks {
		if matches(file, pattern) {
			found["test settings"] = strings.Join(block.FindAllString(content, -1), "\n")
		}
	}
	return found
}
