package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

const refusalText = "I'm sorry, but I can't help with that."

var (
	openAIName = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	pathIndex  = regexp.MustCompile(`\.(\d+)`)
)

// openAIVendor follows the API reference and the page "Error codes".
func openAIVendor() *vendor {
	return &vendor{
		name: OpenAI, root: "/openai/v1", keyHeaders: []string{"Authorization"},
		models: openAIModels(), list: openAIList, errorBody: openAIError,
		wireAt: func(path string) wire {
			return map[string]wire{"/responses": &responsesRequest{}, "/chat/completions": &completionsRequest{}}[path]
		},
		noKey:    &problem{status: 401, message: "Missing bearer or basic authentication in header"},
		wrongKey: &problem{status: 401, code: "invalid_api_key", message: "Incorrect API key provided."},
		tooLong:  invalid("Input tokens exceed the configured limit of 922000 tokens. Please reduce the length of the messages.").about("messages", "context_length_exceeded"),
		filtered: invalid("Invalid prompt: your prompt was flagged as potentially violating our usage policy.").about("", "invalid_prompt"),
		misfit: func(m misfit) *problem {
			path := pathIndex.ReplaceAllString(m.path, "[$1]")
			return invalid("%s: '%s'.", [...]string{"Unknown parameter", "Missing required parameter", "Invalid value"}[m.flaw], path).
				about(path, [...]string{"unknown_parameter", "missing_required_parameter", "invalid_value"}[m.flaw])
		},
		unknownModel: func(name string) *problem {
			return &problem{status: 404, code: "model_not_found", message: fmt.Sprintf("The model `%s` does not exist or you do not have access to it.", name)}
		},
		quota: func(int) *problem {
			return &problem{status: 429, code: "insufficient_quota", message: "You exceeded your current quota, please check your plan and billing details."}
		},
	}
}

// azureVendor follows the pages "Azure OpenAI v1 API" and "Content filtering". Its list has base models, not deployments.
func azureVendor() *vendor {
	v := openAIVendor()
	v.name, v.root, v.keyHeaders = Azure, "/azure/openai/v1", []string{"Api-Key", "Authorization"}
	v.wrongKey = &problem{status: 401, code: "401", message: "Access denied due to invalid subscription key or wrong API endpoint."}
	v.noKey = v.wrongKey
	v.filtered = invalid("The response was filtered due to the prompt triggering Azure OpenAI's content management policy.").about("prompt", "content_filter")
	v.unknownModel = func(string) *problem {
		return &problem{status: 404, code: "DeploymentNotFound", message: "The API deployment for this resource does not exist."}
	}
	return v
}

func openAIError(p *problem) object {
	body := object{"message": p.message, "type": "invalid_request_error", "param": nil, "code": nil}
	if p.code != "" {
		body["code"] = p.code
	}
	if p.param != "" {
		body["param"] = p.param
	}
	switch {
	case p.code == "insufficient_quota":
		body["type"] = p.code
	case p.code == "content_filter":
		body["innererror"] = object{"code": "ResponsibleAIPolicyViolation", "content_filter_result": filterResults(true)}
	case p.status == http.StatusTooManyRequests:
		body["type"], body["code"] = "tokens", "rate_limit_exceeded"
	case p.status >= 500:
		body["type"] = "server_error"
	}
	return object{"error": body}
}

func serverError() *problem {
	return &problem{status: 500, code: "server_error", message: "The server had an error while processing your request."}
}

func filterResults(filtered bool) object {
	return object{"violence": object{"filtered": filtered, "severity": map[bool]string{false: "safe", true: "high"}[filtered]}}
}

func openAIList(*http.Request) object {
	var list []object
	for _, m := range openAIModels() {
		list = append(list, object{"id": m.id, "object": "model", "created": 0, "owned_by": "system", "shutdown_date": nil})
	}
	return object{"object": "list", "data": list}
}

// reasons reports whether a model of OpenAI's or OpenRouter's reasons at this effort.
func (m vendorModel) reasons(effort string) bool {
	return m.efforts != "" && effort != "none" && (effort != "" || m.has(thinksUnasked))
}

// checkReasoning follows the page "Reasoning models" and each model's own.
func (m vendorModel) checkReasoning(param, effort string, temperature *float64) *problem {
	switch {
	case effort != "" && m.efforts == "":
		return invalid("Unsupported parameter: '%s' is not supported with this model.", param).about(param, "unsupported_parameter")
	case effort != "" && !among(effort, m.efforts):
		return invalid("Unsupported value: '%s' does not support '%s' with this model. Supported values are: '%s'.",
			param, effort, strings.ReplaceAll(m.efforts, " ", "', '")).about(param, "unsupported_value")
	case m.reasons(effort) && temperature != nil && *temperature != 1:
		return invalid("Unsupported parameter: 'temperature' is not supported with this model.").about("temperature", "unsupported_parameter")
	}
	return nil
}

type openAIFunction struct {
	Name       string
	Parameters json.RawMessage
	Strict     bool
}

// check follows the pages "Function calling" and "Structured model outputs".
func (f openAIFunction) check(param string, longestName int) *problem {
	if !openAIName.MatchString(f.Name) || len(f.Name) > longestName {
		return invalid("Invalid '%s.name': expected at most %d characters that match the pattern '%s'.", param, longestName, openAIName).about(param+".name", "invalid_value")
	}
	var reason string
	switch input := readSchema(f.Parameters); {
	case !given(f.Parameters) || string(f.Parameters) == "{}":
		return nil
	case input == nil:
		reason = "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level"
	case input.has((*schema).malformed):
		reason = "None is not of type 'array'"
	case input.has((*schema).lacksItems):
		reason = "array schema missing items"
	case f.Strict && input.has((*schema).open):
		reason = "'additionalProperties' is required to be supplied and to be false"
	case f.Strict && input.has((*schema).hasOptional):
		reason = "'required' is required to be supplied and to be an array including every key in properties"
	default:
		return nil
	}
	return invalid("Invalid schema for function '%s': %s.", f.Name, reason).about(param+".parameters", "invalid_function_parameters")
}

// openAIUsage is given the words for input and output, which differ between the two APIs.
func openAIUsage(input, output string, reasons bool) object {
	reasoning := 0
	if reasons {
		reasoning = ReasoningTokens
	}
	return object{
		input + "_tokens": InputTokens, input + "_tokens_details": object{"cached_tokens": CacheReadTokens, "cache_write_tokens": 0},
		output + "_tokens": OutputTokens, output + "_tokens_details": object{"reasoning_tokens": reasoning}, "total_tokens": InputTokens + OutputTokens,
	}
}

// plainRole knows a developer's message as the system's.
func plainRole(role string) string {
	return cmp.Or(map[string]string{"developer": "system"}[role], role)
}
