package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"gh-factory/runtime/agent"
)

// CheckAvailable returns nil when the account offers every model as it is
// configured. Otherwise the error names each one that it does not, and ends
// with YAML that mends the table and keeps the reviewer-family rule.
func (m Models) CheckAvailable(account []agent.Model) error {
	var report strings.Builder
	for _, r := range m.roles() {
		if problem := unavailable(*r.model, account); problem != "" {
			fmt.Fprintf(&report, "  %s: %s\n", r.key, problem)
		}
	}
	if report.Len() == 0 {
		return nil
	}
	problems := "this account cannot use the configured models:\n" + report.String()
	mended, err := m.Mend(account)
	if err != nil {
		return fmt.Errorf("%s%w", problems, err)
	}
	changes, err := withModels(nil, m, mended)
	if err != nil {
		return err
	}
	return errors.New(problems + "Run gh factory models auto --write, or put these substitutes in your config.yaml, or in a file for --config:\n\n" +
		strings.TrimSpace(string(changes)))
}

func namesOf(account []agent.Model) []string {
	var names []string
	for _, offer := range account {
		names = append(names, offer.Name)
	}
	return names
}

func unavailable(m Model, account []agent.Model) string {
	index := slices.Index(namesOf(account), m.Model)
	if index < 0 {
		return m.Model + " is not in the account's list"
	}
	offer := account[index]
	fitted := m.fit(offer)
	var lacks []string
	if fitted.Reasoning != m.Reasoning {
		lacks = append(lacks, fmt.Sprintf("reasoning %s (it offers %s)", m.Reasoning, cmp.Or(strings.Join(offer.ReasoningEfforts, ", "), "no choice")))
	}
	if fitted.Context != m.Context {
		lacks = append(lacks, "context "+m.Context)
	}
	if lacks == nil {
		return ""
	}
	return m.Model + " lacks " + strings.Join(lacks, " and ")
}

// fit carries over to offer as much of m as offer supports.
func (m Model) fit(offer agent.Model) Model {
	if m.Model != offer.Name {
		m.Model, m.Family = offer.Name, ""
	}
	if m.Context != "default" && !slices.Contains(offer.ContextTiers, m.Context) {
		m.Context = ""
	}
	if m.Reasoning != "" && !slices.Contains(offer.ReasoningEfforts, m.Reasoning) {
		m.Reasoning = nearestEffort(m.Reasoning, offer.ReasoningEfforts)
	}
	return m
}

func nearestEffort(wanted string, offered []string) string {
	scale := reasoningEfforts()
	usable := slices.DeleteFunc(reasoningEfforts(), func(effort string) bool { return !slices.Contains(offered, effort) })
	if len(usable) == 0 {
		return ""
	}
	return slices.MinFunc(usable, func(a, b string) int { return gap(scale, wanted, a) - gap(scale, wanted, b) })
}

// gap is how many steps along a scale lead from one entry to another. A target that is not on it is furthest.
func gap(scale []string, from, to string) int {
	i, j := slices.Index(scale, from), slices.Index(scale, to)
	if j < 0 {
		return 2 * len(scale)
	}
	return max(i-j, j-i)
}

// Mend finds the account's valid table that replaces the fewest models. The reviewer's
// family limits every worker, so each possible reviewer is tried.
func (m Models) Mend(account []agent.Model) (best Models, err error) {
	ranked, prices := map[string][]Model{}, dearestFirst()
	for _, r := range m.roles() {
		ranked[r.key] = substitutes(*r.model, account, prices)
	}
	fewest := -1
	for _, reviewer := range ranked[reviewerKey] {
		if table, replaced, ok := m.around(reviewer, ranked); ok && (fewest < 0 || replaced < fewest) {
			best, fewest = table, replaced
		}
	}
	if fewest < 0 {
		err = errors.New("the account has no valid table, because the reviewer and the workers need different families and it offers " +
			cmp.Or(strings.Join(namesOf(account), ", "), "no models") + ". Enable more models in your Copilot settings, or configure a provider")
	}
	return best, err
}

// around fills the table for a given reviewer, from each role's substitutes.
func (m Models) around(reviewer Model, ranked map[string][]Model) (table Models, replaced int, ok bool) {
	for _, r := range m.roles() {
		options := ranked[r.key]
		switch {
		case r.key == reviewerKey:
			options = []Model{reviewer}
		case strings.HasPrefix(r.key, workerPrefix):
			options = slices.DeleteFunc(slices.Clone(options), func(option Model) bool { return option.family() == reviewer.family() })
		}
		if len(options) == 0 {
			return Models{}, 0, false
		}
		if options[0].Model != r.model.Model {
			replaced++
		}
		*r.model = options[0]
	}
	return m, replaced, true
}

// substitutes lists the account's models, the one most like wanted first.
func substitutes(wanted Model, account []agent.Model, prices []string) []Model {
	var options []Model
	for _, offer := range account {
		// Auto routes to any family, so it could review its own work.
		if offer.Name == wanted.Model || offer.Name != "auto" && familyOf(offer.Name) != "" {
			options = append(options, wanted.fit(offer))
		}
	}
	unlikeness := func(option Model) []int {
		spelling := levenshtein.ComputeDistance(strings.ToLower(wanted.Model), strings.ToLower(option.Model))
		otherFamily, price := 0, 0
		if familyOf(option.Model) != familyOf(wanted.Model) {
			otherFamily = 1
		}
		if slices.Contains(prices, wanted.Model) {
			price = gap(prices, wanted.Model, option.Model)
		}
		return []int{min(spelling, 1), otherFamily, price, spelling}
	}
	slices.SortStableFunc(options, func(a, b Model) int { return slices.Compare(unlikeness(a), unlikeness(b)) })
	return options
}
