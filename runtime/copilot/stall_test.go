package copilot

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/github/copilot-sdk/go"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/agenttest"
)

// eventsUntil returns what the real CLI sends for a script, up to its first event of the kind Last.
func eventsUntil[Last sdk.SessionEventData](t *testing.T, r *rig, script string) []sdk.SessionEvent {
	t.Helper()
	r.SetScript(agenttest.Script(t, script))
	c, err := r.running(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	req, sent := agenttest.TesterRequest(), make(chan sdk.SessionEvent, eventBacklog)
	_, conversation := agent.Begin(ctx, req)
	session, err := c.openSession(ctx, req, conversation, func(event sdk.SessionEvent) { sent <- event })
	if err != nil {
		t.Fatal(err)
	}
	defer func() { <-c.release(session) }()
	if _, err := session.Send(ctx, sdk.MessageOptions{Prompt: req.Prompt}); err != nil {
		t.Fatal(err)
	}
	for events := []sdk.SessionEvent(nil); ; {
		select {
		case <-ctx.Done():
			t.Fatalf("no %T among %v", *new(Last), events)
		case event := <-sent:
			events = append(events, event)
			if _, last := event.Data.(Last); last {
				return events
			}
		}
	}
}

// stallAfter replays events on a fake clock, each just within the idle timeout, and then falls silent.
func (r *rig) stallAfter(t *testing.T, events []sdk.SessionEvent) (err error) {
	t.Helper()
	const idle, gap = time.Minute, 59 * time.Second
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		ctx, conversation := agent.Begin(t.Context(), agent.Request{IdleTimeout: idle})
		x := &exchange{cli: r.cli, conversation: conversation, events: make(chan sdk.SessionEvent, len(events))}
		for i, event := range events {
			time.AfterFunc(time.Duration(i+1)*gap, func() { x.events <- event })
		}
		if err := x.relay(ctx); err != nil {
			t.Fatal(err)
		}
		if got, want := time.Since(started), time.Duration(len(events))*gap+idle; got != want {
			t.Errorf("it ended after %s, want %s", got, want)
		}
		_, err = x.end(ctx)
	})
	return err
}

func (r *rig) stalls(t *testing.T) {
	streaming := eventsUntil[*sdk.AssistantMessageDeltaData](t, r, `tester: [say: {text: one word at a time}]`)
	agenttest.WantFailure(t, r.stallAfter(t, streaming), agent.FailureStall)

	limited := eventsUntil[*sdk.ModelCallFailureData](t, r, `tester: [status: {code: 429, retry_after: 60}]`)
	agenttest.WantFailure(t, r.stallAfter(t, limited), agent.FailureRateLimit)

	r.Server.Close()
	unreachable := eventsUntil[*sdk.ModelCallFailureData](t, r, submitOK)
	agenttest.WantFailure(t, r.stallAfter(t, unreachable), agent.FailureProvider, "cannot be reached", "provider.base_url")
}
