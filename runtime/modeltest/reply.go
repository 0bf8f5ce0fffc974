package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"gh-factory/runtime/fake"
)

// What each reply reports as its usage. Only the Copilot API reports NanoAIU, here worth one cent.
const (
	InputTokens     = 1000
	OutputTokens    = 100
	CacheReadTokens = 400
	ReasoningTokens = 20
	NanoAIU         = 1_000_000_000
)

// reply is one step as the model's answer.
type reply struct {
	id      int
	request Request
	step    fake.Step
	quirks  Quirks
	billed  bool
}

// call is a tool call. The arguments of one that was cut are not whole JSON.
type call struct{ id, name, args string }

func (p reply) write(w http.ResponseWriter, r *http.Request) {
	out, err := p.newStream(w, r)
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	message := object{"role": "assistant"}
	if calls := p.chatCalls(); calls != nil {
		message["tool_calls"] = calls
	}
	if !p.request.Stream || p.quirks.IgnoreStream {
		message["content"] = p.text()
		out.whole(p.withUsage(p.envelope("chat.completion", object{"message": message, "finish_reason": p.finishReason()})))
		return
	}

	out.data(p.envelope(chunkKind, object{"delta": message}))
	for word := range out.words(p.text()) {
		out.data(p.envelope(chunkKind, object{"delta": object{"content": word}}))
	}
	if out.interrupted() {
		out.data(openAIError(serverError()))
		return
	}
	out.data(p.withUsage(p.envelope(chunkKind, object{"delta": object{}, "finish_reason": p.finishReason()})))
	out.line("data: [DONE]")
}

// text is what the reply says. A stream that will fail says a little first.
func (p reply) text() string {
	if p.step.Tool == brokenStep || p.step.Tool == droppedStep {
		return "I was about to"
	}
	var say struct{ Text string }
	if p.step.Tool == sayStep {
		_ = json.Unmarshal(p.step.Args, &say) // the script's parser has checked the text
	}
	return say.Text
}

// calls has several for the step together, whose calls are steps themselves.
func (p reply) calls() (calls []call) {
	var together struct{ Calls []map[string]json.RawMessage }
	switch p.step.Tool {
	case sayStep, refuseStep, brokenStep, droppedStep:
		return nil
	case cutStep:
		together.Calls = []map[string]json.RawMessage{{"create": []byte(`{"path": "long.txt", "file_text": "It goes on and`)}}
	default:
		if p.step.Tool != togetherStep || json.Unmarshal(p.step.Args, &together) != nil {
			together.Calls = []map[string]json.RawMessage{{p.step.Tool: p.step.Args}}
		}
	}
	for i, one := range together.Calls {
		for tool, args := range one {
			calls = append(calls, call{fmt.Sprintf("call_%d_%d", p.id, i), p.request.offeredAs(tool), string(args)})
		}
	}
	return calls
}

func (p reply) chatCalls() (calls []object) {
	for i, c := range p.calls() {
		calls = append(calls, object{"index": i, "id": c.id, "type": "function", "function": object{"name": c.name, "arguments": c.args}})
	}
	return calls
}

// ending picks among a vendor's words for why a reply ended.
func (p reply) ending(said, called, cut, refused string) string {
	switch {
	case p.step.Tool == cutStep:
		return cut
	case p.step.Tool == refuseStep:
		return refused
	case p.calls() != nil:
		return called
	}
	return said
}

func (p reply) finishReason() string {
	return p.ending("stop", "tool_calls", "length", "content_filter")
}

func (p reply) envelope(kind string, choice object) object {
	choice["index"] = 0
	return object{"id": fmt.Sprintf("chatcmpl-%d", p.id), "object": kind, "created": 0, "model": p.request.Model, "choices": []object{choice}}
}

func (p reply) withUsage(body object) object {
	if p.quirks.OmitUsage {
		return body
	}
	usage := object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens}
	if !p.quirks.OmitDetails {
		usage["prompt_tokens_details"] = object{"cached_tokens": CacheReadTokens}
		usage["completion_tokens_details"] = object{"reasoning_tokens": ReasoningTokens}
	}
	body["usage"] = usage
	if p.billed {
		body["copilot_usage"] = object{"total_nano_aiu": NanoAIU}
	}
	return body
}
