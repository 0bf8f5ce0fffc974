package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// maxFailuresInARow stops an evaluation whose provider is down.
const maxFailuresInARow = 3

// runTrials goes case by case, so that a stop leaves the set-ups with the same cases.
func (v *evaluator) runTrials(ctx context.Context) error {
	type pair struct {
		evaluation.Case
		setup evaluation.Setup
	}
	var left []pair
	for _, c := range v.Cases {
		for _, setup := range v.Setups {
			switch trial := v.Trial(c.ID(), setup.Name); {
			case trial == nil || trial.Outcome == evaluation.Failed:
				left = append(left, pair{c, setup})
			case trial.Outcome == "":
				left = slices.Insert(left, 0, pair{c, setup}) // Only its journal knows what a killed run had spent.
			}
		}
	}
	all, failures := len(v.Cases)*len(v.Setups), 0
	for i, next := range left {
		trial, err := v.runTrial(ctx, next.Case, next.setup)
		if err != nil {
			return err
		}
		v.say("%d of %d: %s on %s: %s; $%.2f of $%.2f is spent", all-len(left)+i+1, all, next.ID(), next.setup.Name, trial.Summary(), v.Spent().USD, v.Cap.USD)
		if failures++; trial.Outcome != evaluation.Failed {
			failures = 0
		} else if failures == maxFailuresInARow && i+1 < len(left) {
			return fmt.Errorf("%d runs in a row failed; the last said: %s", failures, trial.Reason)
		}
	}
	return nil
}

// runTrial stores a run's id before the run begins, so that a resume finds whatever was paid for.
func (v *evaluator) runTrial(ctx context.Context, c evaluation.Case, setup evaluation.Setup) (*evaluation.Trial, error) {
	trial := v.Trial(c.ID(), setup.Name)
	if trial == nil {
		if err := checkCap(v.Evaluation); err != nil {
			return nil, err
		}
		v.Trials = append(v.Trials, evaluation.Trial{Case: c.ID(), Setup: setup.Name, Run: record.NewID(time.Now()), Failing: []string{}})
		trial = &v.Trials[len(v.Trials)-1]
	}
	trial.Outcome, trial.Proof = "", ""
	if err := v.store.Save(v.Evaluation); err != nil {
		return nil, err
	}
	meter := &capMeter{Evaluation: v.Evaluation, trial: trial}
	run, err := v.driveRun(ctx, c, setup, meter)
	if run != nil {
		tally := budget.Tally(run)
		meter.set(budget.Spent{Tokens: max(tally.Tokens, meter.spent.Tokens), NanoAIU: max(tally.NanoAIU, meter.spent.NanoAIU)})
		trial.Usage, trial.Seconds, trial.Reason = run.Usage, run.Seconds, run.Reason
	}
	switch {
	case run == nil:
		return nil, err
	case run.State == record.Waiting:
		return nil, stop.Wait(run.Reason)
	case run.State == record.Cancelled:
		return nil, errors.Join(ctx.Err(), fmt.Errorf("its run %s was cancelled", run.ID))
	}
	if err := v.conclude(ctx, c, run, trial); ctx.Err() != nil && err != nil {
		return nil, err
	} else if err != nil {
		trial.Outcome, trial.Reason = evaluation.Failed, v.redactor.String("its change could not be judged: "+err.Error())
	}
	_ = v.machine.RemoveWorkDir(run.ID) // What stays is for gh factory clean.
	return trial, v.store.Save(v.Evaluation)
}

func (v *evaluator) driveRun(ctx context.Context, c evaluation.Case, setup evaluation.Setup, meter *capMeter) (*record.Run, error) {
	e := &engine.Engine{Machine: v.machine.ObservedAs(c.ID() + " " + setup.Name), Host: host{meter: meter}}
	if run, err := e.Store.Load(meter.trial.Run); err == nil && (run.State == record.Done || run.State == record.NeedsHuman) {
		return run, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return e.Resume(ctx, meter.trial.Run, engine.Resumption{})
	}
	t, err := v.resolve(ctx, e.Machine, setup, c.ID(), c.Parent)
	if err != nil {
		return nil, err
	}
	run := newRun(t, setup, record.Task{Title: c.Title, Description: c.Description})
	run.ID, run.MirrorOf, t.Warnings = meter.trial.Run, v.MirrorOf, nil
	return e.Begin(ctx, t, run)
}

// conclude judges even the change of a run that stopped, which shows how well the proof predicts.
func (v *evaluator) conclude(ctx context.Context, c evaluation.Case, run *record.Run, trial *evaluation.Trial) (err error) {
	var patch []byte
	change := run.Candidate()
	if change != nil && run.Tree != "" {
		if patch, err = patches.Intact(ctx, v.machine, run, change); err != nil {
			return err
		}
		trial.Diff = v.redactor.String(string(patch))
		v.say("judging %s on %s by the real fix's tests", c.ID(), trial.Setup)
	}
	failing, logs, err := v.judge(ctx, c, patch, run.Tree)
	if err != nil {
		return err
	}
	if patch != nil && change.Proof != nil {
		trial.Proof = change.Proof.Status
	}
	trial.Passes, trial.Failing, trial.Logs = len(failing) == 0, firstNames(failing), logs
	trial.Outcome, trial.Cause = outcomeOf(run.State, trial.Passes), cmp.Or(run.Hold, &record.Hold{}).Cause
	return nil
}

func outcomeOf(state record.State, passes bool) evaluation.Outcome {
	switch {
	case state == record.NeedsHuman:
		return evaluation.Stopped
	case state != record.Done:
		return evaluation.Failed
	case passes:
		return evaluation.Solved
	}
	return evaluation.ApprovedButWrong
}

// host is a laptop whose runs share a cap.
type host struct {
	engine.Laptop
	meter *capMeter
}

func (h host) Terms() engine.Terms { return engine.Terms{Meter: h.meter} }

func (h host) Begin(ctx context.Context, s *engine.Session) error {
	h.meter.set(s.Log.Recovered)
	return h.Laptop.Begin(ctx, s)
}

// capMeter holds the evaluation to its cap. spent is that of the trial which is going.
type capMeter struct {
	*evaluation.Evaluation
	trial *evaluation.Trial
	spent budget.Spent
}

func (m *capMeter) set(spent budget.Spent) {
	m.spent, m.trial.Spent = spent, evaluation.Cap{USD: *agent.Usage{NanoAIU: &spent.NanoAIU}.USD(), Tokens: spent.Tokens}
}

func (m *capMeter) Charge(usage agent.Usage) error {
	m.set(m.spent.With(usage))
	return nil
}

func (m *capMeter) Check() error { return checkCap(m.Evaluation) }

func checkCap(e *evaluation.Evaluation) error {
	const rounding = 1e-9
	switch spent := e.Spent(); {
	case spent.USD+rounding >= e.Cap.USD:
		return stop.Wait(fmt.Sprintf("the evaluation has used $%.2f, and its cap is $%.2f", spent.USD, e.Cap.USD))
	case e.Cap.Tokens > 0 && spent.Tokens >= e.Cap.Tokens:
		return stop.Wait(fmt.Sprintf("the evaluation has used %d tokens, and its cap is %d", spent.Tokens, e.Cap.Tokens))
	}
	return nil
}
