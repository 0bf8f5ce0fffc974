package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// guidanceFile keeps what the polish attempt's three roles are told, so that a resumed run tells them the same.
const guidanceFile = "polish-guidance.md"

// wantsPolish holds once in a run: for its first green change to code, before anyone has reviewed that.
func wantsPolish(run *record.Run) bool {
	if run.Settings.Proof.Required && run.LastAttempt().Proof.Missing() {
		return false // A person accepted exactly this tree.
	}
	return run.Settings.Polish.Enabled && run.Polish == nil && run.Project == nil && run.PullRequest == nil && len(run.Finished(role.Reviewer)) == 0 &&
		run.Verification != record.Unverified && proof.TouchesCode(run.LastAttempt().Files)
}

// beginPolish leaves half of what remains of the budget for the green change's own review.
func (d *driver) beginPolish() {
	budget, used := d.run.Settings.Budget, d.used()
	d.run.Polish = &record.Polishing{Status: record.PolishPending, Green: len(d.run.Attempts), Cap: config.Budget{
		MaxUSD: (used.MaxUSD + budget.MaxUSD) / 2, MaxTokens: used.MaxTokens + (budget.MaxTokens-used.MaxTokens)/2,
		MaxMinutes: (used.MaxMinutes + budget.MaxMinutes) / 2, MaxAttempts: budget.MaxAttempts,
	}}
}

func (d *driver) polish(ctx context.Context) (result, error) {
	pass := d.run.Polish
	d.run.Attempts = d.run.Attempts[:pass.Green] // Cancelling can leave an unfinished one.
	passed := *d.run.LastAttempt()
	guidance, err := d.gatherGuidance(ctx, &passed)
	if err != nil {
		return result{}, err
	}
	if guidance == "" {
		pass.Status, pass.Reason = record.PolishSkipped, "no known technology, and no overlay"
		return result{unpolished, "skipped: " + pass.Reason}, nil
	}
	if err := d.lease.WriteFile(guidanceFile, []byte(d.redactor.String(guidance))); err != nil {
		return result{}, err
	}
	worker := d.chooseWorker()
	said, err := consult[role.Polishing](ctx, d, worker)
	if err != nil {
		return result{}, err
	}
	attempt := record.Attempt{
		Number: passed.Number + 1, Polish: true, Model: worker.Model, Status: record.AttemptPending,
		Title: markdown.OneLine(cmp.Or(said.Title, passed.Title)), Summary: said.Summary,
	}
	if err := d.capture(context.WithoutCancel(ctx), &attempt); err != nil {
		return result{}, err
	}
	if attempt.Tree == passed.Tree {
		d.run.Verification = gate.Verification(passed.Checks)
		pass.Status, pass.Reason = record.PolishUnchanged, said.Summary
		return result{unpolished, "nothing to simplify"}, nil
	}
	d.run.Attempts = append(d.run.Attempts, attempt)
	if said.Outcome != role.Changed || len(attempt.Files) == 0 {
		return result{}, errors.New("it was not finished: " + said.Summary)
	}
	return result{proceed, "simplified; checking it again"}, nil
}

// guardPolish stands between each stage of a pending pass and the pipeline: whatever goes wrong, the green change goes on.
func (d *driver) guardPolish(ctx context.Context, outcome result, err error) (result, error) {
	pass := d.run.Polish
	// A stage that finished despite a cancellation is committed, so it is still judged.
	if _, isParked := errors.AsType[parked](err); isParked || err != nil && ctx.Err() != nil {
		return outcome, err
	}
	relapsed := relapses(d.run.Attempts[pass.Green-1].Checks, d.run.LastAttempt().Checks)
	switch held, isHold := errors.AsType[*hold](err); {
	case isHold && held.Cause == record.CauseBudget && errors.Is(err, errResearch):
		pass.Reason = "the research used half of the remaining budget. To give it a whole one: " + d.refreshCommand()
	case isHold && held.Cause == record.CauseBudget:
		pass.Reason = "it used its half of the remaining budget"
	case err != nil:
		pass.Reason = err.Error()
	case outcome.signal == repair || outcome.signal == replan:
		pass.Reason = outcome.summary
	case relapsed != "":
		pass.Reason = "it does worse at: " + relapsed
	default:
		if d.run.Stage == record.Review {
			pass.Status = record.PolishKept
		}
		return outcome, nil
	}
	return d.dropPolish()
}

// relapses names the commands that the green change mended and polish broke again. They do not block, as they fail on the base too.
func relapses(passed, polished *record.CheckRun) string {
	if polished == nil {
		return ""
	}
	return commandsWhere(polished.Results, func(now record.Check) bool {
		was := passed.Find(now.Phase, now.Command)
		return was != nil && !now.Passed && (was.Passed || was.Counts != nil && now.Counts != nil && now.Counts.Failed > was.Counts.Failed)
	})
}

func (d *driver) dropPolish() (result, error) {
	run, pass := d.run, d.run.Polish
	pass.Status = record.PolishSkipped
	if len(run.Attempts) > pass.Green {
		pass.Status, pass.Dropped, pass.Findings = record.PolishDropped, new(*run.LastAttempt()), run.Findings
		run.Attempts = run.Attempts[:pass.Green]
		run.Findings = slices.DeleteFunc(slices.Clone(run.Findings), func(f record.Finding) bool { return f.Round > 0 })
	}
	passed := run.LastAttempt()
	run.Tree, run.Verification = passed.Tree, gate.Verification(passed.Checks)
	d.warn(fmt.Sprintf("polish was %s: %s", pass.Status, pass.Reason))
	patch, err := readPatch(run, passed)
	if err == nil {
		err = d.lease.WriteFile(record.PatchFile, patch)
	}
	return result{unpolished, fmt.Sprintf("polish %s; attempt %d goes on", pass.Status, passed.Number)}, err
}

// judgePolishedProof accepts no less evidence than the green change had.
func judgePolishedProof(passed, polished *record.Proof) result {
	if polished.Status.Strength() < passed.Status.Strength() || polished.Missing() && !passed.Missing() {
		return result{repair, fmt.Sprintf("it is %s, and was %s", polished.Verdict(), passed.Verdict())}
	}
	var more []string
	for _, w := range polished.Weakened {
		if !slices.ContainsFunc(passed.Weakened, func(old record.Weakening) bool { return old.Kind == w.Kind && old.Subject == w.Subject }) {
			more = append(more, w.Subject)
		}
	}
	if len(more) > 0 {
		return result{repair, "it weakens " + strings.Join(more, ", ")}
	}
	// The base does not have the change's own tests, so their loss is no weakening.
	if passed.After != nil && (polished.After == nil || polished.After.Passed < passed.After.Passed) {
		return result{repair, "fewer tests pass than before it"}
	}
	return result{proceed, describeProof(polished)}
}
