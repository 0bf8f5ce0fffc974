package publish

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"gh-factory/controller/internal/ci"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/record"
)

// WatchCI is the stage that waits for the published commit's checks.
func (pub *Publisher) WatchCI(ctx context.Context, run *record.Run, _ *record.Attempt) (pipeline.Outcome, error) {
	watch, err := pub.newWatch(ctx)
	if err != nil {
		return pipeline.Outcome{}, err
	}
	for {
		if moved, err := watch.poll(ctx); err != nil || moved.Signal == pipeline.Merged {
			return moved, err
		}
		if watch.isOver() {
			break
		}
		select {
		case <-ctx.Done():
			return pipeline.Outcome{}, context.Cause(ctx)
		case <-time.After(watch.pause()):
		}
		if err := pub.claim.Renew(ctx); err != nil {
			return pipeline.Outcome{}, err
		}
	}
	outcome, feedback, err := watch.conclude(ctx)
	if err != nil {
		return pipeline.Outcome{}, err
	}
	pub.run.PullRequest.CI = &outcome
	pub.log.ReadEdits() // People had time to add or dismiss findings.
	if outcome.Outcome != record.CISuperseded {
		if err := pub.redescribe(ctx, watch.pull); err != nil {
			return pipeline.Outcome{}, err
		}
	}
	if outcome.Outcome == record.CIGreen && watch.pull.Draft && run.Guest() == nil && run.Settings.PullRequest.ReadyWhenGreen && run.BlockingFindings() == "" {
		err = pub.target.GitHub.MarkReady(ctx, watch.pull)
		run.PullRequest.Draft = err != nil
	}
	return pipeline.Outcome{Feedback: feedback, HowToRevise: cmp.Or(pub.venue.HowToRevise, "gh factory revise")}, err
}

// watch is one wait for one commit's CI.
type watch struct {
	*Publisher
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

func (pub *Publisher) newWatch(ctx context.Context) (*watch, error) {
	t, branch := pub.target, pub.run.Publishing.BaseBranch
	rules, err := t.GitHub.Rules(ctx, t.Repo.Repo, branch)
	if err != nil {
		return nil, err
	}
	w := &watch{Publisher: pub, started: time.Now(), timeout: time.Duration(pub.run.Settings.CI.Timeout), required: rules.RequiredChecks}
	w.timeout = min(w.timeout, cmp.Or(pub.venue.LongestWatch, w.timeout))
	if w.onBase, err = baseChecks(ctx, t, branch, pub.run.BaseSHA); err != nil {
		return nil, err
	}
	pub.log.Note("waiting for the checks of %.7s", pub.run.PullRequest.Head)
	return w, nil
}

func (w *watch) poll(ctx context.Context) (_ pipeline.Outcome, err error) {
	t, p, head := w.target, w.run.Publishing, w.run.PullRequest.Head
	if w.pull, err = t.GitHub.Pull(ctx, w.pullReference()); err != nil {
		return pipeline.Outcome{}, err
	}
	w.run.PullRequest.Draft = w.pull.Draft
	present := w.pull.Head
	if w.pull.Open && present != head { // The pull request may only be slow to show a push.
		if present, err = t.GitHub.Fetch(ctx, t.Staging, w.pull.Source, "refs/heads/"+p.Branch); err != nil {
			return pipeline.Outcome{}, err
		}
	}
	if w.superseded = !w.pull.Open || present != head; w.superseded {
		return pipeline.Outcome{}, nil
	}
	// No workflow runs for a pull request that conflicts.
	if w.pull.Conflicts {
		p.BaseBranch = w.pull.Base
		tip, err := t.FetchBase(ctx, p.BaseBranch)
		if err != nil {
			return pipeline.Outcome{}, err
		}
		if moved, err := w.mergeUpstream(ctx, tip, false); err != nil || moved.Signal == pipeline.Merged {
			return moved, err
		}
	}
	checks, err := t.GitHub.Checks(ctx, t.Repo.Repo, head)
	w.steady, w.checks = slices.Equal(checks, w.checks), checks
	return pipeline.Outcome{}, err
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
	feedback, err := examine(ctx, w.target, w.log.Redactor, w.checks, w.run.Publishing.BaseBranch, w.run.BaseSHA)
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
