package proof

import (
	"cmp"
	"context"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
)

// tally counts the tests, and lists those that fail on either side.
func (p *prover) tally(_ context.Context, proof *record.Proof) error {
	var failing, alreadyFailing, fixed, flaky cutList
	for i, after := range p.Change {
		before := p.Base[i]
		proof.Before, proof.After = plus(proof.Before, before.Counts), plus(proof.After, after.Counts)
		failing.join(readList(after.NewFailures, after.Omitted.NewFailures))
		flaky.join(readList(after.Flaky, after.Omitted.Flaky))
		if after.Blocks() && len(after.NewFailures) == 0 {
			failing.add(after.Command)
		}
		successors, failed := successors(before.Tests, after.Tests, p.changes), before.Tests.Where(isRed).Leaves()
		for _, test := range failed {
			if now := after.Tests.Find(successors[test.ID]); now.Outcome.Red() {
				alreadyFailing.add(now.String())
			} else if now.Outcome == testrun.Passed {
				fixed.add(now.String())
			}
		}
		if len(failed) == 0 && after.AlreadyFailing {
			alreadyFailing.add(after.Command)
		}
	}
	for _, check := range p.Checks {
		if check.Phase != record.PhaseVerify && check.AlreadyFailing {
			alreadyFailing.add(check.Command)
		}
	}
	proof.NewFailures, proof.AlreadyFailing, proof.Mended, proof.Flaky = failing.lines(), alreadyFailing.lines(), fixed.lines(), flaky.lines()
	proof.Omitted = record.Omitted{NewFailures: failing.more, AlreadyFailing: alreadyFailing.more, Mended: fixed.more, Flaky: flaky.more}
	return nil
}

func plus(sum, counts *record.TestCounts) *record.TestCounts {
	if sum == nil || counts == nil {
		return cmp.Or(sum, counts)
	}
	return &record.TestCounts{Passed: sum.Passed + counts.Passed, Failed: sum.Failed + counts.Failed, Skipped: sum.Skipped + counts.Skipped}
}
