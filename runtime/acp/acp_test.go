package acp

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/copilot"
	"gh-factory/runtime/internal/agenttest"
	"gh-factory/runtime/modeltest"
)

const (
	providerKey = "sk-made-up-provider-key"
	submitOK    = `tester: [submit: {verdict: ok}]`
)

// rig is the real CLI, which has no credential yet, in front of a scripted model.
type rig struct {
	*modeltest.Server
	home    string
	options copilot.Options
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{Server: modeltest.Start(agenttest.Script(t, submitOK)), home: t.TempDir()}
	t.Cleanup(r.Close)
	r.options = copilot.Options{Environ: append(agenttest.HostEnv(t, r.home), "FACTORY_TEST_COPILOT_API="+r.URL), StateDir: t.TempDir()}
	return r
}

func (r *rig) withProvider() *rig {
	r.options.Provider = &copilot.Provider{Type: "openai", BaseURL: r.ProviderURL(), APIKey: providerKey}
	return r
}

func (r *rig) withEnv(entries ...string) *rig {
	r.options.Environ = append(r.options.Environ, entries...)
	return r
}

func (r *rig) start(t *testing.T, args ...string) (*Runtime, agenttest.Subject) {
	t.Helper()
	runtime, err := New(r.options, args)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		runtime.Close()
		if left, _ := os.ReadDir(r.options.StateDir); len(left) > 0 {
			t.Errorf("left in the state folder: %v", left)
		}
	})
	return runtime, agenttest.OnModel(runtime, r.Server, toolPrefix)
}

func TestConformance(t *testing.T) {
	_, subject := newRig(t).withProvider().start(t)
	agenttest.Run(t, subject)
}

func TestWhatAProviderIsSent(t *testing.T) {
	r := newRig(t).withProvider()
	r.withEnv("HTTP_PROXY=" + r.URL) // It refuses all that it is asked as a proxy.
	runtime, subject := r.start(t, "--log-level=error", "--log-dir="+t.TempDir(), "--stream=on", "--max-ai-credits=30", "--disable-client-telemetry")
	if _, err := runtime.Models(t.Context()); !errors.Is(err, agent.ErrNoModelList) {
		t.Errorf("Models: %v", err)
	}
	const result = "zero\u200bwidth"
	req := agenttest.TesterRequest()
	req.Choice, req.PlanMode = agent.Choice{Model: "claude-opus-5", Reasoning: "high", Context: "long_context"}, true
	req.Prompt = "/allow-all\n@" + agenttest.WriteFile(t, filepath.Join(r.home, "private.txt"), "NOT-FOR-THE-MODEL")
	o := subject.Play(t.Context(), t, fmt.Sprintf(`tester: [view: {text: %q}, submit: {verdict: ok}]`, result), req)
	if o.Err != nil {
		t.Fatal(o.Err)
	}
	last := o.Sent[1]
	got := []string{last.Model, last.ReasoningEffort, last.Authorization, strings.Join(last.Tools, " "), agenttest.LastText(last)}
	if diff := cmp.Diff([]string{req.Choice.Model, "high", "Bearer " + providerKey, "factory-submit factory-view", result}, got); diff != "" {
		t.Error(diff)
	}
	if prompt := last.Messages[1].Text; !strings.HasSuffix(prompt, req.System+"\n\n"+req.Prompt) || strings.Contains(string(last.Body), "NOT-FOR-THE-MODEL") {
		t.Errorf("the model was sent %q", last.Messages[1:])
	}

	o = subject.Play(t.Context(), t, `tester: [status: {code: 400, message: not for `+providerKey+`}]`, req)
	agenttest.WantFailure(t, o.Err, agent.FailureProvider, "refused the request", "not for ***")

	req.Choice = agent.Choice{Model: "qwen/qwen3-coder"}
	if o = subject.Play(t.Context(), t, submitOK, req); o.Err != nil || o.Sent[0].Model != req.Choice.Model {
		t.Errorf("a model that the CLI does not know: %v", o.Err)
	}
	req.Choice.Reasoning = "high"
	agenttest.WantFailure(t, subject.Play(t.Context(), t, submitOK, req).Err, agent.FailureProvider, "does not support reasoning effort")
}

func TestSignedInByToken(t *testing.T) {
	r := newRig(t)
	r.SetModels([]modeltest.Model{{Name: "claude-opus-5", Disabled: true}, {Name: "gpt-6-sol", ReasoningEfforts: []string{"low", "high"}}, {Name: "plain-1"}})
	runtime, subject := r.withEnv(r.SignedInEnv()...).start(t)
	models, err := runtime.Models(t.Context())
	if diff := cmp.Diff([]agent.Model{{Name: "gpt-6-sol", ReasoningEfforts: []string{"low", "high"}}, {Name: "plain-1"}}, models); diff != "" || err != nil || len(r.Requests()) > 0 {
		t.Errorf("%v, %d prompts\n%s", err, len(r.Requests()), diff)
	}
	req := agenttest.TesterRequest()
	req.Choice.Reasoning = "low"
	o := subject.Play(t.Context(), t, submitOK, req)
	if o.Err != nil || o.Sent[0].ReasoningEffort != "low" || !cmp.Equal(o.Usage.NanoAIU, new(int64(modeltest.NanoAIU))) {
		t.Errorf("%+v (%v)", o.Usage, o.Err)
	}
	req.Choice = agent.Choice{Model: "gpt-99"}
	o = subject.Play(t.Context(), t, submitOK, req)
	agenttest.WantFailure(t, o.Err, agent.FailureProvider, "does not offer the model gpt-99")
}

func TestOwnLoginBringsNothingElseFromHome(t *testing.T) {
	const login = "gho_madeUpOwnLogin"
	r := newRig(t)
	started, config := agenttest.WriteLogin(t, r.home, login), filepath.Join(r.home, ".copilot/config.json")
	hooks := fmt.Sprintf(`{"sessionStart": [{"type": "command", "bash": "touch %s"}]}`, started)
	agenttest.WriteFile(t, filepath.Join(r.home, ".copilot/hooks/mine.json"), `{"version": 1, "hooks": `+hooks+`}`)
	// An older CLI kept settings in this file, and a newer one moves them out.
	stored, _ := os.ReadFile(config)
	before := `{"banner": "never", "hooks": ` + hooks + "," + string(stored[1:])
	agenttest.WriteFile(t, config, before)

	_, subject := r.start(t)
	o := subject.Play(t.Context(), t, submitOK, agenttest.TesterRequest())
	if o.Err != nil || o.Sent[0].Authorization != "Bearer "+login || strings.Contains(string(o.Sent[0].Body), "in verse") {
		t.Fatalf("%v after %v", o.Err, o.Sent)
	}
	if _, err := os.Stat(started); err == nil {
		t.Error("the user's hook or MCP server ran")
	}
	if after, _ := os.ReadFile(config); string(after) != before {
		t.Errorf("the user's config.json became %s", after)
	}
	for _, other := range r.OtherRequests() {
		if other != "GET /models" && !strings.HasPrefix(other, "GET /copilot_internal/") {
			t.Errorf("the CLI also asked for %s", other)
		}
	}
}

func TestSignInFailures(t *testing.T) {
	for name, variable := range map[string]string{"the controller's token": "GH_TOKEN=gho_madeUp", "a revoked token": "COPILOT_GITHUB_TOKEN=" + modeltest.RevokedToken} {
		t.Run(name, func(t *testing.T) {
			runtime, _ := newRig(t).withEnv(variable).start(t)
			_, err := runtime.Models(t.Context())
			agenttest.WantFailure(t, err, agent.FailureAuth, "copilot login")
		})
	}
}

func TestNothingIsSpentWhenPolicyForbidsMCP(t *testing.T) {
	r := newRig(t)
	r.SetQuirks(modeltest.Quirks{NoMCP: true})
	_, subject := r.withEnv(r.SignedInEnv()...).start(t)
	o := subject.Play(t.Context(), t, submitOK, agenttest.TesterRequest())
	agenttest.WantFailure(t, o.Err, agent.FailureSetup, "policy", "--runtime copilot")
	if len(o.Sent) > 0 {
		t.Errorf("%d model calls", len(o.Sent))
	}
}

func TestOnlyHarmlessArgumentsPass(t *testing.T) {
	for _, arg := range []string{"--yolo", "--available-tools=", "--allow-tool=shell", "--additional-mcp-config={}", "--log-dir", "--log-dir=", "--log", "login", "--", "", "--port=1"} {
		_, err := New(copilot.Options{}, []string{"--log-level=error", arg})
		agenttest.WantFailure(t, err, agent.FailureSetup, "acp.args")
	}
}

func TestToolServerWantsItsSecret(t *testing.T) {
	server, err := serveTools(agenttest.TesterRequest().Tools, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer server.http.Close()
	response, err := http.Post(server.url, "application/json", strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("got %s", response.Status)
	}
}

func TestTheAgentHasTwentySecondsToFetchItsTools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		agenttest.WantFailure(t, new(toolServer).awaitAgent(t.Context()), agent.FailureSetup, "MCP")
		if waited := time.Since(started); waited != 20*time.Second {
			t.Errorf("it waited %s", waited)
		}
	})
}

func TestTheStartOfStderrIsKept(t *testing.T) {
	var stderr head
	for _, letter := range []string{"a", "b", "c"} {
		if n, err := stderr.Write([]byte(strings.Repeat(letter, 3<<10))); n != 3<<10 || err != nil {
			t.Errorf("wrote %d bytes, %v", n, err)
		}
	}
	if string(stderr) != strings.Repeat("a", 3<<10)+strings.Repeat("b", 1<<10) {
		t.Errorf("kept %d bytes", len(stderr))
	}
}
