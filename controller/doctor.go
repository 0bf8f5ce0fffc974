package controller

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/acp"
	"gh-factory/runtime/copilot"
	"gh-factory/runtime/sandbox"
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
}

type diagnoses []Diagnosis

// add reports whether the prerequisite is met.
func (all *diagnoses) add(name, detail string, err error) bool {
	diagnosis := Diagnosis{name, HealthOK, detail}
	if err != nil {
		diagnosis.Status, diagnosis.Detail = HealthFailed, err.Error()
	}
	*all = append(*all, diagnosis)
	return err == nil
}

func (all *diagnoses) warn(name string, warnings ...string) {
	for _, warning := range warnings {
		*all = append(*all, Diagnosis{name, HealthWarning, warning})
	}
}

// Doctor checks what the request would need; its task may be empty. It calls no model, runs none
// of the repository's code, and changes nothing on GitHub.
func (c *Controller) Doctor(ctx context.Context, request Request) (_ []Diagnosis, err error) {
	if request.Runtime, err = c.chooseRuntime(request.Runtime); err != nil {
		return nil, err
	}
	_, all, err := c.diagnose(ctx, request, false)
	return all, err
}

// diagnose returns the site as far as it was found, with the commands in force. asAsked leaves out what only another request would need.
func (c *Controller) diagnose(ctx context.Context, request Request, asAsked bool) (s site, _ []Diagnosis, _ error) {
	defer c.useCaches()()
	var ref forge.Reference
	var all diagnoses
	version, err := workspace.GitVersion(ctx, c.options.Environ, workspace.ToRun())
	if all.add("git", version, err) {
		if s, ref, err = c.resolveRequest(ctx, request); err != nil {
			s = site{}
			all.add("repository", "", err)
		} else {
			all.add("repository", fmt.Sprintf("%s at %.7s", s.clone.Root, s.baseSHA), nil)
		}
	}
	configured := all.add("config", "valid", c.configure(ctx, &s, request.ModelProfile))
	all.warn("config", s.settings.Warnings...)
	dir, err := c.scratchWorkDir()
	if all.add("data folder", c.dataDir, err) {
		defer workspace.Remove(dir) //nolint:errcheck // What stays is an empty workspace.
		if configured && s.clone != nil {
			commands := c.examineSandbox(ctx, &all, s, dir)
			c.examineGitHub(ctx, &all, &s, request, ref, asAsked)
			s.settings.Repository.Commands = commands
		}
	}
	c.examineCopilot(ctx, &all, s, request.Runtime)
	if configured && !slices.ContainsFunc(all, func(d Diagnosis) bool { return d.Name == "copilot" && d.Status == HealthFailed }) {
		c.examineModels(ctx, &all, &s, request.Runtime)
	}

	redactor := c.redactorFor(s)
	for i := range all {
		all[i].Detail = redactor.String(all[i].Detail)
	}
	return s, all, ctx.Err()
}

func (c *Controller) scratchWorkDir() (dir string, err error) {
	if err = os.MkdirAll(c.workDir(""), 0o700); err == nil {
		dir, err = os.MkdirTemp(c.workDir(""), "doctor-")
	}
	if err != nil {
		return "", fmt.Errorf("%w: fix its permissions, or give --data-dir", err)
	}
	return dir, nil
}

func (c *Controller) examineSandbox(ctx context.Context, all *diagnoses, s site, dir string) config.Commands {
	place, err := c.newWorkplace(ctx, s, dir)
	if err == nil {
		defer place.close()
		// Version managers choose a toolchain by the files of the current folder.
		err = place.show(ctx, place.BaseTree, nil)
	}
	if err != nil {
		all.add("sandbox", "", err)
		return s.settings.Repository.Commands
	}
	detail := strings.Join(append([]string{string(place.sandbox.Mode())}, place.sandbox.Gaps()...), "\n")
	if place.sandbox.Mode() == sandbox.ModeNone {
		all.warn("sandbox", detail)
	} else {
		all.add("sandbox", detail, nil)
	}
	for _, name := range s.settings.Sandbox.Copy {
		if err := place.Copy(s.clone, name); err != nil {
			all.add("sandbox", "", copyFault(name, err))
		}
	}
	all.warn("profile", place.base.profile.Warnings...)
	commands := commandsInForce(s.settings.Repository.Commands, place.base.profile.Commands)
	if len(commands.Verify) == 0 {
		all.warn("checks", "none is configured or detected, so changes will be unverified: set repository.commands.verify")
	} else {
		all.add("checks", strings.Join(commands.Verify, "\n"), nil)
	}
	examinePrograms(ctx, all, place, commands)
	return commands
}

// examineGitHub runs the preflight. Its faults are warnings for a request that would not publish.
func (c *Controller) examineGitHub(ctx context.Context, all *diagnoses, s *site, request Request, ref forge.Reference, asAsked bool) {
	run, required := request.newRun(*s), request.publishes(*s)
	defer c.removeIfUnbegun(run.ID)
	if request.Issue != "" {
		var err error
		if run.Task, err = s.taskFromIssue(ctx, ref, required); !all.add("issue", run.Task.Title, err) {
			return
		}
	}
	if !required && (asAsked || request.Publish != nil) {
		return
	}
	for _, step := range (&preflight{Controller: c, site: s, run: run, base: request.Base, looksOnly: true}).steps() {
		detail, err := step.check(ctx)
		if err != nil && !required {
			all.warn(step.name, "for --pr, "+err.Error())
			return
		}
		if !all.add(step.name, detail, err) {
			return
		}
	}
	all.warn("github", s.warnings...)
}

func (c *Controller) examineCopilot(ctx context.Context, all *diagnoses, s site, runtime record.Runtime) {
	report := func(name, detail string, err error) {
		if err != nil && runtime == record.RuntimeFake {
			all.warn(name, "for --runtime copilot, "+err.Error())
		} else {
			all.add(name, detail, err)
		}
	}
	version, err := copilot.Version(ctx, c.options.Environ)
	report("copilot", version, err)
	if err == nil && version != copilot.PinnedVersion {
		all.warn("copilot", "gh-factory is tested with "+copilot.PinnedVersion+": if runs fail, npm install -g @github/copilot@"+copilot.PinnedVersion)
	}
	if runtime == record.RuntimeACP {
		report("acp", strings.Join(append([]string{"copilot --acp"}, s.settings.ACP.Args...), " "), acp.CheckArgs(s.settings.ACP.Args))
	}
	if provider := s.settings.Provider; provider != nil {
		_, err := c.providerWithKey(provider)
		report("provider", provider.BaseURL, err)
	}
}
