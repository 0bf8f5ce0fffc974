package config

import (
	"fmt"
	"strings"
	"testing"

	"gh-factory/runtime/agent"
)

func TestWhichProvidersAreCalledWithWhichKey(t *testing.T) {
	env := map[string]string{"ANTHROPIC_API_KEY": "made-up", "GOOGLE_API_KEY": "made-up", "OPENAI_BASE_URL": "https://gateway.example"}
	const anthropic = "anthropic anthropic https://api.anthropic.com ANTHROPIC_API_KEY"
	for text, want := range map[string][]string{
		"":                         {anthropic, "google google https://generativelanguage.googleapis.com GOOGLE_API_KEY"},
		"providers: {Anthropic: }": {anthropic},
		"provider: {base_url: 'http://localhost:1'}":                                     {" openai http://localhost:1 "},
		"providers: {anthropic: {base_url: 'http://localhost:1'}}":                       {"anthropic anthropic http://localhost:1 "},
		"providers: {work: {type: anthropic, api_key_env: WORK}}":                        {"work anthropic https://api.anthropic.com WORK"},
		"providers: {a: {base_url: 'http://a'}}\nmodels: {reviewer: {provider: openai}}": {"a openai http://a "},
		"models: {reviewer: {provider: openai}}":                                         {anthropic, "openai openai https://gateway.example OPENAI_API_KEY", "google google https://generativelanguage.googleapis.com GOOGLE_API_KEY"},
	} {
		loaded := loadText(t, text)
		var got []string
		for _, p := range loaded.ProvidersFor(loaded.Models, func(name string) string { return env[name] }) {
			got = append(got, strings.Join([]string{p.Name, p.Type, p.BaseURL, p.APIKeyEnv}, " "))
		}
		same(t, got, want)
	}
}

func TestNamedEntriesMergeKeyByKey(t *testing.T) {
	loaded := mustLoad(t, Sources{user: []byte("providers: {b: {base_url: 'http://b', api: chat}}"), Inline: []byte("providers: {a: {type: google}, b: {api: responses}}")})
	same(t, loaded.Providers, map[string]*Provider{"a": {Type: "google"}, "b": {BaseURL: "http://b", API: "responses"}})
}

func TestProvidersAndServersAreRefusedWithTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"providers: {local: {api_key_env: KEY}}":                              "providers.local needs a base_url",
		"providers: {groq: {type: openai, api_key_env: KEY}}":                 "providers.groq needs a base_url",
		"providers: {'a b': {}}":                                              "a name under providers must be up to 24 letters",
		"providers: {local: {baseurl: x}}":                                    "the nearest known key is providers.local.base_url",
		"mcp: {servers: {a: {tools: x, roles: triage}}}":                      "needs either a command",
		"mcp: {servers: {a: {command: x}}}":                                   "needs tools and roles",
		"mcp: {servers: {a: {command: x, tools: x, roles: worker}}}":          "must be one of triage",
		"mcp: {servers: {a: {url: 'http://a', env: X, tools: x, roles: []}}}": "use token_env",
	} {
		if _, err := Load(Sources{Inline: []byte(text)}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
	for _, text := range []string{"providers: {openai: }", "mcp: {servers: {a: {command: x, tools: x, roles: triage}}}", "models: {allow_same_family: true}"} {
		if _, err := Load(Sources{Repository: []byte(text)}); !strings.Contains(fmt.Sprint(err), "a repository cannot set") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestOneFamilyReviewsItselfOnlyWhenItMust(t *testing.T) {
	claude := []agent.Model{{Name: "claude-opus-5-5", Provider: "a"}, {Name: "claude-sonnet-5-5", Provider: "a"}}
	models := loadText(t, "models: {allow_same_family: true}").Models
	for want, account := range map[string][]agent.Model{"claude-opus-5-5": claude, "gpt-6-sol": append(claude, agent.Model{Name: "gpt-6-sol", Provider: "o"})} {
		table, err := models.Resolve(account)
		if err != nil || table.Reviewer.Model != want || table.Workers.L3.Model != "claude-opus-5-5" {
			t.Errorf("%s reviews %s: %v", table.Reviewer.Model, table.Workers.L3.Model, err)
		}
	}
}

func TestAPriceIsFoundUnderAnyVendorsSpelling(t *testing.T) {
	own := Prices{"claude-sonnet-5.5": {Input: 7}, "cheap/claude-opus-5.5": {Input: 1}}
	for model, want := range map[string]float64{
		"claude-opus-5-5": 4, "anthropic/claude-opus-5.5": 4, "claude-haiku-4-5-20251001": 1, "claude-opus-5": 5, "claude-sonnet-5-5": 7, "claude-opus-9": 0, "gpt-5.5-pro": 0,
		"cheap/claude-opus-5.5": 1,
	} {
		if price, found := own.For(model); price.Input != want || found != (want > 0) {
			t.Errorf("%s costs %v", model, price)
		}
	}
}

func TestEachKindOfTokenHasItsPrice(t *testing.T) {
	million := func(n int64) *int64 { return new(n * 1e6) }
	usage := agent.Usage{InputTokens: million(7), CacheReadTokens: million(4), CacheWriteTokens: million(2), OutputTokens: million(1)}
	for price, want := range map[Price]float64{{4, 0.25, 20, nil}: 4 + 1 + 10 + 20, {4, 0.25, 20, new(8.0)}: 4 + 1 + 16 + 20, {4, 0.25, 20, new(0.0)}: 4 + 1 + 20} {
		if priced := price.Of(usage); *priced.USD() != want || !priced.Computed {
			t.Errorf("%v makes $%v", price, *priced.USD())
		}
	}
	if (Price{Input: 1}).Of(agent.Usage{ModelCalls: 1}).USD() != nil {
		t.Error("unknown tokens have a cost")
	}
}
