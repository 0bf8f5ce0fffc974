package doctor_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/forgetest"
	"gh-factory/controller/internal/doctor"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelperIfAsked()
	testrun.RunShimIfAsked()
	os.Exit(m.Run())
}

// start has no Copilot CLI, and a clone whose own program leaves a mark if it is run.
func start(t *testing.T, settings string) (*forgetest.Server, *engine.Engine, engine.Request) {
	marks := t.TempDir()
	clone := workspacetest.Repository(t, workspacetest.Files{"check.sh": workspacetest.Executable + "#!/bin/sh\ntouch " + marks + "/ran\n"})
	server, m := targettest.OnGitHub(t, clone, settings)
	m.Environ = append(m.Environ, "COPILOT_CLI_PATH="+filepath.Join(marks, "missing"))
	t.Cleanup(func() {
		if _, err := os.Stat(server.Fork()); err == nil || len(workspacetest.Read(t, marks))+len(workspacetest.Must(m.Store.IDs())) > 0 {
			t.Error("a fork or a run was made, or the repository's code ran")
		}
	})
	return server, &engine.Engine{Machine: m, Host: engine.Laptop{}}, engine.Request{Task: record.Task{Title: "Fix it", Description: "It is wrong."}, Target: target.Target{Repo: clone}}
}

func TestEachFaultIsNamedWithItsFix(t *testing.T) {
	const failed, warning, ok = doctor.HealthFailed, doctor.HealthWarning, doctor.HealthOK
	for _, c := range []struct {
		settings, github string
		runtime          record.Runtime
		publish          *bool
		name             string
		status           doctor.Health
		detail           string
	}{
		{settings: "repository: {commands: {verify: [./check.sh]}}", name: "./check.sh", status: ok},
		{settings: "repository: {commands: {verify: [no-such-tool]}}", name: "no-such-tool", status: failed, detail: "PATH"},
		{settings: "repository: {commands: {build: [exit 0], verify: [./built]}}", name: "./built", status: warning, detail: "an earlier command"},
		{settings: "repository: {commands: {verify: [if]}}", name: "commands", status: failed, detail: "repository.commands"},
		{settings: "budgett: 1", name: "config", status: failed, detail: "budgett"},
		{name: "checks", status: warning, detail: "repository.commands.verify"},
		{name: "copilot", status: warning, detail: "COPILOT_CLI_PATH"},
		{runtime: record.RuntimeCopilot, name: "copilot", status: failed, detail: "COPILOT_CLI_PATH"},
		{github: `{"Archived": true}`, name: "token", status: warning, detail: "for --pr"},
		{github: `{"Archived": true}`, publish: new(true), name: "token", status: failed, detail: "archived"},
		{github: `{"ReadOnly": true}`, publish: new(true), name: "push", status: ok, detail: "fork"},
	} {
		t.Run(c.name+" "+string(c.status), func(t *testing.T) {
			server, e, request := start(t, c.settings)
			workspacetest.Check(t, server.Set(cmp.Or(c.github, "{}")))
			if request.Runtime, request.Publish = c.runtime, c.publish; c.github == "" {
				request.Publish = new(false)
			}
			all := workspacetest.Must(doctor.Doctor(t.Context(), e, request))
			named := func(d doctor.Diagnosis) bool {
				return d.Name == c.name && d.Status == c.status && strings.Contains(d.Detail, c.detail)
			}
			if !slices.ContainsFunc(all, named) || slices.ContainsFunc(all, func(d doctor.Diagnosis) bool { return d.Status == failed && !named(d) }) {
				t.Errorf("got %q", all)
			}
		})
	}
}

func TestADryRunListsTheStagesThatTheRequestWouldPass(t *testing.T) {
	const before = "prepare profile baseline triage refine research plan approve implement gate verify prove "
	for _, c := range []struct {
		settings string
		publish  bool
		want     string
	}{
		{"", false, before + "polish test review"},
		{"", true, before + "polish test review publish ci"},
		{"polish: {enabled: false}\nci: {enabled: false}", true, before + "test review publish"},
	} {
		server, e, request := start(t, c.settings)
		request.Publish, request.Budget.MaxAttempts = &c.publish, 2
		preview := workspacetest.Must(doctor.DryRun(t.Context(), e, request))
		var names []string
		for _, item := range preview.Stages {
			names = append(names, item.Name)
		}
		if strings.Join(names, " ") != c.want || preview.Settings.Budget.MaxAttempts != 2 {
			t.Errorf("%q: got %s, with %+v", c.settings, names, preview.Settings.Budget)
		}
		if refs := workspacetest.Git(t, server.Origin(), "for-each-ref", "--format=%(refname)"); refs != "refs/heads/main" {
			t.Errorf("GitHub now has %q", refs)
		}
	}
}
