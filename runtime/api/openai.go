package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

// openAI serves OpenAI, Azure, and servers that copy their API. The SDK's client would also read the environment, so only its services are used.
type openAI struct {
	options []option.RequestOption
	api     string
	azure   bool
}

func newOpenAI(p Provider, client *http.Client) openAI {
	o, address := openAI{azure: p.Type == "azure"}, strings.TrimRight(p.BaseURL, "/")
	if o.azure && !p.Default || strings.HasSuffix("."+hostOf(address), ".api.openai.com") {
		o.api = Responses
	} else if p.Default {
		o.api = Chat
	}
	key := option.WithAPIKey(p.APIKey)
	if o.azure {
		// Its v1 API takes a deployment's name as the model, so any longer address of the resource serves.
		if i := strings.LastIndex(address+"/", "/openai/"); i > len("https://") {
			address = address[:i]
		}
		address, key = address+"/openai/v1", option.WithHeader("api-key", p.APIKey)
	}
	o.api, o.options = cmp.Or(p.API, o.api), []option.RequestOption{option.WithBaseURL(address), option.WithHTTPClient(client), option.WithMaxRetries(0)}
	if p.APIKey != "" {
		o.options = append(o.options, key)
	}
	return o
}

func (o openAI) open(s setup) history {
	if o.api == Responses || o.api == "" && s.model.ofOpenAI {
		return openResponses(s, o.options)
	}
	return openChat(s, o.options)
}

// listExtras are what OpenRouter, vLLM and llama.cpp add to a model's entry.
type listExtras struct {
	Parameters    []string `json:"supported_parameters"`
	ContextLength int64    `json:"context_length"`
	MaxModelLen   int64    `json:"max_model_len"`
	Meta          struct {
		Context int64 `json:"n_ctx"`
	} `json:"meta"`
}

func (o openAI) list(ctx context.Context) (models []model, _ error) {
	if o.azure {
		return nil, nil // Its list is of what could be deployed, not of what is.
	}
	service := openai.NewModelService(o.options...)
	page, err := service.List(ctx)
	if err != nil {
		return nil, err
	}
	for _, entry := range page.Data {
		var extras listExtras
		_ = json.Unmarshal([]byte(entry.RawJSON()), &extras) // One of another shape stays unknown.
		m := model{name: entry.ID, efforts: anyEffort(), contextTokens: cmp.Or(extras.ContextLength, extras.MaxModelLen, extras.Meta.Context)}
		m.byNameOnly = notForChat().MatchString(m.name) || otherOfOpenAI(m.name)
		m.parallelOnRequest = entry.OwnedBy == "llamacpp"
		if extras.Parameters != nil {
			m.byNameOnly = m.byNameOnly || !slices.Contains(extras.Parameters, "tools")
			m.cachesOnRequest = strings.HasPrefix(m.name, "anthropic/")
			if !slices.Contains(extras.Parameters, "reasoning") {
				m.efforts = nil
			}
		}
		models = append(models, m)
	}
	if !slices.ContainsFunc(page.Data, func(entry openai.Model) bool { return entry.OwnedBy == "system" }) {
		return models, nil
	}
	for i, m := range models {
		// By its name, o3 would pass for another family than gpt.
		models[i].ofOpenAI, models[i].byNameOnly = true, m.byNameOnly || !strings.HasPrefix(m.name, "gpt-")
	}
	return models, nil
}

// otherOfOpenAI tells the same of a gateway's list, which has the vendor first.
func otherOfOpenAI(name string) bool {
	return strings.HasPrefix(name, "openai/") && !strings.HasPrefix(name, "openai/gpt-")
}

// streamError is the error that ended a stream, or errBrokeOff if nothing did and the reply has no end.
func streamError(err error, ended bool) error {
	if inStream, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return &serverError{body: string(inStream.Event.Data)}
	} else if err == nil && !ended {
		return errBrokeOff
	}
	return err
}
