package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"gh-factory/runtime/agent"
)

// claude speaks Anthropic's Messages API. The SDK's client would also read credentials from the environment, so only its services are used.
type claude struct{ options []option.RequestOption }

func newAnthropic(p Provider, client *http.Client) claude {
	options := []option.RequestOption{
		option.WithBaseURL(strings.TrimSuffix(strings.TrimRight(p.BaseURL, "/"), "/v1")), option.WithHTTPClient(client), option.WithMaxRetries(0),
	}
	if p.APIKey != "" {
		// The SDK would send a bearer token, which Anthropic also takes, and many a gateway does not.
		options = append(options, option.WithHeader("X-Api-Key", p.APIKey))
	}
	return claude{options}
}

func (c claude) list(ctx context.Context) (models []model, _ error) {
	service := anthropic.NewModelService(c.options...)
	pages := service.ListAutoPaging(ctx, anthropic.ModelListParams{Limit: anthropic.Int(1000)})
	for pages.Next() {
		info := pages.Current()
		m := model{name: info.ID, efforts: anyEffort(), contextTokens: info.MaxInputTokens, outputTokens: info.MaxTokens, byNameOnly: info.Lifecycle == "retired"}
		// A gateway may give only names.
		if effort, thinking := info.Capabilities.Effort, info.Capabilities.Thinking.Types; info.JSON.Capabilities.Valid() {
			m.thinksByBudget, m.takesNoEffort = !thinking.Adaptive.Supported, !effort.Supported
			byBudget := m.takesNoEffort && thinking.Enabled.Supported
			offered := map[string]bool{
				"none": thinking.Disabled.Supported, "low": effort.Low.Supported || byBudget, "medium": effort.Medium.Supported || byBudget,
				"high": effort.High.Supported || byBudget, "xhigh": effort.Xhigh.Supported, "max": effort.Max.Supported,
			}
			m.efforts = slices.DeleteFunc(m.efforts, func(name string) bool { return !offered[name] })
		}
		models = append(models, m)
	}
	return models, pages.Err()
}

type claudeHistory struct {
	service anthropic.MessageService
	params  anthropic.MessageNewParams
}

func (c claude) open(s setup) history {
	const unknownOutput, mostOutput = 32_000, 64_000
	// The mark caches what a role's conversations share.
	params := anthropic.MessageNewParams{
		Model: s.model.name, MaxTokens: min(cmp.Or(s.model.outputTokens, unknownOutput), mostOutput),
		System: []anthropic.TextBlockParam{{Text: s.system, CacheControl: anthropic.NewCacheControlEphemeralParam()}},
	}
	for _, tool := range s.tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description), InputSchema: param.Override[anthropic.ToolInputSchemaParam](schemaOf(tool)),
		}})
	}
	switch {
	case s.plain || s.effort == "":
	case s.effort == "none":
		params.Thinking.OfDisabled = new(anthropic.NewThinkingConfigDisabledParam())
	case s.model.thinksByBudget:
		budget := cmp.Or(map[string]int64{"minimal": 1024, "low": 2048, "medium": 8192}[s.effort], 16384)
		params.Thinking.OfEnabled = &anthropic.ThinkingConfigEnabledParam{BudgetTokens: min(budget, params.MaxTokens/2)}
	default:
		params.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
	}
	if thinks := params.Thinking.OfEnabled != nil || params.Thinking.OfAdaptive != nil; thinks && !s.model.takesNoEffort {
		params.OutputConfig.Effort = anthropic.OutputConfigEffort(strings.Replace(s.effort, "minimal", "low", 1))
	}
	return &claudeHistory{anthropic.NewMessageService(c.options...), params}
}

func (h *claudeHistory) addUser(text string, images ...agent.Image) {
	var blocks []anthropic.ContentBlockParamUnion
	for _, image := range images {
		blocks = append(blocks, anthropic.NewImageBlockBase64(image.MediaType, image.Base64()))
	}
	h.params.Messages = append(h.params.Messages, anthropic.NewUserMessage(append(blocks, anthropic.NewTextBlock(text))...))
}

func (h *claudeHistory) addModel(text string) {
	h.params.Messages = append(h.params.Messages, anthropic.NewAssistantMessage(anthropic.NewTextBlock(text)))
}

func (h *claudeHistory) addResults(results []result) {
	var blocks []anthropic.ContentBlockParamUnion
	for _, r := range results {
		blocks = append(blocks, anthropic.NewToolResultBlock(r.id, r.text, r.failed))
	}
	h.params.Messages = append(h.params.Messages, anthropic.NewUserMessage(blocks...))
}

func (h *claudeHistory) ask(ctx context.Context) (answer reply, err error) {
	// A second mark moves along with each turn. The request's own field for that is refused by gateways to Bedrock and Vertex.
	newest := h.params.Messages[len(h.params.Messages)-1].OfUser.Content
	mark := newest[len(newest)-1].GetCacheControl()
	*mark = anthropic.NewCacheControlEphemeralParam()
	stream := h.service.NewStreaming(ctx, h.params)
	*mark = anthropic.CacheControlEphemeralParam{}
	defer stream.Close()
	var message anthropic.Message
	for err == nil && stream.Next() {
		err = message.Accumulate(stream.Current())
	}
	used := message.Usage
	answer.usage = agent.Usage{
		// Anthropic counts cached tokens beside the input, not in it.
		InputTokens:      count(used.InputTokens+used.CacheReadInputTokens+used.CacheCreationInputTokens, used.JSON.InputTokens.Valid()),
		OutputTokens:     count(used.OutputTokens, used.JSON.OutputTokens.Valid()),
		CacheReadTokens:  count(used.CacheReadInputTokens, used.JSON.CacheReadInputTokens.Valid()),
		CacheWriteTokens: count(used.CacheCreationInputTokens, used.JSON.CacheCreationInputTokens.Valid()),
		ReasoningTokens:  count(used.OutputTokensDetails.ThinkingTokens, used.OutputTokensDetails.JSON.ThinkingTokens.Valid()),
	}
	if inStream, ok := errors.AsType[*anthropic.Error](stream.Err()); ok {
		return answer, &serverError{body: inStream.RawJSON()}
	} else if err = cmp.Or(stream.Err(), err); err != nil || message.StopReason == "" {
		return answer, cmp.Or(err, errBrokeOff)
	}
	switch message.StopReason {
	case anthropic.StopReasonMaxTokens:
		answer.cutOff = true
	case anthropic.StopReasonRefusal:
		answer.refusal = cmp.Or(message.StopDetails.Explanation, string(message.StopDetails.Category), "it gave no reason")
	case anthropic.StopReasonModelContextWindowExceeded:
		return answer, &serverError{body: "the reply reached the end of the context window"}
	}
	// An empty text is refused on its way back.
	message.Content = slices.DeleteFunc(message.Content, func(block anthropic.ContentBlockUnion) bool {
		return block.Type == "text" && strings.TrimSpace(block.Text) == ""
	})
	for _, block := range message.Content {
		if answer.text += block.Text; block.Type == "tool_use" {
			answer.calls = append(answer.calls, call{block.ID, block.Name, string(block.Input)})
		}
	}
	answer.keep = func() { h.params.Messages = append(h.params.Messages, message.ToParam()) }
	return answer, nil
}
