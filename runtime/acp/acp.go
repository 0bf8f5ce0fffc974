// Package acp runs conversations over the Agent Client Protocol, on `copilot --acp`.
// The agent takes its tool list only as it starts, so each conversation has its own process.
package acp

import (
	"context"
	"errors"
	"slices"
	"sync"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/copilot"
)

// Runtime is an agent.Runtime on an ACP agent.
type Runtime struct {
	program     copilot.Program
	stateDir    string
	ownProvider bool
	args        []string

	// life ends at Close, which then waits for inUse.
	life  context.Context
	end   context.CancelCauseFunc
	inUse sync.RWMutex
}

var _ agent.Runtime = (*Runtime)(nil)

var errClosed = errors.New("the ACP runtime is closed")

// New finds the agent and checks its further arguments. It starts nothing.
func New(o copilot.Options, args []string) (*Runtime, error) {
	if err := CheckArgs(args); err != nil {
		return nil, err
	}
	program, err := copilot.Locate(o)
	if err != nil {
		return nil, err
	}
	r := &Runtime{program: program, stateDir: o.StateDir, ownProvider: o.Provider != nil, args: slices.Clone(args)}
	r.life, r.end = context.WithCancelCause(context.Background())
	return r, nil
}

// Run holds one conversation in a new session. It never loads a past one, and has no plan mode.
func (r *Runtime) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	ctx, release := r.use(ctx)
	defer release()
	return r.converse(ctx, req)
}

// Close ends every conversation that is still going, and waits until its agent is gone.
func (r *Runtime) Close() error {
	r.end(errClosed)
	r.inUse.Lock()
	defer r.inUse.Unlock()
	return nil
}

// use returns a context that also ends at Close.
func (r *Runtime) use(ctx context.Context) (_ context.Context, release func()) {
	r.inUse.RLock()
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(r.life, func() { cancel(errClosed) })
	return ctx, func() { stop(); cancel(nil); r.inUse.RUnlock() }
}
