package config

import (
	"cmp"
	"fmt"
	"strings"
)

// presumeModels resolves the lines against the packaged catalogue, which stands until a run has the account's list.
// The user's own provider has no list, so there a role keeps the name that is written beside its lines.
func (m *merger) presumeModels() {
	known := catalogue()
	// Without a valid table the models stay as they are, and checkFamilies says what is wrong.
	m.config.Models, _ = m.config.Models.bestTable(known, func(wanted Model) tiers {
		if wanted.Lines == "" || m.config.Provider != nil && wanted.Model != "" {
			return tiers{{wanted}}
		}
		// An account may have lines that are newer than this build.
		var unknown []Model
		for _, line := range wanted.Lines.list() {
			unknown = append(unknown, wanted.fit(unlimited(line)))
		}
		return tiers{newestOfEach(wanted, wanted.Lines.list(), known), unknown}
	})
	for _, r := range m.config.Models.roles() {
		if r.model.Model == "" {
			r.model.Model = r.model.Lines.list()[0]
		}
		m.sources[r.key+".model"] = cmp.Or(m.sources[r.key+".model"], m.sources[r.key+".lines"])
	}
}

// checkFamilies holds the rule that no model family reviews its own work.
func (m *merger) checkFamilies() {
	models := &m.config.Models
	describe := func(r role) string {
		return fmt.Sprintf("%s (%s, from %s)", r.key, r.model.Model, cmp.Or(m.sources[r.key+".family"], m.sources[r.key+".model"]))
	}
	reviewer := role{reviewerKey, &models.Reviewer}
	var kin []string
	for _, r := range append(models.implementers(), reviewer) {
		switch family := r.model.family(); {
		case family == "":
			m.fail("%s has a name that tells no family: set %s.family", describe(r), r.key)
		case r != reviewer && family == models.Reviewer.family():
			kin = append(kin, describe(r))
		}
	}
	if kin != nil && !models.AllowSameFamily {
		m.fail("%s is of the same family, %s, as %s: choose a reviewer of another family, or set family where a name misleads. With only one, set models.allow_same_family",
			describe(reviewer), models.Reviewer.family(), strings.Join(kin, " and "))
	}
}

func (m *merger) checkTools() {
	if tools := m.config.Tools; tools.Codeact == "exclusive" && !tools.Allows("codeact") {
		m.fail("%s: tools.codeact is exclusive, and the lists of tools leave codeact out: change one of them", m.sources["tools.codeact"])
	}
}
