package copilot

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/modeltest"
	"gh-factory/runtime/testenv"
)

const (
	providerKey = "sk-made-up-provider-key"
	submitOK    = `tester: [submit: {verdict: ok}]`
)

// rig is the real CLI in front of a scripted model.
type rig struct {
	*modeltest.Server
	*Runtime
	home string
}

func parse(t testing.TB, script string) fake.Script {
	t.Helper()
	parsed, err := fake.ParseScript("test.yaml", []byte(script))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// hostEnv has an empty home, so that no test meets the developer's login, and
// the developer's cache, so that the CLI unpacks itself only once.
func hostEnv(t testing.TB, home string) []string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return []string{
		"COPILOT_CLI_PATH=" + testenv.Copilot(t), "PATH=" + os.Getenv("PATH"),
		"HOME=" + home, "COPILOT_PKG_CACHE_HOME=" + filepath.Join(cache, "copilot"),
	}
}

func withProvider(r *rig, o *Options) {
	o.Provider = &Provider{Type: "openai", BaseURL: r.ProviderURL(), APIKey: providerKey}
}

func withToken(r *rig, o *Options) { o.Environ = append(o.Environ, r.SignedInEnv()...) }

func withoutToken(r *rig, o *Options) { o.Environ = append(o.Environ, standInVariable+"="+r.URL) }

func withEnv(entries ...string) func(*rig, *Options) {
	return func(_ *rig, o *Options) { o.Environ = append(o.Environ, entries...) }
}

func newRig(t testing.TB, setups ...func(*rig, *Options)) *rig {
	t.Helper()
	r := &rig{Server: modeltest.Start(parse(t, submitOK)), home: t.TempDir()}
	t.Cleanup(r.Server.Close)
	options := Options{Environ: hostEnv(t, r.home), StateDir: t.TempDir(), AnyModel: "gpt-5.5"}
	for _, setup := range setups {
		setup(r, &options)
	}
	var err error
	if r.Runtime, err = Start(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Runtime.Close() })
	return r
}

// play runs one conversation of the script, and also returns what the model was sent.
func (r *rig) play(t *testing.T, script string, req agent.Request) (agent.Result, []modeltest.Request, error) {
	t.Helper()
	r.SetScript(parse(t, script))
	before := len(r.Requests())
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	result, err := r.Run(ctx, req)
	return result, r.Requests()[before:], err
}

func (r *rig) mustPlay(t *testing.T, script string, req agent.Request) (agent.Result, []modeltest.Request) {
	t.Helper()
	result, sent, err := r.play(t, script, req)
	if err != nil {
		t.Fatal(err)
	}
	return result, sent
}

type verdict struct {
	Verdict string `json:"verdict"`
}

type viewArgs struct {
	Text string `json:"text"`
	Fail bool   `json:"fail,omitempty"`
}

// testerRequest has one tool, which echoes its text under the name of one of the CLI's own.
func testerRequest() agent.Request {
	schema := agent.SchemaFor[verdict]()
	return agent.Request{
		Role: "tester", System: "You are the tester in gh-factory.", Prompt: "Judge the change.",
		Choice: agent.Choice{Model: "gpt-5.5", Reasoning: "high"},
		Tools: []agent.Tool{agent.NewTool("view", "Echo.", func(_ context.Context, args viewArgs) (string, error) {
			if args.Fail {
				return "", errors.New(args.Text)
			}
			return args.Text, nil
		})},
		Artifact: &agent.Artifact{Schema: schema, Check: func(raw json.RawMessage) error {
			_, err := agent.Decode[verdict](schema, raw)
			return err
		}},
	}
}

func lastText(request modeltest.Request) string {
	return request.Messages[len(request.Messages)-1].Text
}

func wantFailure(t *testing.T, err error, kind agent.FailureKind, words ...string) {
	t.Helper()
	t.Log(err)
	failure, ok := errors.AsType[*agent.Failure](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("got %#v, want a %s failure", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}
