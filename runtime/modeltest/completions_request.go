package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// completionsRequest follows the reference "Create chat completion".
type completionsRequest struct {
	Model               string
	Messages            []completionsMessage
	Tools               []struct{ Function openAIFunction }
	ToolChoice          json.RawMessage `json:"tool_choice"`
	ParallelToolCalls   *bool           `json:"parallel_tool_calls"`
	ReasoningEffort     string          `json:"reasoning_effort"`
	MaxTokens           *int            `json:"max_tokens"`
	MaxCompletionTokens *int            `json:"max_completion_tokens"`
	Temperature         *float64
	Stream              bool
	StreamOptions       *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type completionsMessage struct {
	Role       string
	Content    *content
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
	ReasoningDetails []struct{ Type, Text, Signature, Data string } `json:"reasoning_details"`
}

func (q *completionsRequest) read(r *Request) error {
	err := json.Unmarshal(r.Body, q)
	r.Model, r.Stream, r.ReasoningEffort = q.Model, q.Stream, q.ReasoningEffort
	for _, tool := range q.Tools {
		r.Tools = append(r.Tools, tool.Function.Name)
	}
	for _, message := range q.Messages {
		r.add(plainRole(message.Role), string(*cmp.Or(message.Content, new(content))))
	}
	return err
}

// completionsShapes lets unknown fields pass within messages, as OpenAI does.
func completionsShapes() shapes {
	return shapes{
		"request": `model! messages!:message tools:tool tool_choice parallel_tool_calls reasoning_effort max_tokens max_completion_tokens stream stream_options:options
temperature top_p n seed stop store user metadata frequency_penalty presence_penalty logprobs top_logprobs logit_bias audio modalities moderation verbosity
prompt_cache_key prompt_cache_retention prompt_cache_options safety_identifier service_tier prediction response_format web_search_options functions function_call`,
		"message": "by role", "message.system": "content!:part ...", "message.developer": "content!:part ...", "message.user": "content!:part ...",
		"message.assistant": "content:part tool_calls:call ...",
		"message.tool":      "content!:part tool_call_id! ...",
		"part":              "by type", "part.text": "text! ...", "part.refusal": "refusal!", "part.image_url": "image_url! ...",
		"call":     "id! type!=function function!:called ...",
		"called":   "name! arguments! ...",
		"tool":     "type!=function function!:function ...",
		"function": "name! ...",
		"options":  "include_usage include_obfuscation",
	}
}

func (q *completionsRequest) misfit(body []byte) *misfit {
	return completionsShapes().check(body, "request", "")
}

func (q *completionsRequest) check(model vendorModel, _ http.Header) *problem {
	switch limit := cmp.Or(q.MaxCompletionTokens, q.MaxTokens); {
	case q.MaxTokens != nil && (model.efforts != "" || q.MaxCompletionTokens != nil):
		return invalid("Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.").about("max_tokens", "unsupported_parameter")
	case limit != nil && (*limit < 1 || *limit > model.output):
		return invalid("max_tokens is out of range: %d. This model supports at most %d completion tokens.", *limit, model.output).about("max_tokens", "invalid_value")
	case q.StreamOptions != nil && !q.Stream:
		return invalid("The 'stream_options' parameter is only allowed when 'stream' is enabled.").about("stream_options", "")
	case len(q.Tools) == 0 && (given(q.ToolChoice) || q.ParallelToolCalls != nil):
		return invalid("'tool_choice' and 'parallel_tool_calls' are only allowed when 'tools' are specified.").about("tool_choice", "")
	case len(q.Tools) > 0 && model.has(noChatReasoning) && model.reasons(q.ReasoningEffort):
		return invalid("Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. "+
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'.", model.id).about("reasoning_effort", "")
	}
	return cmp.Or(model.checkReasoning("reasoning_effort", q.ReasoningEffort, q.Temperature), q.checkTools(), q.checkMessages())
}

func (q *completionsRequest) checkTools() *problem {
	for i, tool := range q.Tools {
		if found := tool.Function.check(fmt.Sprintf("tools[%d].function", i), 64); found != nil {
			return found
		}
	}
	return nil
}

func (q *completionsRequest) checkMessages() *problem {
	if len(q.Messages) == 0 {
		return invalid("Invalid 'messages': empty array.").about("messages", "empty_array")
	}
	var waiting []string
	for i, message := range q.Messages {
		if message.Role != "tool" && len(waiting) > 0 {
			break
		}
		switch {
		case message.ToolCalls != nil && len(message.ToolCalls) == 0:
			return invalid("Invalid 'messages[%d].tool_calls': empty array.", i).about("messages", "empty_array")
		case message.Content == nil && message.ToolCalls == nil:
			return invalid("Invalid value for 'content': expected a string, got null.").about(fmt.Sprintf("messages.[%d].content", i), "")
		case message.Role == "tool" && !slices.Contains(waiting, message.ToolCallID):
			return invalid("Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'.").about("messages", "")
		}
		waiting = slices.DeleteFunc(waiting, func(id string) bool { return id == message.ToolCallID })
		for _, c := range message.ToolCalls {
			waiting = append(waiting, c.ID)
		}
	}
	if len(waiting) > 0 {
		return invalid("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. "+
			"The following tool_call_ids did not have response messages: %s", strings.Join(waiting, ", ")).about("messages", "")
	}
	return nil
}
