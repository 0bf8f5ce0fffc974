// Package budget counts what a task has used, holds it to its caps, and estimates what a run will cost.
package budget

import (
	"cmp"
	"slices"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Spent is all that is known to have been spent. Unlike a usage total, one
// call that reports nothing does not make it unknown, so the caps still hold.
type Spent struct{ Tokens, NanoAIU int64 }

// With adds a call's usage.
func (s Spent) With(usage agent.Usage) Spent {
	known := func(figure *int64) int64 { return *cmp.Or(figure, new(int64)) }
	return s.plus(Spent{known(usage.InputTokens) + known(usage.OutputTokens), known(usage.Value())})
}

func (s Spent) plus(other Spent) Spent {
	return Spent{s.Tokens + other.Tokens, s.NanoAIU + other.NanoAIU}
}

func spentIn(tally record.Tally) Spent { return Spent{tally.Tokens, tally.NanoAIU} }

// Tally is what one run has used. A project's tasks spend its money, but have their own attempts, and share its time.
func Tally(run *record.Run) record.Tally {
	tally := record.Tally{Attempts: Attempts(run), Minutes: run.Seconds / 60, Usage: run.Usage}
	if p := run.Publishing; p != nil {
		tally.CIRepairs, tally.Minutes = p.CIRepairs, (run.Seconds-p.WaitedSeconds)/60
	}
	for _, invocation := range run.Invocations {
		spent := Spent{}.With(invocation.Usage)
		tally = tally.Plus(record.Tally{Tokens: spent.Tokens, NanoAIU: spent.NanoAIU, Models: []string{invocation.Role + " " + invocation.Model}})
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

// TaskTally is what all the task's runs have used.
func TaskTally(run *record.Run) record.Tally { return earlierTally(run).Plus(Tally(run)) }

// Attempts counts the implementer's turns.
func Attempts(run *record.Run) int {
	return len(slices.DeleteFunc(slices.Clone(run.Attempts), func(attempt record.Attempt) bool {
		return attempt.Carried != "" || attempt.Polish || attempt.Status == record.AttemptInterrupted
	}))
}
