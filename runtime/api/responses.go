package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"gh-factory/runtime/agent"
)

// responsesHistory speaks OpenAI's Responses API, the only one in which its newer models reason between tool calls.
type responsesHistory struct {
	service responses.ResponseService
	params  responses.ResponseNewParams
}

func openResponses(s setup, options []option.RequestOption) history {
	// Nothing is stored at OpenAI, so the reasoning travels with each request. The key sends a role's requests to one cache.
	params := responses.ResponseNewParams{
		Model: s.model.name, Instructions: openai.String(s.system), Store: openai.Bool(false),
		PromptCacheKey: openai.String(fmt.Sprintf("gh-factory-%.8x", sha256.Sum256([]byte(s.system)))),
	}
	if !s.plain {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
		params.Reasoning.Effort = openai.ReasoningEffort(s.effort)
	}
	for _, tool := range s.tools {
		// A strict schema can have no optional argument.
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: schemaOf(tool), Strict: openai.Bool(false),
		}})
	}
	return &responsesHistory{responses.NewResponseService(options...), params}
}

func (h *responsesHistory) add(items ...responses.ResponseInputItemUnionParam) {
	h.params.Input.OfInputItemList = append(h.params.Input.OfInputItemList, items...)
}

func (h *responsesHistory) addUser(text string, images ...agent.Image) {
	parts := responses.ResponseInputMessageContentListParam{responses.ResponseInputContentParamOfInputText(text)}
	for _, image := range images {
		parts = append(parts, responses.ResponseInputContentUnionParam{OfInputImage: &responses.ResponseInputImageParam{
			ImageURL: openai.String(dataURL(image)), Detail: responses.ResponseInputImageDetailAuto,
		}})
	}
	h.add(responses.ResponseInputItemParamOfMessage(parts, responses.EasyInputMessageRoleUser))
}

func (h *responsesHistory) addModel(text string) {
	h.add(responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRoleAssistant))
}

func (h *responsesHistory) addResults(results []result) {
	for _, r := range results {
		item := responses.ResponseInputItemParamOfFunctionCallOutput(r.text)
		item.OfFunctionCallOutput.CallID = openai.String(r.id)
		h.add(item)
	}
}

func (h *responsesHistory) ask(ctx context.Context) (answer reply, _ error) {
	stream := h.service.NewStreaming(ctx, h.params)
	defer stream.Close()
	var response *responses.Response
	for response == nil && stream.Next() {
		switch event := stream.Current(); event.Type {
		case "error":
			return answer, &serverError{body: event.RawJSON()}
		case "response.completed", "response.incomplete", "response.failed":
			response = &event.Response
		}
	}
	if err := streamError(stream.Err(), response != nil); err != nil {
		return answer, err
	}
	used, input := response.Usage, response.Usage.InputTokensDetails
	answer.usage = agent.Usage{
		InputTokens:      count(used.InputTokens, used.JSON.InputTokens.Valid()),
		OutputTokens:     count(used.OutputTokens, used.JSON.OutputTokens.Valid()),
		CacheReadTokens:  count(input.CachedTokens, input.JSON.CachedTokens.Valid()),
		CacheWriteTokens: count(input.CacheWriteTokens, input.JSON.CacheWriteTokens.Valid()),
		ReasoningTokens:  count(used.OutputTokensDetails.ReasoningTokens, used.OutputTokensDetails.JSON.ReasoningTokens.Valid()),
	}
	switch {
	case response.Status == responses.ResponseStatusFailed:
		return answer, &serverError{body: cmp.Or(response.Error.RawJSON(), "the response failed")}
	case response.IncompleteDetails.Reason == "content_filter":
		answer.refusal = contentFilter
	case response.Status == responses.ResponseStatusIncomplete:
		answer.cutOff = true
	}
	var items []responses.ResponseInputItemUnionParam
	for _, item := range response.Output {
		switch item.Type {
		case "reasoning":
			// Without its content it would be looked up, and nothing was stored.
			if item.EncryptedContent != "" || len(item.Content) > 0 {
				items = append(items, responses.ResponseInputItemUnionParam{OfReasoning: new(item.AsReasoning().ToParam())})
			}
		case "function_call":
			made := item.AsFunctionCall()
			answer.calls = append(answer.calls, call{made.CallID, made.Name, made.Arguments})
			items = append(items, responses.ResponseInputItemUnionParam{OfFunctionCall: new(made.ToParam())})
		case "message":
			for _, part := range item.Content {
				answer.text, answer.refusal = answer.text+part.Text, cmp.Or(part.Refusal, answer.refusal)
			}
			items = append(items, responses.ResponseInputItemUnionParam{OfOutputMessage: new(item.AsMessage().ToParam())})
		}
	}
	answer.keep = func() { h.add(items...) }
	return answer, nil
}
