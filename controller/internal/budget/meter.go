package budget

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Meter holds spending to a cap. Meters nest: a run's charges the day's of a backlog worker.
type Meter interface {
	// Charge counts one model call.
	Charge(agent.Usage) error
	// Check returns a stop once a cap is reached.
	Check() error
}

// RunMeter holds a run to its task's budget, or while it is polished to that pass's share.
type RunMeter struct {
	Run   *record.Run
	Spent Spent
	// Pool is shared with the tasks that go side by side, and Outer is a wider cap. Either may be nil.
	Pool  *Pool
	Outer Meter
	// Charged is whether this process has spent anything.
	Charged bool
}

// Charge implements Meter.
func (m *RunMeter) Charge(usage agent.Usage) error {
	m.Charged, m.Spent = true, m.Spent.With(usage)
	if m.Pool.share(m.Run.ID, m.Spent); m.Outer == nil {
		return nil
	}
	return m.Outer.Charge(usage)
}

// Used is the task's spending, in the shape of a budget.
func (m *RunMeter) Used() config.Budget {
	all := TaskTally(m.Run)
	spent := m.Spent.plus(m.Pool.share(m.Run.ID, m.Spent)).plus(spentIn(earlierTally(m.Run).Plus(m.Run.Project.Used())))
	return config.Budget{MaxUSD: *(agent.Usage{NanoAIU: &spent.NanoAIU}).USD(), MaxTokens: spent.Tokens, MaxMinutes: all.Minutes, MaxAttempts: all.Attempts}
}

func (m *RunMeter) caps() config.Budget {
	budget := m.Run.Settings.Budget
	if m.Run.Polishing() {
		share := m.Run.Polish.Cap
		budget.MaxUSD, budget.MaxTokens, budget.MaxMinutes = min(budget.MaxUSD, share.MaxUSD), min(budget.MaxTokens, share.MaxTokens), min(budget.MaxMinutes, share.MaxMinutes)
	}
	return budget
}

// Check implements Meter.
func (m *RunMeter) Check() error {
	switch caps, used := m.caps(), m.Used(); {
	case used.MaxUSD >= caps.MaxUSD:
		return reached(fmt.Sprintf("$%.2f", used.MaxUSD), "usd", caps.MaxUSD, config.Budget{MaxUSD: raised(caps.MaxUSD, used.MaxUSD)})
	case used.MaxTokens >= caps.MaxTokens:
		limit := float64(caps.MaxTokens)
		return reached(fmt.Sprintf("%d tokens", used.MaxTokens), "tokens", limit, config.Budget{MaxTokens: int64(raised(limit, float64(used.MaxTokens)))})
	case m.Outer != nil:
		return m.Outer.Check()
	}
	return nil
}

// WithTime ends ctx, with a stop as its cause, when the task's time is used.
func (m *RunMeter) WithTime(ctx context.Context) (context.Context, context.CancelFunc) {
	const longestMinutes = 1e7 // A Duration overflows at 292 years.
	limit, used := m.caps().MaxMinutes, m.Used().MaxMinutes
	left := time.Duration(min(limit-used, longestMinutes) * float64(time.Minute))
	return context.WithTimeoutCause(ctx, left, reached("all its time", "minutes", limit, config.Budget{MaxMinutes: raised(limit, used)}))
}

func raised(limit, used float64) float64 { return math.Ceil(max(limit, used) + limit) }

func reached(spent, unit string, limit float64, raise config.Budget) error {
	held := stop.Holdf(record.CauseBudget, "the task has used %s, and budget.max_%s is %s", spent, unit, stop.Decimal(limit))
	held.Next = record.Step{Action: record.ActionResume, Raise: raise}
	return held
}

// Pool is the spending of the runs that share one budget while they go side by side. Nil is a run alone.
type Pool struct {
	mu    sync.Mutex
	spent map[string]Spent
}

// NewPool starts from what the project and each of its tasks have spent.
func (m *RunMeter) NewPool() *Pool {
	pool := &Pool{spent: map[string]Spent{m.Run.ID: m.Spent.plus(spentIn(earlierTally(m.Run)))}}
	for _, task := range m.Run.Project.Tasks {
		pool.spent[task.Run] = spentIn(task.Used)
	}
	return pool
}

// share notes what one run has spent, and returns what the others have.
func (p *Pool) share(id string, own Spent) (others Spent) {
	if p == nil {
		return Spent{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spent[id] = own
	for other, spent := range p.spent {
		if other != id {
			others = others.plus(spent)
		}
	}
	return others
}
