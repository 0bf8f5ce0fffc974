// Package targettest makes machines and leased runs for tests.
package targettest

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"gh-factory/controller/config"
	"gh-factory/controller/forgetest"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
)

// Machine has empty folders and no sandbox. settings is YAML.
func Machine(t testing.TB, settings string, environ ...string) *target.Machine {
	data := t.TempDir()
	return &target.Machine{
		DataDir: data, Store: record.NewStore(data), Environ: append(append(workspacetest.Environ(), "HOME="+t.TempDir()), environ...),
		Config: config.Sources{Inline: []byte("sandbox: {mode: none}\n" + settings)}, Observe: func(record.Event) {}, Log: slog.New(slog.DiscardHandler),
	}
}

// Run starts a run on a new repository, and holds its lease until the test ends.
func Run(t testing.TB, m *target.Machine, files workspacetest.Files) (*target.Resolved, *runlog.Log) {
	resolved := workspacetest.Must(m.Resolve(t.Context(), target.Target{Repo: workspacetest.Repository(t, files)}))
	run := resolved.NewRun()
	run.State, run.Runtime = record.Prepare, record.RuntimeFake
	log := workspacetest.Must(runlog.Open(resolved, run, workspacetest.Must(m.Store.Create(t.Context(), run.ID))))
	t.Cleanup(func() { log.Close(); log.Lease.Release() })
	return resolved, log
}

// OnGitHub is a machine whose GitHub is a stand-in that serves the clone as acme/widgets.
func OnGitHub(t testing.TB, clone, settings string) (*forgetest.Server, *target.Machine) {
	t.Setenv("GH_CONFIG_DIR", t.TempDir())
	t.Setenv("GH_ENTERPRISE_TOKEN", forgetest.Token)
	server := forgetest.Start(t, clone)
	t.Cleanup(func() {
		if violations := server.Violations(); len(violations) > 0 {
			t.Errorf("GitHub would refuse %q", violations)
		}
	})
	return server, Machine(t, settings, "GITHUB_SERVER_URL="+server.URL, "GH_REPO=acme/widgets")
}

// WriteScript returns the path of a script for the fake runtime.
func WriteScript(t testing.TB, text string) string {
	dir := t.TempDir()
	workspacetest.Write(t, dir, workspacetest.Files{"script.yaml": text})
	return filepath.Join(dir, "script.yaml")
}

// Says holds for no error when want is empty, and otherwise for one that contains it.
func Says(err error, want string) bool {
	return (err == nil) == (want == "") && strings.Contains(fmt.Sprint(err), want)
}
