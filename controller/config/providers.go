package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Provider is the user's own model server.
type Provider struct {
	// Type is openai, azure, anthropic or google.
	Type    string `yaml:"type" json:"type"`
	BaseURL string `yaml:"base_url" json:"base_url"`
	// APIKeyEnv names the variable that holds the key. It is empty for a server that needs none.
	APIKeyEnv string `yaml:"api_key_env,omitempty" json:"api_key_env,omitempty"`
	// API is responses or chat, and ContextTokens the size of the models' context. Only the runtime api reads them.
	API           string `yaml:"api,omitempty" json:"api,omitempty"`
	ContextTokens int64  `yaml:"context_tokens,omitempty" json:"context_tokens,omitempty"`
}

func (p *Provider) keys(section string) keyTable {
	return keyTable{
		bind(section+".type", &p.Type, oneOf("openai", "azure", "anthropic", "google")),
		bind(section+".base_url", &p.BaseURL, webAddress),
		bind(section+".api_key_env", &p.APIKeyEnv, variableName),
		bind(section+".api", &p.API, oneOf("responses", "chat")),
		bind(section+".context_tokens", &p.ContextTokens, count[int64]),
	}
}

// vendor is a provider that needs no configuration, with the variables that its own SDK reads.
type vendor struct {
	name string
	Provider
	// otherKeyEnv wins where it is set, as in the SDK.
	otherKeyEnv, baseURLEnv string
}

// vendors has OpenRouter after those whose models it also sells.
func vendors() []vendor {
	return []vendor{
		{"anthropic", Provider{Type: "anthropic", BaseURL: "https://api.anthropic.com", APIKeyEnv: "ANTHROPIC_API_KEY"}, "", "ANTHROPIC_BASE_URL"},
		{"openai", Provider{Type: "openai", BaseURL: "https://api.openai.com/v1", APIKeyEnv: "OPENAI_API_KEY"}, "", "OPENAI_BASE_URL"},
		{"google", Provider{Type: "google", BaseURL: "https://generativelanguage.googleapis.com", APIKeyEnv: "GEMINI_API_KEY"}, "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"},
		{"azure", Provider{Type: "azure", APIKeyEnv: "AZURE_OPENAI_API_KEY"}, "", "AZURE_OPENAI_ENDPOINT"},
		{"openrouter", Provider{Type: "openai", BaseURL: "https://openrouter.ai/api/v1", APIKeyEnv: "OPENROUTER_API_KEY"}, "", "OPENROUTER_BASE_URL"},
	}
}

// vendorFor is the vendor of a provider's name, if that fits its type. Otherwise it is the vendor of the type, and named is false.
func vendorFor(name, providerType string) (_ vendor, named bool) {
	for _, v := range vendors() {
		if v.name == name && cmp.Or(providerType, v.Type) == v.Type {
			return v, true
		}
	}
	i := slices.IndexFunc(vendors(), func(v vendor) bool { return v.name == cmp.Or(providerType, "openai") })
	return vendors()[max(i, 0)], false
}

// complete is for a provider that has no address of its own. One that has gets no key unless the user names it.
func (v vendor) complete(p Provider, getenv func(string) string) Provider {
	if getenv(v.otherKeyEnv) != "" {
		v.APIKeyEnv = v.otherKeyEnv
	}
	p.Type, p.BaseURL = cmp.Or(p.Type, v.Type), cmp.Or(strings.TrimSpace(getenv(v.baseURLEnv)), v.BaseURL)
	p.APIKeyEnv = cmp.Or(p.APIKeyEnv, v.APIKeyEnv)
	return p
}

// NamedProvider is one that the runtime api calls. That of the key provider has no name.
type NamedProvider struct {
	Name string
	Provider
	// Setting is where its address comes from.
	Setting string
}

// ProvidersFor lists the configured providers. With none, it has each vendor whose key is set, or that the table names.
// A repository can write the table, so that adds no vendor to the operator's own list.
func (o Operator) ProvidersFor(table Models, getenv func(string) string) (all []NamedProvider) {
	if o.Provider != nil {
		all = append(all, NamedProvider{"", *o.Provider, "provider.base_url"})
	}
	for _, name := range slices.Sorted(maps.Keys(o.Providers)) {
		p, setting := *o.Providers[name], "providers."+name+".base_url"
		v, _ := vendorFor(name, p.Type)
		if p.Type = v.Type; p.BaseURL == "" {
			p = v.complete(p, getenv)
		}
		all = append(all, NamedProvider{name, p, setting})
	}
	if all != nil {
		return all
	}
	for _, v := range vendors() {
		p := v.complete(Provider{}, getenv)
		named := slices.ContainsFunc(table.roles(), func(r role) bool { return r.model.Provider == v.name })
		if named || getenv(p.APIKeyEnv) != "" && p.BaseURL != "" {
			all = append(all, NamedProvider{v.name, p, v.baseURLEnv})
		}
	}
	return all
}

// VendorKeyVariables are the usual ones, one for each vendor.
func VendorKeyVariables() (names []string) {
	for _, v := range vendors() {
		names = append(names, v.APIKeyEnv)
	}
	return names
}

// PrivateVariables names what only install or an MCP server gets, which may or may not be secret.
func (o Operator) PrivateVariables() []string {
	names := slices.Clone(o.Sandbox.InstallEnv)
	for _, server := range slices.Sorted(maps.Keys(o.MCP.Servers)) {
		names = append(names, o.MCP.Servers[server].Env...)
	}
	return names
}

// SecretVariables names the keys of providers, and the tokens of MCP servers.
func (o Operator) SecretVariables() (names []string) {
	for _, p := range append(slices.Collect(maps.Values(o.Providers)), o.Provider) {
		if p != nil && p.APIKeyEnv != "" {
			names = append(names, p.APIKeyEnv)
		}
	}
	for _, server := range o.MCP.Servers {
		if server.TokenEnv != "" {
			names = append(names, server.TokenEnv)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// AddressParameters are the queries of the providers' and MCP servers' addresses, where some take their key, as URL_name=value.
func (o Operator) AddressParameters() (pairs []string) {
	add := func(address string) {
		_, query, _ := strings.Cut(address, "?")
		for pair := range strings.SplitSeq(query, "&") {
			pairs = append(pairs, "URL_"+pair)
		}
	}
	for _, p := range o.ProvidersFor(Models{}, func(string) string { return "" }) {
		add(p.BaseURL)
	}
	for _, server := range o.MCP.Servers {
		add(server.URL)
	}
	return pairs
}

// enableProvider switches the provider on if a file set any of its keys.
func (m *merger) enableProvider() {
	source := cmp.Or(m.sources["provider.api_key_env"], m.sources["provider.api"], m.sources["provider.context_tokens"], m.sources["provider.type"])
	switch {
	case m.provider.BaseURL != "":
		m.config.Provider = new(m.provider)
	case source == packagedSource:
		delete(m.sources, "provider.type")
	default:
		m.fail("%s: provider needs a base_url, such as http://localhost:11434/v1", source)
	}
}

// checkProviders sends nothing to a vendor that the user did not name. The type openai names none, as most servers have it.
func (m *merger) checkProviders() {
	for _, name := range slices.Sorted(maps.Keys(m.config.Providers)) {
		p := m.config.Providers[name]
		if v, named := vendorFor(name, p.Type); p.BaseURL == "" && !named && v.Type == "openai" {
			m.fail("%s: providers.%s needs a base_url, such as http://localhost:11434/v1", m.sources["providers."+name], name)
		}
	}
}
