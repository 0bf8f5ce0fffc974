package controller

import (
	"gh-factory/controller/config"
	"gh-factory/controller/record"
)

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
