package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// anthropicVendor follows the pages "Errors", "Rate limits" and "List Models".
func anthropicVendor() *vendor {
	return &vendor{
		name: Anthropic, root: "/anthropic/v1", keyHeaders: []string{"X-Api-Key", "Authorization"},
		models: anthropicModels(), list: anthropicList, errorBody: anthropicError,
		wireAt:   func(path string) wire { return map[string]wire{"/messages": &anthropicRequest{}}[path] },
		noKey:    &problem{status: 401, message: "x-api-key header is required"},
		wrongKey: &problem{status: 401, message: "invalid x-api-key"},
		tooLong:  invalid("prompt is too long: 1000512 tokens > 1000000 maximum"),
		misfit: func(m misfit) *problem {
			return invalid("%s: %s", m.path, [...]string{"Extra inputs are not permitted", "Field required", "Input does not match any of the expected values"}[m.flaw])
		},
		unknownModel: func(name string) *problem { return &problem{status: 404, message: "model: " + name} },
		quota: func(code int) *problem {
			if code == http.StatusTooManyRequests {
				return &problem{status: code, code: "enforced_spend_limit_reached", message: "You have reached your API usage limits."}
			}
			return &problem{status: code, message: "Your credit balance is too low to access the Anthropic API."}
		},
	}
}

func anthropicError(p *problem) object {
	kind := map[int]string{
		401: "authentication_error", 402: "billing_error", 403: "permission_error", 404: "not_found_error",
		413: "request_too_large", 429: "rate_limit_error", 504: "timeout_error", 529: "overloaded_error",
	}[p.status]
	if p.status >= 500 {
		kind = cmp.Or(kind, "api_error")
	}
	body := object{"type": cmp.Or(kind, "invalid_request_error"), "message": p.message}
	if p.code != "" {
		body["details"] = object{"error_code": p.code}
	}
	return object{"type": "error", "error": body, "request_id": "req_modeltest"}
}

func anthropicList(r *http.Request) object {
	supports := func(all, taken string) object {
		each := object{}
		for value := range strings.FieldsSeq(all) {
			each[value] = object{"supported": among(value, taken)}
		}
		return each
	}
	models, more := page(anthropicModels(), r.URL.Query().Get("after_id"), r.URL.Query().Get("limit"))
	list, body := []object{}, object{"has_more": more, "first_id": nil, "last_id": nil}
	for _, m := range models {
		const common = "batch citations code_execution image_input pdf_input structured_outputs"
		capabilities, effort := supports(common, common), supports(fiveEfforts, m.efforts)
		effort["supported"] = m.efforts != ""
		capabilities["effort"] = effort
		capabilities["thinking"] = object{"supported": true, "types": supports("adaptive between_tools disabled enabled", m.thinking)}
		list = append(list, object{
			"type": "model", "id": m.id, "display_name": m.id, "line": strings.Split(m.id, "-")[1], "created_at": "1970-01-01T00:00:00Z",
			"lifecycle": "active", "deprecated_at": nil, "retires_at": nil, "max_input_tokens": m.input, "max_tokens": m.output, "capabilities": capabilities,
		})
		body["first_id"], body["last_id"] = models[0].id, m.id
	}
	body["data"] = list
	return body
}

// answer follows the page "Streaming messages".
func (a *anthropicRequest) answer(out *stream, p reply, model vendorModel) {
	cached, thinking := 0, 0
	if len(a.breakpoints()) > 0 {
		cached = CacheReadTokens
	}
	usage := object{"input_tokens": InputTokens - cached, "cache_read_input_tokens": cached, "cache_creation_input_tokens": 0, "output_tokens": 1}
	content := []object{}
	message := object{"id": fmt.Sprintf("msg_%d", p.id), "type": "message", "role": "assistant", "model": model.id, "content": content, "stop_reason": nil, "usage": usage}
	out.event("message_start", object{"message": message})
	out.event("ping", object{})

	start := func(block object) {
		out.event("content_block_start", object{"index": len(content), "content_block": block})
	}
	delta := func(kind, field, text string) {
		out.event("content_block_delta", object{"index": len(content), "delta": object{"type": kind, field: text}})
	}
	stop := func(block object) {
		out.event("content_block_stop", object{"index": len(content)})
		content = append(content, block)
	}
	if a.thinks(model) && p.step.Tool != refuseStep {
		thinking = ReasoningTokens
		text := ""
		start(object{"type": "thinking", "thinking": "", "signature": ""})
		if a.Thinking.Display == "summarized" || a.Thinking.Display == "" && !model.has(fixedSampling) {
			text = thought
			for _, half := range halves(text) {
				delta("thinking_delta", "thinking", half)
			}
		}
		signature := sign(digest(text), a.prefix, a.lastThinking)
		delta("signature_delta", "signature", signature)
		stop(object{"type": "thinking", "thinking": text, "signature": signature})
	}
	if text := p.text(); text != "" {
		start(object{"type": "text", "text": ""})
		for word := range out.words(text) {
			delta("text_delta", "text", word)
		}
		if out.interrupted() {
			out.event("error", anthropicError(&problem{status: 529, message: "Overloaded"}))
			return
		}
		stop(object{"type": "text", "text": text})
	}
	for _, c := range p.calls() {
		block := object{"type": "tool_use", "id": "toolu_" + c.id, "name": c.name, "input": object{}, "caller": object{"type": "direct"}}
		start(block)
		delta("input_json_delta", "partial_json", "")
		// A call without arguments has only the empty delta.
		if c.args != "{}" {
			for _, half := range halves(c.args) {
				delta("input_json_delta", "partial_json", half)
			}
		}
		if p.step.Tool != cutStep {
			block["input"] = json.RawMessage(c.args)
		}
		stop(block)
	}

	end := object{"stop_reason": p.ending("end_turn", "tool_use", "max_tokens", "refusal"), "stop_sequence": nil, "stop_details": nil}
	if p.step.Tool == refuseStep {
		end["stop_details"] = object{"type": "refusal", "category": "cyber", "explanation": "This request was declined."}
	}
	// These counts are totals, not additions to those of message_start.
	usage["output_tokens"], usage["output_tokens_details"] = OutputTokens, object{"thinking_tokens": thinking}
	out.event("message_delta", object{"delta": end, "usage": usage})
	out.event("message_stop", object{})
	if !a.Stream {
		message["content"], message["stop_reason"], message["stop_details"] = content, end["stop_reason"], end["stop_details"]
		out.whole(message)
	}
}
