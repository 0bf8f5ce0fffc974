package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const bindingBeta = "thinking-binding-controls-2026-08-01"

var anthropicName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`)

// anthropicRequest follows the reference "Create a Message".
type anthropicRequest struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	Stream    bool
	System    blocks
	Messages  []anthropicMessage
	Tools     []struct {
		Name, Description string
		Strict            bool
		InputSchema       json.RawMessage `json:"input_schema"`
		CacheControl      *breakpoint     `json:"cache_control"`
	}
	Thinking struct {
		Type, Display string
		BudgetTokens  int `json:"budget_tokens"`
		BlockBinding  *struct {
			OnMismatch string `json:"prefix_mismatch_behavior"`
		} `json:"block_binding"`
	}
	ToolChoice   struct{ Type string }   `json:"tool_choice"`
	OutputConfig struct{ Effort string } `json:"output_config"`
	CacheControl *breakpoint             `json:"cache_control"`
	Temperature  *float64
	TopP         *float64 `json:"top_p"`
	TopK         *float64 `json:"top_k"`

	// prefix and lastThinking are what the reply's thinking will be bound to.
	prefix, lastThinking string
}

type anthropicMessage struct {
	Role    string
	Content blocks
}

type breakpoint struct{ TTL string }

type block struct {
	Type, Text, ID, Name, Thinking, Signature string
	Input                                     json.RawMessage
	ToolUseID                                 string `json:"tool_use_id"`
	IsError                                   bool   `json:"is_error"`
	Content                                   blocks
	CacheControl                              *breakpoint `json:"cache_control"`
}

// blocks may be given as a string, which stands for one block of text.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(b))
	}
	if string(data) == `""` {
		return nil
	}
	*b = blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

func (b blocks) text() (text string) {
	for _, one := range b {
		text += one.Text
	}
	return text
}

func (a *anthropicRequest) read(r *Request) error {
	err := json.Unmarshal(r.Body, a)
	r.Model, r.Stream, r.ReasoningEffort = a.Model, a.Stream, a.OutputConfig.Effort
	for _, tool := range a.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	if len(a.System) > 0 {
		r.add("system", a.System.text())
	}
	for _, message := range a.Messages {
		for _, b := range message.Content {
			if b.Type == "tool_result" {
				r.add("tool", b.Content.text())
			}
		}
		if text := message.Content.text(); message.Role == "assistant" {
			r.addReply(text)
		} else if text != "" {
			r.add(message.Role, text)
		}
	}
	return err
}

func (a *anthropicRequest) misfit(body []byte) *misfit {
	// An optional field may be left out, but these may not be null, as an empty Go slice is.
	var top struct{ System, Tools json.RawMessage }
	_ = json.Unmarshal(body, &top) // read has reported any error
	if string(top.System) == "null" {
		return &misfit{wrongValue, "system"}
	}
	if string(top.Tools) == "null" {
		return &misfit{wrongValue, "tools"}
	}
	const cache, display = " cache_control:cache", " display=summarized|omitted|updates block_binding:binding"
	return shapes{
		"request": `model! max_tokens! messages!:message system:block tools:tool tool_choice:choice thinking:thinking output_config:output stream
metadata:metadata stop_sequences temperature top_p top_k service_tier speed container inference_geo diagnostics` + cache,
		"message":                "role!=user|assistant|system content!:block",
		"block":                  "by type",
		"block.text":             "text! citations" + cache,
		"block.image":            "source!" + cache,
		"block.tool_use":         "id! name! input! caller toolset_name" + cache,
		"block.tool_result":      "tool_use_id! content:block is_error toolset_name" + cache,
		"block.thinking":         "thinking! signature!",
		"tool":                   "name! input_schema! description type=custom strict eager_input_streaming defer_loading allowed_callers input_examples" + cache,
		"choice":                 "type!=auto|any|tool|none name disable_parallel_tool_use",
		"thinking":               "by type",
		"thinking.adaptive":      display,
		"thinking.enabled":       "budget_tokens!" + display,
		"thinking.disabled":      "",
		"thinking.between_tools": "",
		"binding":                "prefix_mismatch_behavior=error|drop_block",
		"output":                 "effort=low|medium|high|xhigh|max format",
		"metadata":               "user_id",
		"cache":                  "type!=ephemeral ttl=5m|1h",
	}.check(body, "request", "")
}

func (a *anthropicRequest) check(model vendorModel, header http.Header) *problem {
	if header.Get("Anthropic-Version") == "" {
		return invalid("anthropic-version: header is required")
	}
	if a.Thinking.BlockBinding != nil && !strings.Contains(strings.Join(header.Values("Anthropic-Beta"), ","), bindingBeta) {
		return invalid("thinking.%s.block_binding: Extra inputs are not permitted", a.Thinking.Type)
	}
	return cmp.Or(a.checkSettings(model), a.checkTools(), a.checkCache(), a.checkMessages(model), a.checkThinking(model))
}

func (a *anthropicRequest) thinks(model vendorModel) bool {
	return among(a.Thinking.Type, "adaptive enabled") || a.Thinking.Type == "" && model.has(thinksUnasked)
}

// checkSettings follows the pages "Thinking" and "Effort", and each model's "What's new".
func (a *anthropicRequest) checkSettings(model vendorModel) *problem {
	thinking, effort := a.Thinking.Type, a.OutputConfig.Effort
	switch {
	case a.MaxTokens < 0 || a.MaxTokens > model.output:
		return invalid("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", a.MaxTokens, model.output, model.id)
	case thinking != "" && !among(thinking, model.thinking):
		return invalid(`"thinking.type.%s" is not supported for this model.`, thinking)
	case thinking == "enabled" && (a.Thinking.BudgetTokens < 1024 || a.Thinking.BudgetTokens >= a.MaxTokens):
		return invalid("`thinking.budget_tokens` must be at least 1024 and less than `max_tokens`.")
	case effort != "" && model.efforts == "":
		return invalid("This model does not support the effort parameter.")
	case effort != "" && !among(effort, model.efforts):
		return invalid("This model does not support effort level '%s'. Supported levels: %s.", effort, model.efforts)
	case among(effort, "xhigh max") && !a.thinks(model) && (model.has(boundThinking) || model.id == "claude-opus-5"):
		return invalid("output_config.effort '%s' is not supported when thinking is off.", effort)
	case (model.has(fixedSampling) || a.thinks(model)) && (a.Temperature != nil && *a.Temperature != 1 || a.TopK != nil || a.TopP != nil && *a.TopP < 0.95):
		return invalid("`temperature`, `top_p` and `top_k` cannot be changed for this model or with thinking.")
	case among(a.ToolChoice.Type, "any tool") && (model.has(boundThinking) || thinking == "enabled"):
		return invalid(`tool_choice: type "tool" and "any" are not supported for this model or with extended thinking.`)
	}
	return nil
}

// checkTools follows the pages "Define tools" and "Strict tool use".
func (a *anthropicRequest) checkTools() *problem {
	seen := map[string]bool{}
	for i, tool := range a.Tools {
		switch input := readSchema(tool.InputSchema); {
		case !anthropicName.MatchString(tool.Name):
			return invalid("tools.%d.custom.name: String should match pattern '%s'", i, anthropicName)
		case seen[tool.Name]:
			return invalid("tools: Tool names must be unique.")
		case input == nil || input.has((*schema).malformed):
			return invalid("tools.%d.custom.input_schema: JSON schema is invalid. It needs type 'object' and no oneOf, allOf or anyOf at the top level.", i)
		case tool.Strict && input.has((*schema).open):
			return invalid("tools.%d.custom: For 'object' type, 'additionalProperties' must be explicitly set to false", i)
		}
		seen[tool.Name] = true
	}
	return nil
}

// breakpoints are in the order in which the model reads them.
func (a *anthropicRequest) breakpoints() (all []*breakpoint) {
	for _, tool := range a.Tools {
		all = append(all, tool.CacheControl)
	}
	for _, message := range append([]anthropicMessage{{Content: a.System}}, a.Messages...) {
		for _, b := range message.Content {
			all = append(all, b.CacheControl)
		}
	}
	return slices.DeleteFunc(append(all, a.CacheControl), func(b *breakpoint) bool { return b == nil })
}

// checkCache follows the page "Prompt caching".
func (a *anthropicRequest) checkCache() *problem {
	all := a.breakpoints()
	if len(all) > 4 {
		return invalid("A maximum of 4 blocks with cache_control may be provided. Found %d.", len(all))
	}
	for i := 1; i < len(all); i++ {
		if all[i].TTL == "1h" && all[i-1].TTL != "1h" {
			return invalid("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.")
		}
	}
	return nil
}

// checkMessages follows the pages "Handle tool calls" and "Mid-conversation system messages".
func (a *anthropicRequest) checkMessages(model vendorModel) *problem {
	if len(a.Messages) == 0 {
		return invalid("messages: at least one message is required")
	}
	if slices.ContainsFunc(a.System, block.blank) {
		return invalid("system: text content blocks must be non-empty")
	}
	const unanswered = "messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s."
	var waiting []string
	used, last, before := map[string]bool{}, len(a.Messages)-1, ""
	for i, message := range a.Messages {
		switch {
		case len(message.Content) == 0:
			return invalid("messages.%d: all messages must have non-empty content", i)
		case message.Role == "system" && (before == "" || before == "assistant" || !model.has(fixedSampling)), before == "system" && message.Role == "user":
			return invalid("messages.%d: role 'system' must follow a 'user' message, and precede an 'assistant' message or end the array", i)
		}
		for j, b := range message.Content {
			// Messages of one role in a row are one turn, and the results open the next.
			if len(waiting) > 0 && b.Type != "tool_result" && (message.Role != "assistant" || before != "assistant" && j == 0) {
				return invalid(unanswered, i, strings.Join(waiting, ", "))
			}
			switch {
			case b.blank() || slices.ContainsFunc(b.Content, func(inner block) bool { return inner.Type == "text" && inner.Text == "" }):
				return invalid("messages.%d.content.%d: text content blocks must be non-empty", i, j)
			case among(b.Type, "tool_use thinking") && message.Role != "assistant", b.Type == "tool_result" && message.Role != "user":
				return invalid("messages.%d: `%s` blocks cannot be in `%s` messages", i, b.Type, message.Role)
			case b.Type == "tool_use" && !isObject(b.Input):
				return invalid("messages.%d.content.%d.tool_use.input: Input should be a valid dictionary", i, j)
			case b.Type == "tool_use" && (used[b.ID] || !anthropicName.MatchString(b.ID)):
				return invalid("messages.%d.content.%d: `tool_use` ids must be unique and match '%s'", i, j, anthropicName)
			case b.Type == "tool_use":
				used[b.ID], waiting = true, append(waiting, b.ID)
			case b.Type == "tool_result" && !slices.Contains(waiting, b.ToolUseID):
				return invalid("messages.%d.content.%d: unexpected `tool_use_id` found in `tool_result` blocks: %s.", i, j, b.ToolUseID)
			case b.IsError && len(b.Content) == 0:
				return invalid("messages.%d.content.%d.tool_result: content cannot be empty if `is_error` is true", i, j)
			case b.Type == "tool_result":
				waiting = slices.DeleteFunc(waiting, func(id string) bool { return id == b.ToolUseID })
			}
		}
		before = message.Role
	}
	if len(waiting) > 0 {
		return invalid(unanswered, last, strings.Join(waiting, ", "))
	}
	if before == "assistant" && (model.has(noPrefill) || a.thinks(model)) {
		return invalid("This model does not support assistant message prefill. The conversation must end with a user message.")
	}
	return nil
}

func (b block) blank() bool { return b.Type == "text" && strings.TrimSpace(b.Text) == "" }
