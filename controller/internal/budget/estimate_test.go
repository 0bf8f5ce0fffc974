package budget_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// finished is a run on the model m alone, for each cost.
func finished(change func(*record.Run), costs ...float64) (runs []*record.Run) {
	for _, usd := range costs {
		run := &record.Run{Format: record.Format, State: record.Done, Stage: record.Review, Runtime: record.RuntimeCopilot, Repository: "/here", Usage: call(1, usd)}
		for _, name := range config.RoleNames() {
			model, _ := run.Settings.Models.Role(name)
			model.Model = "m"
		}
		if runs = append(runs, run); change != nil {
			change(run)
		}
	}
	return runs
}

// storeOf takes the runs oldest first.
func storeOf(t *testing.T, runs ...*record.Run) record.Store {
	dir := t.TempDir()
	for i, run := range runs {
		run.ID = fmt.Sprintf("20260101-100000-%03dabcd", i)
		encoded, err := json.Marshal(run)
		check(t, err)
		check(t, os.MkdirAll(filepath.Join(dir, "runs", run.ID), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, "runs", run.ID, record.RunFile), encoded, 0o600))
	}
	return record.NewStore(dir)
}

var prices = config.Prices{"m": {Input: 2, Cached: 1, Output: 10}}

func TestEstimateFromPastRuns(t *testing.T) {
	three, elsewhere := finished(nil, 2, 1, 3), func(run *record.Run) { run.Repository = "/there" }
	tokensOnly := func(model string) func(*record.Run) {
		return func(run *record.Run) {
			run.Usage = agent.Usage{ModelCalls: 1, InputTokens: new(int64(3e6)), CacheReadTokens: new(int64(1e6)), OutputTokens: new(int64(1e6))}
			run.Invocations = []record.Invocation{{Choice: agent.Choice{Model: model}, Usage: run.Usage}}
		}
	}
	for _, c := range []struct {
		name      string
		past      []*record.Run
		low, high float64
	}{
		{"this repository's first", slices.Concat(three, finished(elsewhere, 9)), 1, 3},
		{"others where it has too few", slices.Concat(three[:2], finished(elsewhere, 9)), 1, 9},
		{"less a tenth at each end", finished(nil, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10), 2, 9},
		{"the last fifty", slices.Concat(finished(nil, slices.Repeat([]float64{9}, 10)...), finished(nil, slices.Repeat([]float64{1}, 50)...)), 1, 1},
		{"tokens are priced where no cost was reported", slices.Concat(three, finished(tokensOnly("m"), 0)), 1, 15},
		{"only comparable runs", slices.Concat(three,
			finished(func(run *record.Run) { run.State = record.Failed }, 9),
			finished(func(run *record.Run) { run.Runtime = record.RuntimeFake }, 9),
			finished(func(run *record.Run) { run.Settings.Models.Workers.L3.Model = "other" }, 9),
			finished(func(run *record.Run) { run.Settings.Route = "auto" }, 9),
			finished(func(run *record.Run) { run.Project = &record.Project{} }, 9),
			finished(func(run *record.Run) { run.Publishing = &record.Publishing{Revision: true} }, 9),
			finished(func(run *record.Run) { run.Stage = "damaged" }, 9),
			finished(tokensOnly("unpriced"), 9)), 1, 3},
	} {
		got := budget.EstimateFor(storeOf(t, c.past...), finished(nil, 0)[0], prices)
		if got.Source != "past_runs" || *got.LowUSD != c.low || *got.HighUSD != c.high {
			t.Errorf("%s: %v to %v, from %s", c.name, *got.LowUSD, *got.HighUSD, got.Basis)
		}
	}
}

func TestEstimateFromPrices(t *testing.T) {
	tooFew := storeOf(t, finished(nil, 1, 2)...)
	estimate := func(prices config.Prices, change func(*record.Run)) budget.Estimate {
		return budget.EstimateFor(tooFew, finished(change, 0)[0], prices)
	}
	full := estimate(prices, nil)
	if full.Source != "prices" || *full.LowUSD <= 0 || *full.HighUSD <= *full.LowUSD {
		t.Fatalf("got %+v", full)
	}
	if dear := estimate(config.Prices{"m": {Input: 4, Cached: 2, Output: 20}}, nil); math.Abs(*dear.HighUSD-2**full.HighUSD) > 1e-9 {
		t.Errorf("twice the price makes %v of %v", *dear.HighUSD, *full.HighUSD)
	}
	if auto := estimate(prices, func(run *record.Run) { run.Settings.Route = "auto" }); *auto.LowUSD >= *full.LowUSD || *auto.HighUSD != *full.HighUSD {
		t.Error("the direct route has to lower the low end alone")
	}
	if polished := estimate(prices, func(run *record.Run) { run.Settings.Polish.Enabled = true }); *polished.LowUSD <= *full.LowUSD || *polished.HighUSD <= *full.HighUSD {
		t.Error("polish has to raise both ends")
	}
	if unknown := estimate(nil, nil); unknown.LowUSD != nil || unknown.HighUSD != nil || !strings.Contains(unknown.Basis, "no price for m:") {
		t.Errorf("without a price: %+v", unknown)
	}
}

func TestRecountTasksReadsThoseThatStillHaveARun(t *testing.T) {
	task := finished(func(run *record.Run) { run.Invocations = []record.Invocation{{Usage: call(70, 0)}} }, 0)[0]
	store, noted := storeOf(t, task), record.Tally{Tokens: 5}
	project := &record.Run{Project: &record.Project{Tasks: []record.ProjectTask{{Run: task.ID, Used: noted}, {Run: "20260101-100000-999gone", Used: noted}, {}}}}
	budget.RecountTasks(store, project)
	for i, want := range []int64{70, 5, 0} {
		task := &project.Project.Tasks[i]
		if run, err := budget.TaskRun(store, task); task.Used.Tokens != want || err != nil || (run != nil) != (i == 0) {
			t.Errorf("task %d used %d tokens, want %d; %v", i, task.Used.Tokens, want, err)
		}
	}
}
