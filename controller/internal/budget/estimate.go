package budget

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Estimate is a range of usage value in US dollars. Both ends are nil when it is unknown.
type Estimate struct {
	LowUSD  *float64 `json:"low_usd"`
	HighUSD *float64 `json:"high_usd"`
	// Source is past_runs or prices, and Basis says how the range came about.
	Source string `json:"source"`
	Basis  string `json:"basis"`
}

// EstimateFor goes by past runs in the store, or else by prices.
func EstimateFor(store record.Store, run *record.Run, own config.Prices) Estimate {
	const enough, latest, searched = 3, 50, 1000
	isPlain := func(run *record.Run) bool { return run.Route == record.RoutePlain }
	var here, anywhere []float64
	ids, _ := store.IDs() // Without them, the prices serve.
	for _, id := range ids[:min(len(ids), searched)] {
		past, err := store.Load(id)
		if err != nil || past.State != record.Done || past.Runtime == record.RuntimeFake || !sameModels(past.Settings.Models, run.Settings.Models) ||
			past.Settings.Route != run.Settings.Route || isPlain(past) != isPlain(run) || past.Project != nil || past.Publishing != nil && past.Publishing.Revision {
			continue
		}
		if usd := valueOf(past, own); usd != nil {
			if anywhere = append(anywhere, *usd); past.Repository == run.Repository {
				here = append(here, *usd)
			}
		}
	}
	costs, where := here, "in this repository"
	if len(here) < enough {
		costs, where = anywhere, "in any repository"
	}
	if len(costs) < enough {
		return estimateByPrice(run, own)
	}
	costs = slices.Sorted(slices.Values(costs[:min(len(costs), latest)]))
	outliers := len(costs) / 10
	basis := fmt.Sprintf("your last %s with these models, %s", text.Pluralize(len(costs), "finished run"), where)
	if outliers > 0 {
		basis += ", less the cheapest and the dearest tenth"
	}
	return Estimate{&costs[outliers], &costs[len(costs)-1-outliers], "past_runs", basis}
}

// sameModels does not ask how they were chosen.
func sameModels(a, b config.Models) bool {
	return slices.EqualFunc(a.All(), b.All(), func(ours, theirs config.Model) bool { return ours.Choice() == theirs.Choice() })
}

// valueOf prices a run's tokens where no cost was reported. It is nil when that cannot be done for every call.
func valueOf(run *record.Run, prices config.Prices) *float64 {
	if usd := run.Usage.USD(); usd != nil {
		return usd
	}
	var total float64
	for _, invocation := range run.Invocations {
		usage := invocation.Usage
		price, priced := prices.For(invocation.Model)
		if usage.ModelCalls == 0 {
			continue
		} else if !priced || usage.Tokens() == nil {
			return nil
		}
		total += *price.Of(usage).USD()
	}
	return &total
}

// tokens has the cached ones among its input.
func tokens(input, cached, output int64) agent.Usage {
	return agent.Usage{InputTokens: &input, CacheReadTokens: &cached, OutputTokens: &output}
}

// estimateByPrice spans from a small task that passes at once to a hard one with research and two repairs.
func estimateByPrice(run *record.Run, prices config.Prices) Estimate {
	models, settings := run.Settings.Models, run.Settings
	reads, writes := tokens(40e3, 24e3, 2e3), tokens(200e3, 160e3, 8e3)
	var unpriced []string
	cost := func(used agent.Usage, scale float64, choices ...config.Model) (total float64) {
		for _, model := range choices {
			price, priced := prices.For(model.Model)
			if !priced && !slices.Contains(unpriced, model.Model) {
				unpriced = append(unpriced, model.Model)
			}
			total += scale * *price.Of(used).USD()
		}
		return total
	}
	var low, high float64
	if run.Route == record.RoutePlain {
		low, high = cost(writes, 1, models.Workers.L2), cost(writes, 3, models.Workers.L2)
	} else {
		low = cost(reads, 1, models.Triage, models.Tester, models.Reviewer) + cost(writes, 1, models.Workers.L0)
		if settings.Route != "auto" {
			low += cost(reads, 1, models.Refiner, models.Planner)
		}
		high = cost(reads, 3, models.Triage, models.Refiner, models.Researcher, models.Planner, models.Tester, models.Reviewer, models.Tester, models.Reviewer) +
			cost(writes, 3*3, models.Workers.L3)
		if settings.Polish.Enabled {
			low, high = low+cost(reads, 1, models.Workers.L0), high+cost(reads, 3, models.Researcher, models.Workers.L3)
		}
	}
	if unpriced != nil {
		return Estimate{Source: "prices", Basis: "there are too few past runs, and no price for " + strings.Join(unpriced, ", ") + ": add them under prices"}
	}
	basis := "the prices of " + config.PricesDate
	if len(prices) > 0 {
		basis += " and your own"
	}
	basis += ", with assumed token counts, as there are too few past runs"
	if settings.Route == "auto" && run.Route != record.RoutePlain {
		basis += "; the low end takes the direct route"
	}
	return Estimate{&low, &high, "prices", basis}
}

// needsPrices is false for Copilot's own models, which report their cost, except over ACP.
func needsPrices(run *record.Run) bool {
	return run.Runtime != record.RuntimeFake && (run.Runtime != record.RuntimeCopilot || run.OwnProvider)
}

// UnpricedModels are those that a cap in dollars cannot hold.
func UnpricedModels(run *record.Run, prices config.Prices) (names []string) {
	for _, model := range run.Settings.Models.All() {
		if _, priced := prices.For(model.Model); needsPrices(run) && !priced && !slices.Contains(names, model.Model) {
			names = append(names, model.Model)
		}
	}
	return names
}

// Unpriced warns of the calls whose cost a cap in dollars would miss.
func Unpriced(run *record.Run, prices config.Prices) (warnings []string) {
	if !needsPrices(run) {
		return nil
	}
	if slices.ContainsFunc(run.Settings.Models.All(), func(model config.Model) bool { return model.Context == "long_context" }) {
		warnings = append(warnings, "a role has context: long_context, which vendors price higher than a computed cost does: leave room under budget.max_usd")
	}
	if names := UnpricedModels(run, prices); names != nil {
		warnings = append(warnings, fmt.Sprintf("there is no price for %s, so unless the server reports a cost, only budget.max_tokens (%d) protects those calls, "+
			"and budget.max_usd does not: add each under prices", strings.Join(names, ", "), run.Settings.Budget.MaxTokens))
	}
	return warnings
}
