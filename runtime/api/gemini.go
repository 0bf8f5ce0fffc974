package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/genai"

	"gh-factory/runtime/agent"
)

// gemini speaks Google's Gemini API.
type gemini struct {
	models *genai.Models
	err    error
}

func newGemini(p Provider, client *http.Client) gemini {
	options := genai.HTTPOptions{BaseURL: strings.TrimRight(p.BaseURL, "/"), APIVersion: "v1beta"}
	if version := path.Base(options.BaseURL); slices.Contains([]string{"v1", "v1beta", "v1alpha"}, version) {
		options.BaseURL, options.APIVersion = strings.TrimSuffix(options.BaseURL, "/"+version), version
	}
	// Without a key the SDK would take the environment's, which was not meant for this address.
	made, err := genai.NewClient(context.Background(), &genai.ClientConfig{
		APIKey: cmp.Or(p.APIKey, "none"), Backend: genai.BackendGeminiAPI, HTTPClient: client, HTTPOptions: options,
	})
	if err != nil {
		return gemini{err: errors.New("the SDK refused its settings")} // Its own words would hold the key.
	}
	return gemini{models: made.Models}
}

func (g gemini) list(ctx context.Context) (models []model, _ error) {
	if g.err != nil {
		return nil, g.err
	}
	for entry, err := range g.models.All(ctx) {
		if err != nil {
			return nil, err
		}
		m := model{name: strings.TrimPrefix(entry.Name, "models/"), contextTokens: int64(entry.InputTokenLimit)}
		// By its name, gemma would pass for another family than gemini.
		m.byNameOnly = !strings.HasPrefix(m.name, "gemini-") || notForChat().MatchString(m.name) || !slices.Contains(entry.SupportedActions, "generateContent")
		if entry.Thinking {
			m.efforts = []string{"minimal", "low", "medium", "high", "xhigh"}
		}
		models = append(models, m)
	}
	return models, nil
}

type geminiHistory struct {
	gemini
	model    string
	config   genai.GenerateContentConfig
	contents []*genai.Content
}

// open asks for no caching, as Gemini caches a repeated beginning by itself.
func (g gemini) open(s setup) history {
	h := &geminiHistory{gemini: g, model: s.model.name}
	h.config.SystemInstruction = genai.NewContentFromText(s.system, genai.RoleUser)
	if !s.plain && s.effort != "" {
		level := strings.NewReplacer("none", "minimal", "max", "high").Replace(s.effort)
		h.config.ThinkingConfig = &genai.ThinkingConfig{ThinkingLevel: genai.ThinkingLevel(strings.ToUpper(level))}
	}
	var functions []*genai.FunctionDeclaration
	for _, tool := range s.tools {
		functions = append(functions, &genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: schemaOf(tool)})
	}
	if functions != nil {
		h.config.Tools = []*genai.Tool{{FunctionDeclarations: functions}}
	}
	return h
}

func (h *geminiHistory) addUser(text string, images ...agent.Image) {
	var parts []*genai.Part
	for _, image := range images {
		parts = append(parts, genai.NewPartFromBytes(image.Data, image.MediaType))
	}
	h.contents = append(h.contents, genai.NewContentFromParts(append(parts, genai.NewPartFromText(text)), genai.RoleUser))
}

func (h *geminiHistory) addModel(text string) {
	h.contents = append(h.contents, genai.NewContentFromText(text, genai.RoleModel))
}

func (h *geminiHistory) addResults(results []result) {
	var parts []*genai.Part
	for _, r := range results {
		response := map[string]any{"output": r.text}
		if r.failed {
			response = map[string]any{"error": r.text}
		}
		parts = append(parts, &genai.Part{FunctionResponse: &genai.FunctionResponse{ID: r.id, Name: r.tool, Response: response}})
	}
	h.contents = append(h.contents, genai.NewContentFromParts(parts, genai.RoleUser))
}

func (h *geminiHistory) ask(ctx context.Context) (answer reply, _ error) {
	if h.err != nil {
		return answer, h.err
	}
	var parts []*genai.Part
	var last genai.Candidate
	for chunk, err := range h.models.GenerateContentStream(ctx, h.model, h.contents, new(h.config)) {
		if inStream, ok := errors.AsType[genai.APIError](err); ok {
			return answer, &serverError{status: inStream.Code, body: inStream.Status + ": " + inStream.Message}
		} else if err != nil {
			return answer, err
		}
		if used := chunk.UsageMetadata; used != nil {
			// Google leaves out a figure that is zero, and counts thoughts beside the output.
			answer.usage = agent.Usage{
				InputTokens: count(int64(used.PromptTokenCount), true), OutputTokens: count(int64(used.CandidatesTokenCount)+int64(used.ThoughtsTokenCount), true),
				CacheReadTokens: count(int64(used.CachedContentTokenCount), true), ReasoningTokens: count(int64(used.ThoughtsTokenCount), true),
			}
		}
		if feedback := chunk.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
			answer.refusal = "the prompt was blocked: " + string(feedback.BlockReason)
			return answer, nil
		}
		if len(chunk.Candidates) > 0 && chunk.Candidates[0] != nil {
			if candidate := chunk.Candidates[0]; candidate.FinishReason != "" {
				last = *candidate
			}
			parts = append(parts, cmp.Or(chunk.Candidates[0].Content, &genai.Content{}).Parts...)
		}
	}
	switch last.FinishReason {
	case "":
		return answer, errBrokeOff
	case genai.FinishReasonStop:
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		answer.cutOff = true
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonMalformedResponse, genai.FinishReasonUnexpectedToolCall, genai.FinishReasonTooManyToolCalls, genai.FinishReasonOther:
		return answer, &serverError{body: "the model's reply ended with " + string(last.FinishReason)}
	default:
		answer.refusal = strings.TrimSpace(string(last.FinishReason) + " " + last.FinishMessage)
	}
	// A stream may close with an empty text. With or without a signature, that would go back as a part with no data.
	parts = slices.DeleteFunc(parts, func(part *genai.Part) bool {
		return part == nil || reflect.DeepEqual(*part, genai.Part{Thought: part.Thought, ThoughtSignature: part.ThoughtSignature})
	})
	for _, part := range parts {
		if made := part.FunctionCall; made != nil {
			args, _ := json.Marshal(made.Args) // They came as JSON.
			answer.calls = append(answer.calls, call{made.ID, made.Name, string(args)})
		} else if !part.Thought {
			answer.text += part.Text
		}
	}
	answer.keep = func() { h.contents = append(h.contents, genai.NewContentFromParts(parts, genai.RoleModel)) }
	return answer, nil
}
