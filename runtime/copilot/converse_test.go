package copilot

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/modeltest"
)

func TestConversationOnTheWire(t *testing.T) {
	t.Parallel()
	r := newRig(t, withProvider)
	if _, err := r.Models(t.Context()); !errors.Is(err, agent.ErrNoModelList) {
		t.Errorf("Models: %v", err)
	}
	for _, model := range []string{"gpt-5.5", "claude-opus-5", "gemini-3.8-flash", "mai-code-1.1-flash", "qwen/qwen3-coder"} {
		req := testerRequest()
		req.Choice = agent.Choice{Model: model, Reasoning: "high", Context: "default"}
		var kinds []agent.EventKind
		req.Observe = func(e agent.Event) error { kinds = append(kinds, e.Kind); return nil }
		result, sent := r.mustPlay(t, `tester: [view: {text: hello}, submit: {verdict: ok}]`, req)

		if string(result.Artifact) != `{"verdict":"ok"}` || len(sent) != 2 || lastText(sent[1]) != "hello" {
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

	t.Run("plain text without tools", func(t *testing.T) {
		req := testerRequest()
		req.Tools, req.Artifact = nil, nil
		result, sent := r.mustPlay(t, `tester: [say: {text: all is well}]`, req)
		if result.Text != "all is well" || result.Usage.ModelCalls != 1 || len(sent[0].Tools) > 0 {
			t.Errorf("got %+v with tools %q", result, sent[0].Tools)
		}
	})
	t.Run("tool results arrive as they are", func(t *testing.T) {
		for _, text := range []string{strings.Repeat("a line, é <b> $HOME\r\n", 1480), "  padded\n\n"} {
			for _, fail := range []bool{false, true} {
				_, sent := r.mustPlay(t, fmt.Sprintf(`tester: [view: {text: %q, fail: %t}, submit: {verdict: ok}]`, text, fail), testerRequest())
				if got := lastText(sent[1]); got != text {
					t.Errorf("fail=%t: %d bytes became %d: %.200q", fail, len(text), len(got), got)
				}
			}
		}
	})
	t.Run("the CLI masks what looks like a credential, towards the model only", func(t *testing.T) {
		for _, text := range []string{"password=password", "Bearer ${TOKEN}", "postgres://u:p@"} {
			req := testerRequest()
			req.Prompt = text
			result, sent := r.mustPlay(t, fmt.Sprintf(`tester: [view: {text: %q}, submit: {verdict: %[1]q}]`, text), req)
			if got := lastText(sent[1]); got != "******" || !strings.HasSuffix(lastText(sent[0]), text) || !strings.Contains(string(result.Artifact), text) {
				t.Errorf("the model saw %q after the prompt %q, and submitted %s: update docs/copilot.md", got, lastText(sent[0]), result.Artifact)
			}
		}
	})
	t.Run("the CLI puts the date before the prompt", func(t *testing.T) {
		_, sent := r.mustPlay(t, submitOK, testerRequest())
		if got := lastText(sent[0]); !strings.HasPrefix(got, "<current_datetime>") {
			t.Errorf("the model saw %q: update docs/copilot.md", got)
		}
	})
	t.Run("a tool of the CLI's own is refused and recorded", func(t *testing.T) {
		req := testerRequest()
		var failed []string
		req.Observe = func(e agent.Event) error {
			if e.Failed {
				failed = append(failed, e.Tool)
			}
			return nil
		}
		_, sent := r.mustPlay(t, `tester: [bash: {command: "echo $((6*7))", description: d}, submit: {verdict: ok}]`, req)
		if text := lastText(sent[1]); !strings.Contains(text, "does not exist") || fmt.Sprint(failed) != "[bash]" {
			t.Errorf("the model was told %q; failed calls: %q", text, failed)
		}
	})
	t.Run("corrections", func(t *testing.T) {
		result, sent := r.mustPlay(t, `tester: [submit: {verdict: 1}, say: {text: done}, submit: {verdict: ok}]`, testerRequest())
		if len(result.Corrections) != 2 || !strings.Contains(lastText(sent[1]), "verdict") || !strings.Contains(lastText(sent[2]), "Call the submit tool") {
			t.Errorf("corrections %q; the model was told %q", result.Corrections, sent[2].Messages)
		}
	})
	t.Run("never corrected", func(t *testing.T) {
		result, sent, err := r.play(t, `tester: [submit: {}, submit: {}, submit: {}, submit: {verdict: late}]`, testerRequest())
		wantFailure(t, err, agent.FailureArtifact)
		if len(sent) != 3 || result.Usage.ModelCalls != 3 {
			t.Errorf("%d requests, %d recorded", len(sent), result.Usage.ModelCalls)
		}
	})
	for _, step := range []string{"view: {text: x}", "say: {text: x}"} {
		t.Run("a veto on usage stops after "+step, func(t *testing.T) {
			req, veto := testerRequest(), errors.New("over budget")
			var kinds []agent.EventKind
			req.Observe = func(e agent.Event) error { kinds = append(kinds, e.Kind); return veto }
			result, sent, err := r.play(t, "tester: ["+step+", submit: {verdict: ok}]", req)
			if !errors.Is(err, veto) || len(sent) != 1 || result.Usage.ModelCalls != 1 || fmt.Sprint(kinds) != "[usage]" {
				t.Errorf("%v after %d requests and events %s", err, len(sent), kinds)
			}
		})
	}
	t.Run("concurrent", func(t *testing.T) {
		r.SetScript(parse(t, `tester: [view: {text: x}, submit: {verdict: ok}]`))
		var group errgroup.Group
		for range 4 {
			group.Go(func() error { _, err := r.Run(t.Context(), testerRequest()); return err })
		}
		if err := group.Wait(); err != nil {
			t.Error(err)
		}
	})
	t.Run("cancelled", func(t *testing.T) {
		r.SetScript(parse(t, `tester: [view: {text: x}, hang: {}]`))
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _ = r.WaitForHang(ctx); cancel() }()
		if result, err := r.Run(ctx, testerRequest()); !errors.Is(err, context.Canceled) || result.Usage.ModelCalls != 1 {
			t.Errorf("%v with %+v", err, result.Usage)
		}
		r.mustPlay(t, submitOK, testerRequest())
	})
	t.Run("streaming feeds the watchdog and silence does not", func(t *testing.T) {
		req := testerRequest()
		req.IdleTimeout = 2 * time.Second
		result, _, err := r.play(t, `tester: [say: {text: "`+strings.Repeat("word ", 30)+`", over: 3s}, hang: {}]`, req)
		wantFailure(t, err, agent.FailureStall)
		if strings.Count(result.Text, "word") != 30 {
			t.Errorf("the slow reply was cut short: %q", result.Text)
		}
	})
}

func TestUnreportedUsageStaysUnknown(t *testing.T) {
	t.Parallel()
	r := newRig(t, withProvider)
	totals := agent.Usage{ModelCalls: 1, InputTokens: new(int64(modeltest.InputTokens)), OutputTokens: new(int64(modeltest.OutputTokens))}
	details := totals
	details.CacheReadTokens, details.ReasoningTokens = new(int64(modeltest.CacheReadTokens)), new(int64(modeltest.ReasoningTokens))
	for quirks, want := range map[modeltest.Quirks]agent.Usage{{}: details, {OmitDetails: true}: totals, {OmitUsage: true}: {ModelCalls: 1}} {
		for _, quirks.IgnoreStream = range []bool{false, true} {
			r.SetQuirks(quirks)
			result, sent := r.mustPlay(t, submitOK, testerRequest())
			if diff := cmp.Diff(want, result.Usage); diff != "" || len(sent) != 1 {
				t.Errorf("%+v: %d requests\n%s", quirks, len(sent), diff)
			}
		}
	}
}
