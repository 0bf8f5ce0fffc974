package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const (
	valid   = `{"ok":true}`
	invalid = `{}`
)

// request owes the artifact valid, and has one tool, which calls work.
func request(work func()) Request {
	return Request{
		Role: "tester", Choice: Choice{Model: "m"},
		Tools: []Tool{{Name: "work", Call: func(context.Context, json.RawMessage) (string, error) { work(); return "done", nil }}},
		Artifact: &Artifact{Check: func(raw json.RawMessage) error {
			if string(raw) != valid {
				return errors.New("ok is missing")
			}
			return nil
		}},
	}
}

func kindOf(err error) FailureKind {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Kind
	}
	return ""
}

func TestEventsAndResult(t *testing.T) {
	req := request(func() { t.Error("a tool ran after the artifact was accepted") })
	var events []string
	req.Observe = func(e Event) error { events = append(events, fmt.Sprint(e.Kind, ":", e.Failed)); return nil }
	ctx, c := Begin(t.Context(), req)
	c.Used(Usage{})
	c.Said("hello")
	if _, err := c.Call(ctx, "bash", nil); err == nil || !strings.Contains(err.Error(), `no tool "bash"`) {
		t.Errorf("an unknown tool gave %v", err)
	}
	_, _ = c.Call(ctx, SubmitTool, []byte(valid))
	_, _ = c.Call(ctx, "work", nil)
	c.Fail(errors.New("a later failure"))
	result, err := c.End(ctx)
	c.Said("too late")
	if err != nil || string(result.Artifact) != valid || result.Text != "hello" || result.Usage.ModelCalls != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
	if got := strings.Join(events, " "); got != "usage:false message:false tool_call:false tool_result:true tool_call:false tool_result:false" {
		t.Errorf("events: %s", got)
	}
}

func TestTwoCorrectionsAtMost(t *testing.T) {
	for last, want := range map[string]FailureKind{valid: "", invalid: FailureArtifact} {
		ctx, c := Begin(t.Context(), request(nil))
		if _, err := c.Call(ctx, SubmitTool, []byte(invalid)); err == nil || !strings.Contains(err.Error(), "ok is missing") {
			t.Errorf("the model was told %v", err)
		}
		if reminder, again := c.TurnEnded(); !again || !strings.Contains(reminder, SubmitTool) {
			t.Errorf("reminder %q, again %t", reminder, again)
		}
		_, _ = c.Call(ctx, SubmitTool, []byte(last))
		if result, err := c.End(ctx); kindOf(err) != want || len(result.Corrections) != 2 {
			t.Errorf("%s: %v after %q", last, err, result.Corrections)
		}
	}
}

func TestNothingIsOwedWithoutAnArtifact(t *testing.T) {
	ctx, c := Begin(t.Context(), Request{})
	_, again := c.TurnEnded()
	if _, err := c.End(ctx); again || err != nil || len(c.Tools()) > 0 {
		t.Errorf("again %t, %v, tools %v", again, err, c.Tools())
	}
}

func TestVetoKeepsTheToolFromRunning(t *testing.T) {
	req, veto := request(func() { t.Error("the tool ran") }), errors.New("no")
	req.Observe = func(Event) error { return veto }
	ctx, c := Begin(t.Context(), req)
	_, _ = c.Call(ctx, "work", nil)
	if _, err := c.End(ctx); !errors.Is(err, veto) {
		t.Errorf("got %v", err)
	}
}

func TestWatchdogCountsOnlyTheModelsSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		req := request(func() { time.Sleep(time.Hour) })
		req.Observe = func(Event) error { time.Sleep(time.Hour); return nil }
		req.IdleTimeout = time.Minute
		ctx, c := Begin(t.Context(), req)
		_, _ = c.Call(ctx, "work", nil)
		c.Said("hello")
		for range 3 {
			time.Sleep(50 * time.Second)
			c.Alive()
		}
		if ctx.Err() != nil {
			t.Fatal(context.Cause(ctx))
		}
		<-ctx.Done()
		if _, err := c.End(ctx); kindOf(err) != FailureStall {
			t.Errorf("got %v", err)
		}
	})
}
