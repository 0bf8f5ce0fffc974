package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"gh-factory/runtime/agent"
)

const contentFilter = "the provider's content filter stopped the reply"

// chatHistory speaks Chat Completions, which most servers copy, each in its own way.
type chatHistory struct {
	service openai.ChatCompletionService
	params  openai.ChatCompletionNewParams
}

func openChat(s setup, options []option.RequestOption) history {
	params := openai.ChatCompletionNewParams{
		Model: s.model.name, Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(s.system)},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	if !s.plain {
		params.ReasoningEffort = openai.ReasoningEffort(s.effort)
	}
	if s.model.cachesOnRequest {
		params.SetExtraFields(map[string]any{"cache_control": json.RawMessage(`{"type":"ephemeral"}`)})
	}
	if s.model.parallelOnRequest && len(s.tools) > 0 {
		params.ParallelToolCalls = openai.Bool(true)
	}
	for _, tool := range s.tools {
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: schemaOf(tool),
		}))
	}
	return &chatHistory{openai.NewChatCompletionService(options...), params}
}

func (h *chatHistory) addUser(text string, images ...agent.Image) {
	// Some servers take no list of parts.
	message, parts := openai.UserMessage(text), []openai.ChatCompletionContentPartUnionParam{openai.TextContentPart(text)}
	for _, image := range images {
		parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: dataURL(image)}))
		message = openai.UserMessage(parts)
	}
	h.params.Messages = append(h.params.Messages, message)
}

func (h *chatHistory) addModel(text string) {
	h.params.Messages = append(h.params.Messages, openai.AssistantMessage(text))
}

func (h *chatHistory) addResults(results []result) {
	for _, r := range results {
		h.params.Messages = append(h.params.Messages, openai.ToolMessage(r.text, r.id))
	}
}

func (h *chatHistory) ask(ctx context.Context) (reply, error) {
	// The response is taken as it is, because some servers answer with a whole message when they are asked to stream.
	var response *http.Response
	if _, err := h.service.New(ctx, h.params, option.WithJSONSet("stream", true), option.WithResponseBodyInto(&response)); err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	var message chatMessage
	err := message.read(response)
	answer := reply{text: message.text.String(), refusal: message.refusal, usage: message.usage, cutOff: message.finish == "length"}
	if err = streamError(err, message.finish != ""); err != nil {
		return answer, err
	} else if message.finish == "error" {
		return answer, errBrokeOff
	} else if message.finish == "content_filter" {
		answer.refusal = cmp.Or(answer.refusal, contentFilter)
	}
	kept := openai.ChatCompletionAssistantMessageParam{}
	if answer.text != "" {
		kept.Content.OfString = openai.String(answer.text)
	}
	kept.SetExtraFields(message.reasoning.fields())
	for i, made := range message.calls {
		made.id = cmp.Or(made.id, fmt.Sprintf("call_%d_%d", len(h.params.Messages), i))
		answer.calls = append(answer.calls, made.call)
		// A server that puts the history through a template fails on arguments that are not JSON.
		if !json.Valid([]byte(made.args)) {
			made.args = "{}"
		}
		sent := openai.ChatCompletionMessageFunctionToolCallParam{ID: made.id, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: made.tool, Arguments: made.args}}
		if made.signature != "" {
			sent.SetExtraFields(map[string]any{"extra_content": json.RawMessage(made.signature)})
		}
		kept.ToolCalls = append(kept.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &sent})
	}
	answer.keep = func() {
		h.params.Messages = append(h.params.Messages, openai.ChatCompletionMessageParamUnion{OfAssistant: &kept})
	}
	return answer, nil
}

// chatMessage gathers a reply. The SDK's accumulator drops what other servers add, and they want that back.
type chatMessage struct {
	text            strings.Builder
	refusal, finish string
	calls           []chatCall
	reasoning       chatReasoning
	usage           agent.Usage
}

type chatCall struct {
	call
	index int64
	// signature is Gemini's, behind this API.
	signature string
}

func (m *chatMessage) read(response *http.Response) error {
	if strings.Contains(response.Header.Get("Content-Type"), "json") {
		var whole openai.ChatCompletion
		if err := json.NewDecoder(response.Body).Decode(&whole); err != nil {
			return err
		} else if m.addUsage(whole.Usage); len(whole.Choices) == 0 {
			return &serverError{body: whole.RawJSON()}
		}
		var delta openai.ChatCompletionChunkChoiceDelta
		err := json.Unmarshal([]byte(whole.Choices[0].Message.RawJSON()), &delta)
		for i := range delta.ToolCalls {
			delta.ToolCalls[i].Index = int64(i)
		}
		m.add(delta, cmp.Or(whole.Choices[0].FinishReason, "stop"))
		return err
	}
	stream := ssestream.NewStream[openai.ChatCompletionChunk](ssestream.NewDecoder(response), nil)
	for stream.Next() {
		chunk := stream.Current()
		if m.addUsage(chunk.Usage); len(chunk.Choices) > 0 {
			m.add(chunk.Choices[0].Delta, chunk.Choices[0].FinishReason)
		}
	}
	return stream.Err()
}

func (m *chatMessage) add(delta openai.ChatCompletionChunkChoiceDelta, finish string) {
	m.text.WriteString(delta.Content)
	m.refusal, m.finish = m.refusal+delta.Refusal, cmp.Or(finish, m.finish)
	m.reasoning.add(delta.RawJSON())
	for _, part := range delta.ToolCalls {
		// Some servers give every call the index 0, and tell them apart by their ids.
		i := len(m.calls) - 1
		for i >= 0 && m.calls[i].index != part.Index {
			i--
		}
		if i < 0 || part.ID != "" && part.ID != m.calls[i].id {
			i, m.calls = len(m.calls), append(m.calls, chatCall{call: call{id: part.ID}, index: part.Index})
		}
		made := &m.calls[i]
		made.tool, made.args = cmp.Or(made.tool, part.Function.Name), made.args+part.Function.Arguments
		made.signature = cmp.Or(made.signature, part.JSON.ExtraFields["extra_content"].Raw())
	}
}

// addUsage keeps the last figures, as some servers repeat them in every chunk.
func (m *chatMessage) addUsage(used openai.CompletionUsage) {
	if !used.JSON.PromptTokens.Valid() {
		return
	}
	input, output := used.PromptTokensDetails, used.CompletionTokensDetails
	m.usage = agent.Usage{
		InputTokens: count(used.PromptTokens, true),
		// Gemini and Grok count their reasoning only in the total.
		OutputTokens:     count(max(used.CompletionTokens, used.TotalTokens-used.PromptTokens), used.JSON.CompletionTokens.Valid()),
		CacheReadTokens:  count(input.CachedTokens, input.JSON.CachedTokens.Valid()),
		CacheWriteTokens: count(input.CacheWriteTokens, input.JSON.CacheWriteTokens.Valid()),
		ReasoningTokens:  count(output.ReasoningTokens, output.JSON.ReasoningTokens.Valid()),
	}
	// OpenRouter's cost is only its own fee when the user's own key at the vendor pays for the tokens.
	if dollars, err := strconv.ParseFloat(used.JSON.ExtraFields["cost"].Raw(), 64); err == nil && used.JSON.ExtraFields["is_byok"].Raw() != "true" {
		m.usage = m.usage.Costing(dollars)
	}
}
