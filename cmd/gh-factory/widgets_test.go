package main

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

func widgets(ts *testscript.TestScript, _ []string) {
	for name, content := range map[string]string{
		"project/greeting.txt": "helo\n",
		"project/.github/factory.yaml": "repository: {commands: {verify: ['grep -i hello greeting.txt']}}\n" +
			"ci: {poll_interval: 20ms, start_timeout: 300ms}\n",
		"fix.yaml": "implementer:\n  - bash: {command: 'echo hello > greeting.txt'}\n" +
			"  - submit: {outcome: changed, title: Fix the greeting, summary: Spell hello correctly.}\n",
	} {
		if _, err := os.Stat(ts.MkAbs(name)); err != nil {
			ts.Check(appendFile(ts.MkAbs(name), content))
		}
	}
	repo(ts, []string{"project"})
	for _, args := range [][]string{{"start"}, {"ci", `[{"Checks": [{"Name": "test"}]}]`}, {"issue", "The greeting has a typo", "It says helo."}} {
		commands()["github"](ts, false, args)
	}
}

func pushAsMaintainer(ts *testscript.TestScript, args []string) {
	const script = `set -e; git clone --quiet --branch "$1" "$ORIGIN" "$0"; cd "$0"; eval "$2"
		git add --all; git commit --quiet --allow-empty --message 'By a maintainer'; git push --quiet origin HEAD`
	ts.Check(ts.Exec("sh", "-c", script, worldOf(ts).t.TempDir(), args[0], args[1]))
}
