package acp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/copilot"
)

const (
	// extension is Copilot's addition to ACP, which passes on its session events.
	// ACP itself gives usage only after a whole turn, and errors only as prose.
	extension   = "github.com/copilot"
	eventMethod = extension + "/sessionEvent"

	maxMessageBytes = 1 << 20
)

type subscription struct {
	Events []string `json:"events"`
}

func subscribedEvents() []string {
	return append(copilot.ReportEvents(),
		"assistant.turn_start", "assistant.turn_retry", "assistant.tool_call_delta", "assistant.message", "tool.execution_start", "session.idle")
}

// refuse answers what the agent asks of its client. The role's tools need no permission, so none is ever given.
func refuse(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request struct{ Options []sdk.PermissionOption }
	_ = json.Unmarshal(params, &request) // With no option to reject, the request is cancelled.
	outcome := sdk.RequestPermissionOutcome{Cancelled: &sdk.RequestPermissionOutcomeCancelled{}}
	for _, option := range request.Options {
		if option.Kind == sdk.PermissionOptionKindRejectOnce {
			outcome = sdk.RequestPermissionOutcome{Selected: &sdk.RequestPermissionOutcomeSelected{OptionId: option.OptionId}}
		}
	}
	return sdk.RequestPermissionResponse{Outcome: outcome}, nil
}

// handle gets the agent's notifications one at a time, in order.
func (x *exchange) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	x.conversation.Alive()
	switch method {
	case sdk.ClientMethodSessionUpdate:
		x.noteShown(params)
		x.update(params)
	case eventMethod:
		x.event(params)
	default:
		return refuse(ctx, method, params)
	}
	return nil, nil
}

// noteShown passes on each tool's result as the model was given it, masks included.
// It reads ACP's own update, as Copilot's event for a result is sent empty above 32 KiB.
func (x *exchange) noteShown(params json.RawMessage) {
	// failurePrefix is what the agent puts before the text of a failed call.
	const failurePrefix = "MCP server '" + serverName + "': "
	var notification struct {
		Update struct {
			SessionUpdate string
			RawOutput     *struct{ Content, Message string }
		}
	}
	err := json.Unmarshal(params, &notification)
	if update := notification.Update; err == nil && update.SessionUpdate == "tool_call_update" && update.RawOutput != nil {
		x.masks.Shown(update.RawOutput.Content + strings.TrimPrefix(update.RawOutput.Message, failurePrefix))
	}
}

func (x *exchange) update(params json.RawMessage) {
	var notification sdk.SessionNotification
	if json.Unmarshal(params, &notification) != nil {
		return // A newer kind of update is only a sign of life.
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	switch update := notification.Update; {
	case update.ToolCall != nil:
		x.streamed = nil
	case update.AgentMessageChunk != nil && update.AgentMessageChunk.Content.Text != nil:
		text := update.AgentMessageChunk.Content.Text.Text
		if len(x.streamed)+len(text) > maxMessageBytes {
			x.conversation.Fail(&agent.Failure{Kind: agent.FailureProvider, Cause: x.model + " sent a message of more than 1 MiB", Fix: "try again, or choose another model in a new run"})
		} else if !strings.HasPrefix(text, "Info: ") { // The agent's own notices come in the model's voice.
			x.streamed = append(x.streamed, text...)
		}
	}
}

// flush reports a turn's last message from its chunks, when it was too long for an event.
func (x *exchange) flush() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.said && len(x.streamed) > 0 {
		x.conversation.Said(string(x.streamed))
	}
	x.streamed, x.said = nil, false
}

func (x *exchange) event(params json.RawMessage) {
	var event struct {
		Type string
		// DataOmitted is set when the agent finds the data too large.
		Data, DataOmitted json.RawMessage
	}
	var data struct {
		Content, ToolName string
		Arguments         json.RawMessage
	}
	_ = json.Unmarshal(params, &event)
	complete := json.Unmarshal(event.Data, &data) == nil && event.DataOmitted == nil
	switch event.Type {
	case "assistant.turn_start":
		// A call that the agent itself found malformed was announced, and never made.
		for range len(x.announced) {
			select {
			case <-x.announced:
			default:
			}
		}
	case "assistant.turn_retry":
		x.retrying.Store(nil)
	case "assistant.message":
		x.mu.Lock()
		x.said = complete
		x.mu.Unlock()
		if complete && data.Content != "" {
			x.conversation.Said(data.Content)
		}
	case "tool.execution_start":
		x.toolStarted(data.ToolName, data.Arguments)
	case "session.idle":
		signal(x.idle)
	default:
		if !complete {
			event.Data = nil
		}
		x.record(x.program.Read(event.Type, event.Data, x.model))
	}
}

func (x *exchange) toolStarted(name string, args json.RawMessage) {
	if name == "" || slices.ContainsFunc(x.conversation.Tools(), func(tool agent.Tool) bool { return toolPrefix+tool.Name == name }) {
		signal(x.announced)
		return
	}
	// The agent refuses a tool that was not offered; the attempt still belongs in the transcript.
	// The mark keeps a bare name, such as bash, from running the role's tool of that name.
	_, _ = x.conversation.Call(x.ctx, "builtin:"+name, orEmpty(args))
}

func (x *exchange) record(report copilot.Report) {
	switch {
	case report.Usage != nil:
		x.retrying.Store(nil)
		x.conversation.Used(*report.Usage)
		x.conversation.Replied(report.CutOff) // The protocol has no way to give advice within a turn.
	case report.Retrying != nil:
		x.retrying.Store(report.Retrying)
	case report.Failure != nil:
		x.conversation.Fail(report.Failure)
	}
}

func signal(event chan<- struct{}) {
	select {
	case event <- struct{}{}:
	default:
	}
}
