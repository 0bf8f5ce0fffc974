package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var googleName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$`)

// googleRequest follows the reference "Generating content". It knows only the camelCase spelling of fields.
type googleRequest struct {
	Contents          []googleContent
	SystemInstruction googleContent
	Tools             []struct {
		FunctionDeclarations []struct {
			Name                 string
			Parameters           *schema
			ParametersJSONSchema *schema
		}
	}
	GenerationConfig struct {
		MaxOutputTokens *int
		ThinkingConfig  struct {
			IncludeThoughts bool
			ThinkingLevel   string
			ThinkingBudget  *int
		}
	}

	model   string
	streams bool
}

type googleContent struct {
	Role  string
	Parts []struct {
		Text                           *string
		Thought                        bool
		ThoughtSignature               string
		FunctionCall, FunctionResponse *googleFunction
		InlineData                     *struct{ MimeType, Data string }
	}
}

type googleFunction struct {
	ID, Name       string
	Args, Response json.RawMessage
}

func (c googleContent) split() (text string, calls, responses []*googleFunction) {
	for _, part := range c.Parts {
		switch {
		case part.FunctionCall != nil:
			calls = append(calls, part.FunctionCall)
		case part.FunctionResponse != nil:
			responses = append(responses, part.FunctionResponse)
		case part.Text != nil && !part.Thought:
			text += *part.Text
		}
	}
	return text, calls, responses
}

// text is the output or the error, if the response has only that, and otherwise its JSON.
func (f *googleFunction) text() string {
	var fields map[string]string
	if json.Unmarshal(f.Response, &fields) == nil && len(fields) == 1 {
		for _, text := range fields {
			return text
		}
	}
	return string(f.Response)
}

func (g *googleRequest) read(r *Request) error {
	err := json.Unmarshal(r.Body, g)
	g.streams = r.Stream
	r.Model, r.ReasoningEffort = g.model, strings.ToLower(g.GenerationConfig.ThinkingConfig.ThinkingLevel)
	for _, tool := range g.Tools {
		for _, function := range tool.FunctionDeclarations {
			r.Tools = append(r.Tools, function.Name)
		}
	}
	if text, _, _ := g.SystemInstruction.split(); text != "" {
		r.add("system", text)
	}
	for _, c := range g.Contents {
		text, _, responses := c.split()
		for _, response := range responses {
			r.add("tool", response.text())
		}
		if c.Role == "model" {
			r.addReply(text)
		} else if text != "" {
			r.add("user", text)
		}
	}
	return err
}

func (g *googleRequest) misfit(body []byte) *misfit {
	return shapes{
		"request":  "contents!:content systemInstruction:content tools:tool toolConfig generationConfig:config safetySettings cachedContent serviceTier store continuationToken",
		"content":  "role parts!:part",
		"part":     "text thought thoughtSignature functionCall:call functionResponse:response inlineData fileData partMetadata",
		"call":     "id name! args",
		"response": "id name! response! parts",
		"tool":     "functionDeclarations:function",
		"function": "name! description parameters:schema parametersJsonSchema response:schema responseJsonSchema",
		"config": `maxOutputTokens thinkingConfig:thinking temperature topP topK seed stopSequences candidateCount presencePenalty frequencyPenalty
responseMimeType responseSchema:schema responseJsonSchema responseModalities responseLogprobs logprobs mediaResolution`,
		"thinking": "includeThoughts thinkingLevel thinkingBudget",
		// This is a part of OpenAPI's schema, which lacks additionalProperties, $schema, $ref and const.
		"schema": `type=object|array|string|integer|number|boolean|null|OBJECT|ARRAY|STRING|INTEGER|NUMBER|BOOLEAN|NULL properties:*schema items:schema anyOf:schema
required description title default enum example format nullable pattern propertyOrdering minimum maximum minItems maxItems minLength maxLength minProperties maxProperties`,
	}.check(body, "request", "")
}

// check follows the pages "Thinking" and "Function calling".
func (g *googleRequest) check(model vendorModel, _ http.Header) *problem {
	thinking, limit := g.GenerationConfig.ThinkingConfig, g.GenerationConfig.MaxOutputTokens
	switch level := strings.ToLower(thinking.ThinkingLevel); {
	case !g.streams:
		return invalid("modeltest streams only with ?alt=sse")
	case limit != nil && (*limit < 1 || *limit > model.output):
		return invalid("maxOutputTokens is %d, but the supported range is from 1 (inclusive) to %d (exclusive).", *limit, model.output+1)
	case level != "" && thinking.ThinkingBudget != nil:
		return invalid("You can only set only one of thinking budget and thinking level.")
	case level != "" && model.efforts == "":
		return invalid("Thinking level is not supported for this model.")
	case level != "" && !among(level, model.efforts):
		return invalid("Thinking level %s is not supported for this model. Please retry with other thinking level.", strings.ToUpper(level))
	}
	seen := map[string]bool{}
	for _, tool := range g.Tools {
		for _, f := range tool.FunctionDeclarations {
			switch {
			case !googleName.MatchString(f.Name):
				return invalid("Invalid function name %q. Must start with a letter or an underscore.", f.Name)
			case seen[f.Name]:
				return invalid("Duplicate function declaration found: %s", f.Name)
			case f.Parameters != nil && f.ParametersJSONSchema != nil:
				return invalid("%s: parameters and parameters_json_schema are mutually exclusive.", f.Name)
			case f.Parameters.has((*schema).lacksItems):
				return invalid("%s.parameters: items: missing field.", f.Name)
			}
			seen[f.Name] = true
		}
	}
	return cmp.Or(g.checkContents(model), g.checkSignatures(model))
}

func (g *googleRequest) checkContents(model vendorModel) *problem {
	if len(g.Contents) == 0 {
		return invalid("GenerateContentRequest.contents: contents is not specified")
	}
	var waiting []*googleFunction
	for i, c := range g.Contents {
		text, calls, responses := c.split()
		switch {
		case c.Role != "" && !among(c.Role, "user model"):
			return invalid("Please use a valid role: user, model.")
		case len(c.Parts) == 0 || c.Role != "model" && text == "" && responses == nil:
			return invalid("GenerateContentRequest.contents[%d].parts: contents.parts must not be empty.", i)
		case calls != nil && (i == 0 || c.Role != "model"):
			return invalid("Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
		case responses != nil && waiting == nil:
			return invalid("Please ensure that function response turn comes immediately after a function call turn.")
		case len(responses) != len(waiting), calls != nil && i == len(g.Contents)-1:
			return invalid("Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.")
		case c.Role == "model" && i == len(g.Contents)-1 && model.has(noPrefill):
			return invalid("Requests ending with a model turn are not supported.")
		}
		for j, part := range c.Parts {
			if part.Text == nil && part.FunctionCall == nil && part.FunctionResponse == nil && part.InlineData == nil {
				return invalid("GenerateContentRequest.contents[%d].parts[%d].data: required oneof field 'data' must have one initialized field", i, j)
			}
		}
		for _, f := range waiting {
			at := slices.IndexFunc(responses, func(r *googleFunction) bool { return r.ID == f.ID && r.Name == f.Name })
			if at < 0 {
				return invalid("contents[%d]: no function response has the id and name of the call %s.", i, f.Name)
			}
			if !isObject(responses[at].Response) || given(f.Args) && !isObject(f.Args) {
				return invalid("Invalid value at 'contents[%d]': args and response are of type google.protobuf.Struct", i)
			}
		}
		waiting = calls
	}
	return nil
}

// checkSignatures follows the page "Thought signatures": since Gemini 3, the first call of each step in the current turn needs its own.
func (g *googleRequest) checkSignatures(model vendorModel) *problem {
	for i, c := range g.Contents {
		needed := model.efforts != "" && !slices.ContainsFunc(g.Contents[i:], func(later googleContent) bool {
			text, _, responses := later.split()
			return later.Role != "model" && text != "" && responses == nil
		})
		for _, part := range c.Parts {
			switch signature := part.ThoughtSignature; {
			case signature != "" && signed(signature) == nil && !among(signature, "skip_thought_signature_validator context_engineering_is_the_way_to_go"):
				return invalid("Corrupted thought signature.")
			case part.FunctionCall != nil && needed && signature == "":
				return invalid("Function call is missing a thought_signature in functionCall parts. Function call `%s`, position %d.", part.FunctionCall.Name, i+1)
			case part.FunctionCall != nil:
				needed = false
			}
		}
	}
	return nil
}
