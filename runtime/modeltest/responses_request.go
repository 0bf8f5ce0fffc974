package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// responsesRequest follows the reference "Create a model response".
type responsesRequest struct {
	Model, Instructions string
	Input               items
	Tools               []openAIFunction
	Reasoning           struct{ Effort, Summary string }
	Stream              bool
	StreamOptions       json.RawMessage `json:"stream_options"`
	Store               *bool
	Temperature         *float64
	MaxOutputTokens     *int   `json:"max_output_tokens"`
	PromptCacheKey      string `json:"prompt_cache_key"`
	PreviousResponseID  string `json:"previous_response_id"`
}

type item struct {
	Type, ID, Role, Name, Arguments string
	CallID                          string `json:"call_id"`
	EncryptedContent                string `json:"encrypted_content"`
	Content, Output                 content
}

// items may be given as a string, which stands for one message of the user's.
type items []item

func (list *items) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]item)(list))
	}
	*list = items{{Role: "user"}}
	return json.Unmarshal(data, &(*list)[0].Content)
}

func (it item) fromModel() bool {
	return it.Role == "assistant" || among(it.Type, "reasoning function_call")
}

func (q *responsesRequest) read(r *Request) error {
	err := json.Unmarshal(r.Body, q)
	r.Model, r.Stream, r.ReasoningEffort = q.Model, q.Stream, q.Reasoning.Effort
	for _, tool := range q.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	if q.Instructions != "" {
		r.add("system", q.Instructions)
	}
	for _, it := range q.Input {
		switch {
		case it.fromModel():
			r.addReply(string(it.Content))
		case it.Type == "function_call_output":
			r.add("tool", string(it.Output))
		default:
			r.add(plainRole(it.Role), string(it.Content))
		}
	}
	return err
}

func (q *responsesRequest) misfit(body []byte) *misfit {
	const common, prompt = "id status ", "id status content!:input"
	return shapes{
		"request": `model! input!:item instructions tools:tool tool_choice parallel_tool_calls reasoning:reasoning max_output_tokens stream stream_options:options
store include text temperature top_p top_logprobs truncation metadata user safety_identifier service_tier previous_response_id conversation prompt
prompt_cache_key prompt_cache_retention prompt_cache_options background background_options max_tool_calls context_management moderation access_programs image`,
		"item": "by type", "item.": "by role", "item.message": "by role",
		"item.user": prompt, "item.system": prompt, "item.developer": prompt, "item.assistant": common + "phase content!:output",
		"item.reasoning":            "id! status summary! content encrypted_content",
		"item.function_call":        common + "call_id! name! arguments! namespace caller async",
		"item.function_call_output": common + "call_id! output!:input name namespace caller",
		"input":                     "by type",
		"input.input_text":          "text! prompt_cache_breakpoint",
		"input.input_image":         "...",
		"output":                    "by type",
		"output.output_text":        "text! annotations logprobs",
		"output.refusal":            "refusal!",
		"tool":                      "type!=function name! description parameters strict async defer_loading allowed_callers output_schema",
		"reasoning":                 "effort summary=auto|concise|detailed generate_summary context=auto|current_turn|all_turns mode",
		"options":                   "include_obfuscation",
	}.check(body, "request", "")
}

func (q *responsesRequest) check(model vendorModel, _ http.Header) *problem {
	switch {
	case len(q.Input) == 0:
		return invalid("Missing required parameter: 'input'.").about("input", "missing_required_parameter")
	case q.PreviousResponseID != "":
		// This server stores nothing.
		return invalid("Previous response with id '%s' not found.", q.PreviousResponseID).about("previous_response_id", "previous_response_not_found")
	case q.MaxOutputTokens != nil && *q.MaxOutputTokens < 16:
		return invalid("Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.").about("max_output_tokens", "integer_below_min_value")
	case len(q.PromptCacheKey) > 64:
		return invalid("Invalid 'prompt_cache_key': string too long. Expected a string with maximum length 64.").about("prompt_cache_key", "string_above_max_length")
	case given(q.StreamOptions) && !q.Stream:
		return invalid("The 'stream_options' parameter is only allowed when 'stream' is enabled.").about("stream_options", "")
	}
	for i, tool := range q.Tools {
		if found := tool.check(fmt.Sprintf("tools[%d]", i), 128); found != nil {
			return found
		}
	}
	return cmp.Or(model.checkReasoning("reasoning.effort", q.Reasoning.Effort, q.Temperature), q.checkItems())
}

// checkItems follows the page "Reasoning models". An item that is sent with its id needs the reasoning that came with it.
func (q *responsesRequest) checkItems() *problem {
	var waiting []string
	ids, calls := map[string]bool{}, map[string]bool{}
	for i, it := range q.Input {
		prefix := map[string]string{"": "msg", "message": "msg", "reasoning": "rs", "function_call": "fc", "function_call_output": "fc"}[it.Type]
		_, reasoning, reasoned := strings.Cut(it.ID, "_after_")
		switch {
		case !strings.HasPrefix(cmp.Or(it.ID, prefix), prefix):
			return invalid("Invalid 'input[%d].id': '%s'. Expected an ID that begins with '%s'.", i, it.ID, prefix).about("input", "invalid_value")
		case it.ID != "" && ids[it.ID]:
			return invalid("Duplicate item found with id %s.", it.ID).about("input", "")
		case reasoned && !ids[reasoning]:
			return invalid("Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.", it.ID, it.Type, reasoning).about("input", "")
		case it.Type == "reasoning" && it.EncryptedContent == "" && q.Store != nil && !*q.Store:
			return &problem{status: 404, param: "input", message: fmt.Sprintf("Item with id '%s' not found. Items are not persisted when `store` is set to false.", it.ID)}
		case it.EncryptedContent != "" && it.EncryptedContent != sign(it.ID):
			return invalid("The encrypted content for item %s could not be verified.", it.ID).about("", "invalid_encrypted_content")
		case it.Type == "reasoning" && (i+1 == len(q.Input) || !q.Input[i+1].fromModel()):
			return invalid("Item '%s' of type 'reasoning' was provided without its required following item.", it.ID).about("input", "")
		case it.Type == "function_call":
			calls[it.CallID], waiting = true, append(waiting, it.CallID)
		case it.Type == "function_call_output" && !calls[it.CallID]:
			return invalid("No tool call found for function call output with call_id %s.", it.CallID).about("input", "")
		case it.Type == "function_call_output":
			waiting = slices.DeleteFunc(waiting, func(id string) bool { return id == it.CallID })
		}
		ids[it.ID] = true
	}
	if len(waiting) > 0 {
		return invalid("No tool output found for function call %s.", waiting[0]).about("input", "")
	}
	return nil
}
