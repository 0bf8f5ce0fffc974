package api

import (
	"cmp"
	"encoding/json"
)

// chatReasoning is a reply's reasoning in Chat Completions, which has no place for it. It goes back under the name that it came by.
type chatReasoning struct {
	// Content is that of llama.cpp, DeepSeek and Kimi; Plain that of Ollama and vLLM; Details are OpenRouter's.
	Content string            `json:"reasoning_content"`
	Plain   string            `json:"reasoning"`
	Details []reasoningDetail `json:"reasoning_details"`
}

type reasoningDetail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     *int   `json:"index,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// add joins the pieces of one block, since a signature is for the whole text.
func (r *chatReasoning) add(delta string) {
	var more chatReasoning
	_ = json.Unmarshal([]byte(delta), &more) // Reasoning in another shape is not sent back.
	r.Content, r.Plain = r.Content+more.Content, r.Plain+more.Plain
	for _, piece := range more.Details {
		if len(r.Details) == 0 || !r.Details[len(r.Details)-1].goesOnWith(piece) {
			r.Details = append(r.Details, piece)
			continue
		}
		last := &r.Details[len(r.Details)-1]
		last.Text, last.Summary = last.Text+piece.Text, last.Summary+piece.Summary
		last.Signature, last.ID, last.Format = piece.Signature, cmp.Or(last.ID, piece.ID), cmp.Or(last.Format, piece.Format)
	}
}

func (d reasoningDetail) goesOnWith(piece reasoningDetail) bool {
	return d.Type == piece.Type && d.Data == "" && d.Signature == "" && (d.Index == nil || piece.Index == nil || *d.Index == *piece.Index)
}

func (r *chatReasoning) fields() map[string]any {
	switch {
	case r.Details != nil:
		return map[string]any{"reasoning_details": r.Details}
	case r.Content != "":
		return map[string]any{"reasoning_content": r.Content}
	case r.Plain != "":
		return map[string]any{"reasoning": r.Plain}
	}
	return nil
}
