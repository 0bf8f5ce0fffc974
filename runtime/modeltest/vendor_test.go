package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// api is a good request on one route. Its body has places for the model, for tools and for what follows the prompt.
type api struct {
	vendor      Vendor
	path, model string
	// turn is a reply with one call, and the result. It takes the signature of a live reply.
	body, turn string
}

const (
	system     = `"You are the tester in gh-factory."`
	parameters = `{"type":"object","properties":{"path":{"type":"string"}}}`
	chatBody   = `{"model":"MODEL","stream":true,"stream_options":{"include_usage":true},"reasoning_effort":"low",
"tools":[{"type":"function","function":{"name":"view","parameters":` + parameters + `}}],
"messages":[{"role":"developer","content":` + system + `},{"role":"user","content":"Go."}TURN]}`
	chatCall      = `"tool_calls":[{"id":"c1","type":"function","function":{"name":"view","arguments":"{}"}}]}`
	chatResult    = `,{"role":"tool","tool_call_id":"c1","content":"seen"}`
	responsesBody = `{"model":"MODEL","stream":true,"store":false,"reasoning":{"effort":"low"},"instructions":` + system + `,
"tools":[{"type":"function","name":"view","parameters":` + parameters + `}],"input":[{"role":"user","content":"Go."}TURN]}`
	reasoningItem = `,{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"SIGNATURE"}`
	callItem      = `,{"type":"function_call","id":"fc_1_after_rs_1","call_id":"c1","name":"view","arguments":"{}"}`
	outputItem    = `,{"type":"function_call_output","call_id":"c1","output":"seen"}`
	thinkingBlock = `{"type":"thinking","thinking":"","signature":"SIGNATURE"},`
	claudeTurn    = `,{"role":"assistant","content":[` + thinkingBlock + `{"type":"tool_use","id":"c1","name":"view","input":{}}]},
{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"seen"}]}`
)

func apis() map[string]api {
	return map[string]api{
		"anthropic": {Anthropic, "/v1/messages", "claude-opus-5-5", `{"model":"MODEL","stream":true,"max_tokens":4096,"output_config":{"effort":"low"},
"cache_control":{"type":"ephemeral"},"system":` + system + `,"tools":[{"name":"view","input_schema":` + parameters + `}],
"messages":[{"role":"user","content":"Go."}TURN]}`, claudeTurn},
		"responses":  {OpenAI, "/responses", "gpt-6.1-sol", responsesBody, reasoningItem + callItem + outputItem},
		"azure":      {Azure, "/openai/v1/responses", "mine", responsesBody, reasoningItem + callItem + outputItem},
		"chat":       {OpenAI, "/chat/completions", "gpt-5", chatBody, `,{"role":"assistant",` + chatCall + chatResult},
		"azure chat": {Azure, "/openai/v1/chat/completions", "mine", chatBody, `,{"role":"assistant",` + chatCall + chatResult},
		"openrouter": {OpenRouter, "/chat/completions", "anthropic/claude-opus-5.5", chatBody,
			`,{"role":"assistant","reasoning_details":[{"type":"reasoning.text","text":"` + thought + `","signature":"SIGNATURE"}],` + chatCall + chatResult},
		"google": {Google, "/v1beta/models/MODEL:streamGenerateContent?alt=sse", "gemini-4-argon", `{"generationConfig":{"thinkingConfig":{"thinkingLevel":"LOW"}},
"systemInstruction":{"parts":[{"text":` + system + `}]},"tools":[{"functionDeclarations":[{"name":"view","parameters":` + parameters + `}]}],
"contents":[{"role":"user","parts":[{"text":"Go."}]}TURN]}`, `,{"role":"model","parts":[{"functionCall":{"id":"c1","name":"view"},"thoughtSignature":"SIGNATURE"}]},
{"role":"user","parts":[{"functionResponse":{"id":"c1","name":"view","response":{"output":"seen"}}}]}`},
	}
}

// send returns the status, the headers, the body and any error as one text.
func send(s *Server, v Vendor, method, path, key, body string) string {
	request, _ := http.NewRequest(method, s.VendorURL(v)+path, strings.NewReader(body))
	if header, own := map[Vendor]string{Anthropic: "x-api-key", Azure: "api-key", Google: "x-goog-api-key"}[v]; own {
		request.Header.Set(header, key)
	} else {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	request.Header.Set("anthropic-version", "2023-06-01")
	request.Header.Set("anthropic-beta", bindingBeta)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", response.Header, string(text), err)
}

// post sends the request with each old text replaced by its new one.
func (a api) post(s *Server, turn string, oldNew ...string) string {
	path, body := a.path, strings.Replace(a.body, "TURN", turn, 1)
	for pair := range slices.Chunk(slices.Concat(oldNew, []string{"MODEL", a.model}), 2) {
		path, body = strings.Replace(path, pair[0], pair[1], 1), strings.Replace(body, pair[0], pair[1], 1)
	}
	return send(s, a.vendor, http.MethodPost, path, VendorKey(a.vendor), body)
}

func signatureIn(reply string) (signature string) {
	for _, match := range regexp.MustCompile(`"(?:signature|encrypted_content|thoughtSignature)":"([^"]+)"`).FindAllStringSubmatch(reply, -1) {
		signature = match[1]
	}
	return signature
}

func expect(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in %s", want, got)
		}
	}
}

func TestEachAPIFollowsTheScript(t *testing.T) {
	chatUsage := `"prompt_tokens":1000,"prompt_tokens_details":{"cache_write_tokens":0,"cached_tokens":400}`
	for name, want := range map[string]struct{ wait, broken, usage, cut, refused, quota, tooLong, unknown string }{
		"anthropic":  {"Retry-After:[3]", "overloaded_error", `"input_tokens":600,"output_tokens":100`, `"max_tokens"`, `"stop_reason":"refusal"`, "credit balance", "prompt is too long", "not_found_error"},
		"responses":  {"Retry-After:[3]", "response.failed", `"reasoning_tokens":20`, "response.incomplete", "refusal.delta", "insufficient_quota", "context_length_exceeded", "model_not_found"},
		"azure":      {"Retry-After:[3]", "response.failed", `"input_tokens":1000`, "max_output_tokens", "content_filter", "insufficient_quota", "context_length_exceeded", "DeploymentNotFound"},
		"chat":       {"Retry-After:[3]", "server_error", chatUsage, `"length"`, refusalText, "insufficient_quota", "context_length_exceeded", "model_not_found"},
		"azure chat": {"Retry-After:[3]", "server_error", chatUsage, `"length"`, `"content_filter"`, "insufficient_quota", "context_length_exceeded", "DeploymentNotFound"},
		"openrouter": {"Retry-After:[3]", `"finish_reason":"error"`, `"cost":0.01`, `"length"`, `"content_filter"`, `"code":402`, "maximum context length", "not a valid model"},
		"google":     {`"retryDelay":"3s"`, "UNAVAILABLE", `"candidatesTokenCount":80`, "MAX_TOKENS", "SAFETY", "PerDay", "input token count", "NOT_FOUND"},
	} {
		t.Run(name, func(t *testing.T) {
			a, s := apis()[name], serve(t, `
tester:
  - [status: {code: 429, retry_after: 3, times: 1}, broken: {}, dropped: {}, view: {path: a}, say: {text: Done.}]
  - [cut: {}]
  - [refuse: {}]
  - [status: {kind: quota}]
`)
			expect(t, a.post(s, ""), "429 ", want.wait)
			expect(t, a.post(s, ""), "200 ", want.broken)
			expect(t, a.post(s, ""), "unexpected EOF")
			first := a.post(s, "")
			expect(t, first, `"name":"view"`, want.usage)
			expect(t, a.post(s, a.turn, "SIGNATURE", signatureIn(first), `"rs_1"`, `"rs_4"`, "after_rs_1", "after_rs_4"), "Done.")
			got := s.Requests()[4]
			history := []Message{{"system", strings.Trim(system, `"`)}, {"user", "Go."}, {"assistant", ""}, {"tool", "seen"}}
			if got.Vendor != a.vendor || got.Model != a.model || got.ReasoningEffort != "low" || !slices.Equal(got.Tools, []string{"view"}) || !slices.Equal(got.Messages, history) {
				t.Errorf("the request was read as %+v", got)
			}
			for _, text := range []string{want.cut, want.refused, want.quota} {
				expect(t, a.post(s, ""), text)
			}
			expect(t, a.post(s, "", "MODEL", "missing"), want.unknown)
			expect(t, send(s, a.vendor, http.MethodPost, a.path, "wrong", "{}"), map[bool]string{true: "API_KEY_INVALID", false: "401 "}[a.vendor == Google])
			s.SetQuirks(Quirks{ContextBytes: 10})
			expect(t, a.post(s, ""), want.tooLong)
			if rejections := s.Rejections(); rejections != nil {
				t.Errorf("rejected: %q", rejections)
			}
		})
	}
}

func TestRules(t *testing.T) {
	const stream, cached = `"stream":true`, `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`
	with := func(fields string) string { return stream + "," + fields }
	// Each row is what the refusal says, or nothing if the request is good, and then pairs of old and new text.
	for name, rows := range map[string][][]string{
		"anthropic": {
			{"Extra inputs", stream, with(`"reasoning_effort":"low"`)},
			{"max_tokens: Field required", `"max_tokens":4096,`, ""},
			{"system: Input", system, "null"},
			{"maximum allowed", "4096", "128001"},
			{"thinking.type.disabled", stream, with(`"thinking":{"type":"disabled"}`)},
			{"", "MODEL", "claude-opus-5", stream, with(`"thinking":{"type":"disabled"}`)},
			{"thinking is off", "MODEL", "claude-opus-5", stream, with(`"thinking":{"type":"disabled"}`), "low", "max"},
			{"budget_tokens", "MODEL", "claude-opus-4-5", stream, with(`"thinking":{"type":"enabled","budget_tokens":4096}`)},
			{"Expected `thinking`", "MODEL", "claude-opus-4-5", stream, with(`"thinking":{"type":"enabled","budget_tokens":1024}`), thinkingBlock, ""},
			{"effort parameter", "MODEL", "claude-haiku-4-5"},
			{"effort level", "MODEL", "claude-sonnet-4-6", "low", "xhigh"},
			{"temperature", stream, with(`"temperature":0`)},
			{"tool_choice", stream, with(`"tool_choice":{"type":"any"}`)},
			{"match pattern", "view", "a.b"},
			{"schema is invalid", `"properties"`, `"required":null,"properties"`},
			{"additionalProperties", `"input_schema"`, `"strict":true,"input_schema"`},
			{"maximum of 4", `"Go."`, "[" + strings.Repeat(cached+",", 3) + cached + "]"},
			{"ttl='1h'", `"ephemeral"`, `"ephemeral","ttl":"1h"`, `"Go."`, "[" + cached + "]"},
			{"non-empty", "Go.", " "},
			{"role 'system'", `"user"`, `"system"`},
			{"without `tool_result`", `{"type":"tool_result"`, cached + `,{"type":"tool_result"`},
			{"unexpected `tool_use_id`", `"tool_use_id":"c1"`, `"tool_use_id":"c2"`},
			{"dictionary", `"input":{}`, `"input":"{}"`},
			{"is_error", `"seen"`, `"","is_error":true`},
			{"prefill", `"seen"}]}`, `"seen"}]},{"role":"assistant","content":"I"}`},
			{"thinking: Field required", `"thinking":"",`, ""},
			{"cannot be modified", `"thinking":""`, `"thinking":"x"`},
			{"Invalid `signature`", "SIGNATURE", "x"},
			{"different conversation", "Go.", "Stop."},
			{"different conversation", `"path"`, `"file"`},
			{"", "Go.", "Stop.", "MODEL", "claude-sonnet-5"},
			{"", "Go.", "Stop.", thinkingBlock, ""},
			{"", "Go.", "Stop.", stream, with(`"thinking":{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`)},
			{"", `"Go."`, `[{"type":"text","text":"Go.","cache_control":{"type":"ephemeral"}}]`},
			{"", stream, `"stream":false`},
		},
		"responses": {
			{"Unknown parameter: 'max_tokens'", stream, with(`"max_tokens":99`)},
			{"stream_options.include_usage", stream, with(`"stream_options":{"include_usage":true}`)},
			{"below minimum", stream, with(`"max_output_tokens":1`)},
			{"too long", stream, with(`"prompt_cache_key":"` + strings.Repeat("k", 65) + `"`)},
			{"does not support 'none'", "low", "none"},
			{"'reasoning.effort' is not supported", "MODEL", "gpt-4.1"},
			{"temperature", stream, with(`"temperature":0`)},
			{"tools[0].name", "view", "a.b"},
			{"missing items", `"string"`, `"array"`},
			{"additionalProperties", `"parameters"`, `"strict":true,"parameters"`},
			{"every key", `"parameters":{`, `"strict":true,"parameters":{"additionalProperties":false,`},
			{"input[0].content[0].type", `"Go."`, `[{"type":"text","text":"Go."}]`},
			{"", `"content":"Go."`, `"type":"message","content":[{"type":"input_text","text":"Go."}]`},
			{"input[1].summary", `"summary":[],`, ""},
			{"not persisted", "SIGNATURE", ""},
			{"could not be verified", "SIGNATURE", "x"},
			{"required 'reasoning' item", reasoningItem, ""},
			{"", reasoningItem, "", `"id":"fc_1_after_rs_1",`, ""},
			{"following item", callItem + outputItem, ""},
			{"Duplicate", callItem, callItem + callItem},
			{"No tool output", outputItem, ""},
			{"No tool call", reasoningItem + callItem, ""},
			{"input[3].output", `,"output":"seen"`, ""},
			{"", stream, `"stream":false`},
		},
		"chat": {
			{"Unknown parameter", stream, with(`"reasoning":{}`)},
			{"max_completion_tokens", stream, with(`"max_tokens":99`)},
			{"at most 128000", stream, with(`"max_completion_tokens":128001`)},
			{"stream_options", stream, `"stream":false`},
			{"use /v1/responses", "MODEL", "gpt-6-sol"},
			{"", "MODEL", "gpt-6-sol", `"low"`, `"none"`},
			{"got null", chatCall, `"content":null}`},
			{"empty array", chatCall, `"tool_calls":[]}`},
			{"did not have response", chatResult, ""},
			{"must be a response", chatResult, chatResult + chatResult},
		},
		"openrouter": {
			{"", stream, with(`"max_tokens":99,"anything":1`)},
			{"mandatory", `"low"`, `"none"`},
			{"Only one", stream, with(`"reasoning":{"max_tokens":2000}`)},
			{"unmodified", "reasoning_details", "other"},
			{"unmodified", thought, "Something else."},
		},
		"google": {
			{"Unknown name", `"properties"`, `"additionalProperties":false,"properties"`},
			{"", `"parameters":{`, `"parametersJsonSchema":{"additionalProperties":false,`},
			{"Invalid value", `"string"`, `["string","null"]`},
			{"missing field", `"string"`, `"array"`},
			{"function name", "view", "1st"},
			{"MINIMAL is not supported", "LOW", "minimal"},
			{"level is not supported", "MODEL", "gemini-2.5-pro"},
			{"only one", `"LOW"`, `"LOW","thinkingBudget":1`},
			{"supported range", `"thinkingConfig"`, `"maxOutputTokens":0,"thinkingConfig"`},
			{"valid role", `"model"`, `"assistant"`},
			{"must not be empty", "Go.", ""},
			{"oneof", `{"functionCall"`, `{},{"functionCall"`},
			{"number of function response", `{"functionCall"`, `{"functionCall":{"name":"view"}},{"functionCall"`},
			{"id and name", `"id":"c1",`, ""},
			{"Struct", `{"output":"seen"}`, `"seen"`},
			{"missing a thought_signature", "SIGNATURE", ""},
			{"Corrupted", "SIGNATURE", "x"},
		},
	} {
		a, s := apis()[name], serve(t, "tester: [view: {path: a}]")
		signature := signatureIn(a.post(s, ""))
		for _, row := range append(rows, []string{""}) {
			t.Run(name+"/"+cmp.Or(row[0], "good"), func(t *testing.T) {
				before := len(s.Rejections())
				got := a.post(s, a.turn, slices.Concat(row[1:], []string{"SIGNATURE", signature})...)
				if rejected := len(s.Rejections()) > before; rejected != (row[0] != "") || rejected == strings.HasPrefix(got, "200 ") {
					t.Errorf("rejected is %t for %s", rejected, got)
				}
				expect(t, got, row[0])
			})
		}
	}
}

func TestThinkingIsBoundToEarlierResults(t *testing.T) {
	a, s := apis()["anthropic"], serve(t, "tester: [view: {path: a}]")
	var turns string
	var thinking []string
	for _, id := range []string{"c1", "c2", "c3"} {
		signature := signatureIn(a.post(s, turns))
		turns += strings.NewReplacer("SIGNATURE", signature, "c1", id).Replace(claudeTurn)
		thinking = append(thinking, strings.Replace(thinkingBlock, "SIGNATURE", signature, 1))
	}
	expect(t, a.post(s, turns, "seen", "shortened"), "messages.3.content.0", "different conversation")
	expect(t, a.post(s, turns, "seen", "shortened", thinking[1], "", thinking[2], ""), "message_stop")
	expect(t, a.post(s, turns, thinking[0], ""), "message_stop")
	expect(t, a.post(s, turns, thinking[1], ""), "messages.5.content.0", "different conversation")
}

func TestLists(t *testing.T) {
	s := serve(t, "tester: [say: {text: a}]")
	for _, row := range []struct {
		vendor     Vendor
		path, want string
	}{
		{Anthropic, "/v1/models?limit=1", `"has_more":true,"last_id":"claude-fable-5-2"`},
		{Anthropic, "/v1/models?after_id=claude-opus-4-6", `"has_more":false`},
		{Google, "/v1beta/models?pageSize=1", `"nextPageToken":"gemini-embedding-001"`},
		{Google, "/v1beta/models?pageToken=gemini-4-hydrogen", "models/gemini-4-neon"},
		{OpenAI, "/models", "text-embedding-3-small"},
		{OpenRouter, "/models", "supported_parameters"},
	} {
		expect(t, send(s, row.vendor, http.MethodGet, row.path, VendorKey(row.vendor), ""), row.want)
	}
}

func TestFaultsOnTheLenientRoute(t *testing.T) {
	s := serve(t, "tester: [broken: {}, dropped: {}, refuse: {}]")
	// With no vendor's name, the base URL is the root and a slash.
	a := api{path: "v1/chat/completions", body: chatBody}
	for _, want := range []string{"server_error", "unexpected EOF", "content_filter"} {
		expect(t, a.post(s, ""), want)
	}
	s.SetQuirks(Quirks{ContextBytes: 10})
	expect(t, a.post(s, ""), "exceed_context_size_error")
}
