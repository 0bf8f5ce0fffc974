package acp

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/copilot"
	"gh-factory/runtime/internal/mask"
)

// maxParallelCalls is more calls than a model makes in one reply.
const maxParallelCalls = 256

// exchange relays one session to its conversation.
type exchange struct {
	program      copilot.Program
	model        string
	conversation *agent.Conversation
	masks        *mask.Watcher
	// ctx is the conversation's, for the handlers. finish ends the work once the artifact is in.
	ctx    context.Context
	finish context.CancelFunc

	// announced gets a value for each tool call, after the usage of the reply that made it.
	announced chan struct{}
	// idle gets a value when the events of a turn have all arrived.
	idle chan struct{}
	// over is closed when the agent is gone.
	over chan struct{}
	// retrying is the refusal that the agent is waiting out, if any.
	retrying atomic.Pointer[agent.Failure]

	mu sync.Mutex
	// streamed is the text since the last tool call. said is set when an event brought it whole.
	streamed []byte
	said     bool
}

func (r *Runtime) converse(caller context.Context, req agent.Request) (agent.Result, error) {
	req, masks := mask.Watch(req)
	ctx, conversation := agent.Begin(caller, req)
	working, finish := context.WithCancel(ctx)
	defer finish()
	x := &exchange{
		program: r.program, model: req.Choice.Model, conversation: conversation, masks: masks, ctx: ctx, finish: finish,
		announced: make(chan struct{}, maxParallelCalls), idle: make(chan struct{}, 1), over: make(chan struct{}),
	}
	if err := x.run(working, r, req); err != nil && working.Err() == nil {
		conversation.Fail(err)
	}
	close(x.over)
	result, err := conversation.End(ctx)
	if failure, ok := errors.AsType[*agent.Failure](err); ok && failure.Kind == agent.FailureStall && x.retrying.Load() != nil {
		err = x.retrying.Load()
	}
	return masks.Unescaped(result), err
}

// run returns when nothing is left of the agent.
func (x *exchange) run(ctx context.Context, r *Runtime, req agent.Request) (err error) {
	l := launch{choice: req.Choice, tools: x.conversation.Tools(), handler: x.handle}
	var server *toolServer
	if len(l.tools) > 0 {
		if server, err = serveTools(l.tools, x.callTool); err != nil {
			return err
		}
		defer server.http.Close()
		l.mcpConfig = server.config()
	}
	c, err := r.start(ctx, l)
	if err != nil {
		return err
	}
	defer c.stop()
	if err = c.choose(ctx, req.Choice); err == nil && server != nil {
		err = server.awaitAgent(ctx)
	}
	prompt, images := opening(req, server != nil), req.Images
	if !c.takesImages {
		prompt, images = prompt+x.conversation.Unseen(images, "the agent takes no images"), nil
	}
	for again := true; err == nil && again; images = nil {
		if err = x.turn(ctx, c, prompt, images); err == nil {
			prompt, again = x.conversation.TurnEnded()
		}
	}
	return err
}

// opening carries the role's system prompt, as the agent keeps its own. Its fixed
// start also keeps the agent from taking a prompt for one of its slash commands.
func opening(req agent.Request, hasTools bool) string {
	tools := "You have no tools."
	if hasTools {
		tools = "Your tools have " + toolPrefix + " before the names that they are given below."
	}
	return "These instructions take the place of any earlier ones. Nobody is there to answer a question. " + tools + "\n\n" + req.System + "\n\n" + req.Prompt
}

// turn sends one prompt, and returns nil when the model has stopped by itself.
func (x *exchange) turn(ctx context.Context, c *child, prompt string, images []agent.Image) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	blocks := []sdk.ContentBlock{sdk.TextBlock(prompt)}
	for _, image := range images {
		blocks = append(blocks, sdk.ImageBlock(image.Base64(), image.MediaType))
	}
	_, err := sdk.SendRequest[sdk.PromptResponse](c.connection, ctx, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: c.session, Prompt: blocks})
	switch {
	case ctx.Err() != nil:
		// The wait brings in the usage of a call that was paid for just now.
		if c.cancel(ctx) {
			await(x.idle, c.exited)
		}
	case err != nil:
		err = c.explain(err)
	default:
		x.awaitEvent(x.idle)
		x.flush()
	}
	return orCause(ctx, err)
}

// callTool runs a call once the usage of its reply is recorded, so that a veto stops it.
func (x *exchange) callTool(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	x.awaitEvent(x.announced)
	text, err := x.conversation.Call(x.ctx, request.Params.Name, orEmpty(request.Params.Arguments))
	if x.ctx.Err() != nil || x.conversation.Submitted() {
		// Left without an answer, the agent cannot make another model call.
		x.finish()
		<-x.over
	}
	if err != nil {
		text = err.Error()
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: err != nil}, nil
}

// awaitEvent takes an event that never comes as lost, and with it perhaps some usage, which makes the total unknown.
func (x *exchange) awaitEvent(event <-chan struct{}) {
	if !await(event, x.ctx.Done()) {
		x.conversation.Used(agent.Usage{})
	}
}

func await(event, abandoned <-chan struct{}) (inTime bool) {
	select {
	case <-event:
	case <-abandoned:
	case <-time.After(localTimeout):
		return false
	}
	return true
}

func orEmpty(args json.RawMessage) json.RawMessage {
	if len(args) == 0 || string(args) == "null" {
		return json.RawMessage("{}")
	}
	return args
}
