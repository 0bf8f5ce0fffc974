package copilot

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
	"gh-factory/runtime/modeltest"
)

func TestRefusalsNameTheirCauseAndFix(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		code  int
		kind  agent.FailureKind
		words string
	}{
		"triage":      {401, agent.FailureAuth, "provider.api_key_env"},
		"refiner":     {403, agent.FailureAuth, "provider.api_key_env"},
		"researcher":  {402, agent.FailureRateLimit, "quota"},
		"planner":     {429, agent.FailureRateLimit, "rate limit"},
		"implementer": {500, agent.FailureProvider, "server error"},
		"tester":      {404, agent.FailureProvider, "does not offer the model gpt-6-sol"},
		"reviewer":    {400, agent.FailureProvider, "refused the request"},
	}
	var script strings.Builder
	for role, c := range cases {
		fmt.Fprintf(&script, "%s: [status: {code: %d, message: not for %s}]\n", role, c.code, providerKey)
	}
	r := newRig(t, withProvider)
	r.SetScript(agenttest.Script(t, script.String()))
	// The CLI waits between its retries, so every refusal is under way at once.
	outcomes := map[string]chan error{}
	for role := range cases {
		outcome := make(chan error, 1)
		outcomes[role] = outcome
		go func() {
			req := agenttest.TesterRequest()
			req.System = "You are the " + role + " in gh-factory."
			_, err := r.Run(t.Context(), req)
			outcome <- err
		}()
	}
	for role, c := range cases {
		err := <-outcomes[role]
		agenttest.WantFailure(t, err, c.kind, c.words, fmt.Sprint(c.code))
		if strings.Contains(err.Error(), providerKey) {
			t.Errorf("the key shows in %q", err)
		}
	}
	tries := map[string]int{}
	for _, request := range r.Requests() {
		tries[request.Role]++
		if request.Ordinal != 0 {
			t.Errorf("a retry after %d counted as a new conversation", cases[request.Role].code)
		}
	}
	if most := slices.Max(slices.Collect(maps.Values(tries))); most != 1+5 {
		t.Errorf("the CLI made these tries: %v: update docs/reference/copilot.md", tries)
	}
}

func TestTheKindOfASessionErrorComesBeforeItsStatus(t *testing.T) {
	t.Parallel()
	for event, words := range map[string]string{
		`{"errorType": "policy", "statusCode": 403}`:        "by policy",
		`{"errorType": "context_limit", "statusCode": 400}`: "long_context",
	} {
		agenttest.WantFailure(t, Program{}.Read("session.error", []byte(event), "gpt-6-sol").Failure, agent.FailureProvider, words)
	}
}

func TestAFailureShowsNoPasswordOfAnAddress(t *testing.T) {
	for _, credential := range []string{"me:made-up", "me@corp.example:made-up", "me:made@up"} {
		failure := Program{}.Refused("cannot connect to https://"+credential+"@proxy.example/a@b", "")
		agenttest.WantFailure(t, failure, agent.FailureProvider, "(cannot connect to https://***@proxy.example/a@b)")
	}
}

func (r *rig) retry(t *testing.T) {
	result, sent := r.mustPlay(t, `tester: [status: {code: 429, times: 1}, submit: {verdict: ok}]`, agenttest.TesterRequest())
	if len(sent) != 2 || result.Usage.ModelCalls != 1 {
		t.Errorf("%d requests, %d recorded", len(sent), result.Usage.ModelCalls)
	}
}

func TestRevokedToken(t *testing.T) {
	t.Parallel()
	r := newRig(t, withToken, withEnv(tokenVariable+"="+modeltest.RevokedToken))
	_, err := r.Models(t.Context())
	agenttest.WantFailure(t, err, agent.FailureAuth, "(HTTP 401, Unauthorized)", "Copilot Requests")
}

func TestUnreachableCopilot(t *testing.T) {
	t.Parallel()
	r := newRig(t, withToken, func(r *rig, _ *Options) { r.Server.Close() })
	_, err := r.Models(t.Context())
	agenttest.WantFailure(t, err, agent.FailureProvider, "cannot be reached", "HTTPS_PROXY")
}
