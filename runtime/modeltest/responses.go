package modeltest

import (
	"fmt"
	"net/http"
)

// responseStream follows the reference "Streaming events".
type responseStream struct {
	*stream
	response object
	output   []object
	sequence int
}

func startResponse(out *stream, id int, model string) *responseStream {
	s := &responseStream{stream: out, output: []object{}}
	s.response = object{
		"id": fmt.Sprintf("resp_%d", id), "object": "response", "created_at": 0, "model": model,
		"status": "in_progress", "output": s.output, "error": nil, "incomplete_details": nil, "usage": nil,
	}
	s.send("response.created", object{"response": s.response})
	s.send("response.in_progress", object{"response": s.response})
	return s
}

func (s *responseStream) send(kind string, body object) {
	body["sequence_number"] = s.sequence
	s.sequence++
	s.event(kind, body)
}

func (s *responseStream) begin(it object) {
	s.output = append(s.output, it)
	s.send("response.output_item.added", object{"output_index": len(s.output) - 1, "item": it})
}

// within sends an event about the item that began last.
func (s *responseStream) within(kind string, body object) {
	body["output_index"], body["item_id"] = len(s.output)-1, s.output[len(s.output)-1]["id"]
	s.send("response."+kind, body)
}

func (s *responseStream) done(it object) {
	s.send("response.output_item.done", object{"output_index": len(s.output) - 1, "item": it})
}

// fail nests the error as the live API does. The reference shows its fields at the top of the event.
func (s *responseStream) fail(p *problem) {
	s.send("error", openAIError(p))
	s.response["status"], s.response["error"] = "failed", object{"code": p.code, "message": p.message}
	s.send("response.failed", object{"response": s.response})
}

// tooLong is found only after a stream has started, so it comes with the status 200.
func (q *responsesRequest) tooLong(w http.ResponseWriter, v *vendor) {
	p := invalid("Your input exceeds the context window of this model. Please adjust your input and try again.").about("input", "context_length_exceeded")
	if !q.Stream {
		v.fail(w, p)
		return
	}
	startResponse(&stream{w: w, newline: "\n"}, 0, q.Model).fail(p)
}

func (q *responsesRequest) answer(out *stream, p reply, model vendorModel) {
	s := startResponse(out, p.id, q.Model)
	reasons, after := model.reasons(q.Reasoning.Effort), ""
	if reasons {
		id := fmt.Sprintf("rs_%d", p.id)
		after = "_after_" + id
		// The content is whole only once the item is done.
		it := object{"type": "reasoning", "id": id, "summary": []object{}, "encrypted_content": halves(sign(id))[0]}
		s.begin(it)
		if q.Reasoning.Summary != "" {
			s.within("reasoning_summary_text.delta", object{"summary_index": 0, "delta": thought})
			it["summary"] = []object{{"type": "summary_text", "text": thought}}
		}
		it["encrypted_content"] = sign(id)
		s.done(it)
	}

	status, incomplete, refused := "completed", p.ending("", "", "max_output_tokens", ""), p.step.Tool == refuseStep
	if refused && p.request.Vendor == Azure {
		incomplete = "content_filter"
	}
	if incomplete != "" {
		status, s.response["incomplete_details"] = "incomplete", object{"reason": incomplete}
	}
	if p.calls() == nil {
		text, kind, field, part := p.text(), "output_text", "text", object{"annotations": []object{}}
		if refused {
			text, kind, field, part = refusalText, "refusal", "refusal", object{}
		}
		part["type"], part[field] = kind, ""
		it := object{"type": "message", "id": fmt.Sprintf("msg_%d%s", p.id, after), "role": "assistant", "status": "in_progress", "phase": "final_answer", "content": []object{}}
		s.begin(it)
		s.within("content_part.added", object{"content_index": 0, "part": part})
		for word := range out.words(text) {
			s.within(kind+".delta", object{"content_index": 0, "delta": word})
		}
		if out.interrupted() {
			s.fail(serverError())
			return
		}
		part[field], it["content"], it["status"] = text, []object{part}, status
		s.within(kind+".done", object{"content_index": 0, field: text})
		s.within("content_part.done", object{"content_index": 0, "part": part})
		s.done(it)
	}
	for _, c := range p.calls() {
		it := object{"type": "function_call", "id": "fc_" + c.id + after, "call_id": c.id, "name": c.name, "arguments": "", "status": "in_progress"}
		s.begin(it)
		for _, half := range halves(c.args) {
			s.within("function_call_arguments.delta", object{"delta": half})
		}
		it["arguments"], it["status"] = c.args, status
		s.within("function_call_arguments.done", object{"arguments": c.args})
		s.done(it)
	}
	s.response["status"], s.response["output"], s.response["usage"] = status, s.output, openAIUsage("input", "output", reasons)
	s.send("response."+status, object{"response": s.response})
	if !q.Stream {
		out.whole(s.response)
	}
}
