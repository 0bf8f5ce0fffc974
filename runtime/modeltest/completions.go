package modeltest

const chunkKind = "chat.completion.chunk"

// answer follows the reference "Chat completion chunk", and for Azure the page "Content streaming".
func (q *completionsRequest) answer(out *stream, p reply, model vendorModel) {
	message, end := p.chatMessage(), object{"finish_reason": p.finishReason()}
	if p.request.Vendor == Azure {
		out.data(object{"id": "", "object": "", "model": "", "choices": []object{}, "prompt_filter_results": []object{{"prompt_index": 0, "content_filter_results": filterResults(false)}}})
		end["content_filter_results"] = filterResults(p.step.Tool == refuseStep)
	}
	p.sendDelta(out, object{"role": "assistant", "content": "", "refusal": nil})
	if p.step.Tool == refuseStep && p.request.Vendor == OpenAI {
		message["refusal"], end["finish_reason"] = refusalText, "stop"
		p.sendDelta(out, object{"refusal": refusalText})
	}
	if p.sendDeltas(out); out.interrupted() {
		out.data(openAIError(serverError()))
		return
	}
	usage := openAIUsage("prompt", "completion", model.reasons(q.ReasoningEffort))
	if !q.Stream {
		p.sendWhole(out, message, end, usage)
		return
	}
	end["delta"] = object{}
	last := p.envelope(chunkKind, end)
	out.data(last)
	if q.StreamOptions != nil && q.StreamOptions.IncludeUsage {
		last["choices"], last["usage"] = []object{}, usage
		out.data(last)
	}
	out.line("data: [DONE]")
}

func (p reply) chatMessage() object {
	if calls := p.chatCalls(); calls != nil {
		return object{"role": "assistant", "content": nil, "tool_calls": calls}
	}
	return object{"role": "assistant", "content": p.text()}
}

func (p reply) sendWhole(out *stream, message, choice, usage object) {
	choice["message"] = message
	body := p.envelope("chat.completion", choice)
	body["usage"] = usage
	out.whole(body)
}

func (p reply) sendDelta(out *stream, delta object) {
	out.data(p.envelope(chunkKind, object{"delta": delta, "finish_reason": nil}))
}

// sendDeltas names a call only in its first piece.
func (p reply) sendDeltas(out *stream) {
	for word := range out.words(p.text()) {
		p.sendDelta(out, object{"content": word})
	}
	for i, c := range p.calls() {
		p.sendDelta(out, object{"tool_calls": []object{{"index": i, "id": c.id, "type": "function", "function": object{"name": c.name, "arguments": ""}}}})
		for _, half := range halves(c.args) {
			p.sendDelta(out, object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}})
		}
	}
}
