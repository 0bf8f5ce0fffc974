package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	"gh-factory/controller/internal/ci"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/record"
)

// watch is one wait for one commit's CI.
type watch struct {
	*driver
	started time.Time
	timeout time.Duration
	// required are the checks that the base's rules demand, and onBase those that ran on it.
	required []string
	onBase   map[string]record.CheckState

	pull       forge.Pull
	checks     []forge.Check
	steady     bool
	superseded bool
}

func (d *driver) newWatch(ctx context.Context) (*watch, error) {
	s, branch := &d.site, d.run.Publishing.BaseBranch
	rules, err := s.github.Rules(ctx, s.repo.Repo, branch)
	if err != nil {
		return nil, err
	}
	w := &watch{driver: d, started: time.Now(), timeout: time.Duration(d.run.Settings.CI.Timeout), required: rules.RequiredChecks}
	if d.controller.options.Job != nil {
		w.timeout = min(w.timeout, longestJobWatch)
	}
	if w.onBase, err = s.baseChecks(ctx, branch, d.run.BaseSHA); err != nil {
		return nil, err
	}
	d.note("waiting for the checks of %.7s", d.run.PullRequest.Head)
	return w, nil
}

func (w *watch) poll(ctx context.Context) (_ result, err error) {
	s, p, head := &w.site, w.run.Publishing, w.run.PullRequest.Head
	if w.pull, err = s.github.Pull(ctx, w.pullReference()); err != nil {
		return result{}, err
	}
	w.run.PullRequest.Draft = w.pull.Draft
	present := w.pull.Head
	if w.pull.Open && present != head { // The pull request may only be slow to show a push.
		if present, err = s.github.Fetch(ctx, s.relay, w.pull.Source, "refs/heads/"+p.Branch); err != nil {
			return result{}, err
		}
	}
	if w.superseded = !w.pull.Open || present != head; w.superseded {
		return result{}, nil
	}
	// No workflow runs for a pull request that conflicts.
	if w.pull.Conflicts {
		p.BaseBranch = w.pull.Base
		tip, err := s.fetchBase(ctx, p.BaseBranch)
		if err != nil {
			return result{}, err
		}
		if moved, err := w.carryOntoBase(ctx, tip, false); err != nil || moved.signal == carried {
			return moved, err
		}
	}
	checks, err := s.github.Checks(ctx, s.repo.Repo, head)
	w.steady, w.checks = slices.Equal(checks, w.checks), checks
	return result{}, err
}

// isOver does not trust the first quick check that passes: others may have yet to appear.
func (w *watch) isOver() bool {
	settings, waited, checks := w.run.Settings.CI, time.Since(w.started), recordedChecks(w.checks)
	mayStart := waited < time.Duration(settings.StartTimeout)
	for i, check := range checks {
		if check.State == record.CheckFailed && w.onBase[check.Name] == record.CheckFailed {
			checks[i].State = record.CheckFailsOnBase
		}
	}
	expected := slices.AppendSeq(slices.Clone(w.required), maps.Keys(w.onBase))
	switch outcome := ci.Outcome(checks, w.required); {
	case w.superseded || waited >= w.timeout:
		return true
	case outcome == record.CIPending:
		return false
	case outcome == record.CINone:
		return !mayStart
	case (outcome == record.CIGreen || outcome == record.CIFailsOnBase) && mayStart && len(ci.Missing(checks, expected)) > 0:
		return false
	}
	return w.steady
}

// pause is short at first, for CI that is quick.
func (w *watch) pause() time.Duration {
	const shortest = 2 * time.Second
	settings, waited := w.run.Settings.CI, time.Since(w.started)
	return min(max(shortest, waited/4), time.Duration(settings.PollInterval), w.timeout-waited)
}

func (w *watch) conclude(ctx context.Context) (record.CIResult, []record.Feedback, error) {
	if w.superseded {
		return record.CIResult{Outcome: record.CISuperseded, Checks: []record.CICheck{}}, nil, nil
	}
	feedback, err := w.site.examine(ctx, w.redactor, w.checks, w.run.Publishing.BaseBranch, w.run.BaseSHA)
	checks := recordedChecks(w.checks)
	outcome := ci.Outcome(checks, w.required)
	if len(feedback) > 0 {
		outcome = record.CIFailed // The others may still be running, after the timeout.
	}
	if outcome == record.CIPending {
		for _, name := range ci.Missing(checks, w.required) {
			checks = append(checks, record.CICheck{Name: name, State: record.CheckPending})
		}
	}
	return record.CIResult{Outcome: outcome, Checks: checks}, feedback, err
}

func recordedChecks(checks []forge.Check) []record.CICheck {
	recorded := make([]record.CICheck, len(checks))
	for i, check := range checks {
		recorded[i] = record.CICheck{Name: check.Name, State: check.State, URL: check.URL}
	}
	return recorded
}
