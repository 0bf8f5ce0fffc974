package copilot

import (
	"errors"
	"fmt"
	"runtime/pprof"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
)

func TestConversationOnTheWire(t *testing.T) {
	t.Parallel()
	r := newRig(t, withProvider)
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
		got := []string{first.Model, first.ReasoningEffort, first.Authorization, strings.Join(first.Tools, " "), first.Messages[0].Text, strconv.Itoa(len(first.Messages))}
		if diff := cmp.Diff([]string{model, "high", "Bearer " + providerKey, "view submit", req.System, "2"}, got); diff != "" {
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

func TestConversations(t *testing.T) {
	t.Parallel()
	r := newRig(t, withProvider)

	t.Run("the CLI masks what looks like a credential, towards the model only", func(t *testing.T) {
		for _, text := range []string{"password=password", "Bearer ${TOKEN}", "postgres://u:p@"} {
			req := agenttest.TesterRequest()
			req.Prompt = text
			result, sent := r.mustPlay(t, fmt.Sprintf(`tester: [view: {text: %q}, submit: {verdict: %[1]q}]`, text), req)
			if got := agenttest.LastText(sent[1]); got != "******" || !strings.HasSuffix(agenttest.LastText(sent[0]), text) || !strings.Contains(string(result.Artifact), text) {
				t.Errorf("the model saw %q after the prompt %q, and submitted %s: update docs/copilot.md", got, agenttest.LastText(sent[0]), result.Artifact)
			}
		}
	})
	t.Run("the CLI puts the date before the prompt", func(t *testing.T) {
		_, sent := r.mustPlay(t, submitOK, agenttest.TesterRequest())
		if got := agenttest.LastText(sent[0]); !strings.HasPrefix(got, "<current_datetime>") {
			t.Errorf("the model saw %q: update docs/copilot.md", got)
		}
	})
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
