package engine

import (
	"bytes"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
)

// checkSameAgents refuses flags that would change what a run keeps for life.
func checkSameAgents(what string, run *record.Run, runtime record.Runtime, modelProfile string) error {
	if runtime != "" && !strings.EqualFold(string(runtime), string(run.Runtime)) {
		return stop.Setupf("%s keeps its runtime, %s: leave out --runtime, or start a new run", what, run.Runtime)
	}
	if modelProfile != "" && !strings.EqualFold(modelProfile, run.ModelProfile) {
		return stop.Setupf("%s keeps its model profile, %s: leave out --model-profile, or start a new run", what, run.ModelProfile)
	}
	return nil
}

// warnOfOtherSettings tells a person who edited the configuration that this run will not follow.
// The budget is left out, as resume has flags for it.
func (s *Session) warnOfOtherSettings() {
	var sections []string
	compare := func(section string, kept, atHand any) {
		// The record is redacted, so both are compared as they would be stored. Settings always encode.
		before, _ := s.Log.Encode(kept)
		after, _ := s.Log.Encode(atHand)
		if !bytes.Equal(before, after) {
			sections = append(sections, section)
		}
	}
	kept, atHand := s.Run.Settings, s.Target.Settings.Policy
	compare("models", kept.Models.AsConfigured(), atHand.Models.AsConfigured())
	compare("repository", kept.Repository, atHand.Repository)
	compare("risk", kept.Risk, atHand.Risk)
	compare("timeouts", kept.Timeouts, atHand.Timeouts)
	if len(sections) > 0 {
		s.Log.Emit(record.Event{Kind: record.EventWarning, Text: "the run keeps the settings that it began with; yours now differ in " +
			strings.Join(sections, ", ") + ", and apply to a new run: " + s.Target.Command(stop.Command(s.Run, record.Step{Action: record.ActionStartAgain})...)})
	}
}

// upgrade gives a record of the first release what that did not store, as far as the configuration at hand tells it.
func upgrade(run *record.Run, atHand config.Policy) {
	if run.ModelsFrom != "" {
		return
	}
	run.Settings.Models, run.ModelsFrom = run.Settings.Models.WithLines(run.ModelProfile, atHand.Models), record.ModelsPackaged
	if len(run.Invocations) > 0 || run.Parent != "" {
		run.ModelsFrom = record.ModelsAccount
	}
	// A tighter cap than the configured one is taken for a flag's, so that starting again spends no more.
	kept, configured := run.Settings.Budget, atHand.Budget
	run.Caps = config.Budget{
		MaxUSD: ifLower(kept.MaxUSD, configured.MaxUSD), MaxTokens: ifLower(kept.MaxTokens, configured.MaxTokens),
		MaxMinutes: ifLower(kept.MaxMinutes, configured.MaxMinutes), MaxAttempts: ifLower(kept.MaxAttempts, configured.MaxAttempts),
	}
}

func ifLower[N int | int64 | float64](n, than N) N {
	if n < than {
		return n
	}
	return 0
}
