// Package api is the runtime that calls model providers directly, through their own SDKs.
// It starts no process, so the keys stay in this one.
package api

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"gh-factory/runtime/agent"
)

// The APIs that a server of the type openai or azure may speak.
const (
	Responses = "responses"
	Chat      = "chat"
)

// Provider is one model server.
type Provider struct {
	// Name is how a Choice selects it.
	Name string
	// Type is openai, azure, anthropic or google.
	Type, BaseURL, APIKey string
	// API is Responses or Chat. By default only Azure, and OpenAI by its host or its list of models, get Responses.
	API string
	// ContextTokens replaces what the server says of its models' context.
	ContextTokens int64
	// KeyVariable and Setting are where the user can mend the key and the address.
	KeyVariable, Setting string
	// Default takes each Choice that names no provider, on trust. With it, the runtime has no list of models.
	// It gets the API that the Copilot CLI would send it, which for google and azure is Chat.
	Default bool
	// Unused serves no role, so it may be down.
	Unused bool
}

// Options configure a Runtime.
type Options struct {
	// Providers are in the order in which they are preferred for a model that several have.
	Providers []Provider
	// Named are the models that the user asked for. A list may hold one under a longer name, or a server may have no list.
	Named []agent.Choice
}

// Runtime implements agent.Runtime.
type Runtime struct {
	providers []*provider
	named     []agent.Choice
	network   *http.Transport
}

// New makes no request.
func New(options Options) *Runtime {
	r := &Runtime{named: options.Named, network: http.DefaultTransport.(*http.Transport).Clone()}
	for _, settings := range options.Providers {
		p := &provider{Provider: settings}
		client := &http.Client{Transport: transport{r.network}}
		switch {
		case p.Type == "anthropic":
			p.vendor = newAnthropic(settings, client)
		case p.Type == "google" && !p.Default && !strings.HasSuffix(strings.TrimRight(p.BaseURL, "/"), "/openai"):
			p.vendor = newGemini(settings, client)
		default:
			p.vendor = newOpenAI(settings, client)
		}
		r.providers = append(r.providers, p)
	}
	return r
}

// Close implements agent.Runtime.
func (r *Runtime) Close() error {
	r.network.CloseIdleConnections()
	return nil
}

type provider struct {
	Provider
	vendor vendor

	mu sync.Mutex
	// models is nil for a server without a list. It stands once asked is set, as does unlisted, which says why.
	models   []model
	unlisted error
	asked    bool
}

// vendor is one API, behind its SDK.
type vendor interface {
	list(ctx context.Context) ([]model, error)
	// open makes an empty history.
	open(setup) history
}

// setup is what stays the same through a conversation.
type setup struct {
	model  model
	system string
	tools  []agent.Tool
	effort string
	// plain leaves out every setting for reasoning, as the server has refused one.
	plain bool
}

// history is a conversation in its vendor's own form. It only grows: vendors sign reasoning, and bind it to all that came before.
type history interface {
	addUser(text string, images ...agent.Image)
	// addModel stands in for a reply that cannot be sent back as it came.
	addModel(text string)
	addResults([]result)
	// ask streams the next reply. Even beside an error, the reply has any usage that was reported.
	ask(ctx context.Context) (reply, error)
}

// reply is one answer of the model.
type reply struct {
	text   string
	calls  []call
	usage  agent.Usage
	cutOff bool
	// refusal is why the model, or a filter, would not answer.
	refusal string
	// keep adds the reply to the history as it came, with its reasoning.
	keep func()
}

type call struct{ id, tool, args string }

type result struct {
	call
	text   string
	failed bool
}

func dataURL(image agent.Image) string {
	return "data:" + image.MediaType + ";base64," + image.Base64()
}

// hostOf is empty for what is no address.
func hostOf(address string) string {
	parsed, _ := url.Parse(address)
	return strings.ToLower(cmp.Or(parsed, &url.URL{}).Hostname())
}
