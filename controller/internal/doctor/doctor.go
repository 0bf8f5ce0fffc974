// Package doctor says what a run would need, do and cost, without starting one.
package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/conversation"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/copilot"
	"gh-factory/runtime/sandbox"
	"gh-factory/skills/profile"
)

// Health is how one prerequisite stands.
type Health string

// The degrees of Health. Only HealthFailed stops a run.
const (
	HealthOK      Health = "ok"
	HealthWarning Health = "warning"
	HealthFailed  Health = "failed"
)

// Diagnosis is one prerequisite. The detail of a fault includes its fix.
type Diagnosis struct {
	Name   string `json:"name"`
	Status Health `json:"status"`
	Detail string `json:"detail"`
	// Brief is what a terminal shows in the place of the detail, unless it is empty.
	Brief string `json:"-"`
}

type diagnoses []Diagnosis

// add reports whether the prerequisite is met.
func (all *diagnoses) add(name, detail string, err error) bool {
	diagnosis := Diagnosis{Name: name, Status: HealthOK, Detail: detail}
	if err != nil {
		diagnosis.Status, diagnosis.Detail = HealthFailed, err.Error()
	}
	*all = append(*all, diagnosis)
	return err == nil
}

func (all *diagnoses) addWithBrief(name, detail, brief string) {
	*all = append(*all, Diagnosis{Name: name, Status: HealthOK, Detail: detail, Brief: brief})
}

func (all *diagnoses) warn(name string, warnings ...string) {
	for _, warning := range warnings {
		*all = append(*all, Diagnosis{Name: name, Status: HealthWarning, Detail: warning})
	}
}

// Doctor checks what the request would need; its task may be empty. It calls no model, runs none
// of the repository's code, and changes nothing on GitHub.
func Doctor(ctx context.Context, e *engine.Engine, request engine.Request) (_ []Diagnosis, err error) {
	if request.Runtime, err = runtimes.Choose(e.Machine, request.Runtime); err != nil {
		return nil, err
	}
	_, all, err := diagnose(ctx, e, request, false)
	return all, err
}

// diagnose returns the target as far as it was found, with the commands in force. asAsked leaves out what only another request would need.
func diagnose(ctx context.Context, e *engine.Engine, request engine.Request, asAsked bool) (t *target.Resolved, _ []Diagnosis, _ error) {
	defer e.UseCaches()()
	t = e.Unresolved()
	var ref forge.Reference
	var all diagnoses
	version, err := workspace.GitVersion(ctx, e.Environ, workspace.ToRun())
	if all.add("git", version, err) {
		if t, ref, err = e.ResolveRequest(ctx, request); err != nil {
			t = e.Unresolved()
			all.add("repository", "", err)
		} else {
			all.add("repository", fmt.Sprintf("%s at %.7s", t.Clone.Root, t.BaseSHA), nil)
		}
	}
	configured := all.add("config", "valid", t.Configure(ctx, request.ModelProfile))
	all.warn("config", t.Settings.Warnings...)
	if t.Clone != nil {
		all.warn("config", t.UnreadSettings(ctx)...)
	}
	dir, err := scratchWorkDir(e.WorkDir(""))
	if all.add("data folder", e.DataDir, err) {
		defer workspace.Remove(dir) //nolint:errcheck // What stays is an empty workspace.
		if configured && t.Clone != nil {
			commands := examineSandbox(ctx, &all, t, dir)
			examineGitHub(ctx, e, &all, t, request, ref, asAsked)
			t.Settings.Repository.Commands = commands // Not sooner, as the preflight reads the settings again.
		}
	}
	if usable := examineRuntime(ctx, &all, t, request.Runtime); configured && usable {
		examineModels(ctx, &all, t, request.Runtime)
		run := t.NewRun()
		run.Runtime = request.Runtime
		all.warn("prices", budget.Unpriced(run, t.Settings.Prices)...)
	}
	if servers := t.Settings.MCP.Servers; servers != nil {
		all.add("mcp", strings.Join(slices.Sorted(maps.Keys(servers)), ", "), conversation.CheckServers(ctx, t))
	}

	redactor := t.Redactor()
	for i := range all {
		all[i].Detail = redactor.String(all[i].Detail)
	}
	return t, all, ctx.Err()
}

func scratchWorkDir(parent string) (dir string, err error) {
	if err = os.MkdirAll(parent, 0o700); err == nil {
		dir, err = os.MkdirTemp(parent, "doctor-")
	}
	if err != nil {
		return "", fmt.Errorf("%w: fix its permissions, or give --data-dir", err)
	}
	return dir, nil
}

// examineSandbox returns the commands that a run would have in force.
func examineSandbox(ctx context.Context, all *diagnoses, t *target.Resolved, dir string) config.Commands {
	w, err := checks.OpenSandboxed(ctx, t, dir)
	if err == nil {
		defer w.Close()
		// Version managers choose a toolchain by the files of the current folder.
		err = w.Show(ctx, w.BaseTree, nil)
	}
	if err != nil {
		all.add("sandbox", "", err)
		return t.Settings.Repository.Commands
	}
	detail := strings.Join(append([]string{string(w.Sandbox.Mode())}, w.Sandbox.Gaps()...), "\n")
	if w.Sandbox.Mode() == sandbox.ModeNone {
		all.warn("sandbox", detail+"\nTo confine them, remove sandbox.mode from your settings.")
	} else {
		all.addWithBrief("sandbox", detail, string(w.Sandbox.Mode()))
	}
	for _, name := range t.Settings.Sandbox.Copy {
		if err := w.Copy(t.Clone, name); err != nil {
			all.add("sandbox", "", checks.CopyFault(name, err))
		}
	}
	examineConfinement(ctx, all, t, w)
	all.warn("profile", w.Base.Profile.Warnings...)
	commands := target.CommandsInForce(t.Settings.Repository.Commands, w.Base.Profile.Commands)
	if len(commands.Verify) == 0 {
		all.warn("checks", "none is configured or detected, so changes will be unverified: "+t.HowToAddACheck(w.Base.Profile))
	} else {
		all.addWithBrief("checks", strings.Join(commands.Verify, "\n"), withOrigins(commands.Verify, w.Base.Profile))
	}
	var notRun []string
	for _, n := range w.Base.Profile.NotRun {
		notRun = append(notRun, n.Command+": "+n.Reason)
	}
	if notRun != nil {
		all.warn("not run", strings.Join(notRun, "\n"))
	}
	_, unmet := w.HonourPins(ctx)
	all.warn("toolchain", unmet...)
	examinePrograms(ctx, all, w, commands)
	return commands
}

func withOrigins(commands []string, found profile.Profile) string {
	lines := slices.Clone(commands)
	for i, command := range commands {
		if source := found.OriginOf(command).Source; source != "" {
			lines[i] += "\n  from " + source
		}
	}
	return strings.Join(lines, "\n")
}

// examineGitHub runs the preflight. Its faults are warnings for a request that would not publish.
func examineGitHub(ctx context.Context, e *engine.Engine, all *diagnoses, t *target.Resolved, request engine.Request, ref forge.Reference, asAsked bool) {
	run, required := engine.NewRun(request, t), engine.Publishes(request, t)
	defer e.RemoveIfUnbegun(run.ID)
	if request.Issue != "" {
		var err error
		if run.Task, err = t.TaskFromIssue(ctx, ref, required); !all.add("issue", run.Task.Title, err) {
			return
		}
	}
	if !required && (asAsked || request.Publish != nil) {
		return
	}
	ahead := e.Preflight(t, run, request.Base)
	ahead.LooksOnly = true
	for _, step := range ahead.Steps() {
		detail, err := step.Check(ctx)
		if err != nil && !required {
			all.warn(step.Name, "for --pr, "+err.Error())
			return
		}
		if !all.add(step.Name, detail, err) {
			return
		}
	}
	all.warn("github", t.Warnings...)
}

// examineRuntime reports whether it can be asked for its models.
func examineRuntime(ctx context.Context, all *diagnoses, t *target.Resolved, runtime record.Runtime) (usable bool) {
	if runtime != record.RuntimeFake && !runtimes.UsesCopilot(runtime) {
		detail, err := runtimes.Check(t, runtime)
		return all.add("providers", detail, err)
	}
	report := func(name, detail string, err error) {
		if err != nil && runtime == record.RuntimeFake {
			all.warn(name, "for --runtime copilot, "+err.Error())
		} else {
			all.add(name, detail, err)
		}
	}
	version, err := copilot.Version(ctx, t.Environ)
	report("copilot", version, err)
	if err == nil && version != copilot.PinnedVersion {
		all.warn("copilot", "gh-factory is tested with "+copilot.PinnedVersion+": if runs fail, npm install -g @github/copilot@"+copilot.PinnedVersion)
	}
	if detail, err := runtimes.Check(t, runtime); detail != "" {
		report(string(runtime), detail, err)
	}
	if provider := t.Settings.Provider; provider != nil {
		_, err := runtimes.Provider(t)
		report("provider", provider.BaseURL, err)
	}
	return err == nil
}

// examineModels gives the target the table that a run on this account would get. Asking for the list costs nothing.
func examineModels(ctx context.Context, all *diagnoses, t *target.Resolved, runtime record.Runtime) {
	if runtime == record.RuntimeFake || t.Settings.Provider != nil {
		return
	}
	chosen, err := runtimes.Ask(ctx, t, runtime, func(agents *runtimes.Agents) (runtimes.Models, error) {
		return agents.Resolve(ctx, t.Settings.Models, record.ModelsPackaged)
	})
	if err != nil && stop.StateOf(err) != record.Failed {
		all.warn("models", "the account's list could not be read: "+err.Error())
	} else if all.add("models", runtimes.Describe(chosen.Table), err) {
		t.Settings.Models = chosen.Table
		all.warn("models", chosen.Shortfalls(t.Settings)...)
	}
}
