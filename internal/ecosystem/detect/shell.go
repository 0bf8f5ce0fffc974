package detect

import (
	"cmp"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
)

// Common is what belongs to no one language: the shell's own programs, make and just.
func Common() scan.Toolset {
	return scan.Toolset{
		Programs: []scan.Program{
			{Names: "jq", Args: `^(empty|-e|--exit-status)\b`, Kind: scan.Lint},
			{Names: "echo printf cat ls pwd true : false set shopt source . env printenv which type command test [ exit return sleep date uname nproc head tail " +
				"tee sort uniq wc tr cut awk grep egrep find dirname basename realpath readlink trap unset ulimit df du tree jq read shift wait id whoami", Kind: scan.Quiet},
			{Names: "sed", Args: `(^| )-i`, Kind: scan.Rewrites}, {Names: "sed", Kind: scan.Quiet},
			{Names: "mkdir cp mv ln rm rmdir chmod touch tar unzip mktemp pushd popd cd rimraf del-cli del shx", Kind: scan.Arranges},
			{Names: "git", Args: `^(push|tag|commit)\b`, Kind: scan.Publishes}, {Names: "git", Args: `^(clone|fetch|pull)\b`, Kind: scan.Online}, {Names: "git", Kind: scan.Quiet},
			{Names: "codecov coveralls codecovcli goveralls", Kind: scan.Quiet},
			{Names: "gh aws gcloud az kubectl helm terraform vercel netlify wrangler firebase flyctl goreleaser rsync scp ssh", Kind: scan.Publishes},
			{Names: "curl wget docker docker-compose podman", Kind: scan.Online},
			{Names: "sudo apt apt-get apk yum dnf brew snap choco conda mamba micromamba nix mise asdf", Kind: scan.Installs},
			{Names: "shfmt codespell typos", Args: `(^| )-[a-z]*w`, Kind: scan.Rewrites},
			{Names: "sh bash", Args: `^-n `, Kind: scan.Lint},
			{Names: "shellcheck shfmt actionlint yamllint hadolint typos codespell markdownlint markdownlint-cli2 editorconfig-checker", Kind: scan.Lint},
			{Names: "bats prove", Kind: scan.Test, Reports: true}, {Names: "shellspec shunit2", Kind: scan.Test},
			// These are for a Makefile that is generated, or cannot be read.
			{Names: "make ninja just", Args: `\b(install|dist|release|publish|deploy)\b`, Kind: scan.Publishes},
			{Names: "make ninja just", Args: `\b(tests?|check)\b`, Kind: scan.Test}, {Names: "make just", Args: `\blint\b`, Kind: scan.Lint}, {Names: "make ninja", Kind: scan.Build},
		},
		Launchers: map[string]scan.Launcher{
			"time": {Omit: true}, "timeout": {Values: "timeout"}, "exec": {}, "env": {}, "xargs": {Values: "-n -P -I"}, "xvfb-run": {Omit: true, Values: "-s --server-args"},
			"mise exec": {Omit: true}, "mise x": {Omit: true},
		},
		Tasks: map[string]scan.TaskReader{
			"make": recipeTask("make"), "just": recipeTask("just"), "find": findTask, "bash": inlineTask, "sh": inlineTask,
		},
		Offers: offerRecipes,
	}
}

// CommonCI is the actions and variables that belong to no one language.
func CommonCI() scan.CI {
	input := func(name string) scan.Action {
		return func(with map[string]string) string { return with[name] }
	}
	return scan.CI{
		Actions: map[string]scan.Action{
			"nick-fields/retry": input("command"), "nick-invision/retry": input("command"), "coactions/setup-xvfb": input("run"),
			"crate-ci/typos": func(map[string]string) string { return "typos" },
			"ludeeus/action-shellcheck": func(with map[string]string) string {
				return "git ls-files -z -- " + scan.Quote(cmp.Or(with["scandir"], ".")+"/*.sh") + " | xargs -0 shellcheck --severity=" + scan.Quote(cmp.Or(with["severity"], "style"))
			},
		},
		Incidental: `COLOU?R|^(CI|PATH|HOME|TERM)$|CACHE|_VERSION$`,
	}
}

// findTask is the command of -exec.
func findTask(_ *scan.Scanner, dir string, words []string) *scan.Task {
	i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-exec") })
	if i < 0 || i+2 >= len(words) {
		return nil
	}
	return &scan.Task{Whole: true, Scripts: []scan.Script{{Source: "find", Dir: dir, Text: strings.Join(words[i+1:len(words)-1], " ")}}}
}

// inlineTask is the script of sh -c.
func inlineTask(_ *scan.Scanner, dir string, words []string) *scan.Task {
	if len(words) < 3 || !strings.HasPrefix(words[1], "-") || !strings.HasSuffix(words[1], "c") {
		return nil
	}
	return &scan.Task{Whole: true, Scripts: []scan.Script{{Source: words[0], Dir: dir, Text: scan.Unquote(words[2])}}}
}
