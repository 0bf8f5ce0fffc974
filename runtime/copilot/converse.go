package copilot

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	sdk "github.com/github/copilot-sdk/go"
	"github.com/github/copilot-sdk/go/rpc"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/mask"
)

// eventBacklog is far more than a session sends while it waits for a tool.
const eventBacklog = 1024

// exchange relays one session to its conversation. It takes the events in
// order, so a reply's usage is recorded, and can be vetoed, before its tools run.
type exchange struct {
	planMode     bool
	cli          *cli
	model        string
	conversation *agent.Conversation
	masks        *mask.Watcher
	session      *sdk.Session
	events       chan sdk.SessionEvent

	// awaitingUsage is true from the start of a model call until its usage arrives.
	awaitingUsage bool
	// advised is true once the model was sent a message in mid-turn, which may start a call after the turn's end.
	advised bool
	// retrying is the refusal that the CLI is waiting out, if any.
	retrying *refusal
}

func converse(caller context.Context, c *cli, req agent.Request) (agent.Result, error) {
	req, masks := mask.Watch(req)
	ctx, conversation := agent.Begin(caller, req)
	defer context.AfterFunc(c.life, func() { conversation.Fail(context.Cause(c.life)) })()
	x := &exchange{cli: c, model: req.Choice.Model, planMode: req.PlanMode, conversation: conversation, masks: masks, events: make(chan sdk.SessionEvent, eventBacklog)}

	if err := x.run(ctx, req); err != nil && ctx.Err() == nil {
		conversation.Fail(c.explain(err, x.model))
	}
	// Unless it was cut short, the session is now idle, or waits for an answer that never comes.
	atRest := ctx.Err() == nil && !x.advised
	result, err := x.end(ctx)
	result = masks.Unescaped(result)
	if x.session == nil {
		return result, err
	}
	if c.options.Provider == nil && result.Usage.ModelCalls > 0 {
		result.Usage.PremiumRequests = x.premiumRequests()
	}
	if atRest && err == nil {
		c.releaseLater(x.session)
	} else if aborted := c.release(x.session); err != nil {
		select {
		case <-aborted:
		case <-caller.Done():
		}
	}
	return result, err
}

// run returns an error only when a request to the CLI fails. Any other end is the conversation's.
func (x *exchange) run(ctx context.Context, req agent.Request) (err error) {
	x.session, err = x.cli.openSession(ctx, req, x.conversation, func(event sdk.SessionEvent) {
		select {
		case x.events <- event:
		case <-ctx.Done():
		}
	})
	if err != nil {
		return err
	}
	if err := x.deliver(ctx, x.opening(ctx, req)); err != nil {
		return err
	}
	return x.relay(ctx)
}

func (x *exchange) relay(ctx context.Context) (err error) {
	for finished := false; err == nil && !finished && ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case event := <-x.events:
			x.conversation.Alive()
			finished, err = x.handle(ctx, event)
		}
	}
	return err
}

// end blames a stall on the refusal that the CLI was waiting out.
func (x *exchange) end(ctx context.Context) (agent.Result, error) {
	x.drainUsage()
	result, err := x.conversation.End(ctx)
	if failure, ok := errors.AsType[*agent.Failure](err); ok && failure.Kind == agent.FailureStall && x.retrying != nil {
		err = x.cli.options.failure(*x.retrying, x.model)
	}
	return result, err
}

func (x *exchange) handle(ctx context.Context, event sdk.SessionEvent) (finished bool, err error) {
	x.recordUsage(event)
	switch data := event.Data.(type) {
	case *sdk.AssistantTurnStartData:
		x.awaitingUsage = true
	case *sdk.AssistantUsageData:
		x.awaitingUsage, x.retrying = false, nil
		// The CLI itself tells the model only that its arguments were no JSON.
		if advice := x.conversation.Replied(isCutOff(data)); advice != "" {
			x.advised = true
			return false, x.deliver(ctx, sdk.MessageOptions{Prompt: advice, Mode: "immediate"})
		}
	case *sdk.AssistantMessageData:
		if data.Content != "" {
			x.conversation.Said(data.Content)
		}
	case *sdk.ToolExecutionStartData:
		// The CLI refuses a tool that was not offered; the attempt still belongs in the transcript.
		offered := slices.ContainsFunc(x.conversation.Tools(), func(t agent.Tool) bool { return t.Name == data.ToolName })
		if !offered && (!x.planMode || data.ToolName != agent.ExitPlanTool) {
			_, _ = x.conversation.Call(ctx, data.ToolName, arguments(data.Arguments))
		}
	case *sdk.ExternalToolRequestedData:
		return x.callTool(ctx, data)
	case *sdk.ToolExecutionCompleteData:
		if data.Result != nil {
			x.masks.Shown(data.Result.Content)
		} else if data.Error != nil {
			x.masks.Shown(data.Error.Message)
		}
	case *sdk.ModelCallFailureData:
		x.retrying = new(refusalOfCall(data))
	case *sdk.AssistantTurnRetryData:
		x.retrying = nil
	case *sdk.SessionErrorData:
		x.conversation.Fail(x.cli.options.failure(refusalOfSession(data), x.model))
	case *sdk.AbortData, *sdk.SessionShutdownData:
		x.conversation.Fail(crash("was interrupted"))
	case *sdk.SessionIdleData:
		reminder, again := x.conversation.TurnEnded()
		if again && ctx.Err() == nil {
			return false, x.send(ctx, reminder)
		}
		return true, nil
	}
	return false, nil
}

func (x *exchange) callTool(ctx context.Context, call *sdk.ExternalToolRequestedData) (finished bool, err error) {
	text, failed := x.conversation.Call(ctx, call.ToolName, arguments(call.Arguments))
	// Left without an answer, the CLI cannot make another model call.
	if ctx.Err() != nil || x.conversation.Submitted() && !x.awaitingUsage {
		return true, nil
	}
	result := &rpc.ExternalToolTextResultForLlm{TextResultForLlm: text, ResultType: new("success")}
	if failed != nil {
		result.TextResultForLlm, result.ResultType = failed.Error(), new("failure")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err = x.session.RPC.Tools.HandlePendingToolCall(ctx, &rpc.HandlePendingToolCallRequest{RequestID: call.RequestID, Result: result})
	return false, err
}

func (x *exchange) send(ctx context.Context, prompt string) error {
	return x.deliver(ctx, sdk.MessageOptions{Prompt: prompt})
}

func (x *exchange) deliver(ctx context.Context, message sdk.MessageOptions) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := x.session.Send(ctx, message)
	return err
}

// drainUsage records calls that were paid for just before the conversation was cut short.
func (x *exchange) drainUsage() {
	for range len(x.events) {
		x.recordUsage(<-x.events)
	}
}

func (x *exchange) recordUsage(event sdk.SessionEvent) {
	switch data := event.Data.(type) {
	case *sdk.AssistantUsageData:
		x.conversation.Used(usageOf(data))
	case *sdk.SessionCompactionCompleteData:
		if data.CompactionTokensUsed != nil {
			x.conversation.Used(compactionUsage(data.CompactionTokensUsed))
		}
	}
}

// premiumRequests asks for the session's total, as each call's cost only repeats the model's multiplier.
func (x *exchange) premiumRequests() *float64 {
	ctx, cancel := context.WithTimeout(x.cli.life, localTimeout)
	defer cancel()
	metrics, err := x.session.RPC.Usage.GetMetrics(ctx)
	if err != nil {
		return nil
	}
	return &metrics.TotalPremiumRequestCost
}

func arguments(decoded any) json.RawMessage {
	raw, err := json.Marshal(decoded)
	if err != nil || decoded == nil {
		return json.RawMessage("{}")
	}
	return raw
}
