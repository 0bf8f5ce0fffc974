package copilot

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
)

func TestFind(t *testing.T) {
	dir := t.TempDir()
	onPath, named := agenttest.WriteFile(t, filepath.Join(dir, "copilot"), ""), agenttest.WriteFile(t, filepath.Join(dir, "my copilot"), "")
	t.Chdir(dir)
	for variable, want := range map[string]string{"COPILOT_CLI_PATH=": onPath, "COPILOT_CLI_PATH=my copilot": named} {
		if got, err := find([]string{"PATH=/missing:" + dir, variable}); got != want {
			t.Errorf("%s: got %q, %v", variable, got, err)
		}
	}
	for _, variable := range []string{"PATH=", "PATH=.", "COPILOT_CLI_PATH=missing", "COPILOT_CLI_PATH=" + dir} {
		_, err := find([]string{variable})
		agenttest.WantFailure(t, err, agent.FailureSetup, "npm install -g @github/copilot@"+PinnedVersion)
	}
}

func TestVersion(t *testing.T) {
	t.Parallel()
	if version, err := Version(t.Context(), agenttest.HostEnv(t, t.TempDir())); version != PinnedVersion {
		t.Errorf("got %q, %v", version, err)
	}
}

func TestBrokenCLI(t *testing.T) {
	t.Parallel()
	broken := "COPILOT_CLI_PATH=" + agenttest.WriteFile(t, filepath.Join(t.TempDir(), "copilot"), "#!/bin/sh\necho node is too old >&2\nexit 3\n")
	_, err := Version(t.Context(), []string{broken})
	agenttest.WantFailure(t, err, agent.FailureSetup, "node is too old")
	_, err = newRig(t, withProvider, withEnv(broken)).Models(t.Context())
	agenttest.WantFailure(t, err, agent.FailureSetup, "did not start")
}

func TestNativeBinary(t *testing.T) {
	platform := "copilot-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for _, scope := range []string{"@github", "@github/copilot/node_modules/@github"} {
		modules, err := filepath.EvalSymlinks(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		launcher := agenttest.WriteFile(t, filepath.Join(modules, "@github/copilot/npm-loader.js"), "")
		if got := nativeBinary(launcher); got != launcher {
			t.Errorf("without the platform's package: %s", got)
		}
		want := agenttest.WriteFile(t, filepath.Join(modules, scope, platform, "copilot"), "")
		if got := nativeBinary(launcher); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
