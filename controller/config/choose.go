package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/runtime/agent"
)

// RoleNames lists the roles of a table as a command names them: triage and the like, then L0 to L3.
func RoleNames() (names []string) {
	for _, r := range new(Models).roles() {
		names = append(names, lastPart(r.key))
	}
	return names
}

// Role returns a role's entry. It also takes an implementer as workers.L1 or worker-l1.
func (m *Models) Role(name string) (*Model, error) {
	for _, r := range m.roles() {
		for _, spelling := range []string{r.key, strings.TrimPrefix(r.key, "models."), lastPart(r.key), strings.Replace(r.key, implementerPrefix, "worker-", 1)} {
			if strings.EqualFold(spelling, name) {
				return r.model, nil
			}
		}
	}
	return nil, fmt.Errorf("there is no role %q: choose one of %s", name, strings.Join(RoleNames(), ", "))
}

// ModelChange is what a person asks of a role's model. A nil field is kept where the model has it, and an empty one is unset.
type ModelChange struct{ Model, Reasoning, Context, Family, Provider *string }

// With makes the change. A nil account has no list, so anything is taken on trust.
func (m Model) With(change ModelChange, account []agent.Model) (Model, error) {
	name := strings.TrimSpace(*cmp.Or(change.Model, &m.Model))
	if name == "" {
		return m, errors.New("a role needs a model: give --model a name")
	}
	if change.Provider != nil {
		m.Provider = strings.ToLower(strings.TrimSpace(*change.Provider))
	}
	if account = m.ownOffers(account); account != nil && len(account) == 0 && m.Provider != "" {
		account = nil // That provider has no list.
	}
	// A role goes on following its lines unless a model is named, or there is no list to follow them in.
	if m.Lines != "" && change.Model == nil && account != nil {
		if offers := slices.Concat(fromLines(m, account)...); change.Provider != nil && len(offers) > 0 {
			m.Model, name = offers[0].Model, offers[0].Model
		}
		offered := m.ChoiceOn(account)
		checked, err := Model{Model: name, Reasoning: offered.Reasoning, Context: offered.Context, Family: m.Family}.With(change, account)
		if change.Reasoning != nil {
			m.Reasoning = checked.Reasoning
		}
		m.Context, m.Family = checked.Context, checked.Family
		return m, err
	}
	m.Lines = ""
	offer := unlimited(name)
	if account != nil {
		i := slices.IndexFunc(account, func(offer agent.Model) bool { return strings.EqualFold(offer.Name, name) })
		if i < 0 {
			return m, fmt.Errorf("%s is not in the account's list: choose one of %s", name, strings.Join(namesOf(account), ", "))
		}
		offer = account[i]
	} else if name != m.Model {
		m.Reasoning, m.Context = "", "" // Nothing says that the new one has them.
	}
	if !slices.Contains(offer.ReasoningEfforts, m.Reasoning) {
		m.Reasoning = ""
	}
	m = m.fit(offer)
	for field, given := range map[*string]*string{&m.Reasoning: change.Reasoning, &m.Context: change.Context, &m.Family: change.Family} {
		if given != nil {
			*field = strings.ToLower(strings.TrimSpace(*given))
		}
	}
	if problem := unavailable(m, []agent.Model{offer}); problem != "" {
		return m, errors.New(problem)
	}
	return m, nil
}

// unlimited stands for a model of which only the name is known.
func unlimited(name string) agent.Model {
	return agent.Model{Name: name, ReasoningEfforts: reasoningEfforts(), ContextTiers: []string{"long_context"}}
}
