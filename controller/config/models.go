package config

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"gh-factory/runtime/agent"
)

// Model is the model of one role. An empty Reasoning or Context leaves the model's default.
type Model struct {
	Model     string `yaml:"model" json:"model"`
	Reasoning string `yaml:"reasoning,omitempty" json:"reasoning,omitempty"`
	Context   string `yaml:"context,omitempty" json:"context,omitempty"`
	// Family is empty unless the user overrode the one that the name implies.
	Family string `yaml:"family,omitempty" json:"family,omitempty"`
	// Lines is empty for a model that the user named. Otherwise Model is chosen from them: see Models.Resolve.
	Lines Lines `yaml:"lines,omitempty" json:"lines,omitempty"`
	// Provider is empty when any that has the model will do.
	Provider string `yaml:"provider,omitempty" json:"provider,omitempty"`
}

// Choice is the model as a runtime takes it.
func (m Model) Choice() agent.Choice {
	return agent.Choice{Model: m.Model, Reasoning: m.Reasoning, Context: m.Context, Provider: m.Provider}
}

func (m Model) family() string {
	return strings.ToLower(cmp.Or(m.Family, familyOf(m.Model)))
}

// ownOffers leaves out what other providers than the role's own offer.
func (m Model) ownOffers(account []agent.Model) []agent.Model {
	if m.Provider == "" {
		return account
	}
	return slices.DeleteFunc(slices.Clone(account), func(offer agent.Model) bool { return offer.Provider != "" && offer.Provider != m.Provider })
}

// familyOf is empty for a name that does not start with a letter.
func familyOf(name string) string {
	name = name[strings.LastIndex(name, "/")+1:]
	return strings.ToLower(strings.TrimSuffix(name, strings.TrimLeftFunc(name, unicode.IsLetter)))
}

// Models gives each role its model.
type Models struct {
	Triage     Model `yaml:"triage" json:"triage"`
	Refiner    Model `yaml:"refiner" json:"refiner"`
	Researcher Model `yaml:"researcher" json:"researcher"`
	Planner    Model `yaml:"planner" json:"planner"`
	Tester     Model `yaml:"tester" json:"tester"`
	Reviewer   Model `yaml:"reviewer" json:"reviewer"`
	Workers    struct {
		L0 Model `yaml:"L0" json:"L0"`
		L1 Model `yaml:"L1" json:"L1"`
		L2 Model `yaml:"L2" json:"L2"`
		L3 Model `yaml:"L3" json:"L3"`
	} `yaml:"workers" json:"workers"`
	// AllowSameFamily lets the reviewer be of an implementer's family, when no table keeps them apart.
	AllowSameFamily bool `yaml:"allow_same_family,omitempty" json:"allow_same_family,omitempty"`
}

// All lists each role's model, in the order of RoleNames.
func (m Models) All() (all []Model) {
	for _, r := range m.roles() {
		all = append(all, *r.model)
	}
	return all
}

// FamilyOf is that of a model's name, unless the table gives it another.
func (m Models) FamilyOf(name string) string {
	for _, model := range m.All() {
		if model.Model == name && model.Family != "" {
			return model.family()
		}
	}
	return familyOf(name)
}

const (
	reviewerKey       = "models.reviewer"
	implementerPrefix = "models.workers."
)

// role is one entry of a table of models, under its configuration key.
type role struct {
	key   string
	model *Model
}

func (m *Models) roles() []role {
	return append([]role{
		{"models.triage", &m.Triage},
		{"models.refiner", &m.Refiner},
		{"models.researcher", &m.Researcher},
		{"models.planner", &m.Planner},
		{"models.tester", &m.Tester},
		{reviewerKey, &m.Reviewer},
	}, m.implementers()...)
}

func (m *Models) implementers() []role {
	return []role{
		{implementerPrefix + "L0", &m.Workers.L0},
		{implementerPrefix + "L1", &m.Workers.L1},
		{implementerPrefix + "L2", &m.Workers.L2},
		{implementerPrefix + "L3", &m.Workers.L3},
	}
}

// Ladder is the order in which implementers take a task: the one for its complexity,
// L0 to L3, then each higher one whose model has not had a turn. It is never
// empty: any other complexity starts at L0.
func (m Models) Ladder(complexity string) []Model {
	implementers := m.implementers()
	first := slices.IndexFunc(implementers, func(w role) bool { return w.key == implementerPrefix+complexity })
	var ladder []Model
	for _, implementer := range implementers[max(first, 0):] {
		if !slices.ContainsFunc(ladder, func(earlier Model) bool { return earlier.Model == implementer.model.Model }) {
			ladder = append(ladder, *implementer.model)
		}
	}
	return ladder
}

// AsConfigured is the table without what was chosen from an account, so that two can be compared as their owners wrote them.
func (m Models) AsConfigured() Models {
	for _, r := range m.roles() {
		if r.model.Lines != "" {
			r.model.Model = ""
		}
	}
	return m
}

// WithLines gives the profile's lines to the table of a run that was stored before profiles had any.
// A role was the profile's if it has the profile's fixed name, unless the configuration at hand names that very model.
func (m Models) WithLines(modelProfile string, atHand Models) Models {
	packaged, _ := Sources{ModelProfile: modelProfile}.merged() // An unknown profile has no names.
	for i, r := range m.roles() {
		profile, own := packaged.config.Models.All()[i], atHand.All()[i]
		if r.model.Model == profile.Model && (own.Lines != "" || own.Model != profile.Model) {
			r.model.Lines = profile.Lines
		}
	}
	return m
}

// Adopt takes from chosen, which is not trusted, only the models of the roles that have lines.
func (m Models) Adopt(chosen Models) (Models, error) {
	for i, r := range m.roles() {
		if r.model.Lines != "" {
			r.model.Model = chosen.All()[i].Model
		}
	}
	if !m.AllowSameFamily && m != m.AsConfigured() && slices.ContainsFunc(m.implementers(), func(w role) bool { return w.model.family() == m.Reviewer.family() }) {
		return m, errors.New("its reviewer is of the same family as a worker")
	}
	return m, nil
}
