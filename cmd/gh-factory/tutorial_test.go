package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
)

var updateSamples = flag.Bool("update", false, "write the real output into the tutorial and the README")

// TestTutorial runs each "$ " line of the tutorial's console blocks, and compares what follows the line with its output.
// A sample that starts with a line "…" leaves out stderr. A command may fail only if the next one is "echo $?".
// The README's console blocks quote commands of the tutorial.
func TestTutorial(t *testing.T) {
	cmds, session := commands(), session{}
	cmds["follow-tutorial"] = plain(session.follow, 0, "")
	cmds["compare-samples"] = plain(session.compare, 1, "PULL-REQUEST-BODY")
	testscript.Run(t, testscript.Params{Dir: "testdata/manual", Setup: setUp, Cmds: cmds})
}

const (
	tutorialPage = "docs/tutorial.md"
	progressCut  = "…\n"
)

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	promptLine   = regexp.MustCompile(`(?m)^\$ (.*)\n(` + progressCut + `)?`)
	proofBlock   = regexp.MustCompile(`(?s)<!-- gh-factory:proof -->.*<!-- /gh-factory:proof -->`)
	// varying matches what differs between two runs or two machines: run ids, hashes, times and the sandbox's mode.
	varying = regexp.MustCompile(`\b(\d{8}-\d{6}-\w+|[0-9a-f]{7,64}|(\d+m ?)?\d+(\.\d+)?m?s|bubblewrap|landlock|sandbox-exec)\b`)
)

// session has what each command printed. One that is typed twice has two outputs.
type session map[string][]printed

type printed struct{ stdout, both string }

func (s session) follow(ts *testscript.TestScript, _ []string) {
	// Each command has a shell of its own, which hands on its folder and its exit status.
	const shell = `(exit "$(cat "$0/status")"); eval "$1" 2>>"$0/stderr"; echo $? >"$0/status"; pwd >"$0/folder"`
	state, warm := worldOf(ts).t.TempDir(), false
	read := func(name string) string { return ts.ReadFile(filepath.Join(state, name)) }
	ts.Check(appendFile(filepath.Join(state, "status"), "0\n"))
	for _, block := range consoleBlock.FindAllStringSubmatch(ts.ReadFile(filepath.Join(ts.Getenv("ROOT"), tutorialPage)), -1) {
		for _, prompt := range promptLine.FindAllStringSubmatch(block[1], -1) {
			line := prompt[1]
			if !warm && strings.HasPrefix(line, "gh factory ") {
				warmGoCache(ts, nil)
				warm = true
			}
			if read("status") != "0\n" && line != "echo $?" {
				ts.Fatalf("the command before %q failed:\n%s", line, read("stderr"))
			}
			ts.Check(os.WriteFile(filepath.Join(state, "stderr"), nil, 0o600))
			ts.Logf("$ %s", line)
			ts.Check(ts.Exec("bash", "-c", shell, state, line))
			// Progress and messages come before a command's result.
			s[line] = append(s[line], printed{ts.ReadFile("stdout"), read("stderr") + ts.ReadFile("stdout")})
			ts.Check(ts.Chdir(strings.TrimSpace(read("folder"))))
		}
	}
	if !warm || read("status") != "0\n" {
		ts.Fatalf("the tutorial must run gh factory, and end with a command that succeeds:\n%s", read("stderr"))
	}
}

// compare checks the samples of both pages. They name each other's runs, so an update writes both or neither.
func (s session) compare(ts *testscript.TestScript, args []string) {
	proof := proofBlock.FindString(ts.ReadFile(args[0]))
	if proof == "" || !proofBlock.MatchString(ts.ReadFile(filepath.Join(ts.Getenv("ROOT"), "README.md"))) {
		ts.Fatalf("the pull request and the README must each have a proof block")
	}
	fresh, diff := map[string]string{}, ""
	for _, name := range []string{tutorialPage, "README.md"} {
		path := filepath.Join(ts.Getenv("ROOT"), name)
		shown := ts.ReadFile(path)
		fresh[path] = proofBlock.ReplaceAllLiteralString(s.fill(ts, shown), proof)
		diff += cmp.Diff(varying.ReplaceAllString(shown, "*"), varying.ReplaceAllString(fresh[path], "*"))
	}
	if diff == "" {
		return
	}
	if !*updateSamples {
		ts.Fatalf("the manual's samples are out of date: run make docs, and read the text around them (-shown +real)\n%s", diff)
	}
	for path, text := range fresh {
		ts.Check(os.WriteFile(path, []byte(text), 0o644))
	}
}

// fill returns the page with the session's output in its console blocks.
func (s session) fill(ts *testscript.TestScript, page string) string {
	typed := map[string]int{}
	return consoleBlock.ReplaceAllStringFunc(page, func(block string) string {
		text := "```console\n"
		for _, prompt := range promptLine.FindAllStringSubmatch(block, -1) {
			line := prompt[1]
			if typed[line] == len(s[line]) {
				ts.Fatalf("the tutorial does not run %q, so there is no output to show", line)
			}
			output := s[line][typed[line]].both
			if prompt[2] == progressCut {
				output = s[line][typed[line]].stdout
			}
			typed[line]++
			text += prompt[0] + strings.ReplaceAll(output, ts.Getenv("HOME"), "~")
		}
		return text + "```"
	})
}
