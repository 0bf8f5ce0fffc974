package proof

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// isCheckConfig tells the files that are wholly about how the checks run.
func isCheckConfig(file string) bool {
	return matches(file, "**/{jest,vitest,eslint,ava,karma,playwright,biome}.{config,conf,workspace,setup}.*", "**/.{eslintrc,mocharc,nycrc,c8rc,golangci,taprc}{,.*}",
		"**/{.eslintignore,biome.json,biome.jsonc,staticcheck.conf,clippy.toml,.clippy.toml,.config/nextest.toml,mocha.opts,junit-platform.properties}",
		"**/{,.}{pytest.ini,pytest.toml,tox.ini,noxfile.py,mypy.ini,ruff.toml,flake8,coveragerc,pylintrc,pyrightconfig.json}", ".github/factory.{yaml,yml}")
}

const workflows = ".github/workflows/*.{yml,yaml}"

// parts are the pieces of a file that define checks, by name.
type parts map[string]string

// editedChecks finds edits to what defines the checks.
func (p *prover) editedChecks(ctx context.Context) (list []record.Weakening, err error) {
	used, err := p.usage(ctx)
	if err != nil {
		return nil, err
	}
	for _, change := range p.changes {
		if p.onlyBringsChecks(change) {
			continue
		}
		old, oldErr := p.read(ctx, p.Workspace.BaseTree, change.Path)
		now, err := p.read(ctx, p.Tree, change.Path)
		if err := cmp.Or(oldErr, err); err != nil {
			return nil, err
		}
		list = append(list, editsTo(change.Path, tidy(old), tidy(now), used, p.TestFiles)...)
	}
	return list, nil
}

func editsTo(file, old, now string, used usage, testFiles []string) (list []record.Weakening) {
	was, is := checkParts(file, old, used, testFiles), checkParts(file, now, used, testFiles)
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		before, after := was[name], is[name]
		if before == after || onlyTightens(file, now, before, after) {
			continue
		}
		edit := record.Weakening{Kind: record.WeakenedDefinition, Subject: strings.TrimSuffix(file+": "+name, ": "), Path: file}
		if len(before)+len(after) < 400 {
			edit.Detail = fmt.Sprintf("from %q to %q", before, after)
		}
		list = append(list, edit)
	}
	return list
}

// A comment after a backslash is not idle: it ends the command.
var idleLines = lazy.Regexp(`(?m)(^|[^\\\n])(\n+[ \t]*(#|//)( .*|$))+`)

// tidy makes a file the same that was only saved in another way, or commented.
func tidy(content []byte) string {
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
	return strings.TrimSpace(idleLines().ReplaceAllString("\n"+text, "$1"))
}

var (
	iniSection = lazy.Regexp(`(?m)^\[(tool:pytest|flake8|mypy.*|coverage:.*)\](?:\n(?:[^\[\n].*)?)*`)
	pytestHook = lazy.Regexp(`(?m)^(?:def (pytest_(?:collect|ignore|runtest|session|configure|pyfunc)\w*)|(collect_ignore\w*)).*(?:\n+[ \t\])].*)*`)
	blocks     = map[string]*regexp.Regexp{
		"**/pom.xml":             regexp.MustCompile(`(?s)<artifactId>maven-(?:surefire|failsafe|checkstyle)-plugin.*?</plugin>|<(?:skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore)>[^<]*`),
		"**/build.gradle{,.kts}": regexp.MustCompile(`(?ms)^(?:tasks\.)?(?:test|named[^{\n]*test|withType[^{\n]*Test)\b[^{\n]*\{(?:[^\n]*\}$|.*?^\})|^test\.[^\n]*`),
		"**/vite.config.*":       regexp.MustCompile(`(?s)\btest:\s*\{.*`),
		workflows:                regexp.MustCompile(`(?im)^.*(\b(py)?test\b|lint|\bvet\b|continue-on-error|\bif:\W*false|-ignore:).*`),
	}
)

func checkParts(file, content string, used usage, testFiles []string) parts {
	found, name := parts{}, path.Base(file)
	switch {
	case isCheckConfig(file):
		found[""] = content
	case isMakefile(file):
		return used.makeParts(file, content)
	case name == "package.json":
		for script, text := range namedScripts(file, content) {
			if used.words[script] {
				found[script] = text
			}
		}
		var keys map[string]json.RawMessage
		_ = json.Unmarshal([]byte(content), &keys) // A broken one fails the checks.
		for _, key := range strings.Fields("jest mocha ava tap c8 nyc xo eslintConfig eslintIgnore") {
			found[key+" settings"] = strings.Join(strings.Fields(string(keys[key])), "")
		}
	case name == "pyproject.toml":
		// The tables are only compared, whatever they hold.
		var project struct{ Tool map[string]any }
		_ = toml.Unmarshal([]byte(content), &project) // A broken one fails the checks.
		for _, tool := range strings.Fields("pytest tox coverage ruff mypy pyright pylint") {
			if table := project.Tool[tool]; table != nil {
				var text strings.Builder
				_ = toml.NewEncoder(&text).SetArraysMultiline(true).Encode(table) // It came from TOML.
				found["tool."+tool] = cmp.Or(strings.TrimSpace(text.String()), "{}")
			}
		}
	case name == "setup.cfg" || name == "conftest.py":
		for _, match := range slices.Concat(iniSection().FindAllStringSubmatch(content, -1), pytestHook().FindAllStringSubmatch(content, -1)) {
			found[strings.Join(match[1:], "")] += strings.TrimSpace(match[0])
		}
	case matches(file, "**/tsconfig*.json") && used.words["tsc"],
		used.drivesChecks(file, content) && !namesTests(file) && !matches(file, testFiles...):
		found[""] = content
	}
	for pattern, block := range blocks {
		if matches(file, pattern) {
			found["test settings"] = strings.Join(block.FindAllString(content, -1), "\n")
		}
	}
	return found
}
