package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// googleVendor follows the Gemini API's "Troubleshooting guide" and Google's "API errors".
func googleVendor() *vendor {
	return &vendor{
		name: Google, root: "/google/v1beta", keyHeaders: []string{"X-Goog-Api-Key"},
		models: googleModels(), list: googleList, errorBody: googleError,
		wireAt: func(path string) wire {
			if name, found := strings.CutSuffix(path, ":streamGenerateContent"); found && strings.HasPrefix(name, "/models/") {
				return &googleRequest{model: strings.TrimPrefix(name, "/models/")}
			}
			return nil
		},
		noKey:    &problem{status: 403, message: "Method doesn't allow unregistered callers. Please use API Key or other form of API consumer identity to call this API."},
		wrongKey: invalid("API key not valid. Please pass a valid API key.").about("", "API_KEY_INVALID"),
		tooLong:  invalid("The input token count (1048900) exceeds the maximum number of tokens allowed (1048576)."),
		misfit: func(m misfit) *problem {
			return invalid([...]string{"Invalid JSON payload received. Unknown name %q: Cannot find field.", "%s must be specified.", "Invalid value at '%s'"}[m.flaw], m.path)
		},
		unknownModel: func(name string) *problem {
			return &problem{status: 404, message: fmt.Sprintf("models/%s is not found for API version v1beta, or is not supported for generateContent.", name)}
		},
		quota: func(int) *problem {
			return &problem{status: 429, code: "PerDay", message: "You exceeded your current quota, please check your plan and billing details."}
		},
	}
}

func googleError(p *problem) object {
	const rpc = "type.googleapis.com/google.rpc."
	status := map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
		429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
	}[p.status]
	body := object{"code": p.status, "message": p.message, "status": cmp.Or(status, "UNKNOWN")}
	var details []object
	if p.status == http.StatusTooManyRequests {
		// Only the quota's name tells a spent day from a busy minute.
		details = append(details, object{"@type": rpc + "QuotaFailure", "violations": []object{{"quotaId": "GenerateRequests" + cmp.Or(p.code, "PerMinute") + "PerProjectPerModel"}}})
	} else if p.code != "" {
		details = append(details, object{"@type": rpc + "ErrorInfo", "reason": p.code, "domain": "googleapis.com"})
	}
	if p.retryAfter != "" {
		details = append(details, object{"@type": rpc + "RetryInfo", "retryDelay": p.retryAfter + "s"})
	}
	if details != nil {
		body["details"] = details
	}
	return object{"error": body}
}

func googleList(r *http.Request) object {
	models, more := page(googleModels(), r.URL.Query().Get("pageToken"), r.URL.Query().Get("pageSize"))
	var list []object
	for _, m := range models {
		methods := []string{"generateContent", "countTokens"}
		if m.output == 0 {
			methods = []string{"embedContent"}
		}
		list = append(list, object{
			"name": "models/" + m.id, "displayName": m.id, "inputTokenLimit": m.input, "outputTokenLimit": max(m.output, 1),
			"supportedGenerationMethods": methods, "thinking": m.output > 0,
		})
	}
	if more {
		return object{"models": list, "nextPageToken": models[len(models)-1].id}
	}
	return object{"models": list}
}

// answer follows the reference "Generating content" and the page "Thought signatures". A call is never split or cut.
func (g *googleRequest) answer(out *stream, p reply, model vendorModel) {
	out.newline = "\r\n"
	// Each chunk has the counts so far.
	usage := object{"promptTokenCount": InputTokens, "totalTokenCount": InputTokens}
	chunk := func(candidate object) {
		out.data(object{"candidates": []object{candidate}, "usageMetadata": usage, "modelVersion": model.id, "responseId": fmt.Sprint(p.id)})
	}
	holding := func(part object) object { return object{"content": object{"role": "model", "parts": []object{part}}} }
	if g.GenerationConfig.ThinkingConfig.IncludeThoughts {
		chunk(holding(object{"text": thought, "thought": true}))
	}
	text, calls := p.text(), p.calls()
	if p.step.Tool == cutStep {
		text, calls = "It goes on and", nil
	}
	for word := range out.words(text) {
		if word != "" {
			chunk(holding(object{"text": word}))
		}
	}
	if out.interrupted() {
		out.data(googleError(&problem{status: 503, message: "The model is overloaded. Please try again later."}))
		return
	}
	// The signature is on the first call, or else on an empty text at the end.
	signature, last := sign(digest(p.id)), object{"text": ""}
	if calls == nil {
		last["thoughtSignature"] = signature
	}
	for i, c := range calls {
		function := object{"name": c.name, "args": json.RawMessage(c.args)}
		if model.efforts != "" {
			function["id"] = c.id
		}
		part := object{"functionCall": function}
		if i == 0 {
			part["thoughtSignature"] = signature
		}
		chunk(holding(part))
	}
	end := holding(last)
	if p.step.Tool == refuseStep {
		end = object{"safetyRatings": []object{{"category": "HARM_CATEGORY_DANGEROUS_CONTENT", "probability": "HIGH", "blocked": true}}}
	}
	end["finishReason"] = p.ending("STOP", "STOP", "MAX_TOKENS", "SAFETY")
	usage["cachedContentTokenCount"], usage["thoughtsTokenCount"] = CacheReadTokens, ReasoningTokens
	usage["candidatesTokenCount"], usage["totalTokenCount"] = OutputTokens-ReasoningTokens, InputTokens+OutputTokens
	chunk(end)
}
