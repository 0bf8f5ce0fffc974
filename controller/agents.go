package controller

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
	"gh-factory/runtime/acp"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/copilot"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/tempdir"
)

// agents is a runtime, once it is started.
type agents struct {
	agent.Runtime
	// state lies outside the data folder, which may be inside a repository that the CLI would discover.
	state *tempdir.Dir
}

func (a *agents) close() {
	if a.Runtime == nil {
		return
	}
	_ = a.Close() // The run has ended and been recorded by now.
	if a.state != nil {
		_ = a.state.Remove()
	}
}

// crew returns a run's agents, which may not be started yet. A worker's runs share one CLI.
func (c *Controller) crew() (crew *agents, dismiss func()) {
	if c.worker != nil && c.worker.agents.Runtime != nil {
		return c.worker.agents, func() {}
	}
	crew = &agents{}
	return crew, crew.close
}

func (c *Controller) chooseRuntime(given record.Runtime) (record.Runtime, error) {
	name := cmp.Or(string(given), c.getenv("FACTORY_RUNTIME"), string(record.RuntimeFake))
	runtime := record.Runtime(strings.ToLower(name))
	if !runtime.Known() {
		return "", setupErrorf("unknown runtime %q: set --runtime or FACTORY_RUNTIME to fake, copilot or acp", name)
	}
	return runtime, nil
}

// startAgentsEarly refuses a bad setup before a record is touched. A job waits for its
// first stage instead, so that its token is checked first and a fault reaches the issue.
func (c *Controller) startAgentsEarly(ctx context.Context, a *agents, run *record.Run, s site) error {
	if c.options.Job != nil || onGitHub(run) {
		return nil
	}
	return c.startAgents(ctx, a, run, s.settings.Operator)
}

// startAgents returns at once: the Copilot CLI starts while the workspace is prepared.
func (c *Controller) startAgents(ctx context.Context, a *agents, run *record.Run, operator config.Operator) error {
	switch {
	case run.Runtime == record.RuntimeFake && a.Runtime != nil:
		return nil
	case run.Runtime == record.RuntimeFake:
		script, err := readScript(run.Script)
		a.Runtime = fake.New(script)
		return err
	case !run.Runtime.Known():
		return setupErrorf("the task runs on %q, which this gh-factory does not have: upgrade it", run.Runtime)
	case run.Script != "":
		return setupErrorf("--script is for the fake runtime, and this run uses %s: leave one of them out", run.Runtime)
	case run.OwnProvider != (operator.Provider != nil):
		return setupErrorf("the task began on %s, and this configuration would go on with %s: give the --config that it began with",
			modelSource(run.OwnProvider), modelSource(!run.OwnProvider))
	case a.Runtime != nil:
		return nil
	}
	own, err := c.providerWithKey(operator.Provider)
	if err != nil {
		return err
	}
	state, err := tempdir.New("copilot")
	if err != nil {
		return setupErrorf("make a folder for the Copilot CLI (%w): set TMPDIR to a writable one", err)
	}
	// What the CLI puts in its own temporary folder goes with its state.
	environ := append(slices.Clone(c.copilotEnviron(ctx, run)), "TMPDIR="+state.Path)
	options := copilot.Options{Environ: environ, Provider: own, StateDir: state.Path, AnyModel: run.Settings.Models.Triage.Model}
	var runtime agent.Runtime
	if run.Runtime == record.RuntimeACP {
		runtime, err = acp.New(options, operator.ACP.Args)
	} else {
		runtime, err = copilot.Start(ctx, options)
	}
	if err != nil {
		return asSetupError(errors.Join(err, state.Remove()))
	}
	*a = agents{runtime, state}
	return nil
}

func modelSource(ownProvider bool) string {
	if ownProvider {
		return "your own provider"
	}
	return "Copilot's models"
}

func (c *Controller) providerWithKey(provider *config.Provider) (*copilot.Provider, error) {
	if provider == nil {
		return nil, nil
	}
	key := c.getenv(provider.APIKeyEnv)
	if key == "" && provider.APIKeyEnv != "" {
		return nil, setupErrorf("provider.api_key_env names %s, which is not set: export it, or remove that key", provider.APIKeyEnv)
	}
	return &copilot.Provider{Type: provider.Type, BaseURL: provider.BaseURL, APIKey: key}, nil
}

func readScript(path string) (fake.Script, error) {
	if path == "" {
		return fake.Script{}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return fake.Script{}, setupErrorf("%w: give --script the path of a script", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, fake.MaxScriptBytes+1))
	if err != nil {
		return fake.Script{}, setupErrorf("%w: give --script the path of a script", err)
	}
	script, err := fake.ParseScript(path, data)
	return script, asSetupError(err)
}
