package role

import (
	"slices"
	"testing"

	"gh-factory/controller/config"
)

func TestEachRowHasItsPromptAndItsModel(t *testing.T) {
	for _, r := range roles() {
		if _, err := r.request(fullBrief()); err != nil {
			t.Errorf("%s.md needs a template called %q: %v", r.name, "brief for "+r.name, err)
		}
		if _, err := new(config.Models).Role(r.model); err != nil && r.model != "" {
			t.Errorf("the model of the %s: %v", r.name, err)
		}
	}
}

func TestMCPToolsAreOfferedToRolesThatExist(t *testing.T) {
	for _, name := range config.MCPRoles() {
		if name != Explainer && !slices.ContainsFunc(roles(), func(r row) bool { return r.name == name }) {
			t.Errorf("there is no role %s", name)
		}
	}
}
