package proof

import (
	"context"
	"fmt"
	"strings"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

var place = lazy.Regexp(`(/[\w.@+-]+)+|[\w.-]+\.\w+:\d+(:\d+)?|\bline \d+`)

// reason is a failure's message without what moves with the code, or varies from run to run.
func reason(test testrun.Test) string {
	return strings.TrimSpace(varying().ReplaceAllString(place().ReplaceAllString(test.Message, ""), "*"))
}

// changedFailures lists the tests that fail on both sides, for different reasons. The old failure would excuse the new one.
func (p *prover) changedFailures(ctx context.Context) (losses []loss, _ error) {
	for i, after := range p.Change {
		before := p.Base[i]
		pairs := successors(before.Tests, after.Tests, p.changes)
		suspects := before.Tests.Where(func(was testrun.Test) bool {
			is := after.Tests.Find(pairs[was.ID])
			return was.Outcome.Red() && is.Outcome.Red() && reason(was) != reason(is)
		})
		if len(suspects) == 0 || after.Blocks() {
			continue
		}
		// A message with a random value in it differs on the base too.
		again, err := p.RunExperiment(ctx, Experiment{Name: "old-failures", Tree: p.Workspace.BaseTree, Plan: Plan{i: Select(suspects.Suites(), before.Tests)}})
		if err != nil {
			return nil, err
		}
		for _, was := range suspects {
			if is := after.Tests.Find(pairs[was.ID]); reason(again[i].Tests.Find(was.ID)) == reason(was) {
				detail := fmt.Sprintf("it said %q, and now says %q", was.Message, is.Message)
				losses = append(losses, loss{record.Weakening{Kind: record.WeakenedFailure, Subject: is.String(), Path: is.File, Detail: detail}, is})
			}
		}
	}
	return losses, nil
}
