package copilot

import (
	"context"
	"testing"
	"time"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
	"gh-factory/runtime/modeltest"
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
	r := &rig{Server: modeltest.Start(agenttest.Script(t, submitOK)), home: t.TempDir()}
	t.Cleanup(r.Server.Close)
	options := Options{Environ: agenttest.HostEnv(t, r.home), StateDir: t.TempDir(), AnyModel: "gpt-5.5"}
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
	r.SetScript(agenttest.Script(t, script))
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
