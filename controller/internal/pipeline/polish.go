package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

// wantsPolish holds once in a run: for its first green change to code, before anyone has reviewed that.
func (t *transition) wantsPolish() bool {
	run := t.run
	if run.Settings.Proof.Required && t.change.Proof.Missing() {
		return false // A person accepted exactly this tree.
	}
	// On the direct route, a pass over a few lines would cost as much as writing them.
	const small = 100
	if run.Route == record.RouteDirect && t.change.ChangedLines <= small {
		return false
	}
	return run.Settings.Polish.Enabled && run.Polish == nil && run.Project == nil && run.PullRequest == nil && role.Latest[role.Review](run) == nil &&
		run.Verification != record.Unverified && proof.TouchesCode(t.change.Files)
}

// beginPolish leaves half of what remains of the budget for the green change's own review.
func (t *transition) beginPolish(used config.Budget) {
	caps := t.run.Settings.Budget
	t.run.Polish = &record.Polishing{Status: record.PolishPending, Green: t.change.Number, Cap: config.Budget{
		MaxUSD: (used.MaxUSD + caps.MaxUSD) / 2, MaxTokens: used.MaxTokens + (caps.MaxTokens-used.MaxTokens)/2,
		MaxMinutes: (used.MaxMinutes + caps.MaxMinutes) / 2, MaxAttempts: caps.MaxAttempts,
	}}
}

// forgetUnfinishedPolish drops what a cancelled pass left.
func (t *transition) forgetUnfinishedPolish() error {
	t.run.Attempts = t.run.Attempts[:t.run.Polish.Green]
	return nil
}

func (t *transition) polish(o Outcome) verdict {
	switch pass, said := t.run.Polish, role.Latest[role.Polishing](t.run); {
	case o.Signal == Unpolished:
		pass.Status, pass.Reason = record.PolishSkipped, o.Summary
		return goes(Unpolished, "skipped: %s", pass.Reason)
	case t.change.Number == pass.Green:
		t.run.Verification, pass.Status, pass.Reason = gate.Verification(t.change.Checks), record.PolishUnchanged, said.Summary
		return goes(Unpolished, "nothing to simplify")
	case said.Outcome != role.Changed || len(t.change.Files) == 0:
		return goes(repair, "it was not finished: %s", said.Summary)
	}
	return goes(Proceed, "simplified; checking it again")
}

// guardPolish stands between each stage of a pending pass and the table: whatever goes wrong, the green change goes on.
func (t *transition) guardPolish(v verdict) verdict {
	run, pass := t.run, t.run.Polish
	passed := run.Attempts[pass.Green-1]
	switch relapsed := relapses(passed.Checks, t.change.Checks); {
	case stop.StateOf(v.stop) == record.Waiting:
		return v
	case stop.CauseOf(v.stop) == record.CauseBudget:
		pass.Reason = cmp.Or(v.summary, "it used its half of the remaining budget")
	case v.stop != nil:
		pass.Reason = v.stop.Error()
	case v.signal == repair || v.signal == replan:
		pass.Reason = v.summary
	case relapsed != "":
		pass.Reason = "it does worse at: " + relapsed
	default:
		if run.Stage == record.Review {
			pass.Status = record.PolishKept
		}
		return v
	}
	if pass.Status = record.PolishSkipped; len(run.Attempts) > pass.Green {
		pass.Status, pass.Dropped, pass.Findings = record.PolishDropped, new(*run.LastAttempt()), run.Findings
		run.Attempts = run.Attempts[:pass.Green]
		run.Findings = slices.DeleteFunc(slices.Clone(run.Findings), func(f record.Finding) bool { return f.Round > 0 })
	}
	run.Tree, run.Verification = passed.Tree, gate.Verification(passed.Checks)
	t.Warnings = append(t.Warnings, fmt.Sprintf("polish was %s: %s", pass.Status, pass.Reason))
	return goes(Unpolished, "polish %s; attempt %d goes on", pass.Status, passed.Number)
}

// relapses names the commands that the green change mended and polish broke again. They do not block, as they fail on the base too.
func relapses(passed, polished *record.CheckRun) string {
	if polished == nil {
		return ""
	}
	return CommandsWhere(polished.Results, func(now record.Check) bool {
		was := passed.Find(now.Phase, now.Command)
		return was != nil && !now.Passed && (was.Passed || was.Counts != nil && now.Counts != nil && now.Counts.Failed > was.Counts.Failed)
	})
}
