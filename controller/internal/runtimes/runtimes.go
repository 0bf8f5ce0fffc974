// Package runtimes starts what runs a run's agents, and resolves the run's models against its account.
package runtimes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/tempdir"
)

// kind is one runtime.
type kind struct {
	name record.Runtime
	// start returns at once, so that a runtime's process starts while the workspace is prepared.
	start func(ctx context.Context, t *target.Resolved, run *record.Run) (Agents, error)
	// check says what the runtime needs of the machine. It may be nil.
	check func(t *target.Resolved) (detail string, err error)
	// copilot is set for one that needs the Copilot CLI and its sign-in. Any other but the fake calls providers itself.
	copilot bool
}

// table has every runtime.
var table = []kind{
	{name: record.RuntimeAPI, start: startAPI, check: checkAPI},
	{name: record.RuntimeFake, start: startFake},
	{name: record.RuntimeCopilot, start: onCopilotCLI(startCopilot), copilot: true},
	{name: record.RuntimeACP, start: onCopilotCLI(startACP), check: checkACP, copilot: true},
}

// Names lists the runtimes.
func Names() (names []string) {
	for _, row := range table {
		names = append(names, string(row.name))
	}
	return names
}

// UsesCopilot reports whether the runtime needs the Copilot CLI.
func UsesCopilot(name record.Runtime) bool {
	return slices.ContainsFunc(table, func(row kind) bool { return row.name == name && row.copilot })
}

// Choose settles a runtime that was left out: FACTORY_RUNTIME, or else the fake one.
func Choose(m *target.Machine, given record.Runtime) (record.Runtime, error) {
	names := Names()
	name := cmp.Or(string(given), m.Getenv("FACTORY_RUNTIME"), string(record.RuntimeFake))
	if last := len(names) - 1; !slices.Contains(names, strings.ToLower(name)) {
		return "", stop.Setupf("unknown runtime %q: set --runtime or FACTORY_RUNTIME to %s or %s", name, strings.Join(names[:last], ", "), names[last])
	}
	return record.Runtime(strings.ToLower(name)), nil
}

// Check has no detail for a runtime that needs nothing of its own.
func Check(t *target.Resolved, name record.Runtime) (detail string, err error) {
	if row := table[slices.Index(Names(), string(name))]; row.check != nil {
		return row.check(t)
	}
	return "", nil
}

// Agents is a runtime. Its zero value is one that is not started yet.
type Agents struct {
	agent.Runtime
	// state lies outside the data folder, which may be inside a repository that the CLI would discover.
	state *tempdir.Dir
}

// Start refuses a run that does not fit the machine. Agents that are started already stay as they are.
func (a *Agents) Start(ctx context.Context, t *target.Resolved, run *record.Run) (err error) {
	row := slices.Index(Names(), string(run.Runtime))
	switch {
	case row < 0:
		return stop.Setupf("the task runs on %q, which this gh-factory does not have: upgrade it", run.Runtime)
	case run.Runtime == record.RuntimeFake:
	case run.Script != "":
		return stop.Setupf("--script is for the fake runtime, and this run uses %s: leave one of them out", run.Runtime)
	case run.OwnProvider != (t.Settings.Provider != nil):
		return stop.Setupf("the task began on %s, and this configuration would go on with %s: give the --config that it began with",
			modelSource(run.Runtime, run.OwnProvider), modelSource(run.Runtime, !run.OwnProvider))
	}
	if a.Runtime == nil {
		*a, err = table[row].start(ctx, t, run)
	}
	return stop.Setup(err)
}

// Ask starts a runtime for one question, outside any run.
func Ask[Answer any](ctx context.Context, t *target.Resolved, name record.Runtime, question func(*Agents) (Answer, error)) (answer Answer, _ error) {
	run, agents := t.NewRun(), &Agents{}
	defer agents.End()
	run.Runtime = name
	if err := agents.Start(ctx, t, run); err != nil {
		return answer, err
	}
	return question(agents)
}

// ForTask gives a project's task these agents, or its own part of a script.
func (a *Agents) ForTask(run *record.Run, task string) (*Agents, error) {
	if run.Runtime != record.RuntimeFake {
		return a, nil
	}
	script, err := readScript(run.Script)
	return &Agents{Runtime: fake.New(script.ForTask(task))}, err
}

// End leaves the agents as they were before Start.
func (a *Agents) End() {
	if a.Runtime != nil {
		_ = a.Close() // The run has ended and been recorded by now.
	}
	if a.state != nil {
		_ = a.state.Remove() // The next sweep tries again.
	}
	*a = Agents{}
}

func modelSource(runtime record.Runtime, ownProvider bool) string {
	if ownProvider {
		return "your own provider"
	} else if !UsesCopilot(runtime) {
		return "the named providers"
	}
	return "Copilot's models"
}
