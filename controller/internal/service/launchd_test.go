package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAgentIsStartedAgainOnlyAfterAFailure(t *testing.T) {
	for worker, again := range map[string]bool{
		"exit 0": false, "exit 1": true, "exit 2": false, "kill -9 $$": true,
		"trap 'sleep 0.1; exit 0' TERM; sleep 0.2; kill $PPID; for _ in $(seq 50); do sleep 0.1; done; exit 1": false,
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
