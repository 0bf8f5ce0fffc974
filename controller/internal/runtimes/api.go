package runtimes

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/runtime/api"
)

func startAPI(_ context.Context, t *target.Resolved, run *record.Run) (Agents, error) {
	options, err := apiOptions(t, run.Settings.Models)
	if err != nil {
		return Agents{}, err
	}
	return Agents{Runtime: api.New(options)}, nil
}

func checkAPI(t *target.Resolved) (string, error) {
	options, err := apiOptions(t, t.Settings.Models)
	var names []string
	for _, p := range options.Providers {
		names = append(names, strings.TrimSpace(p.Name+" at "+p.BaseURL))
	}
	return cmp.Or(strings.Join(names, ", "), "no provider"), err
}

// apiOptions gives each provider its key, and refuses a table that they cannot serve.
func apiOptions(t *target.Resolved, table config.Models) (options api.Options, _ error) {
	providers := t.Settings.ProvidersFor(table, t.Getenv)
	if providers == nil {
		return options, stop.Setupf("--runtime api has no provider: export one or more of %s, or add your own server under providers", strings.Join(config.VendorKeyVariables(), ", "))
	}
	for _, p := range providers {
		name, key := cmp.Or(p.Name, "provider"), strings.TrimSpace(t.Getenv(p.APIKeyEnv))
		if key == "" && p.APIKeyEnv != "" {
			return options, stop.Setupf("the key for %s is to be in %s, which is not set: export it, or name another variable in api_key_env", name, p.APIKeyEnv)
		}
		// The value is not repeated, as it may hold a password.
		if address, err := url.Parse(p.BaseURL); err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
			return options, stop.Setupf("%s has no valid address: set %s to one with http:// or https://, and without a user or password", name, p.Setting)
		}
		options.Providers = append(options.Providers, api.Provider{
			Name: name, Type: p.Type, BaseURL: p.BaseURL, APIKey: key, API: p.API, ContextTokens: p.ContextTokens,
			KeyVariable: p.APIKeyEnv, Setting: p.Setting, Default: p.Name == "",
			Unused: !slices.ContainsFunc(table.All(), func(model config.Model) bool { return model.Provider == "" || model.Provider == p.Name }),
		})
	}
	for i, model := range table.All() {
		if model.Provider != "" && !slices.ContainsFunc(providers, func(p config.NamedProvider) bool { return p.Name == model.Provider }) {
			return options, stop.Setupf("the model of %s names the provider %s, which is not configured: add providers.%[2]s to your own config, or correct the name", config.RoleNames()[i], model.Provider)
		}
		if model.Provider != "" && model.Lines != "" && t.Settings.Provider != nil {
			return options, stop.Setupf("the model of %s names a provider and no model, but no list of models is used beside the key provider: name the model, or move that server under providers", config.RoleNames()[i])
		}
		if model.Lines == "" {
			options.Named = append(options.Named, model.Choice())
		}
	}
	return options, nil
}
