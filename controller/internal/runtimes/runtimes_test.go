package runtimes_test

import (
	"fmt"
	"strings"
	"testing"

	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target/targettest"
	"gh-factory/controller/record"
)

func TestTheFlagBeatsTheEnvironment(t *testing.T) {
	for _, c := range []struct{ flag, environment, want string }{
		{"", "", "fake"}, {"", "ACP", "acp"}, {"Copilot", "acp", "copilot"},
		{"", "gpt", `unknown runtime "gpt": set --runtime or FACTORY_RUNTIME to api, fake, copilot`},
	} {
		name, err := runtimes.Choose(targettest.Machine(t, "", "FACTORY_RUNTIME="+c.environment), record.Runtime(c.flag))
		if string(name) != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want) || c.want == "") {
			t.Errorf("%+v gives %q, %v", c, name, err)
		}
	}
}

func TestARunThatDoesNotFitTheMachineIsRefused(t *testing.T) {
	const provider = "provider: {type: openai, base_url: 'http://127.0.0.1:1/v1', api_key_env: OWN_KEY}\n"
	for _, c := range []struct {
		settings string
		run      record.Run
		want     string
	}{
		{"", record.Run{Runtime: "later"}, "upgrade it"},
		{"", record.Run{Runtime: record.RuntimeFake, Script: "absent.yaml"}, "give --script the path of a script"},
		{"", record.Run{Runtime: record.RuntimeCopilot, Script: "script.yaml"}, "--script is for the fake runtime"},
		{"", record.Run{Runtime: record.RuntimeCopilot, OwnProvider: true}, "began on your own provider"},
		{provider, record.Run{Runtime: record.RuntimeACP}, "began on Copilot's models"},
		{provider, record.Run{Runtime: record.RuntimeACP, OwnProvider: true}, "names OWN_KEY, which is not set"},
	} {
		resolved, _ := targettest.Run(t, targettest.Machine(t, c.settings), nil)
		var agents runtimes.Agents
		if err := agents.Start(t.Context(), resolved, &c.run); !strings.Contains(fmt.Sprint(err), c.want) || !stop.IsPrerequisite(err) {
			t.Errorf("want %q, got %v", c.want, err)
		}
		agents.End()
	}
}

func TestEachReplacedModelIsNamed(t *testing.T) {
	resolved, _ := targettest.Run(t, targettest.Machine(t, ""), nil)
	before := resolved.Settings.Models
	after := before
	after.Triage.Model = "newer"
	want := "this account no longer offers " + before.Triage.Model + " for triage, so the run goes on with newer"
	if got := runtimes.Replacements(before, after); len(got) != 1 || got[0] != want {
		t.Errorf("the warnings are %q", got)
	}
}

func TestWhichRuntimesUseCopilot(t *testing.T) {
	uses := map[string]bool{"api": false, "fake": false, "copilot": true, "acp": true, "unknown": false}
	for _, name := range append(runtimes.Names(), "unknown") {
		want, listed := uses[name]
		if got := runtimes.UsesCopilot(record.Runtime(name)); got != want || !listed {
			t.Errorf("%s: got %t, and listed in this test=%t", name, got, listed)
		}
	}
}
