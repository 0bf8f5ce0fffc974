package stop

import (
	"slices"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
)

func TestStartAgainKeepsEveryFlag(t *testing.T) {
	for want, change := range map[string]func(*record.Run){
		"run --file /d/task.md --repo /r --runtime copilot --pr=false": func(*record.Run) {},
		"project --file /d/task.md --repo /r --runtime copilot --pr --concurrency 2 --confirm --max-usd 0.5 --max-tokens 30000000": func(run *record.Run) {
			run.Project, run.Publishing = &record.Project{Concurrency: 2, Confirm: true}, &record.Publishing{}
			run.SetCaps(config.Budget{MaxUSD: 0.25, MaxTokens: 3e7})
			run.SetCaps(config.Budget{MaxUSD: 0.5})
		},
		"plan https://x/2 --repo x/o/r --runtime copilot --pr=false --base dev --model-profile economy": func(run *record.Run) {
			run.Planning, run.Task.Issue = &record.Planning{}, &record.Issue{URL: "https://x/2"}
			run.MirrorOf, run.Base, run.ModelProfile = "x/o/r", "dev", "economy"
		},
		"revise https://x/1 --repo /r --script /s --max-minutes 5 --max-attempts 2": func(run *record.Run) {
			run.PullRequest, run.Script = &record.PullRequest{URL: "https://x/1"}, "/s"
			run.SetCaps(config.Budget{MaxMinutes: 5, MaxAttempts: 2})
		},
	} {
		run := &record.Run{Dir: "/d", Repository: "/r", Runtime: record.RuntimeCopilot, Base: "HEAD", ModelProfile: "default"}
		change(run)
		if got := Line(Command(run, record.Step{Action: record.ActionStartAgain})...); got != "gh factory "+want {
			t.Errorf("got  %s\nwant gh factory %s", got, want)
		}
	}
}

func TestCommandOfEachStep(t *testing.T) {
	run := &record.Run{ID: "r"}
	for want, step := range map[string]record.Step{
		"resume r":                        {Action: record.ActionResume},
		"resume r --max-tokens 30000000":  {Action: record.ActionResume, Raise: config.Budget{MaxTokens: 3e7}},
		"resume task --approve":           {Action: record.ActionApprove, Run: "task"},
		"resume r --answer 'YOUR ANSWER'": {Action: record.ActionAnswer},
		"apply r":                         {Action: record.ActionApply},
		"apply r --unreviewed":            {Action: record.ActionApplyUnreviewed},
		"publish r":                       {Action: record.ActionPublish},
	} {
		if got := Line(Command(run, step)...); got != "gh factory "+want {
			t.Errorf("got  %s\nwant gh factory %s", got, want)
		}
	}
	if got := Command(run, record.Step{}); len(got) > 0 {
		t.Errorf("a run with nothing left to do gets %q", got)
	}
}

func TestAShellReadsALineBackAsItsWords(t *testing.T) {
	words := []string{"my repo", "it's", `"a"`, "$HOME", "$(id)", "a;b", "a\nb", "{a,b}", "#1", "é", "--pr=false", "--base=a b", "--base=a\n"}
	got, err := shell.Fields(Line(words...), func(string) string { return "expanded" })
	if err != nil || !slices.Equal(got, append([]string{"gh", "factory"}, words...)) {
		t.Errorf("got %q, %v", got, err)
	}
}
