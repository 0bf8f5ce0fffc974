package budget_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// dollar is in nano-AIU.
const dollar = 100e9

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func call(tokens int64, usd float64) agent.Usage {
	return agent.Usage{ModelCalls: 1, InputTokens: new(tokens - 1), OutputTokens: new(int64(1)), NanoAIU: new(int64(usd * dollar))}
}

func newMeter(id string) *budget.RunMeter {
	return &budget.RunMeter{Run: &record.Run{ID: id, Settings: config.Policy{Budget: config.Budget{MaxUSD: 10, MaxTokens: 1000, MaxMinutes: 60}}}}
}

// raise is what a resume has to lift after err, and zero when that is no stop for the budget.
func raise(err error) config.Budget {
	if held, ok := errors.AsType[*stop.Stop](err); ok && stop.CauseOf(err) == record.CauseBudget {
		return held.Next.Raise
	}
	return config.Budget{}
}

func TestCaps(t *testing.T) {
	polish := func(status record.PolishStatus, usd float64) *record.Polishing {
		return &record.Polishing{Status: status, Cap: config.Budget{MaxUSD: usd, MaxTokens: 1000}}
	}
	for _, c := range []struct {
		name  string
		run   record.Run
		calls []agent.Usage
		stops bool
		raise config.Budget
	}{
		{name: "below both", calls: []agent.Usage{call(999, 9.99)}},
		{name: "at the cost", calls: []agent.Usage{call(1, 4), call(1, 6)}, stops: true, raise: config.Budget{MaxUSD: 20}},
		{name: "far past it", calls: []agent.Usage{call(1, 25.5)}, stops: true, raise: config.Budget{MaxUSD: 36}},
		{name: "at the tokens", calls: []agent.Usage{call(1000, 0)}, stops: true, raise: config.Budget{MaxTokens: 2000}},
		{name: "a call that reports nothing hides nothing", calls: []agent.Usage{call(1, 10), {ModelCalls: 1}}, stops: true},
		{name: "earlier runs count", run: record.Run{Publishing: &record.Publishing{Earlier: record.Tally{Tokens: 999}}}, calls: []agent.Usage{call(1, 0)}, stops: true},
		{name: "a project's tasks count", run: record.Run{Project: &record.Project{Tasks: []record.ProjectTask{{Used: record.Tally{NanoAIU: 10 * dollar}}}}}, stops: true},
		{name: "polish has its share", run: record.Run{Polish: polish(record.PolishPending, 5)}, calls: []agent.Usage{call(1, 5)}, stops: true},
		{name: "until it is decided", run: record.Run{Polish: polish(record.PolishDropped, 5)}, calls: []agent.Usage{call(1, 5)}},
		{name: "and never more than the task", run: record.Run{Polish: polish(record.PolishPending, 50)}, calls: []agent.Usage{call(1, 10)}, stops: true},
	} {
		m := newMeter("r")
		c.run.Settings, m.Run = m.Run.Settings, &c.run
		for _, usage := range c.calls {
			check(t, m.Charge(usage))
		}
		if err := m.Check(); (stop.CauseOf(err) == record.CauseBudget) != c.stops || c.raise != (config.Budget{}) && raise(err) != c.raise || m.Charged != (c.calls != nil) {
			t.Errorf("%s: got %v, to raise %+v", c.name, err, raise(err))
		}
	}
}

func TestMetersNest(t *testing.T) {
	run, day := newMeter("run"), newMeter("day")
	run.Outer, day.Spent = day, budget.Spent{Tokens: 900}
	check(t, run.Check())
	check(t, run.Charge(call(100, 0)))
	if run.Check() == nil {
		t.Error("the outer cap did not stop the run")
	}
}

func TestTasksShareTheirProjectsBudget(t *testing.T) {
	project, a, b := newMeter("p"), newMeter("a"), newMeter("b")
	project.Run.Publishing = &record.Publishing{Earlier: record.Tally{Tokens: 1}}
	project.Run.Project = &record.Project{Tasks: []record.ProjectTask{{Run: "a", Used: record.Tally{Tokens: 20}}, {Run: "finished", Used: record.Tally{Tokens: 300}}}}
	project.Spent.Tokens, a.Spent.Tokens = 4, 20
	pool := project.NewPool()
	var tasks sync.WaitGroup
	for _, m := range []*budget.RunMeter{a, b} {
		m.Pool = pool
		tasks.Go(func() {
			for range 100 {
				_ = m.Charge(call(5, 0)) // Only an outer meter can fail it.
			}
		})
	}
	tasks.Wait()
	for _, m := range []*budget.RunMeter{a, b} {
		if got := m.Used().MaxTokens; got != 1325 || m.Check() == nil {
			t.Errorf("task %s sees %d tokens, want 1325 and a stop", m.Run.ID, got)
		}
	}
}

func TestTimeCap(t *testing.T) {
	for _, c := range []struct {
		name                   string
		limit, seconds, waited float64
		raise                  float64
	}{
		{"some is left", 60, 1800, 0, 0},
		{"all is used", 60, 3600, 0, 120},
		{"waiting for GitHub is free", 60, 3600, 1800, 0},
		{"a cap too long for a Duration", 1e12, 0, 0, 0},
	} {
		m := newMeter("r")
		m.Run.Settings.Budget.MaxMinutes, m.Run.Seconds, m.Run.Publishing = c.limit, c.seconds, &record.Publishing{WaitedSeconds: c.waited}
		ctx, cancel := m.WithTime(t.Context())
		if cause := context.Cause(ctx); raise(cause).MaxMinutes != c.raise || (cause == nil) != (c.raise == 0) {
			t.Errorf("%s: got %v", c.name, cause)
		}
		cancel()
	}
}

func TestTally(t *testing.T) {
	tester := record.Invocation{Role: "tester", Choice: agent.Choice{Model: "m"}, Usage: call(10, 1)}
	run := &record.Run{
		Seconds: 180, Invocations: []record.Invocation{tester, tester},
		Attempts:   []record.Attempt{{}, {Status: record.AttemptEmpty}, {Polish: true}, {Carried: "abc"}, {Status: record.AttemptInterrupted}},
		Publishing: &record.Publishing{CIRepairs: 1, WaitedSeconds: 60, Earlier: record.Tally{Attempts: 3, CIRepairs: 1, Tokens: 100, Minutes: 5}},
		// A task's attempts and time are its own.
		Project: &record.Project{Tasks: []record.ProjectTask{{Used: record.Tally{Attempts: 50, Minutes: 50, Tokens: 1000}}}},
	}
	figures := func(t record.Tally) [5]int64 {
		return [5]int64{int64(t.Attempts), int64(t.CIRepairs), int64(t.Minutes), t.Tokens, t.NanoAIU / dollar}
	}
	if got := budget.Tally(run); figures(got) != [5]int64{2, 1, 2, 1020, 2} || !slices.Equal(got.Models, []string{"tester m"}) {
		t.Errorf("the run used %+v", got)
	}
	if got := budget.TaskTally(run); figures(got) != [5]int64{5, 2, 7, 1120, 2} {
		t.Errorf("the task used %+v", got)
	}
}
