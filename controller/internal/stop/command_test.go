package stop

import (
	"testing"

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
