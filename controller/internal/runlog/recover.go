package runlog

import (
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// recoverSpending reads the journal, which also has the calls and the time of a stage that a crash cut short.
func recoverSpending(run *record.Run, history []record.Event) budget.Spent {
	var journalled, recorded budget.Spent
	byInvocation := map[int]agent.Usage{}
	lastSign := run.UpdatedAt
	if len(history) > 0 && !run.State.Ended() && history[len(history)-1].Time.After(lastSign) {
		lastSign = history[len(history)-1].Time
		addTime(run, lastSign.Sub(run.UpdatedAt), pipeline.OnGitHub(run))
	}
	for _, event := range history {
		if event.Usage != nil {
			byInvocation[event.Invocation] = byInvocation[event.Invocation].Plus(*event.Usage)
			journalled = journalled.With(*event.Usage)
		}
	}
	for i := range run.Invocations {
		invocation := &run.Invocations[i]
		if invocation.Status == record.InvocationRunning {
			invocation.Status, invocation.Usage = record.InvocationInterrupted, byInvocation[invocation.Number]
			invocation.Seconds = lastSign.Sub(invocation.StartedAt).Seconds()
			run.Usage = run.Usage.Plus(invocation.Usage)
		}
		recorded = recorded.With(invocation.Usage)
	}
	// A journal that was lost or cut refills nothing.
	return budget.Spent{Tokens: max(journalled.Tokens, recorded.Tokens), NanoAIU: max(journalled.NanoAIU, recorded.NanoAIU)}
}
