package acp

import (
	"context"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// failurePrefix is what the agent puts before the text of a failed call.
const failurePrefix = "MCP server '" + serverName + "': "

// handleShown passes on each tool's result as the model was given it, masks included, and then handles the message.
// It reads ACP's own update, as Copilot's event for a result is sent empty above 32 KiB.
func (x *exchange) handleShown(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	var notification struct {
		Update struct {
			SessionUpdate string
			RawOutput     *struct{ Content, Message string }
		}
	}
	if method == sdk.ClientMethodSessionUpdate && json.Unmarshal(params, &notification) == nil {
		if update := notification.Update; update.SessionUpdate == "tool_call_update" && update.RawOutput != nil {
			x.masks.Shown(update.RawOutput.Content + strings.TrimPrefix(update.RawOutput.Message, failurePrefix))
		}
	}
	return x.handle(ctx, method, params)
}
