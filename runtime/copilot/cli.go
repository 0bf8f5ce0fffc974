package copilot

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	sdk "github.com/github/copilot-sdk/go"
	"github.com/github/copilot-sdk/go/rpc"

	"gh-factory/runtime/agent"
)

const (
	// startTimeout allows for the first start, in which the CLI unpacks itself.
	startTimeout = 2 * time.Minute
	// callTimeout bounds a request that the CLI may have to ask GitHub about.
	callTimeout = time.Minute
	// localTimeout bounds a request that the CLI answers by itself.
	localTimeout = 5 * time.Second
	pingInterval = 100 * time.Millisecond
)

// cli is one process of the Copilot CLI. It reads its requests from a pipe and
// exits when that closes, so it cannot outlive even a killed controller.
type cli struct {
	Program
	// life ends when the process does, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	// stopped is closed when nothing is left of the process.
	stopped chan struct{}
	// sessions is held for reading while a session is being released.
	sessions sync.RWMutex

	// started is closed once the fields below it are final.
	started    chan struct{}
	startErr   error
	client     *sdk.Client
	rpc        *rpc.ServerRPC
	mcpServers []string
}

func launch(ctx context.Context, program Program) *cli {
	c := &cli{Program: program, started: make(chan struct{}), stopped: make(chan struct{})}
	c.life, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		defer close(c.stopped)
		c.startErr = c.start()
		close(c.started)
		if c.startErr == nil {
			c.watch()
		}
		c.end(c.startErr)
		if c.client != nil {
			c.client.ForceStop()
		}
	}()
	return c
}

func (c *cli) start() error {
	options, err := c.options.clientOptions(c.Path)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.life, startTimeout)
	defer cancel()
	c.client = sdk.NewClient(options)
	if err := c.client.Start(ctx); err != nil {
		if c.life.Err() != nil {
			return context.Cause(c.life)
		}
		return c.NotStarted(err.Error())
	}
	c.rpc = c.client.RPC
	c.mcpServers = []string{"github-mcp-server"}
	if c.options.signIn() == byProvider {
		return nil
	}
	if err := c.checkSignIn(ctx); err != nil || c.options.signIn() == byToken {
		return err
	}
	// In its usual home the CLI starts every MCP server that is not disabled by name.
	configured, err := c.rpc.MCP.Config().List(ctx)
	if err != nil {
		return &agent.Failure{
			Kind:  agent.FailureSetup,
			Cause: "the Copilot CLI cannot list its MCP servers, which must be kept off (" + c.options.quote(err.Error()) + ")",
			Fix:   "correct its mcp-config.json, or set " + tokenVariable,
		}
	}
	c.mcpServers = slices.AppendSeq(c.mcpServers, maps.Keys(configured.Servers))
	return nil
}

func (c *cli) checkSignIn(ctx context.Context) error {
	status, err := c.client.GetAuthStatus(ctx)
	if err != nil {
		return c.explain(err, "")
	}
	// The login of gh is the controller's, should the CLI have found it after all.
	if status.IsAuthenticated && value(status.AuthType) != "gh-cli" {
		return nil
	}
	return c.SignedOut()
}

// watch returns when the CLI's life is over. The SDK announces no death, but a ping shows it.
func (c *cli) watch() {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for c.life.Err() == nil {
		select {
		case <-c.life.Done():
		case <-ticker.C:
			c.ping(c.life)
		}
	}
}

// ping ends the CLI's life when the process is gone. A slow answer is not a death.
func (c *cli) ping(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, localTimeout)
	defer cancel()
	if _, err := c.client.Ping(ctx, ""); err != nil && ctx.Err() == nil {
		c.end(c.Crashed())
	}
}

// hasDied reports whether the CLI started well and is now gone.
func (c *cli) hasDied(ctx context.Context) bool {
	select {
	case <-c.started:
	default:
		return false
	}
	if c.startErr != nil {
		return false
	}
	c.ping(ctx)
	return c.life.Err() != nil
}

// release stops a session's work and frees it, in the background. A CLI that
// cannot stop a session might go on spending, so it is killed.
func (c *cli) release(session *sdk.Session) (aborted <-chan struct{}) {
	done := make(chan struct{})
	c.sessions.RLock()
	go func() {
		// Deleting leaves the SDK's goroutine for events, which holds the whole conversation.
		// Disconnect ends it even when its request fails. It has no deadline, so it comes after the unlock.
		defer func() { _ = session.Disconnect() }()
		defer c.sessions.RUnlock()
		ctx, cancel := context.WithTimeout(c.life, localTimeout)
		defer cancel()
		if err := session.Abort(ctx); err != nil {
			if ctx.Err() == nil {
				c.ping(c.life) // If it has died, that is the cause.
			}
			c.end(crash("stopped answering"))
		}
		close(done)
		if ctx.Err() == nil {
			_ = c.client.DeleteSession(ctx, session.SessionID) // at worst it stays in the CLI's history
		}
	}()
	return done
}

// releaseLater is for a session that has ended well, and spends no more. Freeing it at once would hold up the opening of the next.
// In the user's own home it cannot wait, as close may come first.
func (c *cli) releaseLater(session *sdk.Session) {
	if c.options.signIn() == byOwnLogin {
		c.release(session)
	} else {
		time.AfterFunc(time.Second, func() { c.release(session) })
	}
}

// close kills the CLI: its state is disposable, and a graceful stop is slow. Only
// in the user's own home is it worth waiting for sessions to be deleted first.
func (c *cli) close() {
	if c.options.signIn() == byOwnLogin {
		c.sessions.Lock()
		defer c.sessions.Unlock()
	}
	c.end(errClosed)
	<-c.stopped
}

// explain turns the error of a request to the CLI into a failure for the user.
func (c *cli) explain(err error, model string) error {
	c.ping(c.life)
	if c.life.Err() != nil {
		return context.Cause(c.life)
	}
	return c.Refused(err.Error(), model)
}

func crash(what string) *agent.Failure {
	return &agent.Failure{Kind: agent.FailureCrash, Cause: "the Copilot CLI " + what, Fix: "try again; if it recurs, check the machine's free memory"}
}

func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
