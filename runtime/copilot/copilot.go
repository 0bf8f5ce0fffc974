// Package copilot runs conversations on the GitHub Copilot CLI: one process
// for the Runtime's life, and a fresh session for each conversation.
package copilot

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/github/copilot-sdk/go/rpc"

	"gh-factory/runtime/agent"
)

// Provider is a model server of the user's own, used in place of Copilot's.
type Provider struct{ Type, BaseURL, APIKey string }

// Options configures a Runtime.
type Options struct {
	// Environ is the host's environment, of which the CLI sees an allowlist.
	Environ []string
	// Provider, when set, runs the CLI offline, with no GitHub credential.
	Provider *Provider
	// StateDir is a private folder for the CLI. The caller removes it after Close.
	StateDir string
	// AnyModel is one of the configured models; the CLI needs a name to start offline.
	AnyModel string
}

// Runtime is an agent.Runtime on the Copilot CLI.
type Runtime struct {
	program Program

	mu     sync.Mutex
	cli    *cli
	closed bool
}

var _ agent.Runtime = (*Runtime)(nil)

var errClosed = errors.New("the Copilot runtime is closed")

// Start returns at once and starts the CLI in the background; Models and Run
// wait for it. The Runtime lives until Close, whatever becomes of ctx.
func Start(ctx context.Context, o Options) (*Runtime, error) {
	program, err := Locate(o)
	if err != nil {
		return nil, err
	}
	return &Runtime{program: program, cli: launch(ctx, program)}, nil
}

// Models lists the models that the account may use. With a provider it returns
// agent.ErrNoModelList once the CLI has started.
func (r *Runtime) Models(ctx context.Context) ([]agent.Model, error) {
	c, err := r.running(ctx)
	if err != nil {
		return nil, err
	}
	if c.options.Provider != nil {
		return nil, agent.ErrNoModelList
	}
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	list, err := c.rpc.Models.List(limited, &rpc.ModelsListRequest{})
	if err != nil {
		return nil, preferCancel(ctx, c.explain(err, ""))
	}
	var models []agent.Model
	for _, model := range list.Models {
		if model.Policy == nil || model.Policy.State == rpc.ModelPolicyStateEnabled {
			models = append(models, agent.Model{
				Name: model.ID, ReasoningEfforts: model.SupportedReasoningEfforts, ContextTiers: contextTiers(model),
			})
		}
	}
	// "auto" is a router, which could give the reviewer the worker's own family.
	return slices.DeleteFunc(models, func(m agent.Model) bool { return m.Name == "auto" }), nil
}

// contextTiers falls back on the price list, which is where Copilot's own models show their tiers.
func contextTiers(model rpc.Model) []string {
	billing := model.Billing
	if len(model.SupportedContextTiers) == 0 && billing != nil && billing.TokenPrices != nil && billing.TokenPrices.LongContext != nil {
		return []string{string(rpc.ContextTierDefault), string(rpc.ContextTierLongContext)}
	}
	return model.SupportedContextTiers
}

// Run holds one conversation in a fresh session.
func (r *Runtime) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	c, err := r.running(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	result, err := converse(ctx, c, req)
	return result, preferCancel(ctx, err)
}

// Close ends the CLI, and with it any conversation that is still going.
func (r *Runtime) Close() error {
	r.mu.Lock()
	r.closed = true
	c := r.cli
	r.mu.Unlock()
	c.close()
	return nil
}

// running waits for the CLI to start, and replaces one that has died since.
func (r *Runtime) running(ctx context.Context) (*cli, error) {
	r.mu.Lock()
	if !r.closed && r.cli.hasDied(ctx) {
		r.cli.close()
		r.cli = launch(ctx, r.program)
	}
	c, closed := r.cli, r.closed
	r.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-c.started:
		return c, preferCancel(ctx, c.startErr)
	}
}

// preferCancel tells Ctrl-C from a crash. A terminal signals the CLI too, and
// its death can be noticed just before the caller's context is cancelled.
func preferCancel(ctx context.Context, err error) error {
	const signalGrace = 300 * time.Millisecond
	failure, ok := errors.AsType[*agent.Failure](err)
	if !ok {
		return err
	}
	if failure.Kind == agent.FailureCrash || failure.Kind == agent.FailureSetup {
		select {
		case <-ctx.Done():
		case <-time.After(signalGrace):
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
