package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/runtime/agent"
)

// CheckAvailable returns nil when the account offers every model as it is
// configured. Otherwise the error names each one that it does not, and ends
// with YAML that fixes the table and keeps the reviewer-family rule.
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
	fixed, err := m.Mend(account)
	if err != nil {
		return fmt.Errorf("%s%w", problems, err)
	}
	changes, err := withModels(nil, m, fixed)
	if err != nil {
		return err
	}
	command := "gh factory models auto --write"
	if ofProviders(account) {
		command += " --runtime api"
	}
	return errors.New(problems + "Run " + command + ", or put these substitutes in your config.yaml, or in a file for --config:\n\n" +
		strings.TrimSpace(string(changes)))
}

// ofProviders tells the list of the runtime api from Copilot's.
func ofProviders(account []agent.Model) bool { return len(account) > 0 && account[0].Provider != "" }

func namesOf(account []agent.Model) []string {
	var names []string
	for _, offer := range account {
		names = append(names, offer.Name)
	}
	return names
}

func unavailable(m Model, account []agent.Model) string {
	account = m.ownOffers(account)
	index := slices.Index(namesOf(account), m.Model)
	if index < 0 && m.Provider != "" {
		return m.Model + " is not in the list of the provider " + m.Provider
	} else if index < 0 {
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

// ChoiceOn is Choice, with the nearest effort and context tier that the account offers for the model. A nil account has no list.
func (m Model) ChoiceOn(account []agent.Model) agent.Choice {
	account = m.ownOffers(account)
	if i := slices.Index(namesOf(account), m.Model); i >= 0 {
		m.Lines, m.Provider = "", account[i].Provider
		m = m.fit(account[i])
	}
	return m.Choice()
}

// fit carries over to offer as much of m as offer supports. A role with lines keeps its wishes, as its next model may meet them.
func (m Model) fit(offer agent.Model) Model {
	if m.Lines != "" {
		m.Model = offer.Name
		return m
	}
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

// nearestEffort takes the lower of two that are as near, and is empty when none is offered.
func nearestEffort(wanted string, offered []string) string {
	scale := reasoningEfforts()
	usable := slices.DeleteFunc(reasoningEfforts(), func(effort string) bool { return !slices.Contains(offered, effort) })
	if len(usable) == 0 {
		return ""
	}
	distance := func(effort string) int {
		steps := slices.Index(scale, effort) - slices.Index(scale, wanted)
		return max(steps, -steps)
	}
	return slices.MinFunc(usable, func(a, b string) int { return distance(a) - distance(b) })
}
