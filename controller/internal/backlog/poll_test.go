package backlog

import (
	"strings"
	"testing"
	"time"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/target/targettest"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

func TestWhichIssuesMustWait(t *testing.T) {
	drained, underWay := make(chan struct{}), func(error) {}
	close(drained)
	for _, c := range []struct {
		name  string
		busy  int
		drain chan struct{}
		issue tracked
		want  bool
	}{
		{name: "there is room", busy: 1},
		{name: "there is none", busy: 2, want: true},
		{name: "it is deferred", issue: tracked{notBefore: time.Now().Add(time.Hour)}, want: true},
		{name: "it was deferred", issue: tracked{notBefore: time.Now().Add(-time.Hour)}},
		{name: "one under way needs no room", busy: 2, issue: tracked{stop: underWay}},
		{name: "the worker is draining", drain: drained, want: true},
	} {
		w := &worker{Backlog: Backlog{Concurrency: 2, Drain: c.drain}, busy: c.busy}
		if got := w.mustWait(&c.issue); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestWhichTurnsTakeOneOfTheDaysRuns(t *testing.T) {
	for _, c := range []struct {
		ask              trigger.Trigger
		unfinished, want bool
	}{
		{trigger.Trigger{Command: trigger.CommandRetry}, false, true},
		{trigger.Trigger{Command: trigger.CommandRepair}, false, true},
		{trigger.Trigger{Command: trigger.CommandRetry}, true, false},
		{trigger.Trigger{Command: trigger.CommandApprove}, false, false},
		{trigger.Trigger{Command: trigger.CommandAnswer}, false, false},
	} {
		if got := (&tracked{ask: &c.ask, unfinished: c.unfinished}).mayStartRun(); got != c.want {
			t.Errorf("%v, unfinished=%t: got %t", c.ask.Command, c.unfinished, got)
		}
	}
}

func TestAtACapARequestIsKeptAndTheCapIsAnnouncedOnce(t *testing.T) {
	w := &worker{engine: &engine.Engine{Machine: targettest.Machine(t, "")}, quota: quotaIn(t, t.TempDir())}
	var said []string
	w.engine.Observe = func(event record.Event) { said = append(said, event.Text) }
	workspacetest.Check(t, w.quota.Charge(agent.Usage{}.Costing(1)))
	issue := &tracked{ask: &trigger.Trigger{Issue: 1, Command: trigger.CommandRetry, Delivery: "label"}}
	for range 2 {
		workspacetest.Check(t, w.consider(t.Context(), 1, issue))
	}
	if w.busy != 0 || w.quota.hasServed(issue.ask) || len(said) != 1 || !strings.Contains(said[0], "--max-usd-per-day") {
		t.Errorf("%d are under way, served=%t, and it said %q", w.busy, w.quota.hasServed(issue.ask), said)
	}
}
