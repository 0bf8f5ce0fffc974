package copilot

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
	"gh-factory/runtime/internal/mask"
	"gh-factory/runtime/modeltest"
)

func TestSignedInByToken(t *testing.T) {
	t.Parallel()
	r := newRig(t, withToken, func(r *rig, _ *Options) {
		r.SetModels([]modeltest.Model{
			{Name: "gpt-6-sol", ReasoningEfforts: []string{"low", "high"}, LongContext: true},
			{Name: "claude-opus-5", Disabled: true},
			{Name: "plain-1", MaxPromptTokens: 20_000},
		})
	})
	models, err := r.Models(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]agent.Model{
		{Name: "gpt-6-sol", ReasoningEfforts: []string{"low", "high"}, ContextTiers: []string{"default", "long_context"}},
		{Name: "plain-1"},
	}, models); diff != "" {
		t.Error(diff)
	}

	req := agenttest.TesterRequest()
	req.Choice.Context = "long_context"
	result, sent := r.mustPlay(t, `tester: [view: {text: x}, submit: {verdict: ok}]`, req)
	wantLockedDown(t, r, sent[0], modeltest.Token)
	if usage := result.Usage; value(usage.NanoAIU) != 2*modeltest.NanoAIU || value(usage.PremiumRequests) != 1 {
		t.Errorf("%d nano-AIU and %v premium requests", value(usage.NanoAIU), value(usage.PremiumRequests))
	}

	req.Choice = agent.Choice{Model: "gpt-99"}
	_, _, err = r.play(t, submitOK, req)
	agenttest.WantFailure(t, err, agent.FailureProvider, "does not offer the model gpt-99")

	t.Run("the summary of a long conversation is counted", func(t *testing.T) {
		req.Choice = agent.Choice{Model: "plain-1"}
		long := fmt.Sprintf("view: {text: %q}, ", strings.Repeat("z9 q7 ", 950))
		result, sent := r.mustPlay(t, "tester: ["+strings.Repeat(long, 5)+strings.Repeat("view: {text: x}, ", 5)+"submit: {verdict: ok}]", req)
		const steps = 11
		if len(sent) != steps+1 || value(result.Usage.NanoAIU) != (steps+1)*modeltest.NanoAIU {
			t.Errorf("%d requests, of which %d were recorded", len(sent), result.Usage.ModelCalls)
		}
	})
}

func TestSignedInByOwnLogin(t *testing.T) {
	t.Parallel()
	const login = "gho_madeUpOwnLogin"
	var started string
	r := newRig(t, withoutToken, func(r *rig, _ *Options) { started = agenttest.WriteLogin(t, r.home, login) })
	_, sent := r.mustPlay(t, submitOK, agenttest.TesterRequest())
	wantLockedDown(t, r, sent[0], login)
	r.Runtime.Close()
	if _, err := os.Stat(started); err == nil {
		t.Error("the user's MCP server was started")
	}
	if left, _ := filepath.Glob(filepath.Join(r.home, ".copilot/session-state/[^.]*")); len(left) > 0 {
		t.Errorf("left in the user's history: %q", left)
	}
}

func wantLockedDown(t *testing.T, r *rig, first modeltest.Request, token string) {
	t.Helper()
	got := []string{first.Authorization, strings.Join(first.Tools, " "), first.Messages[0].Text, first.ReasoningEffort}
	watched, _ := mask.Watch(agenttest.TesterRequest())
	if diff := cmp.Diff([]string{"Bearer " + token, "view submit", watched.System, "high"}, got); diff != "" {
		t.Error(diff)
	}
	if strings.Contains(string(first.Body), "verse") {
		t.Errorf("the user's instructions reached the model: %s", first.Body)
	}
	for _, other := range r.OtherRequests() {
		if other != "GET /models" && !strings.HasPrefix(other, "GET /copilot_internal/") {
			t.Errorf("the CLI also asked for %s", other)
		}
	}
}

func TestTheControllersTokenIsNoFallback(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	agenttest.WriteFile(t, filepath.Join(bin, "gh"), "#!/bin/sh\ntouch \"$0.ran\"\necho gho_madeUpGhLogin\n")
	r := newRig(t, withoutToken, withEnv("GH_TOKEN=gho_madeUp1", "GITHUB_TOKEN=gho_madeUp2", "PATH="+bin+":"+os.Getenv("PATH")))
	_, err := r.Models(t.Context())
	agenttest.WantFailure(t, err, agent.FailureAuth, "copilot login")
	_, err = r.Run(t.Context(), agenttest.TesterRequest())
	agenttest.WantFailure(t, err, agent.FailureAuth, "copilot login")
	if _, err := os.Stat(filepath.Join(bin, "gh.ran")); err == nil || len(r.OtherRequests()) > 0 {
		t.Errorf("gh ran: %t; requests: %q", err == nil, r.OtherRequests())
	}
}

func TestClassicTokenIsRefused(t *testing.T) {
	program := agenttest.WriteFile(t, filepath.Join(t.TempDir(), "copilot"), "")
	_, err := Start(t.Context(), Options{Environ: []string{"COPILOT_CLI_PATH=" + program, tokenVariable + "= ghp_madeUp\r\n"}})
	agenttest.WantFailure(t, err, agent.FailureAuth, "classic", "fine-grained")
}

func TestEnvironmentIsAnAllowlist(t *testing.T) {
	host := []string{
		"HTTPS_PROXY=http://127.0.0.1:1", "COPILOT_GH_HOST=", "GH_TOKEN=leak", "GITHUB_TOKEN=leak", "GH_HOST=leak",
		"GITHUB_ASKPASS=leak", "GIT_ASKPASS=leak", "COPILOT_ALLOW_ALL=leak", "COPILOT_API_URL=leak", "NODE_OPTIONS=leak",
	}
	for name, o := range map[string]Options{
		"own login": {},
		"token":     {Environ: []string{tokenVariable + "=gho_madeUp", "COPILOT_HOME=leak"}},
		"provider":  {Environ: []string{tokenVariable + "=leak"}, Provider: &Provider{APIKey: "leak"}},
	} {
		o.Environ, o.StateDir = append(o.Environ, host...), t.TempDir()
		client, err := o.clientOptions("copilot")
		if err != nil {
			t.Fatal(err)
		}
		all := strings.Join(client.Env, " ")
		if strings.Contains(all, "leak") || strings.Contains(all, "GH_HOST") || !slices.Contains(client.Env, host[0]) || !slices.Contains(client.Env, "COPILOT_AUTO_UPDATE=false") {
			t.Errorf("%s: %s", name, all)
		}
	}
}

func TestStandInMustBeOnLoopback(t *testing.T) {
	for _, address := range []string{"https://example.invalid", "http://127.0.0.1.example.invalid", "http://127.0.0.1@example.invalid", "127.0.0.1:80"} {
		_, err := standIn(address)
		agenttest.WantFailure(t, err, agent.FailureSetup, standInVariable)
	}
}

func TestTheFixForASignInSuitsItsPlace(t *testing.T) {
	for environ, want := range map[string]string{
		hostVariable + "=acme.ghe.com":                                  "run `copilot login --host https://acme.ghe.com`",
		hostVariable + "=acme.ghe.com " + tokenVariable + "=gho_madeUp": "has to be one of acme.ghe.com",
		"GITHUB_ACTIONS=true":                                           "as the secret " + tokenVariable,
		"GITHUB_ACTIONS=true " + tokenVariable + "=ghs_madeUp":          "give the job the permission copilot-requests: write",
	} {
		fix := Options{Environ: strings.Fields(environ)}.signInFix()
		if !strings.Contains(fix, want) || strings.Contains(environ, "ACTIONS") && strings.Contains(fix, "login") {
			t.Errorf("with %s: %s", environ, fix)
		}
	}
}
