package copilot

import (
	"errors"
	"fmt"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
	"gh-factory/runtime/internal/mask"
)

// A CLI takes seconds of processor time to start, so these share one.
func TestWithAProvider(t *testing.T) {
	t.Parallel()
	r := newRig(t, withProvider)
	t.Run("on the wire", r.onTheWire)
	t.Run("what the CLI changes", r.whatTheCLIChanges)
	t.Run("a retry is no further model call", r.retry)
	t.Run("a session that was advised is aborted at once", r.advice)
	t.Run("stalls", r.stalls) // Last, as it closes the server.
}

func (r *rig) onTheWire(t *testing.T) {
	if _, err := r.Models(t.Context()); !errors.Is(err, agent.ErrNoModelList) {
		t.Errorf("Models: %v", err)
	}
	for _, model := range []string{"gpt-5.5", "claude-opus-5", "gemini-3.8-flash", "mai-code-1.1-flash", "qwen/qwen3-coder"} {
		req := agenttest.TesterRequest()
		req.Choice = agent.Choice{Model: model, Reasoning: "high", Context: "default"}
		var kinds []agent.EventKind
		req.Observe = func(e agent.Event) error { kinds = append(kinds, e.Kind); return nil }
		result, sent := r.mustPlay(t, `tester: [view: {text: hello}, submit: {verdict: ok}]`, req)

		if string(result.Artifact) != `{"verdict":"ok"}` || len(sent) != 2 || agenttest.LastText(sent[1]) != "hello" {
			t.Fatalf("%s: artifact %s after %d requests", model, result.Artifact, len(sent))
		}
		first := sent[0]
		watched, _ := mask.Watch(req)
		got := []string{first.Model, first.ReasoningEffort, first.Authorization, strings.Join(first.Tools, " "), first.Messages[0].Text, strconv.Itoa(len(first.Messages))}
		if diff := cmp.Diff([]string{model, "high", "Bearer " + providerKey, "view submit", watched.System, "2"}, got); diff != "" {
			t.Error(diff)
		}
		if got := fmt.Sprint(kinds); got != "[usage tool_call tool_result usage tool_call tool_result]" {
			t.Errorf("events: %s", got)
		}
	}
	if others := r.OtherRequests(); len(others) > 0 {
		t.Errorf("the provider was also asked %q", others)
	}
}

// whatTheCLIChanges is the date before a prompt, and a mask over what looks like a credential in a tool's result.
func (r *rig) whatTheCLIChanges(t *testing.T) {
	texts := []string{"password=password", "Bearer ${TOKEN}", "postgres://u:p@"}
	req, script := agenttest.TesterRequest(), "tester: ["
	req.Prompt = strings.Join(texts, " and ")
	for _, text := range texts {
		script += fmt.Sprintf("view: {text: %q}, ", text)
	}
	result, sent := r.mustPlay(t, script+fmt.Sprintf("submit: {verdict: %q}]", req.Prompt), req)
	if got := agenttest.LastText(sent[0]); !strings.HasPrefix(got, "<current_datetime>") || !strings.HasSuffix(got, req.Prompt) || !strings.Contains(string(result.Artifact), req.Prompt) {
		t.Errorf("the model saw the prompt %q, and submitted %s: update docs/reference/copilot.md", got, result.Artifact)
	}
	for i, text := range texts {
		if got := agenttest.LastText(sent[i+1]); got != "******" && !strings.HasSuffix(got, "]\n******") {
			t.Errorf("the model saw %q as %q: update docs/reference/copilot.md", text, got)
		}
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	r := newRig(t, withProvider)
	agenttest.Run(t, agenttest.OnModel(r.Runtime, r.Server, ""))
}

// This test is not parallel, so that every session in the process is its own.
func TestAFinishedSessionLeavesNoGoroutine(t *testing.T) {
	newRig(t, withProvider).mustPlay(t, `tester: [submit: {verdict: ok}]`, agenttest.TesterRequest())
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		var stacks strings.Builder
		if err := pprof.Lookup("goroutine").WriteTo(&stacks, 1); err != nil || time.Now().After(deadline) {
			t.Fatalf("%v\n%s", err, &stacks)
		}
		if !strings.Contains(stacks.String(), "processEvents") {
			return
		}
	}
}

// Advice can start a model call after the turn's end, which only an abort prevents.
func (r *rig) advice(t *testing.T) {
	for script, want := range map[string]bool{submitOK: false, `tester: [cut: {}, submit: {verdict: ok}]`: true} {
		if got := r.releasesAtOnce(t, script); got != want {
			t.Errorf("%s: released at once=%t", script, got)
		}
	}
}

// releasesAtOnce holds the lock that a release needs, so that Run either returns without one, or is found waiting in it.
func (r *rig) releasesAtOnce(t *testing.T, script string) bool {
	t.Helper()
	r.SetScript(agenttest.Script(t, script))
	c, err := r.running(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	defer running.Wait()
	c.sessions.Lock()
	defer c.sessions.Unlock()
	returned := make(chan struct{})
	running.Go(func() {
		defer close(returned)
		if _, err := r.Run(t.Context(), agenttest.TesterRequest()); err != nil {
			t.Error(err)
		}
	})
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); {
		select {
		case <-returned:
			return false
		case <-time.After(20 * time.Millisecond):
		}
		var stacks strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // A Builder takes every write.
		for stack := range strings.SplitSeq(stacks.String(), "\n\n") {
			if strings.Contains(stack, "(*cli).release+") && strings.Contains(stack, "releasesAtOnce") {
				return true
			}
		}
	}
	t.Error("Run has neither returned nor come to release")
	return false
}
