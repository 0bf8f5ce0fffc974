package controller

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// spending is all that is known to have been spent. Unlike a usage total, one
// call that reports nothing does not make it unknown, so the caps still hold.
type spending struct{ tokens, nanoAIU int64 }

func (s *spending) add(usage agent.Usage) {
	known := func(figure *int64) int64 {
		if figure == nil {
			return 0
		}
		return *figure
	}
	s.tokens += known(usage.InputTokens) + known(usage.OutputTokens)
	s.nanoAIU += known(usage.NanoAIU)
}

func (s spending) plus(other spending) spending {
	return spending{s.tokens + other.tokens, s.nanoAIU + other.nanoAIU}
}

func spendingOf(tally record.Tally) spending { return spending{tally.Tokens, tally.NanoAIU} }

// recoverSpending reads the journal, which also has the calls and the time of a stage that a crash cut short.
func (r *recorder) recoverSpending(history []record.Event) spending {
	var journalled, recorded spending
	byInvocation := map[int]agent.Usage{}
	lastSign := r.run.UpdatedAt
	if len(history) > 0 && !r.run.State.Ended() && history[len(history)-1].Time.After(lastSign) {
		lastSign = history[len(history)-1].Time
		r.run.Seconds += lastSign.Sub(r.run.UpdatedAt).Seconds()
		if onGitHub(r.run) {
			r.run.Publishing.WaitedSeconds += lastSign.Sub(r.run.UpdatedAt).Seconds()
		}
	}
	for _, event := range history {
		if event.Usage != nil {
			byInvocation[event.Invocation] = byInvocation[event.Invocation].Plus(*event.Usage)
			journalled.add(*event.Usage)
		}
	}
	for i := range r.run.Invocations {
		invocation := &r.run.Invocations[i]
		if invocation.Status == record.InvocationRunning {
			invocation.Status, invocation.Usage = record.InvocationInterrupted, byInvocation[invocation.Number]
			invocation.Seconds = lastSign.Sub(invocation.StartedAt).Seconds()
			r.run.Usage = r.run.Usage.Plus(invocation.Usage)
		}
		recorded.add(invocation.Usage)
	}
	// A journal that was lost or cut refills nothing.
	return spending{max(journalled.tokens, recorded.tokens), max(journalled.nanoAIU, recorded.nanoAIU)}
}

// tallyOf is what one run has used. A project's tasks spend its money, but have their own attempts, and share its time.
func tallyOf(run *record.Run) record.Tally {
	tally := record.Tally{Attempts: ownAttempts(run), Minutes: run.Seconds / 60, Usage: run.Usage}
	if p := run.Publishing; p != nil {
		tally.CIRepairs, tally.Minutes = p.CIRepairs, (run.Seconds-p.WaitedSeconds)/60
	}
	for _, invocation := range run.Invocations {
		var spent spending
		spent.add(invocation.Usage)
		tally = tally.Plus(record.Tally{Tokens: spent.tokens, NanoAIU: spent.nanoAIU, Models: []string{invocation.Role + " " + invocation.Model}})
	}
	tasks := run.Project.Used()
	tasks.Attempts, tasks.Minutes = 0, 0
	return tally.Plus(tasks)
}

func earlierTally(run *record.Run) record.Tally {
	if run.Publishing == nil {
		return record.Tally{}
	}
	return run.Publishing.Earlier
}

// taskTally is what all the task's runs have used.
func taskTally(run *record.Run) record.Tally { return earlierTally(run).Plus(tallyOf(run)) }

// charge journals one model call, before its tools run.
func (d *driver) charge(invocation int, usage agent.Usage) error {
	d.calledModel = true
	d.spent.add(usage)
	d.controller.pool.share(d.run.ID, d.spent)
	d.emit(record.Event{Kind: record.EventUsage, Invocation: invocation, Usage: &usage})
	if usage.Tokens() == nil {
		d.warn("the model's server did not report usage, so only budget.max_minutes limits those calls")
	} else if usage.USD() == nil {
		d.warn("the model's server reports no cost, so budget.max_usd cannot apply; budget.max_tokens does")
	}
	if w := d.controller.worker; w != nil {
		return errors.Join(w.day.charge(usage), d.journalFault())
	}
	return d.journalFault()
}

// used is the task's spending, in the shape of a budget.
func (d *driver) used() config.Budget {
	all := taskTally(d.run)
	spent := d.spent.plus(d.controller.pool.share(d.run.ID, d.spent)).plus(spendingOf(earlierTally(d.run).Plus(d.run.Project.Used())))
	return config.Budget{MaxUSD: *(agent.Usage{NanoAIU: &spent.nanoAIU}).USD(), MaxTokens: spent.tokens, MaxMinutes: all.Minutes, MaxAttempts: all.Attempts}
}

func (d *driver) budget() config.Budget {
	budget := d.run.Settings.Budget
	if d.run.Polishing() {
		share := d.run.Polish.Cap
		budget.MaxUSD, budget.MaxTokens, budget.MaxMinutes = min(budget.MaxUSD, share.MaxUSD), min(budget.MaxTokens, share.MaxTokens), min(budget.MaxMinutes, share.MaxMinutes)
	}
	return budget
}

func (d *driver) checkBudget() error {
	budget, used := d.budget(), d.used()
	if used.MaxUSD >= budget.MaxUSD {
		return budgetHold(fmt.Sprintf("$%.2f", used.MaxUSD), "usd", budget.MaxUSD, used.MaxUSD)
	}
	if used.MaxTokens >= budget.MaxTokens {
		return budgetHold(fmt.Sprintf("%d tokens", used.MaxTokens), "tokens", float64(budget.MaxTokens), float64(used.MaxTokens))
	}
	if w := d.controller.worker; w != nil {
		return w.day.checkMoney()
	}
	return nil
}

func (d *driver) withTimeBudget(ctx context.Context) (context.Context, context.CancelFunc) {
	const longestMinutes = 1e7 // A Duration overflows at 292 years.
	limit, used := d.budget().MaxMinutes, d.used().MaxMinutes
	left := time.Duration(min(limit-used, longestMinutes) * float64(time.Minute))
	return context.WithTimeoutCause(ctx, left, budgetHold("all its time", "minutes", limit, used))
}

func budgetHold(spent, unit string, limit, used float64) error {
	return &hold{
		Hold:  record.Hold{Cause: record.CauseBudget, Reason: fmt.Sprintf("the task has used %s, and budget.max_%s is %s", spent, unit, decimal(limit))},
		raise: []string{"--max-" + unit, decimal(math.Ceil(max(limit, used) + limit))},
	}
}
