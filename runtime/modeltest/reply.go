package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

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

func (p reply) write(w http.ResponseWriter, r *http.Request) {
	var say struct{ Text, Over string }
	message, finish := object{"role": "assistant"}, "stop"
	if p.step.Tool == sayStep {
		_ = json.Unmarshal(p.step.Args, &say) // the script's parser has checked the text
	} else {
		finish = "tool_calls"
		message["tool_calls"] = p.toolCalls()
	}
	if p.step.Tool == cutStep {
		finish = "length"
	}
	duration, err := time.ParseDuration(cmp.Or(say.Over, "0s"))
	if err != nil {
		writeError(w, http.StatusBadRequest, "modeltest: over needs a duration such as 2s: "+err.Error())
		return
	}
	if !p.request.Stream || p.quirks.IgnoreStream {
		message["content"] = say.Text
		writeJSON(w, http.StatusOK, p.withUsage(p.envelope("chat.completion", object{"message": message, "finish_reason": finish})))
		return
	}

	const chunk = "chat.completion.chunk"
	w.Header().Set("Content-Type", "text/event-stream")
	writeEvent(w, p.envelope(chunk, object{"delta": message}))
	words := strings.SplitAfter(say.Text, " ")
	for _, word := range words {
		select {
		case <-r.Context().Done():
			return
		case <-time.After(duration / time.Duration(len(words))):
			writeEvent(w, p.envelope(chunk, object{"delta": object{"content": word}}))
		}
	}
	writeEvent(w, p.withUsage(p.envelope(chunk, object{"delta": object{}, "finish_reason": finish})))
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// toolCalls has several for the step together, whose calls are steps themselves.
func (p reply) toolCalls() (calls []object) {
	var together struct{ Calls []map[string]json.RawMessage }
	if p.step.Tool == cutStep {
		together.Calls = []map[string]json.RawMessage{{"create": []byte(`{"path": "long.txt", "file_text": "It goes on and`)}}
	} else if p.step.Tool != togetherStep || json.Unmarshal(p.step.Args, &together) != nil {
		together.Calls = []map[string]json.RawMessage{{p.step.Tool: p.step.Args}}
	}
	for i, call := range together.Calls {
		for tool, args := range call {
			calls = append(calls, object{
				"index": i, "id": fmt.Sprintf("call_%d_%d", p.id, i), "type": "function", "function": object{"name": p.request.offeredAs(tool), "arguments": string(args)},
			})
		}
	}
	return calls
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

// writeEvent ignores errors, which only mean that the client has gone.
func writeEvent(w http.ResponseWriter, body object) {
	fmt.Fprint(w, "data: ")
	_ = json.NewEncoder(w).Encode(body)
	fmt.Fprint(w, "\n")
	_ = http.NewResponseController(w).Flush()
}
