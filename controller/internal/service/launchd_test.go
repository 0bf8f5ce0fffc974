package service

import (
	"context"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"
)

func TestAgentIsStartedAgainOnlyAfterAFailure(t *testing.T) {
	// The worker has the wrapper signalled, and gives the signal a minute to reach it.
	const stopped = "kill $PPID; for _ in $(seq 6000); do sleep 0.01; done"
	for worker, again := range map[string]bool{
		"exit 0": false, "exit 1": true, "exit 2": false, "kill -9 $$": true,
		"trap 'exit 0' TERM; " + stopped + "; exit 1": false,
		"trap 'exit 1' TERM; " + stopped + "; exit 0": true,
	} {
		if err := exec.Command("/bin/sh", "-c", wrapper, "none", "sh", "-c", worker).Run(); (err != nil) != again {
			t.Errorf("after %q, launchd sees %v", worker, err)
		}
	}
}

func TestAgentRunsItsCommandWithTheSecretsFile(t *testing.T) {
	const awkward = `a <b> & "c" $HOME 'd'`
	home := t.TempDir()
	secrets := filepath.Join(home, "my secrets.env")
	agent, err := For("darwin", "worker", []string{"HOME=" + home})
	if err == nil {
		err = agent.Write(Definition{[]string{"sh", "-c", `printf %s "$1 $MADE_UP"`, "sh", awkward}, []string{"PATH=" + awkward}, secrets})
	}
	if err != nil || os.WriteFile(secrets, []byte("MADE_UP=value\n"), 0o600) != nil {
		t.Fatal(err)
	}
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Variables []string `xml:"dict>dict>string"`
	}
	content, _ := os.ReadFile(filepath.Join(home, "Library", "LaunchAgents", "worker.plist"))
	if err := xml.Unmarshal(content, &plist); err != nil || plist.Variables[0] != awkward {
		t.Fatalf("%v in\n%s", err, content)
	}
	if out, err := exec.Command(plist.Arguments[0], plist.Arguments[1:]...).Output(); string(out) != awkward+" value" {
		t.Errorf("it printed %q, %v", out, err)
	}
}

// This launchctl knows an agent for two more looks after bootout, and refuses to load it meanwhile.
const slowLaunchctl = `#!/bin/sh
cd "$HOME"
case $1 in
bootstrap) [ ! -e loaded ] && touch loaded 1 2 ;;
bootout) [ -e loaded ] && touch ending ;;
print) if [ -e ending ]; then rm 1 || rm 2 || rm loaded ending; fi; [ -e loaded ] ;;
esac
`

func TestAgentHasEndedBeforeItIsLoadedAgainOrCalledStopped(t *testing.T) {
	home := t.TempDir()
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	agent, err := For("darwin", "worker", []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")})
	if err != nil || os.WriteFile(filepath.Join(home, "launchctl"), []byte(slowLaunchctl), 0o700) != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		for i, step := range []func(context.Context) error{agent.Stop, agent.Start, agent.Start, agent.Stop} {
			if err := step(t.Context()); err != nil {
				t.Fatalf("step %d: %v", i, err)
			}
		}
	})
	if _, err := agent.State(t.Context()); err == nil {
		t.Error("the agent is still loaded")
	}
}
