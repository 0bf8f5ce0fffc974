package target_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/target/targettest"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/skills/profile"
)

func verifies(command string) workspacetest.Files {
	return workspacetest.Files{config.RepositoryFile: "repository: {commands: {verify: [" + command + "]}}\n"}
}

func TestSettingsComeFromTheBaseCommit(t *testing.T) {
	dir := workspacetest.Repository(t, verifies("first"))
	workspacetest.Commit(t, dir, verifies("second"))
	workspacetest.Write(t, dir, verifies("uncommitted"))
	for base, want := range map[string]string{"": "second", "HEAD~": "first"} {
		resolved := workspacetest.Must(targettest.Machine(t, "").Resolve(t.Context(), target.Target{Repo: dir, Base: base}))
		if got := resolved.Settings.Repository.Commands.Verify; !slices.Equal(got, []string{want}) {
			t.Errorf("on %q, the checks are %q", base, got)
		}
	}
}

func TestARunnerIsHeldToBubblewrap(t *testing.T) {
	m, clone := targettest.Machine(t, ""), target.Target{Repo: workspacetest.Repository(t, nil)}
	m.Throwaway = true
	if _, err := m.Resolve(t.Context(), clone); !stop.IsPrerequisite(err) || !strings.Contains(fmt.Sprint(err), "Actions requires bubblewrap") {
		t.Errorf("with no sandbox, the error is %v", err)
	}
	m.Config.Inline = nil
	if mode := workspacetest.Must(m.Resolve(t.Context(), clone)).Settings.Sandbox.Mode; mode != "bubblewrap" {
		t.Errorf("the default mode is %s", mode)
	}
}

func TestAFolderWinsOverARepositoryOfItsName(t *testing.T) {
	t.Chdir(t.TempDir())
	workspacetest.Check(t, os.MkdirAll("octo/here", 0o755))
	for name, want := range map[string]bool{"octo/here": false, "octo/away": true, "./octo/away": false, "~/away": false, "/octo/away": false, "away": false} {
		if target.NamesRemote(name) != want {
			t.Errorf("%s names a remote: %t", name, !want)
		}
	}
}

func TestAPrintedCommandFindsTheSameRuns(t *testing.T) {
	m := &target.Machine{Flags: []string{"--data-dir", "/my runs"}}
	if got := m.Command("resume", "last"); got != "gh factory resume last --data-dir '/my runs'" || m.Command() != "" {
		t.Errorf("the command is %q", got)
	}
}

func TestOnlyWholePathsAreShortened(t *testing.T) {
	m := &target.Machine{DataDir: "/data", Environ: []string{"HOME=/app"}}
	got := m.WithoutPaths([]byte(`"/data/work/r/tree/a.go\n/data/cache/x /app/y src/app/z"`), "r")
	if string(got) != `"./a.go\nDATA/cache/x ~/y src/app/z"` {
		t.Errorf("got %s", got)
	}
}

func TestAnEmptyListOfCommandsIsNotFilled(t *testing.T) {
	got := target.CommandsInForce(config.Commands{Install: []string{}, Build: []string{"mine"}},
		profile.Commands{Install: []string{"install"}, Build: []string{"build"}, Verify: []string{"test"}})
	if all := target.AllCommands(got); !slices.Equal(all, []string{"mine", "test"}) {
		t.Errorf("the commands are %q", all)
	}
}
