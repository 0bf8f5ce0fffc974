package javascript

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
)

const managers = "npm pnpm yarn bun"

func toolset() scan.Toolset {
	tools := scan.Toolset{
		Ecosystem: registry,
		Programs: []scan.Program{
			{Names: "bun deno", Args: `^test\b`, Kind: scan.Test},
			{Names: "npm", Args: `^(install|i)( -\S+)*$`, Unless: `-g|--global`, Kind: scan.Quiet, Adapt: installUnfrozen},
			{Names: managers, Args: `^((ci|install|i)( -\S+)*|-\S+( -\S+)*|)$|^(config|ls|list|cache|store|why)\b`, Kind: scan.Quiet}, {Names: "corepack", Kind: scan.Quiet},
			{Names: managers, Args: `^(install|i|add|global|update|up|link)\b`, Kind: scan.Installs}, {Names: "playwright cypress", Args: `^install`, Kind: scan.Installs},
			{Names: managers, Args: `\b(audit|outdated|dlx|dedupe)\b`, Kind: scan.Online},
			{Names: managers + " changeset lerna", Args: `\b(publish|version)\b`, Kind: scan.Publishes}, {Names: "semantic-release pkg-pr-new np release-it", Kind: scan.Publishes},
			{Names: "jest vitest ava tap", Args: `(^| )-u\b`, Kind: scan.Rewrites}, {Names: "vitest", Args: `^bench`, Kind: scan.Measures},
			{Names: "jest vitest mocha _mocha ava tap tape", Kind: scan.Test, Reports: true}, {Names: "node tsx", Args: `(^| )--test( |$)`, Kind: scan.Test, Reports: true},
			{Names: "jasmine uvu karma qunit borp lab", Kind: scan.Test}, {Names: "playwright cypress", Kind: scan.Online},
			{Names: "prettier", Args: `(^| )-[a-z]*w`, Kind: scan.Rewrites},
			{Names: "prettier oxfmt", Unless: `--check|--list-different|(^| )-[cl]\b`, Kind: scan.Rewrites}, {Names: "dprint deno", Args: `^fmt`, Unless: `--check`, Kind: scan.Rewrites},
			{Names: "tsc", Args: `(^| )(-b|--build|--outDir)\b`, Unless: `--noEmit`, Kind: scan.Build},
			{Names: "eslint oxlint oxfmt xo standard semistandard prettier biome dprint stylelint tsc tsgo vue-tsc svelte-check tsd tstyche flow knip publint attw size-limit cspell", Kind: scan.Lint},
			{Names: "nyc c8", Args: `^check-coverage`, Kind: scan.Lint}, {Names: "nyc c8", Args: `^report`, Kind: scan.Quiet},
			{Names: "rollup webpack esbuild tsup tsdown unbuild obuild microbundle babel swc tshy bunchee parcel", Kind: scan.Build}, {Names: "vite next", Args: `^build`, Kind: scan.Build},
		},
		Launchers: map[string]scan.Launcher{
			"npx": {Values: "-p --package"}, "npm exec": {}, "pnpm exec": {}, "yarn exec": {}, "bunx": {}, "cross-env": {},
			"nyc": {Values: coverageOptions}, "c8": {Values: coverageOptions},
		},
		Tasks: map[string]scan.TaskReader{"run-s": inTurn, "run-p": inTurn, "npm-run-all": inTurn, "npm-run-all2": inTurn, "concurrently": sideBySide},
	}
	for _, runner := range strings.Fields(managers + " turbo lerna") {
		tools.Tasks[runner] = packageScript
	}
	return tools
}

func ci() scan.CI {
	return scan.CI{
		Setups: map[string]scan.Setup{
			"actions/setup-node": {Tool: "node", VersionInput: "node-version", NeedsVersion: true}, "pnpm/action-setup": {Tool: "pnpm"}, "oven-sh/setup-bun": {Tool: "bun"},
		},
		Incidental: `^(TURBO|NX)_`, Emitting: []scan.Ecosystem{registry},
	}
}

const coverageOptions = "-r --reporter -x --exclude -n --include --require --lines --branches --functions --statements"

// installUnfrozen follows a CI that lets the lock file be stale, and still writes nothing to it.
func installUnfrozen(s *scan.Scanner, dir string, words []string) (string, scan.Provision) {
	frozen, _, _ := nodeInstalls("npm", false)
	unfrozen := strings.Join(append([]string{"npm install --no-save --no-audit --no-fund"}, words[2:]...), " ")
	for _, commands := range []*scan.Commands{&s.Profile.Commands, &cmp.Or(s.Projects[scan.PackageID{Ecosystem: registry, Name: dir}], &scan.Project{}).Commands} {
		if i := slices.Index(commands.Install, scan.InFolder(dir, frozen)); i >= 0 {
			commands.Install[i] = scan.InFolder(dir, unfrozen)
		}
	}
	return "", scan.Provision{}
}

func scriptsIn(s *scan.Scanner, dir string) scan.Node {
	return s.Peek(path.Join(dir, "package.json"), json.Unmarshal).At("scripts")
}

// packageScript reads "npm test", "pnpm -r run build" and their like.
func packageScript(s *scan.Scanner, dir string, words []string) *scan.Task {
	manager, name, rest := path.Base(words[0]), "", ""
	members := manager == "turbo" || manager == "lerna"
	for i := 1; i < len(words) && name == ""; i++ {
		switch word, option := words[i], strings.SplitN(words[i], "=", 2)[0]; {
		case slices.Contains([]string{"-C", "--prefix", "--cwd", "--dir"}, word) && i+1 < len(words):
			dir, i = path.Join(dir, words[i+1]), i+1
		case slices.Contains([]string{"-F", "--filter", "workspace"}, word):
			members, i = true, i+1
		case slices.Contains([]string{"-r", "--recursive", "--filter", "workspaces", "foreach"}, option):
			members = true
		case word != "run" && word != "run-script" && !strings.HasPrefix(word, "-"):
			name, rest = strings.Trim(word, `"'`), strings.Join(slices.DeleteFunc(slices.Clone(words[i+1:]), func(w string) bool { return w == "--" || w == "--if-present" }), " ")
		}
	}
	if name == "t" {
		name = "test"
	}
	isOwn := !slices.Contains(words, "run") && (name == "install" || name == "ci" && manager == "npm" || name == "publish" || name == "test" && manager == "bun")
	if isOwn {
		return nil
	}
	task, dirs := &scan.Task{}, []string{dir}
	if members || strings.Contains(" "+rest, " --workspace") || strings.Contains(" "+rest+" ", " -ws ") {
		task.Whole, rest = true, ""
		dirs = slices.DeleteFunc(s.FoldersWith("package.json"), func(member string) bool { return !s.Members[member] || !scan.Within(dir, member) })
	}
	for _, dir := range dirs {
		scripts, modern := scriptsIn(s, dir), manager == "yarn" && isModernYarn(s, ".", "")
		for _, part := range []string{"pre" + name, name, "post" + name} {
			text := scripts.At(part).Text()
			if text == "" || !scripts.At(name).Exists() || part != name && modern {
				continue
			} else if part == name {
				text = strings.TrimSpace(text + " " + rest)
			}
			task.Whole = task.Whole || strings.Contains(text, "npm_")
			task.Scripts = append(task.Scripts, scan.Script{Source: path.Join(dir, "package.json") + ": " + part, Name: part, Dir: dir, Text: text, Enter: withPackages(dir, modern)})
		}
	}
	switch {
	case task.Scripts != nil:
		return task
	case slices.Contains(words, "--if-present"):
		return &scan.Task{Apart: true}
	case manager != "npm" && !members && name != "" && !slices.Contains(strings.Fields("add audit dlx dedupe config cache store list why link up update global version i"), name):
		// The others start a package's program as they do a script.
		return &scan.Task{Whole: true, Scripts: []scan.Script{{Source: name, Dir: dir, Text: name + " " + rest}}}
	}
	return nil
}

// withPackages lets a part of a script find its packages' programs. The sandbox has the root's on PATH.
func withPackages(dir string, modernYarn bool) func(string) string {
	return func(command string) string {
		switch first, _, _ := strings.Cut(command, " "); {
		case slices.Contains(strings.Fields(managers), first):
			return command
		case modernYarn:
			return "yarn exec " + scan.Quote(command)
		case dir != ".":
			return `export PATH="$PWD/node_modules/.bin:$PATH" && ` + command
		}
		return command
	}
}

// inTurn reads run-s and its kin, whose arguments are patterns of scripts.
func inTurn(s *scan.Scanner, dir string, words []string) *scan.Task {
	task := &scan.Task{}
	for _, pattern := range words[1:] {
		for _, name := range scriptsIn(s, dir).Keys() {
			if matches, _ := path.Match(strings.Trim(pattern, `"'`), name); matches {
				task.Scripts = append(task.Scripts, scan.Script{Source: name, Name: name, Dir: dir, Text: "npm run " + scan.Quote(name)})
			}
		}
	}
	return task
}

// sideBySide reads concurrently, whose quoted arguments are commands, or patterns of scripts as in "npm:test:*".
func sideBySide(s *scan.Scanner, dir string, words []string) *scan.Task {
	task := &scan.Task{}
	for _, word := range words[1:] {
		text := scan.Unquote(word)
		if manager, pattern, found := strings.Cut(text, ":"); found && slices.Contains(strings.Fields(managers), manager) {
			task.Scripts = append(task.Scripts, inTurn(s, dir, []string{manager, pattern}).Scripts...)
		} else if strings.Contains(text, " ") {
			task.Scripts = append(task.Scripts, scan.Script{Source: words[0], Dir: dir, Text: text})
		}
	}
	return task
}

// provideManager installs the package manager that the project pins, as Corepack would, or any version of one that is missing.
func provideManager(s *scan.Scanner, manager, version string) {
	version, _, _ = strings.Cut(version, "+")
	name := manager
	if manager == "yarn" && version != "" && !strings.HasPrefix(version, "1.") {
		name = "@yarnpkg/cli-dist"
	}
	install := "npm install --global --no-audit --no-fund --prefix " + scan.ToolsFolder + " " + scan.Quote(name+"@"+cmp.Or(version, "latest")) + " && echo '*' >" + scan.ToolsFolder + "/.gitignore"
	switch {
	case manager == "npm":
	case version == "":
		s.Profile.Provisions = append(s.Profile.Provisions, scan.Provision{Program: manager, Script: install, Early: true})
	default:
		s.Profile.Provisions = append(s.Profile.Provisions, scan.Provision{Early: true,
			Script: `[ "$(cd / && ` + manager + ` --version 2>/dev/null)" = ` + scan.Quote(version) + " ] || { " + install + "; }"})
	}
}
