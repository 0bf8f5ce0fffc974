// Package eval finds a repository's past fixes, has set-ups make them again, and judges those by the real fixes' tests.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"gh-factory/controller/config"
	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/runtime/redact"
)

// Result is a report, with what goes on from it.
type Result struct {
	evaluation.Report
	// Estimates are for all cases, one for each set-up. Only a dry run has them.
	Estimates []budget.Estimate `json:"estimates,omitempty"`
	// AtCap is set when the evaluation stopped at its cap. Next is the command that takes it on, or empty.
	AtCap bool   `json:"at_cap"`
	Next  string `json:"next"`
}

// evaluator is one process's hold on one evaluation.
type evaluator struct {
	*evaluation.Evaluation
	machine  *target.Machine
	store    evaluation.Store
	today    *target.Resolved
	redactor *redact.Redactor
	// offline is set once GitHub has been found out of reach.
	offline bool
}

// Start chooses the cases and, unless that is all that is asked for, runs them. The result is nil when nothing was stored.
func Start(ctx context.Context, m *target.Machine, request Request) (*Result, error) {
	defer m.UseCaches()()
	e, err := request.evaluation(m)
	if err != nil {
		return nil, stop.Setup(err)
	}
	found, err := m.Locate(ctx, request.Target)
	if err != nil {
		return nil, err
	}
	e.Repository, e.MirrorOf, e.Head = found.Clone.Root, found.MirrorOf, found.BaseSHA
	e.Cap.Tokens = request.Cap.MaxTokens
	v, err := open(ctx, m, e)
	if err != nil {
		return nil, err
	}
	// A shard's part of the cap is its part of the cases.
	share := 1.0
	if e.Shard.Count > 0 {
		share = float64(len(e.Given)) / float64(e.Shard.Listed)
	}
	e.Cap.USD = share * cmp.Or(request.Cap.MaxUSD, v.today.Settings.Budget.MaxUSD)
	if e.Cap.Tokens > 0 {
		e.Cap.Tokens = max(1, int64(share*float64(e.Cap.Tokens)))
	}
	unlock, err := lock(v.store, e.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return v.drive(ctx)
}

// Resume goes on with an evaluation, and tries its failed runs again. Each cap that is above zero replaces its own.
func Resume(ctx context.Context, m *target.Machine, ref string, caps config.Budget) (*Result, error) {
	defer m.UseCaches()()
	store := evaluation.NewStore(m.DataDir)
	e, err := store.Load(ref)
	switch {
	case err != nil:
		return nil, stop.Setup(err)
	case e.Merged:
		return nil, stop.Setupf("evaluation %s was merged from shards: resume each where it ran, and merge them again", e.ID)
	case e.State == evaluation.DryRun && e.Chosen:
		return nil, stop.Setupf("evaluation %s is a dry run: run its cases with %s", e.ID, m.Command("eval", "--cases", e.SaveTo))
	}
	unlock, err := lock(store, e.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if e, err = store.Load(e.ID); err != nil {
		return nil, stop.Setup(err)
	}
	if e.State == evaluation.Done {
		e.State = evaluation.Unfinished
	}
	e.Cap = evaluation.Cap{USD: cmp.Or(caps.MaxUSD, e.Cap.USD), Tokens: cmp.Or(caps.MaxTokens, e.Cap.Tokens)}
	v, err := open(ctx, m, e)
	if err != nil {
		return nil, err
	}
	return v.drive(ctx)
}

func lock(store evaluation.Store, id string) (unlock func(), _ error) {
	if err := os.MkdirAll(store.Dir(id), 0o700); err != nil {
		return nil, stop.Setup(err)
	}
	held := flock.New(filepath.Join(store.Dir(id), "lock"))
	if free, err := held.TryLock(); err != nil {
		return nil, stop.Setup(err)
	} else if !free {
		return nil, stop.Setupf("evaluation %s is going in another process: wait for that, or press Ctrl-C there", id)
	}
	return func() { _ = held.Close() }, nil
}

// open refuses a set-up that cannot work, before any time goes into the cases.
func open(ctx context.Context, m *target.Machine, e *evaluation.Evaluation) (v *evaluator, err error) {
	v = &evaluator{Evaluation: e, machine: m, store: evaluation.NewStore(m.DataDir)}
	if v.today, err = v.resolve(ctx, m, evaluation.Setup{ConfigFile: e.ConfigFile}, "", e.Head); err != nil {
		return nil, err
	}
	v.redactor = v.today.Redactor(e.Repository)
	for _, setup := range e.Setups {
		t, err := v.resolve(ctx, m, setup, "", e.Head)
		if err == nil && e.State != evaluation.DryRun {
			err = v.checkRuntime(ctx, t, newRun(t, setup, record.Task{}))
		}
		if err != nil {
			return nil, stop.Setupf("the set-up %s: %w", setup.Name, err)
		}
		v.warn(t.Warnings...)
	}
	return v, nil
}

// resolve finds a commit with today's settings, and with nothing later in reach. Its warnings are the same for each commit.
func (v *evaluator) resolve(ctx context.Context, m *target.Machine, setup evaluation.Setup, caseID, commit string) (*target.Resolved, error) {
	where := target.CloneOf(&record.Run{Repository: v.Repository, MirrorOf: v.MirrorOf, ModelProfile: setup.ModelProfile})
	where.Base = commit
	return m.ResolveReplay(ctx, where, record.Replay{Evaluation: v.ID, Case: caseID, SettingsFrom: v.Head, ConfigFile: setup.ConfigFile})
}

func (v *evaluator) drive(ctx context.Context) (*Result, error) {
	v.Reason = ""
	if err := v.store.Save(v.Evaluation); err != nil {
		return nil, stop.Setup(err)
	}
	v.say("Evaluation %s", v.ID)
	err := v.chooseCases(ctx)
	if err == nil && v.State != evaluation.DryRun {
		err = v.runTrials(ctx)
	}
	result := &Result{AtCap: stop.StateOf(err) == record.Waiting}
	switch {
	case ctx.Err() != nil:
		v.Reason, err = "it was cancelled", ctx.Err()
	case err != nil:
		v.Reason = v.redactor.String(err.Error())
	case v.State == evaluation.DryRun:
		result.Estimates, err = v.estimates(ctx)
	default:
		v.State = evaluation.Done
	}
	result.Report, result.Next = v.Report(), v.machine.Command(nextWords(v.Evaluation, result.AtCap)...)
	if result.AtCap {
		err = nil
	}
	return result, errors.Join(err, v.store.Save(v.Evaluation))
}

// Show reports on a stored evaluation.
func Show(m *target.Machine, ref string) (*Result, error) {
	e, err := evaluation.NewStore(m.DataDir).Load(ref)
	if err != nil {
		return nil, stop.Setup(err)
	}
	result := &Result{Report: e.Report()}
	if !e.Merged {
		result.AtCap = e.State == evaluation.Unfinished && checkCap(e) != nil
		result.Next = m.Command(nextWords(e, result.AtCap)...)
	}
	return result, nil
}

// nextWords are those of the command that takes the evaluation on, if any does.
func nextWords(e *evaluation.Evaluation, atCap bool) []string {
	spent, resume := e.Spent(), []string{"eval", "resume", e.ID}
	switch {
	case e.Chosen && (e.State == evaluation.DryRun || len(e.Cases) == 0):
		return nil
	case atCap && spent.USD >= e.Cap.USD:
		return append(resume, "--max-usd", fmt.Sprintf("%.2f", max(spent.USD+e.Cap.USD, 0.01)))
	case atCap:
		return append(resume, "--max-tokens", fmt.Sprint(spent.Tokens+e.Cap.Tokens))
	case e.State == evaluation.Done && !slices.ContainsFunc(e.Trials, func(t evaluation.Trial) bool { return t.Outcome == evaluation.Failed }):
		return nil
	}
	return resume
}

func (v *evaluator) estimates(ctx context.Context) (all []budget.Estimate, _ error) {
	for _, setup := range v.Setups {
		t, err := v.resolve(ctx, v.machine, setup, "", v.Head)
		if err != nil {
			return nil, err
		}
		run := newRun(t, setup, record.Task{})
		one := budget.EstimateFor(v.machine.Store, run, t.Settings.Prices)
		if most, cases := run.Settings.Budget.MaxUSD, float64(len(v.Cases)); one.LowUSD != nil {
			one.LowUSD, one.HighUSD = new(cases*min(*one.LowUSD, most)), new(cases*min(*one.HighUSD, most))
		}
		all = append(all, one)
	}
	return all, nil
}

func (v *evaluator) say(format string, args ...any) {
	v.machine.Observe(record.Event{Time: time.Now().UTC(), Kind: record.EventNote, Source: "eval", Text: v.redactor.String(fmt.Sprintf(format, args...))})
}

func (v *evaluator) warn(warnings ...string) {
	for _, warning := range warnings {
		for _, added := range v.Warn(v.redactor.String(warning)) {
			v.machine.Observe(record.Event{Time: time.Now().UTC(), Kind: record.EventWarning, Text: added})
		}
	}
}

func newRun(t *target.Resolved, setup evaluation.Setup, task record.Task) *record.Run {
	request := engine.Request{Task: task, Runtime: setup.Runtime, Script: setup.Script, Route: setup.Route}
	request.Base, request.ModelProfile = t.BaseSHA, setup.ModelProfile
	if setup.Route != string(record.RoutePlain) {
		return engine.NewRun(request, t)
	}
	request.Route = ""
	run := engine.NewRun(request, t)
	pipeline.TakePlainRoute(run)
	return run
}

// checkRuntime calls no model. Where dollars may not be counted, it sees that tokens are capped.
func (v *evaluator) checkRuntime(ctx context.Context, t *target.Resolved, run *record.Run) error {
	agents := &runtimes.Agents{}
	defer agents.End()
	if err := agents.Start(ctx, t, run); err != nil {
		return err
	}
	models, err := agents.Resolve(ctx, run.Settings.Models, run.ModelsFrom)
	if run.Settings.Models = models.Table; err == nil && v.Cap.Tokens == 0 && budget.UnpricedModels(run, t.Settings.Prices) != nil {
		v.Cap.Tokens = run.Settings.Budget.MaxTokens
		v.warn(fmt.Sprintf("a model has no price, so the whole evaluation is also held to %d tokens: give --max-tokens, or add it under prices", v.Cap.Tokens))
	}
	return err
}
