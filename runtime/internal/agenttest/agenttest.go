// Package agenttest is the conformance suite of agent.Runtime, and the fixtures that the runtimes' tests share.
package agenttest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/fake"
	"gh-factory/runtime/modeltest"
)

const viewThenSubmit = `tester: [view: {text: x}, submit: {verdict: ok}]`

// Subject is a runtime under test.
type Subject struct {
	// Playing returns the runtime, with a model that follows the script.
	Playing func(fake.Script) agent.Runtime

	// model is nil for a runtime that calls none.
	model      *modeltest.Server
	toolPrefix string
}

// OnModel is a runtime whose provider is the model, and which puts toolPrefix before the name of each tool.
func OnModel(runtime agent.Runtime, model *modeltest.Server, toolPrefix string) Subject {
	return Subject{func(script fake.Script) agent.Runtime { model.SetScript(script); return runtime }, model, toolPrefix}
}

// Run checks all that the controller relies on. Where there is a model, it also checks what the model was sent.
func Run(t *testing.T, s Subject) {
	t.Run("exact tools", s.exactTools)
	t.Run("plain text", s.plainText)
	t.Run("tool results", s.toolResults)
	t.Run("correction", s.correction)
	t.Run("veto", s.veto)
	t.Run("cancellation", s.cancellation)
	t.Run("usage or unknown", s.usage)
	t.Run("concurrent", s.concurrent)
}

// Outcome is how a conversation went.
type Outcome struct {
	agent.Result
	Err error
	// Sent is empty for a runtime that calls no model.
	Sent []modeltest.Request
}

// Play holds one conversation of the script.
func (s Subject) Play(ctx context.Context, t *testing.T, script string, req agent.Request) (o Outcome) {
	t.Helper()
	runtime := s.Playing(Script(t, script))
	if s.model != nil {
		before := len(s.model.Requests())
		defer func() { o.Sent = s.model.Requests()[before:] }()
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	o.Result, o.Err = runtime.Run(ctx, req)
	return o
}

// wantCalls asserts how many model calls were made, and that each was recorded.
func (s Subject) wantCalls(t *testing.T, o Outcome, calls int) {
	t.Helper()
	if s.model == nil {
		calls = 0
	}
	if len(o.Sent) != calls || o.Usage.ModelCalls != calls {
		t.Fatalf("%d model calls, of which %d were recorded; want %d (%v)", len(o.Sent), o.Usage.ModelCalls, calls, o.Err)
	}
}

// exactTools has the model try every tool, under names that the Copilot CLI also has for its own.
func (s Subject) exactTools(t *testing.T) {
	all := []string{"bash", "create", "edit", "glob", "grep", "view", "web_fetch"}
	script := "tester: [" + strings.Join(all, ": {}, ") + ": {}, say: {text: done}]"
	for role, names := range map[string][]string{"read-only": all[3:6], "writing": all[:6], "one tool": all[6:], "none": nil} {
		req := TesterRequest()
		req.Tools, req.Artifact = nil, nil
		var ran, offered []string
		for _, name := range names {
			offered = append(offered, s.toolPrefix+name)
			req.Tools = append(req.Tools, agent.NewTool(name, "Test.", func(context.Context, struct{}) (string, error) {
				ran = append(ran, name)
				return "done", nil
			}))
		}
		refused := 0
		req.Observe = func(e agent.Event) error {
			if e.Failed {
				refused++
			}
			return nil
		}
		o := s.Play(t.Context(), t, script, req)
		if o.Err != nil || !slices.Equal(ran, names) || refused != len(all)-len(names) {
			t.Errorf("%s: %q ran, and %d calls were recorded as refused (%v)", role, ran, refused, o.Err)
		}
		s.wantCalls(t, o, len(all)+1)
		for i, request := range o.Sent {
			if !slices.Equal(slices.Sorted(slices.Values(request.Tools)), offered) {
				t.Errorf("%s: the model was offered %q", role, request.Tools)
			}
			if i > 0 && !slices.Contains(names, all[i-1]) && !strings.Contains(LastText(request), "does not exist") {
				t.Errorf("%s: %s gave %q", role, all[i-1], LastText(request))
			}
		}
	}
}

func (s Subject) plainText(t *testing.T) {
	req := TesterRequest()
	req.Artifact = nil
	for _, text := range []string{"Info: all is well", strings.Repeat(strings.Repeat("long", 500)+" ", 50)} {
		o := s.Play(t.Context(), t, fmt.Sprintf("tester: [view: {text: x}, say: {text: %q}]", text), req)
		if o.Err != nil || o.Text != text {
			t.Errorf("%d bytes became %d: %.100q (%v)", len(text), len(o.Text), o.Text, o.Err)
		}
		s.wantCalls(t, o, 2)
	}
}

func (s Subject) toolResults(t *testing.T) {
	texts := []string{strings.Repeat("a line, é <b> $HOME\r\n", 1480), "  padded\n\n"}
	var script string
	for _, text := range texts {
		script += fmt.Sprintf("view: {text: %q}, view: {text: %[1]q, fail: true}, ", text)
	}
	o := s.Play(t.Context(), t, "tester: ["+script+"submit: {verdict: ok}, say: {text: late}]", TesterRequest())
	if o.Err != nil || string(o.Artifact) != `{"verdict":"ok"}` || o.Text != "" {
		t.Errorf("got %s and %q (%v)", o.Artifact, o.Text, o.Err)
	}
	s.wantCalls(t, o, 2*len(texts)+1)
	for i := 1; i < len(o.Sent); i++ {
		// A failed call's text may follow a note of where it came from.
		if got, want := LastText(o.Sent[i]), texts[(i-1)/2]; got != want && (i%2 == 1 || !strings.HasSuffix(got, want)) {
			t.Errorf("result %d: %d bytes became %d: %.200q", i, len(want), len(got), got)
		}
	}
}

func (s Subject) correction(t *testing.T) {
	o := s.Play(t.Context(), t, `tester: [submit: {verdict: 1}, say: {text: done}, submit: {verdict: ok}]`, TesterRequest())
	if o.Err != nil || len(o.Corrections) != 2 || string(o.Artifact) != `{"verdict":"ok"}` {
		t.Errorf("%s after the corrections %q (%v)", o.Artifact, o.Corrections, o.Err)
	}
	s.wantCalls(t, o, 3)
	if s.model != nil && (!strings.Contains(LastText(o.Sent[1]), o.Corrections[0]) || !strings.Contains(LastText(o.Sent[2]), "Call the submit tool")) {
		t.Errorf("the model was told %q", o.Sent[2].Messages[1:])
	}
	for _, step := range []string{"submit: {}, ", "say: {text: done}, "} {
		o = s.Play(t.Context(), t, "tester: ["+strings.Repeat(step, 3)+"submit: {verdict: late}]", TesterRequest())
		WantFailure(t, o.Err, agent.FailureArtifact)
		s.wantCalls(t, o, 3)
	}
}

// veto refuses the first event, which is the usage wherever there is a model.
func (s Subject) veto(t *testing.T) {
	for _, step := range []string{"view: {text: x}", "say: {text: x}"} {
		req, veto := TesterRequest(), errors.New("over budget")
		var kinds []agent.EventKind
		req.Observe = func(e agent.Event) error { kinds = append(kinds, e.Kind); return veto }
		o := s.Play(t.Context(), t, "tester: ["+step+", submit: {verdict: ok}]", req)
		if !errors.Is(o.Err, veto) || slices.Contains(kinds, agent.EventToolResult) || s.model != nil && kinds[0] != agent.EventUsage {
			t.Errorf("%s: %v after the events %s", step, o.Err, kinds)
		}
		s.wantCalls(t, o, 1)
	}
}

func (s Subject) cancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	req := TesterRequest()
	req.Tools[0].Call = func(ctx context.Context, _ json.RawMessage) (string, error) {
		cancel()
		<-ctx.Done()
		return "", ctx.Err()
	}
	o := s.Play(ctx, t, viewThenSubmit, req)
	if !errors.Is(o.Err, context.Canceled) {
		t.Errorf("inside a tool: %v", o.Err)
	}
	s.wantCalls(t, o, 1)
	if s.model == nil {
		return
	}
	ctx, cancel = context.WithCancel(t.Context())
	go func() { _ = s.model.WaitForHang(ctx); cancel() }()
	if o = s.Play(ctx, t, `tester: [view: {text: x}, hang: {}]`, TesterRequest()); !errors.Is(o.Err, context.Canceled) || o.Usage.ModelCalls != 1 {
		t.Errorf("inside a model call: %v with %+v", o.Err, o.Usage)
	}
}

func (s Subject) usage(t *testing.T) {
	totals := agent.Usage{ModelCalls: 1, InputTokens: new(int64(modeltest.InputTokens)), OutputTokens: new(int64(modeltest.OutputTokens))}
	details := totals
	details.CacheReadTokens, details.ReasoningTokens = new(int64(modeltest.CacheReadTokens)), new(int64(modeltest.ReasoningTokens))
	for quirks, want := range map[modeltest.Quirks]agent.Usage{
		{}: details, {IgnoreStream: true}: details, {OmitDetails: true}: totals,
		{OmitUsage: true}: {ModelCalls: 1}, {OmitUsage: true, IgnoreStream: true}: {ModelCalls: 1},
	} {
		if s.model == nil {
			want = agent.Usage{}
		} else {
			s.model.SetQuirks(quirks)
			defer s.model.SetQuirks(modeltest.Quirks{})
		}
		o := s.Play(t.Context(), t, `tester: [submit: {verdict: ok}]`, TesterRequest())
		if diff := cmp.Diff(want, o.Usage); diff != "" || o.Err != nil {
			t.Errorf("%+v: %v\n%s", quirks, o.Err, diff)
		}
		s.wantCalls(t, o, 1)
	}
}

func (s Subject) concurrent(t *testing.T) {
	runtime := s.Playing(Script(t, viewThenSubmit))
	var group errgroup.Group
	for range 3 {
		group.Go(func() error { _, err := runtime.Run(t.Context(), TesterRequest()); return err })
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}
