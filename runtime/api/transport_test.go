package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
)

func TestAKeyFollowsNoRedirectAndComesFromNoEnvironment(t *testing.T) {
	var reached atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer elsewhere.Close()
	const ambient = "made-up-ambient-key"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, values := range r.Header {
			if strings.Contains(strings.Join(values, ""), ambient) {
				t.Errorf("the environment's key came in %s", name)
			}
		}
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY"} {
		t.Setenv(name, ambient)
	}
	for _, kind := range []string{"anthropic", "openai", "azure", "google"} {
		_, err := New(Options{Providers: []Provider{{Type: kind, BaseURL: server.URL, Default: true}}}).Run(t.Context(), agenttest.TesterRequest())
		agenttest.WantFailure(t, err, agent.FailureProvider, "redirects", elsewhere.URL)
	}
	if reached.Load() > 0 {
		t.Error("a redirect was followed")
	}
}

func TestAServerThatIsGoneOrIsNoModelServer(t *testing.T) {
	t.Parallel()
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in</html>") }))
	provider := Provider{Name: "acme", Type: "openai", BaseURL: page.URL, Setting: "acme.base_url"}
	_, err := New(Options{Providers: []Provider{provider}}).Models(t.Context())
	agenttest.WantFailure(t, err, agent.FailureProvider, "acme.base_url is a server of the type openai")
	page.Close()
	_, err = New(Options{Providers: []Provider{provider}}).Models(t.Context())
	agenttest.WantFailure(t, err, agent.FailureProvider, "cannot be reached", "acme.base_url")
}

func TestRetryAfterInEachForm(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		body   string
		want   *time.Duration
	}{
		{http.Header{"Retry-After": {"2"}}, "", new(2 * time.Second)},
		{http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"1500"}}, "", new(1500 * time.Millisecond)},
		{http.Header{"Retry-After": {"Wed, 21 Oct 2015 07:28:00 GMT"}}, "", new(time.Duration(0))},
		{nil, `{"details": [{"retryDelay": "7.5s"}]}`, new(7500 * time.Millisecond)},
		{http.Header{"Retry-After": {"soon"}}, "", nil},
	} {
		if diff := cmp.Diff(c.want, retryAfter(c.header, c.body)); diff != "" {
			t.Errorf("%v %s:\n%s", c.header, c.body, diff)
		}
	}
}

func readChat(stream string) (*chatMessage, error) {
	message := &chatMessage{}
	err := message.read(&http.Response{Header: http.Header{}, Body: io.NopCloser(strings.NewReader(stream))})
	return message, err
}

const unusualStream = `data: {"choices":[{"delta":{"reasoning_content":"Hm"}}]}

data: {"choices":[{"delta":{"reasoning_content":"m.","tool_calls":[{"index":0,"id":"a","function":{"name":"view","arguments":"{"}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"}"}},{"index":0,"id":"b","function":{"name":"grep"}}]},"finish_reason":"stop"}]}

data: {"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":15,"cost":0.5,"is_byok":true}}

`

func TestChatReadsServersThatStrayFromOpenAI(t *testing.T) {
	m, err := readChat(unusualStream)
	if err != nil || len(m.calls) != 2 || m.calls[0].call != (call{"a", "view", "{}"}) || m.calls[1].tool != "grep" {
		t.Errorf("got %+v: %v", m.calls, err)
	}
	if m.reasoning.fields()["reasoning_content"] != "Hmm." || *m.usage.OutputTokens != 5 || m.usage.USD() != nil {
		t.Errorf("got %+v and %+v", m.reasoning, m.usage)
	}
}

func FuzzChatStream(f *testing.F) {
	f.Add(unusualStream)
	f.Add(`data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"a"}]}}],"usage":{"prompt_tokens":-1,"completion_tokens":1,"cost":-1e99}}` + "\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		m, _ := readChat(stream)
		if tokens, usd := m.usage.Tokens(), m.usage.USD(); tokens != nil && *tokens < 0 || usd != nil && *usd < 0 {
			t.Errorf("a reply refunds the budget: %+v", m.usage)
		}
	})
}

// The Default provider's paths and headers are those that the Copilot CLI 1.0.102 sends for the same settings.
func TestEachTypeIsCalledWhereItsAddressExpects(t *testing.T) {
	for _, c := range []struct {
		Provider
		want string
	}{
		{Provider{Default: true, Type: "openai", BaseURL: "/v1"}, "/v1/chat/completions Authorization"},
		{Provider{Default: true, Type: "anthropic"}, "/v1/messages X-Api-Key"},
		{Provider{Default: true, Type: "azure"}, "/openai/v1/chat/completions Api-Key"},
		{Provider{Default: true, Type: "google", BaseURL: "/gateway"}, "/gateway/chat/completions Authorization"},
		{Provider{Type: "azure"}, "/openai/v1/responses Api-Key"},
		{Provider{Type: "google"}, "/v1beta/models/m:streamGenerateContent X-Goog-Api-Key"},
		{Provider{Type: "google", BaseURL: "/v1beta/openai/"}, "/v1beta/openai/chat/completions Authorization"},
	} {
		var got []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for name := range r.Header {
				if r.Method == http.MethodPost && strings.Contains(r.Header.Get(name), "made-up-key") {
					got = append(got, r.URL.Path+" "+name)
				}
			}
			http.NotFound(w, r)
		}))
		c.BaseURL, c.APIKey = server.URL+c.BaseURL, "made-up-key"
		request := agenttest.TesterRequest()
		request.Choice.Model = "m"
		_, err := New(Options{Providers: []Provider{c.Provider}}).Run(t.Context(), request)
		server.Close()
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q (%v), want %s", c.Type, got, err, c.want)
		}
	}
}

func TestAProviderWithoutAListSaysWhyUnlessNoRoleNeedsIt(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(strings.Split(r.URL.Path, "/")[1]); err == nil {
			http.Error(w, "the server's words", status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"data":[{"id":"qwen3"}]}`)
	}))
	defer server.Close()
	for status, want := range map[string]string{"401": "refused the credential", "403": "refused the credential", "404": "has no list of models"} {
		providers := []Provider{{Name: "good", BaseURL: server.URL + "/v1"}, {Name: "bad", BaseURL: server.URL + "/" + status, KeyVariable: "KEY"}}
		if _, err := New(Options{Providers: providers}).Models(t.Context()); !strings.Contains(fmt.Sprint(err), "bad "+want+" (HTTP "+status+", the server's words)") {
			t.Errorf("%s gave %v", status, err)
		}
		providers[1].Unused = true
		if models, err := New(Options{Providers: providers}).Models(t.Context()); len(models) != 1 {
			t.Errorf("%s gave %v: %v", status, models, err)
		}
	}
}

func TestAReportedCostOfZeroYieldsToAKnownPrice(t *testing.T) {
	for reported, want := range map[string]float64{"0": 2, "0.5": 0.5} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"Hi"}}],"usage":{"prompt_tokens":1,"completion_tokens":1,"cost":`+reported+`}}`)
		}))
		request := agent.Request{Prompt: "Hello", Priced: func(usage agent.Usage) agent.Usage { return usage.Costing(2) }}
		result, err := New(Options{Providers: []Provider{{BaseURL: server.URL, Default: true}}}).Run(t.Context(), request)
		server.Close()
		if err != nil || *result.Usage.USD() != want {
			t.Errorf("a cost of %s gave %+v: %v", reported, result.Usage, err)
		}
	}
}
