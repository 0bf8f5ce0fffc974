package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// openRouterCost is the price of each reply, in dollars.
const openRouterCost = 0.01

// openRouterVendor follows the page "Errors and Debugging".
func openRouterVendor() *vendor {
	return &vendor{
		name: OpenRouter, root: "/openrouter/api/v1", keyHeaders: []string{"Authorization"},
		models: openRouterModels(), list: openRouterList, misfit: openAIVendor().misfit,
		wireAt:       func(path string) wire { return map[string]wire{"/chat/completions": &openRouterRequest{}}[path] },
		errorBody:    func(p *problem) object { return object{"error": object{"code": p.status, "message": p.message}} },
		noKey:        &problem{status: 401, message: "No auth credentials found"},
		wrongKey:     &problem{status: 401, message: "User not found."},
		tooLong:      invalid("This endpoint's maximum context length is 1000000 tokens. However, you requested about 1000512 tokens."),
		filtered:     &problem{status: 403, message: "Your chosen model requires moderation and your input was flagged"},
		unknownModel: func(name string) *problem { return invalid("%s is not a valid model ID", name) },
		quota:        func(int) *problem { return &problem{status: 402, message: "Insufficient credits."} },
	}
}

func openRouterList(*http.Request) object {
	var list []object
	for _, m := range openRouterModels() {
		parameters := []string{"max_tokens", "tools", "tool_choice"}
		if m.efforts != "" {
			parameters = append(parameters, "reasoning", "include_reasoning")
		}
		list = append(list, object{
			"id": m.id, "name": m.id, "created": 0, "context_length": m.input, "supported_parameters": parameters,
			"architecture": object{"input_modalities": []string{"text"}, "output_modalities": []string{"text"}},
			"pricing":      object{"prompt": "0.000002", "completion": "0.00001"},
			"top_provider": object{"context_length": m.input, "max_completion_tokens": m.output},
		})
	}
	return object{"data": list}
}

// openRouterRequest is a chat completion in which a parameter that the model lacks is ignored.
type openRouterRequest struct {
	completionsRequest
	Reasoning struct {
		Effort    string
		MaxTokens *int `json:"max_tokens"`
	}
}

func (q *openRouterRequest) read(r *Request) error {
	err := cmp.Or(q.completionsRequest.read(r), json.Unmarshal(r.Body, q))
	r.ReasoningEffort = q.effort()
	return err
}

func (q *openRouterRequest) effort() string { return cmp.Or(q.Reasoning.Effort, q.ReasoningEffort) }

func (q *openRouterRequest) misfit(body []byte) *misfit {
	all := completionsShapes()
	all["request"] = "model! messages!:message tools:tool ..."
	return all.check(body, "request", "")
}

// check follows the page "Reasoning Tokens".
func (q *openRouterRequest) check(model vendorModel, _ http.Header) *problem {
	switch effort := q.effort(); {
	case effort != "" && !among(effort, everyEffort):
		return invalid("reasoning.effort: Invalid option: expected one of %s", everyEffort)
	case effort != "" && q.Reasoning.MaxTokens != nil:
		return invalid(`Only one of "reasoning.effort" and "reasoning.max_tokens" can be specified`)
	case effort != "" && model.efforts != "" && !among(effort, model.efforts):
		return invalid("Reasoning is mandatory for this endpoint and cannot be disabled.")
	}
	for i, message := range q.Messages {
		var text, token string
		for _, detail := range message.ReasoningDetails {
			text, token = text+detail.Text, token+detail.Signature+detail.Data
		}
		underWay := !slices.ContainsFunc(q.Messages[i:], func(m completionsMessage) bool { return m.Role == "user" })
		needed := underWay && len(message.ToolCalls) > 0 && model.reasons(q.effort())
		if facts := signed(token); (needed || len(message.ReasoningDetails) > 0) && (len(facts) != 2 || facts[0] != text) {
			return invalid("Provider returned error: messages.%d: reasoning_details must be passed back unmodified.", i)
		}
	}
	return cmp.Or(q.checkTools(), q.checkMessages())
}

// answer follows the pages "Streaming" and "Usage Accounting".
func (q *openRouterRequest) answer(out *stream, p reply, model vendorModel) {
	const keepAlive = ": OPENROUTER PROCESSING"
	out.line(keepAlive)
	p.sendDelta(out, object{"role": "assistant", "content": ""})
	message, reasons := p.chatMessage(), model.reasons(q.effort())
	if reasons {
		pieces, whole := reasoningDetails(model, p.id)
		message["reasoning_details"] = []object{whole}
		for _, piece := range pieces {
			p.sendDelta(out, object{"content": "", "reasoning": piece["text"], "reasoning_details": []object{piece}})
		}
	}
	out.line(keepAlive)
	if p.sendDeltas(out); out.interrupted() {
		failed := p.envelope(chunkKind, object{"delta": object{"content": ""}, "finish_reason": "error"})
		failed["error"] = object{"code": "server_error", "message": "Provider disconnected unexpectedly"}
		out.data(failed)
		return
	}
	end, usage := object{"finish_reason": p.finishReason()}, openAIUsage("prompt", "completion", reasons)
	usage["cost"], usage["is_byok"] = openRouterCost, false
	if !q.Stream {
		p.sendWhole(out, message, end, usage)
		return
	}
	end["delta"] = object{"content": ""}
	last := p.envelope(chunkKind, end)
	out.data(last)
	// Usage comes unasked, in a chunk that repeats the choice.
	last["usage"] = usage
	out.data(last)
	out.line("data: [DONE]")
}

// reasoningDetails are Claude's text in pieces with the signature last, and one encrypted piece from the others.
func reasoningDetails(model vendorModel, id int) (pieces []object, whole object) {
	if !strings.HasPrefix(model.id, "anthropic/") {
		format := map[bool]string{true: "google-gemini-v1", false: "openai-responses-v1"}[strings.HasPrefix(model.id, "google/")]
		whole = object{"type": "reasoning.encrypted", "data": sign("", digest(id)), "format": format, "index": 0}
		return []object{whole}, whole
	}
	detail := func(field, value string) object {
		return object{"type": "reasoning.text", field: value, "format": "anthropic-claude-v1", "index": 0}
	}
	signature := sign(thought, digest(id))
	whole = detail("text", thought)
	whole["signature"] = signature
	return []object{detail("text", halves(thought)[0]), detail("text", halves(thought)[1]), detail("signature", signature)}, whole
}
