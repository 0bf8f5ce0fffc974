//go:build unix

package acp

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
)

// prompted is an agent in shell, up to its first prompt. What it reads with note goes to the pipe beside it.
const prompted = `#!/bin/sh
note() { read -r line; printf '%s\n' "$line" >&3; }
send() { printf '{"jsonrpc": "2.0", %s}\n' "$1"; }
say() { send '"method": "session/update", "params": {"sessionId": "s", "update": {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "'"$1"'"}}}'; }
exec 3>"$0.pipe"
note; send '"id": 1, "result": {"protocolVersion": 1}'
note; send '"id": 2, "result": {"sessionId": "s"}'
note
`

// converseWith runs a tool-free conversation on a scripted agent. It returns what
// the agent noted, once no process is left that holds the pipe open.
func converseWith(ctx context.Context, t *testing.T, script string, observe func(agent.Event) error) (agenttest.Outcome, string) {
	t.Helper()
	program := agenttest.WriteFile(t, filepath.Join(t.TempDir(), "copilot"), script)
	if err := syscall.Mkfifo(program+".pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	noted := make(chan []byte)
	go func() {
		pipe, _ := os.Open(program + ".pipe")
		defer pipe.Close()
		all, _ := io.ReadAll(pipe)
		noted <- all
	}()
	_, subject := newRig(t).withEnv("COPILOT_CLI_PATH=" + program).start(t)
	o := subject.Play(ctx, t, submitOK, agent.Request{Choice: agent.Choice{Model: "m"}, Observe: observe})
	return o, string(<-noted)
}

func TestRequestsOfTheAgentAreRefused(t *testing.T) {
	o, noted := converseWith(t.Context(), t, prompted+`
send '"id": "a", "method": "session/request_permission", "params": {"options": [{"optionId": "no", "name": "n", "kind": "reject_once"}, {"optionId": "yes", "name": "y", "kind": "allow_once"}]}'; note
send '"id": "b", "method": "session/request_permission", "params": {"options": [{"optionId": "yes", "name": "y", "kind": "allow_always"}]}'; note
send '"id": "c", "method": "fs/read_text_file", "params": {"sessionId": "s", "path": "/any"}'; note
say 'Info: a notice'; say done
send '"id": 3, "result": {"stopReason": "end_turn"}'; note`, nil)
	for _, want := range []string{`"optionId":"no"`, `"outcome":"cancelled"`, "Method not found"} {
		if !strings.Contains(noted, want) || strings.Contains(noted, `"yes"`) {
			t.Errorf("want %s in %s", want, noted)
		}
	}
	// This agent sends no session events.
	if o.Err != nil || o.Text != "done" || o.Usage != (agent.Usage{ModelCalls: 1}) {
		t.Errorf("got %+v, %v", o.Result, o.Err)
	}
}

func TestCancelIsSentAndThenTheGroupIsEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	o, noted := converseWith(ctx, t, prompted+`trap '' TERM; sleep 600 &
send '"method": "github.com/copilot/sessionEvent", "params": {"type": "assistant.usage", "data": {}}'
note; note; wait`, func(agent.Event) error { cancel(); return nil })
	if !errors.Is(o.Err, context.Canceled) || !strings.Contains(noted, `"session/cancel"`) {
		t.Errorf("%v after %s", o.Err, noted)
	}
}

func TestBrokenAgents(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		kind   agent.FailureKind
		words  string
	}{
		"does not start":     {"#!/bin/sh\nexec 3>\"$0.pipe\"; yes too old | head -n 99999 >&2", agent.FailureSetup, "did not start (too old"},
		"dies":               {prompted, agent.FailureCrash, "stopped unexpectedly"},
		"an endless line":    {prompted + "cat /dev/zero", agent.FailureCrash, "stopped unexpectedly"},
		"an endless message": {prompted + `text=$(printf %0100000d 0); for _ in $(seq 11); do say "$text"; done; note`, agent.FailureProvider, "1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			o, _ := converseWith(t.Context(), t, c.script, nil)
			agenttest.WantFailure(t, o.Err, c.kind, c.words)
		})
	}
}
