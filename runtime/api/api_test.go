package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/internal/agenttest"
	"gh-factory/runtime/modeltest"
)

func TestConformance(t *testing.T) {
	server := modeltest.Start(fake.Script{})
	defer server.Close()
	runtime := New(Options{Providers: []Provider{{Type: "openai", BaseURL: server.ProviderURL(), Default: true}}})
	defer runtime.Close()
	agenttest.Run(t, agenttest.OnModel(runtime, server, ""))
}

// wire is one way of reaching a vendor's stand-in.
type wire struct {
	vendor           modeltest.Vendor
	kind, api, model string
}

func wires() map[string]wire {
	return map[string]wire{
		"claude":       {modeltest.Anthropic, "anthropic", "", "claude-opus-5-5"},
		"older claude": {modeltest.Anthropic, "anthropic", "", "claude-haiku-4-5"},
		"responses":    {modeltest.OpenAI, "openai", "", "gpt-6.2-sol"},
		"azure":        {modeltest.Azure, "azure", "", "my-deployment"},
		"azure chat":   {modeltest.Azure, "azure", Chat, "my-deployment"},
		"gemini":       {modeltest.Google, "google", "", "gemini-3.8-flash"},
		"openrouter":   {modeltest.OpenRouter, "openai", "", "anthropic/claude-opus-5.5"},
	}
}

// rig is a runtime on one vendor, which must find no fault with a request.
type rig struct {
	*testing.T
	wire
	server   *modeltest.Server
	provider Provider
	request  agent.Request
	events   []agent.Event
}

func newRig(t *testing.T, w wire) *rig {
	r := &rig{T: t, wire: w, server: modeltest.Start(fake.Script{}), request: agenttest.TesterRequest()}
	r.provider = Provider{
		Name: "acme", Type: w.kind, API: w.api, BaseURL: r.server.VendorURL(w.vendor), APIKey: modeltest.VendorKey(w.vendor), KeyVariable: "ACME_KEY", Setting: "acme.base_url",
	}
	r.request.Choice.Model = w.model
	r.request.Observe = func(e agent.Event) error { r.events = append(r.events, e); return nil }
	t.Cleanup(r.server.Close)
	return r
}

func onEveryWire(t *testing.T, test func(*rig)) {
	for name, w := range wires() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, w)
			if test(r); len(r.server.Rejections()) > 0 {
				t.Errorf("the vendor refused: %q", r.server.Rejections())
			}
		})
	}
}

func (r *rig) play(script string) agenttest.Outcome {
	r.Helper()
	runtime := New(Options{Providers: []Provider{r.provider}})
	defer runtime.Close()
	r.events = nil
	return agenttest.OnModel(runtime, r.server, "").Play(r.Context(), r.T, "tester: "+script, r.request)
}

// finish plays a script that has to end in an artifact.
func (r *rig) finish(script string) agenttest.Outcome {
	r.Helper()
	o := r.play(script)
	if o.Err != nil || string(o.Artifact) != `{"verdict":"ok"}` {
		r.Fatalf("got %s: %v", o.Artifact, o.Err)
	}
	return o
}

func (r *rig) told(kind agent.EventKind, words string) (count int) {
	for _, e := range r.events {
		if e.Kind == kind && strings.Contains(e.Text, words) {
			count++
		}
	}
	return count
}

const submit = "submit: {verdict: ok}"

func TestEveryVendorTakesAWholeConversation(t *testing.T) {
	onEveryWire(t, func(r *rig) {
		o := r.finish(`[together: {calls: [view: {text: "é <b>"}, view: {text: bad, fail: true}, absent: {}]}, view: {text: ""}, say: {text: Done.}, submit: {verdict: 1}, ` + submit + `]`)
		var results []string
		for _, message := range o.Sent[1].Messages {
			if message.Role == "tool" {
				results = append(results, message.Text)
			}
		}
		if len(results) != 3 || !strings.Contains(results[0], "é") || !strings.Contains(results[1], "bad") || !strings.Contains(results[2], "does not exist") {
			r.Errorf("the calls of one turn gave %q", results)
		}
		// The stand-in checks that reasoning comes back, and counts cached tokens only where they were asked for.
		used := o.Usage
		if used.ModelCalls != 5 || *used.InputTokens != 5*modeltest.InputTokens || *used.OutputTokens != 5*modeltest.OutputTokens || *used.CacheReadTokens != 5*modeltest.CacheReadTokens {
			r.Errorf("%d calls used %d, %d and %d tokens", used.ModelCalls, *used.InputTokens, *used.OutputTokens, *used.CacheReadTokens)
		}
		if reported := r.vendor == modeltest.OpenRouter; (used.USD() != nil) != reported || reported && *used.USD() != 0.05 || used.Computed {
			r.Errorf("the cost is %v", used.USD())
		}
		if r.model != "claude-haiku-4-5" && o.Sent[0].ReasoningEffort != "high" || r.told(agent.EventWarning, "") > 0 {
			r.Errorf("the effort was %q, after %v", o.Sent[0].ReasoningEffort, r.events)
		}
	})
}

func TestAConversationWithoutToolsEndsInText(t *testing.T) {
	onEveryWire(t, func(r *rig) {
		r.request.Tools, r.request.Artifact, r.request.Choice.Reasoning = nil, nil, ""
		if o := r.play(`[say: {text: "It adds  a file."}]`); o.Err != nil || o.Text != "It adds  a file." {
			r.Errorf("got %q: %v", o.Text, o.Err)
		}
	})
}

func TestACutOffOrEmptyReplyIsNotSentBack(t *testing.T) {
	onEveryWire(t, func(r *rig) {
		o := r.finish(`[cut: {}, say: {text: " "}, ` + submit + `]`)
		if !strings.Contains(agenttest.LastText(o.Sent[1]), "cut off") || r.told(agent.EventToolResult, "") != 1 {
			r.Errorf("the model was told %q", agenttest.LastText(o.Sent[1]))
		}
		agenttest.WantFailure(r.T, r.play(`[cut: {}, cut: {}, cut: {}, cut: {}]`).Err, agent.FailureLoop, "output limit")
	})
}

func TestFaultsThatPassAreWaitedOut(t *testing.T) {
	onEveryWire(t, func(r *rig) {
		r.finish(`[status: {code: 429, retry_after: 1, times: 1}, view: {text: x}, status: {code: 503, times: 1}, view: {text: y}, broken: {}, view: {text: z}, dropped: {}, ` + submit + `]`)
		if r.told(agent.EventNote, "trying again") != 4 || r.told(agent.EventNote, "rate limit") != 1 || r.told(agent.EventNote, "again in 1s") != 1 || r.told(agent.EventToolResult, "") != 4 {
			r.Errorf("the events were %+v", r.events)
		}
	})
}

func TestEachFailureHasItsCauseAndFix(t *testing.T) {
	onEveryWire(t, func(r *rig) {
		for _, c := range []struct {
			script string
			kind   agent.FailureKind
			words  string
		}{
			{`[status: {code: 429, kind: quota}]`, agent.FailureRateLimit, "add credit"},
			{`[status: {code: 429, retry_after: 3600}]`, agent.FailureRateLimit, "a wait of 1h0m0s"},
			{`[status: {code: 401}]`, agent.FailureAuth, "check the key in ACME_KEY"},
			{`[refuse: {}]`, agent.FailureProvider, "reword the task"},
		} {
			o := r.play(c.script)
			if agenttest.WantFailure(r.T, o.Err, c.kind, c.words); len(o.Sent) != 1 {
				r.Errorf("%s took %d requests", c.script, len(o.Sent))
			}
		}
		r.request.Choice.Model = "missing"
		agenttest.WantFailure(r.T, r.play("["+submit+"]").Err, agent.FailureProvider, "does not offer the model missing")
		r.provider.APIKey = "made-up-wrong-key"
		o := r.play("[" + submit + "]")
		if agenttest.WantFailure(r.T, o.Err, agent.FailureAuth, "ACME_KEY"); strings.Contains(o.Err.Error(), r.provider.APIKey) {
			r.Errorf("the key is in %q", o.Err)
		}
	})
}

func TestSilenceIsAStall(t *testing.T) {
	onEveryWire(t, func(r *rig) {
		r.request.IdleTimeout = 200 * time.Millisecond
		agenttest.WantFailure(r.T, r.play(`[hang: {}]`).Err, agent.FailureStall, "no sign of life")
	})
}

func TestNeitherAStreamNorAWaitIsSilence(t *testing.T) {
	t.Parallel()
	r := newRig(t, wires()["claude"])
	r.request.IdleTimeout = 3 * time.Second
	r.finish(`[status: {code: 429, retry_after: 4, times: 1}, say: {text: "` + strings.Repeat("word ", 40) + `", over: 4s}, ` + submit + `]`)
}

func TestAFullContextGoesOnFromARecap(t *testing.T) {
	onEveryWire(t, func(r *rig) {
		r.request.Tools[0].Call = agenttest.Answering(strings.Repeat("long ", 4000), "short")
		script := `[[view: {text: first}, view: {text: second}], [` + submit + `]]`
		check := func(o agenttest.Outcome) {
			last := o.Sent[len(o.Sent)-1]
			if text := agenttest.LastText(last); len(last.Messages) != 2 || !strings.HasPrefix(text, "Judge the change.") || !strings.Contains(text, `view with {"text":"first"}, and its answer is left out`) {
				r.Errorf("it went on from %.600q", last.Messages)
			}
		}
		// The server says so.
		r.server.SetQuirks(modeltest.Quirks{ContextBytes: 10_000})
		check(r.finish(script))
		r.server.SetQuirks(modeltest.Quirks{ContextBytes: 10})
		agenttest.WantFailure(r.T, r.play(script).Err, agent.FailureProvider, "too long", "split the task")

		// It is foreseen.
		r.server.SetQuirks(modeltest.Quirks{})
		r.request.Tools[0].Call, r.provider.ContextTokens = agenttest.Answering(strings.Repeat("long ", 4000)), 8000
		check(r.finish(script))
	})
}

func TestTheBudgetCanStopEveryFurtherCall(t *testing.T) {
	r, veto := newRig(t, wires()["claude"]), errors.New("over budget")
	r.request.Observe = func(e agent.Event) error {
		if e.Kind == agent.EventNote {
			return veto
		}
		return nil
	}
	for _, step := range []string{"cut: {}", "broken: {}"} {
		if o := r.play("[" + step + ", " + submit + "]"); !errors.Is(o.Err, veto) || len(o.Sent) != 1 || o.Usage.Tokens() == nil {
			t.Errorf("%s: %v after %d requests, with %+v", step, o.Err, len(o.Sent), o.Usage)
		}
	}
}

func TestARefusedEffortIsLeftOutWithAWarning(t *testing.T) {
	r := newRig(t, wire{modeltest.OpenAI, "openai", Responses, "gpt-4.1"})
	if o := r.finish("[" + submit + "]"); r.told(agent.EventWarning, "without settings for reasoning") != 1 || o.Usage.ModelCalls != 1 {
		t.Errorf("the events were %+v", r.events)
	}
}

func TestTheListHasOnlyModelsThatARoleMayGet(t *testing.T) {
	server := modeltest.Start(fake.Script{})
	defer server.Close()
	options := Options{Named: []agent.Choice{{Model: "my-deployment", Provider: "azure"}, {Model: "claude-haiku-4-5"}, {Model: "unheard-of"}}}
	for vendor, kind := range map[modeltest.Vendor]string{modeltest.Anthropic: "anthropic", modeltest.OpenAI: "openai", modeltest.Google: "google", modeltest.Azure: "azure"} {
		options.Providers = append(options.Providers, Provider{Name: string(vendor), Type: kind, BaseURL: server.VendorURL(vendor), APIKey: modeltest.VendorKey(vendor)})
	}
	models, err := New(options).Models(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, m := range models {
		names = append(names, fmt.Sprint(m.Provider, " ", m.Name))
		if prefix := map[string]string{"anthropic": "claude-", "openai": "gpt-", "google": "gemini-", "azure": "my-"}[m.Provider]; !strings.HasPrefix(m.Name, prefix) || strings.Contains(m.Name, "embed") {
			t.Errorf("%s offers %s", m.Provider, m.Name)
		}
	}
	for _, want := range []string{"anthropic claude-opus-5-5", "anthropic claude-haiku-4-5", "openai gpt-6.2-sol", "google gemini-3.8-flash", "azure my-deployment"} {
		if !slices.Contains(names, want) {
			t.Errorf("%q lacks %s", names, want)
		}
	}
}

func TestAnAddressWorksAsPeopleWriteIt(t *testing.T) {
	for name, endings := range map[string][]string{
		"claude": {"/", "/v1", "/v1/"}, "gemini": {"/", "/v1beta"}, "responses": {"/"}, "azure": {"/", "/openai", "/openai/v1/", "/openai/deployments/x/chat/completions?api-version=1"},
	} {
		for _, ending := range endings {
			r := newRig(t, wires()[name])
			r.provider.BaseURL += ending
			r.finish("[" + submit + "]")
		}
	}
}

func TestEveryVendorIsSentAnImage(t *testing.T) {
	onEveryWire(t, func(r *rig) {
		r.request.Images = []agent.Image{{Name: "attachment:1", MediaType: "image/png", Data: []byte("made-up pixels")}}
		if o := r.finish("[" + submit + "]"); !strings.Contains(string(o.Sent[0].Body), "bWFkZS11cCBwaXhlbHM=") {
			r.Errorf("it was sent %s", o.Sent[0].Body)
		}
	})
}
