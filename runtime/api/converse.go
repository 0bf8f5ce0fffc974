package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gh-factory/runtime/agent"
)

const cutOffAdvice = "Your reply was cut off at the output limit, so none of its tool calls ran. Send less at once: " +
	"for a long file, create its first part, and add the rest with edit."

// exchange is one conversation with one model.
type exchange struct {
	*agent.Conversation
	provider *provider
	setup    setup
	prompt   string
	images   []agent.Image
	history  history
	room     room
	// answered is set once the server has taken the setup.
	answered bool
}

// Run implements agent.Runtime.
func (r *Runtime) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	p, m, err := r.route(ctx, req.Choice)
	if err != nil {
		return agent.Result{}, err
	}
	ctx, conversation := agent.Begin(ctx, req)
	x := &exchange{
		Conversation: conversation, provider: p, prompt: req.Prompt, images: req.Images,
		setup: setup{model: m, system: req.System, tools: conversation.Tools(), effort: req.Choice.Reasoning},
		room:  roomOf(p, m, req.Choice),
	}
	x.begin("")
	for more := true; more && ctx.Err() == nil; {
		if more, err = x.turn(ctx); err != nil {
			conversation.Fail(err)
		}
	}
	return conversation.End(ctx)
}

// begin starts an empty history, with the prompt and then the recap of an earlier one.
func (x *exchange) begin(recap string) {
	x.history = x.provider.vendor.open(x.setup)
	x.history.addUser(x.prompt+recap, x.images...)
	x.room.begin(len(x.setup.system) + len(x.prompt) + len(recap))
}

// turn gets one reply and acts on it.
func (x *exchange) turn(ctx context.Context) (more bool, _ error) {
	name := x.setup.model.name
	answer, err := x.ask(ctx)
	switch {
	case errors.Is(err, errTooLong) && x.room.canBeMade():
		x.makeRoom()
		return true, nil
	case errors.Is(err, errReasoning) && !x.answered && !x.setup.plain:
		refused, _ := errors.AsType[*agent.Failure](err)
		x.Warn(refused.Cause + ", so it is asked without settings for reasoning")
		x.setup.plain = true
		x.begin("")
		return true, nil
	case err != nil:
		return false, err
	}
	x.answered = true
	x.room.replied(answer)
	if strings.TrimSpace(answer.text) != "" {
		x.Said(answer.text)
	}
	if answer.refusal != "" {
		return false, &agent.Failure{Kind: agent.FailureProvider, Cause: fmt.Sprintf("%s refused to go on (%s)", name, x.provider.quote(answer.refusal)), Fix: refusalFix}
	}
	x.Replied(answer.cutOff)
	// Half a call, or reasoning that led to nothing, would be refused on its way back.
	if answer.cutOff || len(answer.calls) == 0 && strings.TrimSpace(answer.text) == "" {
		x.history.addModel(cmp.Or(strings.TrimSpace(answer.text), "(No complete reply.)"))
	} else {
		answer.keep()
	}
	switch {
	case answer.cutOff:
		x.Note("a reply of " + name + " was cut off at its output limit")
		x.history.addUser(cutOffAdvice)
	case len(answer.calls) > 0:
		x.history.addResults(x.runCalls(ctx, answer.calls))
	default:
		reminder, again := x.TurnEnded()
		if !again {
			return false, nil
		}
		x.history.addUser(reminder)
	}
	if x.Submitted() {
		return false, nil
	}
	if ctx.Err() == nil && x.room.isShort() {
		x.makeRoom()
	}
	return true, nil
}

// ask charges every call that the server has counted, even one that broke off.
func (x *exchange) ask(ctx context.Context) (answer reply, err error) {
	err = x.provider.retry(ctx, func(why *agent.Failure, pause time.Duration) {
		x.Note(fmt.Sprintf("%s; trying again in %s", why.Cause, pause.Round(time.Second/10)))
		x.Wait(ctx, pause)
	}, x.setup.model.name, func() (err error) {
		if answer, err = x.history.ask(onSignOfLife(ctx, x.Alive)); err == nil || answer.usage.Tokens() != nil {
			x.Used(answer.usage)
		}
		return err
	})
	return answer, err
}

// runCalls takes a turn's calls in the model's order, since a later one may need what an earlier one wrote.
func (x *exchange) runCalls(ctx context.Context, calls []call) (results []result) {
	for _, c := range calls {
		args := json.RawMessage(strings.TrimSpace(c.args))
		if len(args) == 0 || string(args) == "null" {
			args = []byte("{}")
		} else if !json.Valid(args) {
			args, _ = json.Marshal(c.args) // As a string it can be recorded, and the tool says what it wanted.
		}
		text, err := x.Call(ctx, c.tool, args)
		if err != nil {
			text = err.Error()
		}
		if !slices.ContainsFunc(x.setup.tools, func(tool agent.Tool) bool { return tool.Name == c.tool }) {
			text += ". It does not exist here, so use one of those that you were given."
		}
		results = append(results, result{c, cmp.Or(text, "(No output.)"), err != nil})
	}
	x.room.ran(results)
	return results
}

func (x *exchange) makeRoom() {
	x.Note("the conversation has filled the context of " + x.setup.model.name + ", so it goes on from a recap of its calls")
	x.begin(x.room.recap())
}

// schemaOf is a tool's schema as the SDKs take it. Some servers refuse an object without properties.
func schemaOf(tool agent.Tool) map[string]any {
	schema := map[string]any{"type": "object", "properties": map[string]any{}}
	encoded, _ := json.Marshal(tool.Schema) // It was derived from a type, or read from JSON.
	_ = json.Unmarshal(encoded, &schema)    // A schema that is only "true" leaves the defaults.
	return schema
}

// count is a figure that a server may have left out. A wild one can neither refund a budget nor overflow it.
func count(n int64, reported bool) *int64 {
	if !reported {
		return nil
	}
	return new(min(max(n, 0), math.MaxInt32))
}
