package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"gh-factory/runtime/agent"
)

// tiers are a role's options: any of the first tier is better than any of the second.
type tiers [][]Model

// Resolve gives each role that has lines the account's newest model of its best line, or else the most like model.
// It keeps the family rule, and gives implementers different models where it can. A model that the user named stays.
func (m Models) Resolve(account []agent.Model) (Models, error) {
	return m.bestTable(account, func(wanted Model) tiers { return fromLines(wanted, account) })
}

// Renew is Resolve for a run that is under way: a model stays while the account has it, and then gives way to the newest of its own line.
func (m Models) Renew(account []agent.Model) (Models, error) {
	return m.bestTable(account, func(wanted Model) tiers {
		if wanted.Lines == "" {
			return fromLines(wanted, account)
		}
		same := slices.DeleteFunc(substitutes(wanted, account), func(option Model) bool { return option.Model != wanted.Model })
		return append(tiers{same, newestOfEach(wanted, []string{readName(wanted.Model).line}, account)}, fromLines(wanted, account)...)
	})
}

// Mend (fix) is Resolve that also replaces named models, as few as it can, until the account can use the table.
func (m Models) Mend(account []agent.Model) (Models, error) {
	return m.bestTable(account, func(wanted Model) tiers {
		if wanted.Lines != "" {
			return fromLines(wanted, account)
		}
		like := substitutes(wanted, account)
		if len(like) > 0 && like[0].Model == wanted.Model {
			return tiers{like[:1], like[1:]}
		}
		return tiers{nil, like}
	})
}

// fromLines puts the models of a role's lines before their substitutes. A named model is its role's only option.
func fromLines(wanted Model, account []agent.Model) tiers {
	if wanted.Lines == "" {
		return tiers{{wanted}}
	}
	return tiers{newestOfEach(wanted, wanted.Lines.list(), account), substitutes(wanted, account)}
}

func newestOfEach(wanted Model, lines []string, account []agent.Model) (options []Model) {
	for _, line := range lines {
		if offer, found := newestOf(line, wanted.ownOffers(account)); found {
			options = append(options, wanted.fit(offer))
		}
	}
	return options
}

// bestTable finds the valid table that strays least from the roles' first tiers. The reviewer's
// family limits every implementer, so each possible reviewer is tried.
func (m Models) bestTable(account []agent.Model, tiersOf func(Model) tiers) (Models, error) {
	options := map[string]tiers{}
	for _, r := range m.roles() {
		options[r.key] = tiersOf(*r.model)
	}
	for _, sameFamily := range slices.Compact([]bool{false, m.AllowSameFamily}) {
		best, least := m, -1
		for tier, reviewers := range options[reviewerKey] {
			for _, reviewer := range reviewers {
				if table, strayed, ok := m.withReviewer(reviewer, options, sameFamily); ok && (least < 0 || tier+strayed < least) {
					best, least = table, tier+strayed
				}
			}
		}
		if least >= 0 {
			return best, nil
		}
	}
	for _, r := range m.roles() {
		if r.model.Provider != "" && len(slices.Concat(options[r.key]...)) == 0 {
			return m, fmt.Errorf("the provider %s lists no model for %s: name one in %[2]s.model", r.model.Provider, r.key)
		}
	}
	fix := "Enable more models in your Copilot settings, or configure a provider"
	if ofProviders(account) {
		fix = "Add a provider of another family, or accept a weaker review, which the pull request will mention, with models: {allow_same_family: true}"
	} else if len(account) == 0 {
		fix = "Copilot Free and Student offer only Auto, which could review its own work: use a plan from Pro up, or configure a provider"
	}
	return m, errors.New("the account has no valid table, because the reviewer and the workers need different families and it offers " +
		cmp.Or(strings.Join(namesOf(account), ", "), "no models") + ". " + fix)
}

// withReviewer fills the table for a given reviewer. The highest implementer chooses first, so that escalation leads upwards.
func (m Models) withReviewer(reviewer Model, options map[string]tiers, sameFamily bool) (table Models, strayed int, ok bool) {
	m.Reviewer = reviewer
	// taken has the implementers that the user named, and then each that has chosen.
	var taken []Model
	for _, implementer := range m.implementers() {
		if implementer.model.Lines == "" {
			taken = append(taken, *implementer.model)
		}
	}
	var above Model
	for _, r := range slices.Backward(m.roles()) {
		if r.key == reviewerKey {
			continue
		}
		isImplementer := strings.HasPrefix(r.key, implementerPrefix)
		var allowed []Model
		tier := slices.IndexFunc(options[r.key], func(tier []Model) bool {
			allowed = slices.DeleteFunc(slices.Clone(tier), func(option Model) bool { return !sameFamily && isImplementer && option.family() == reviewer.family() })
			return len(allowed) > 0
		})
		if tier < 0 {
			return Models{}, 0, false
		}
		chosen := allowed[0]
		if isImplementer {
			chosen = nextStepDown(*r.model, allowed, taken, above)
			taken, above = append(taken, chosen), chosen
		}
		*r.model, strayed = chosen, strayed+tier
	}
	return m, strayed, true
}

// nextStepDown prefers a model that no other implementer has, unless their lines are the same: those are meant to be one step.
// With none of its lines on offer, an implementer shares the model above it, as nothing says that another would be weaker.
func nextStepDown(wanted Model, options, taken []Model, above Model) Model {
	strays := wanted.Lines != "" && options[0].Model != wanted.Model && !wanted.Lines.Has(options[0].Model)
	i := slices.IndexFunc(options, func(option Model) bool {
		if strays {
			return option.Model == above.Model
		}
		return !slices.ContainsFunc(taken, func(other Model) bool { return other.Model == option.Model && other.Lines != option.Lines })
	})
	return options[max(i, 0)]
}

// substitutes lists the account's models, the one most like wanted first.
func substitutes(wanted Model, account []agent.Model) []Model {
	var options []Model
	account = wanted.ownOffers(account)
	unlikeness := map[string][]float64{}
	successor, _ := newestOf(readName(wanted.Model).line, account)
	price, priced := usualPrice(wanted.Model)
	for _, offer := range account {
		// Auto routes to any family, so it could review its own work.
		if offer.Name != wanted.Model && (familyOf(offer.Name) == "auto" || familyOf(offer.Name) == "") {
			continue
		}
		options = append(options, wanted.fit(offer))
		var priceGap float64
		if other, known := usualPrice(offer.Name); priced && known {
			priceGap = math.Abs(math.Log(other / price))
		} else if priced {
			priceGap = math.Inf(1)
		}
		unlikeness[offer.Name] = []float64{
			float64(rank(offer.Name != wanted.Model)), float64(rank(offer.Name != successor.Name)), float64(rank(familyOf(offer.Name) != familyOf(wanted.Model))),
			priceGap, float64(levenshtein.ComputeDistance(strings.ToLower(wanted.Model), strings.ToLower(offer.Name))),
		}
	}
	slices.SortStableFunc(options, func(a, b Model) int { return slices.Compare(unlikeness[a.Model], unlikeness[b.Model]) })
	return options
}
