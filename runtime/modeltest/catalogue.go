package modeltest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// published follows GitHub's page "Supported AI models in GitHub Copilot" of December 2026, and never this project's own
// tables. It has the models that the CLI can use, by the plans that include them. The page gives titles, so
// each id is its title in the spelling of the ids that the CLI knows.
var published = []struct{ plans, models string }{
	{"pro pro-plus max business enterprise", `claude-haiku-4.5 claude-haiku-5.5 claude-sonnet-5 claude-sonnet-5.5 gemini-3.8-flash gemini-4-hydrogen
		gpt-5.3-codex gpt-5.6-luna gpt-6-luna gpt-6.1-terra grok-4.5 grok-4.6 grok-4.7 kimi-k3 mai-code-1.1-flash mai-code-2 mai-code-2-flash`},
	{"pro-plus max business enterprise", `claude-opus-4.8-fast claude-opus-5.5 claude-fable-5 claude-fable-5.1 claude-fable-5.2
		gemini-4-argon gemini-4-carbon gemini-4-neon gpt-5.6-sol gpt-6-astra gpt-6-sol gpt-6.1-sol gpt-6.2-astra gpt-6.2-sol`},
	{"pro pro-plus", "claude-sonnet-4.6"},
	{"pro-plus", "claude-opus-4.8"},
}

// withCapabilities are the lines for which that page lists a choice of reasoning and a long context.
var withCapabilities = regexp.MustCompile(`^(claude-(opus|sonnet|fable)|gpt|kimi)-`)

// Plans lists the names that Catalogue takes. The last is no plan: it is Business at a time when every version has moved on.
func Plans() []string { return []string{"pro", "pro-plus", "max", "business", "enterprise", "later"} }

// Catalogue is the list of an account on one of Plans.
func Catalogue(plan string) (models []Model) {
	if plan == "later" {
		return movedOn(Catalogue("business"))
	}
	for _, row := range published {
		for name := range strings.FieldsSeq(row.models) {
			model := Model{Name: name}
			if withCapabilities.MatchString(name) {
				model.ReasoningEfforts, model.LongContext = []string{"low", "medium", "high"}, true
			}
			if slices.Contains(strings.Fields(row.plans), plan) {
				models = append(models, model)
			}
		}
	}
	return models
}

// movedOn adds four to each major version, which takes some past 9, where text no longer sorts as numbers do.
func movedOn(models []Model) []Model {
	number := regexp.MustCompile(`\d+`)
	for i, model := range models {
		at := number.FindStringIndex(model.Name)
		major, _ := strconv.Atoi(model.Name[at[0]:at[1]]) // They are digits.
		models[i].Name = model.Name[:at[0]] + strconv.Itoa(major+4) + model.Name[at[1]:]
	}
	return models
}

// DefaultModels is the list that a Server starts with: that of Copilot Business.
func DefaultModels() []Model { return Catalogue("business") }
