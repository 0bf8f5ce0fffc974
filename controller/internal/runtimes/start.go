package runtimes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/internal/limited"
	"gh-factory/runtime/acp"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/copilot"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/tempdir"
)

func startFake(_ context.Context, _ *target.Resolved, run *record.Run) (Agents, error) {
	script, err := readScript(run.Script)
	if run.Replay != nil {
		script = script.ForTask(run.Replay.Case)
	}
	return Agents{Runtime: fake.New(script)}, err
}

func readScript(path string) (fake.Script, error) {
	if path == "" {
		return fake.Script{}, nil
	}
	data, err := limited.ReadFile(path, fake.MaxScriptBytes)
	if err != nil {
		return fake.Script{}, stop.Setupf("%w: give --script the path of a script", err)
	}
	script, err := fake.ParseScript(path, data)
	return script, stop.Setup(err)
}

func startCopilot(ctx context.Context, options copilot.Options, _ config.Operator) (agent.Runtime, error) {
	return copilot.Start(ctx, options)
}

func startACP(_ context.Context, options copilot.Options, operator config.Operator) (agent.Runtime, error) {
	return acp.New(options, operator.ACP.Args)
}

func checkACP(t *target.Resolved) (string, error) {
	return strings.Join(append([]string{"copilot --acp"}, t.Settings.ACP.Args...), " "), acp.CheckArgs(t.Settings.ACP.Args)
}

// onCopilotCLI gives a runtime the CLI's credential and folder.
func onCopilotCLI(start func(context.Context, copilot.Options, config.Operator) (agent.Runtime, error)) func(context.Context, *target.Resolved, *record.Run) (Agents, error) {
	return func(ctx context.Context, t *target.Resolved, run *record.Run) (Agents, error) {
		own, err := Provider(t)
		if err != nil {
			return Agents{}, err
		}
		for i, model := range run.Settings.Models.All() {
			if model.Provider != "" {
				return Agents{}, stop.Setupf("the model of %s names the provider %s, which only --runtime api can call: use that, or remove the key", config.RoleNames()[i], model.Provider)
			}
		}
		state, err := tempdir.New("copilot")
		if err != nil {
			return Agents{}, fmt.Errorf("make a folder for the Copilot CLI (%w): set TMPDIR to a writable one", err)
		}
		// What the CLI puts in its own temporary folder goes with its state.
		environ := append(slices.Clone(t.Environ), "TMPDIR="+state.Path)
		// On ghe.com, Copilot signs in where the repository is, unless the user names another host.
		if t.Getenv("COPILOT_GH_HOST") == "" && own == nil {
			environ = append(environ, "COPILOT_GH_HOST="+forge.TenantOf(ctx, t.Environ, cmp.Or(run.Repository, ".")))
		}
		runtime, err := start(ctx, copilot.Options{Environ: environ, Provider: own, StateDir: state.Path, AnyModel: run.Settings.Models.Triage.Model}, t.Settings.Operator)
		if err != nil {
			return Agents{}, errors.Join(err, state.Remove())
		}
		return Agents{runtime, state}, nil
	}
}

// Provider is the user's own, with its key, or nil.
func Provider(t *target.Resolved) (*copilot.Provider, error) {
	provider := t.Settings.Provider
	if provider == nil {
		return nil, nil
	}
	key := t.Getenv(provider.APIKeyEnv)
	if key == "" && provider.APIKeyEnv != "" {
		return nil, stop.Setupf("provider.api_key_env names %s, which is not set: export it, or remove that key", provider.APIKeyEnv)
	}
	return &copilot.Provider{Type: provider.Type, BaseURL: provider.BaseURL, APIKey: key}, nil
}
