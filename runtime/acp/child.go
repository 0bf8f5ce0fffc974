package acp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/copilot"
	"gh-factory/runtime/process"
)

const (
	// startTimeout allows for the first start, in which the CLI unpacks itself.
	startTimeout = 2 * time.Minute
	// localTimeout bounds what the agent does by itself, with no server to ask.
	localTimeout = 5 * time.Second
	maxStderr    = 4 << 10

	codeAuthRequired = -32000
)

// child is one process of the agent, with one session. It reads its requests from
// a pipe and exits when that closes, so it cannot outlive even a killed controller.
type child struct {
	program    copilot.Program
	model      string
	dir        string
	connection *sdk.Connection
	requests   *os.File
	kill       context.CancelFunc
	// exited is closed when the process group is gone, and stderr is final.
	exited chan struct{}
	stderr head

	session sdk.SessionId
	options options
	// takesImages is the agent's word. It does not say which of its models do.
	takesImages bool
}

// launch is what one process is started with. Without tools, mcpConfig is nil.
type launch struct {
	choice    agent.Choice
	tools     []agent.Tool
	mcpConfig []byte
	handler   sdk.MethodHandler
}

// start returns a child whose session is open. The caller must stop it.
func (r *Runtime) start(ctx context.Context, l launch) (*child, error) {
	dir, err := os.MkdirTemp(r.stateDir, "acp-")
	if err != nil {
		return nil, r.program.NotStarted(err.Error())
	}
	c := &child{program: r.program, model: l.choice.Model, dir: dir, exited: make(chan struct{})}
	place, err := r.program.Isolate(dir, l.choice.Model)
	if err == nil {
		err = c.spawn(ctx, place, l, r.args)
	}
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	if err := c.open(ctx, place.Work); err != nil {
		c.stop()
		if _, answered := errors.AsType[*agent.Failure](err); !answered {
			err = r.program.NotStarted(string(c.stderr) + " " + err.Error())
		}
		return nil, orCause(ctx, err)
	}
	return c, nil
}

func (c *child) spawn(ctx context.Context, place copilot.Place, l launch, more []string) error {
	args := slices.Concat(lockedDown(l.choice, l.tools), more)
	if l.mcpConfig != nil {
		// In a file, the secret stays out of the process list.
		path := filepath.Join(place.Home, "toolbox.json")
		if err := os.WriteFile(path, l.mcpConfig, 0o600); err != nil {
			return c.program.NotStarted(err.Error())
		}
		args = append(args, "--additional-mcp-config=@"+path)
	}
	stdin, requests, inErr := os.Pipe()
	replies, stdout, outErr := os.Pipe()
	closeAll := func() { _, _, _, _ = stdin.Close(), requests.Close(), replies.Close(), stdout.Close() }
	if err := errors.Join(inErr, outErr); err != nil {
		closeAll()
		return c.program.NotStarted(err.Error())
	}
	c.requests, c.connection = requests, sdk.NewConnection(l.handler, requests, replies)
	c.connection.SetLogger(slog.New(slog.DiscardHandler))

	// The process outlasts ctx, to be told of the cancellation. A write that it ignores must not.
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	c.kill = kill
	forget := context.AfterFunc(ctx, c.limitWrites)
	go func() {
		defer close(c.exited)
		defer closeAll()
		defer forget()
		_, err := process.Run(life, process.Command{
			Path: c.program.Path, Args: args, Dir: place.Work, Stdin: stdin, Stdout: stdout, Stderr: &c.stderr,
			Env: forToolServer(place.Env),
		})
		if err != nil && life.Err() == nil {
			fmt.Fprint(&c.stderr, err)
		}
	}()
	return nil
}

func (c *child) limitWrites() { _ = c.requests.SetWriteDeadline(time.Now().Add(localTimeout)) }

// open offers the agent no files and no terminal.
func (c *child) open(ctx context.Context, work string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	hello := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}
	if err := hello.ClientCapabilities.Meta.Set(extension, subscription{Events: subscribedEvents()}); err != nil {
		return err
	}
	agreed, err := sdk.SendRequest[sdk.InitializeResponse](c.connection, ctx, sdk.AgentMethodInitialize, hello)
	if err != nil {
		return err
	}
	if agreed.ProtocolVersion != hello.ProtocolVersion {
		return fmt.Errorf("it speaks version %d of ACP, not %d", agreed.ProtocolVersion, hello.ProtocolVersion)
	}
	opened, err := sdk.SendRequest[sessionState](c.connection, ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: work, McpServers: []sdk.McpServer{}})
	if err != nil && !c.isGone() && ctx.Err() == nil {
		return c.explain(err)
	}
	c.session, c.options, c.takesImages = opened.SessionID, opened.Options, agreed.AgentCapabilities.PromptCapabilities.Image
	return err
}

func (c *child) isGone() bool {
	select {
	case <-c.connection.Done():
		return true
	default:
		return false
	}
}

// explain turns the error of a request into a failure for the user.
func (c *child) explain(err error) error {
	refusal, answered := errors.AsType[*sdk.RequestError](err)
	switch {
	case !answered || c.isGone():
		return c.program.Crashed()
	case refusal.Code == codeAuthRequired:
		return c.program.SignedOut()
	default:
		return c.program.Refused(refusal.Message+" "+string(refusal.Data), c.model)
	}
}

// cancel asks the agent to end its turn, and reports whether it could be asked.
func (c *child) cancel(ctx context.Context) bool {
	c.limitWrites()
	return !c.isGone() && c.connection.SendNotification(context.WithoutCancel(ctx), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: c.session}) == nil
}

// stop ends the process group and removes its folders, with the session's history.
func (c *child) stop() {
	c.kill()
	<-c.exited
	_ = os.RemoveAll(c.dir) // The state folder's owner removes what is left.
}

// orCause prefers the reason for which ctx ended, which is then also the reason for err.
func orCause(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// head keeps the start of an output.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxStderr-len(*h))]...)
	return len(p), nil
}
