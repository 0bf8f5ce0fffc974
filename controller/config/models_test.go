package config

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gh-factory/runtime/agent"
)

func TestProfilesAndLadders(t *testing.T) {
	for _, c := range []struct{ profile, complexity, want string }{
		{"default", "L0", "mai-code-2-flash gemini-3.8-flash claude-sonnet-5.5 claude-opus-5.5"},
		{"security", "L2", "claude-sonnet-5.5 claude-opus-5.5"},
		{"default", "L3", "claude-opus-5.5"},
		{"economy", "L0", "mai-code-2-flash gemini-3.8-flash"},
		{"economy", "L1", "gemini-3.8-flash"},
	} {
		var names []string
		for _, model := range mustLoad(t, Sources{ModelProfile: c.profile}).Models.Ladder(c.complexity) {
			names = append(names, model.Model)
		}
		same(t, strings.Join(names, " "), c.want)
	}
	same(t, mustLoad(t, Sources{ModelProfile: "security"}).Models.Tester.Model, "gpt-6.2-astra")
	same(t, mustLoad(t, Sources{}).Models.Triage.Choice(), agent.Choice{Model: "gpt-6.1-terra", Reasoning: "medium"})
}

// ownProvider has no list to resolve against, so the profiles' fixed names stand.
var ownProvider = []byte("provider: {base_url: 'http://localhost:1'}")

// named is a profile's fixed names, as if the user had written them.
func named(t *testing.T, profile string) Models {
	models := mustLoad(t, Sources{ModelProfile: profile, Inline: ownProvider}).Models
	for _, r := range models.roles() {
		r.model.Lines = ""
	}
	return models
}

func TestFamilyRule(t *testing.T) {
	for reviewer, want := range map[string]string{
		"{model: claude-haiku}":         "same family, claude, as models.workers.L2 (claude-sonnet-5, from model profile default) and models.workers.L3",
		"{model: hub/google/Gemini2.5}": "same family, gemini, as models.workers.L1",
		"{family: MAI}":                 "same family, mai, as models.workers.L0",
		"{model: 4o}":                   "set models.reviewer.family",
	} {
		_, err := Load(Sources{Repository: []byte("models: {reviewer: " + reviewer + "}"), Inline: ownProvider})
		wantError(t, err, want)
	}
	_, err := Load(Sources{Repository: []byte("models: {reviewer: {lines: claude-opus}, workers: {L1: {model: claude-x}}}")})
	wantError(t, err, "same family, claude, as models.workers.L1")
	same(t, loadText(t, "models: {reviewer: {model: claude-x, family: other}}").Models.Reviewer.family(), "other")
}

func accountOf(names ...string) []agent.Model {
	var account []agent.Model
	for _, name := range names {
		account = append(account, agent.Model{Name: name, ReasoningEfforts: []string{"low", "medium", "high"}})
	}
	return account
}

func TestCheckAvailable(t *testing.T) {
	models := named(t, "default")
	same(t, models.CheckAvailable(catalogue()), nil)

	account := accountOf("auto", "gpt-5.6-luna", "gpt-5.6-terra", "claude-haiku-4.5", "claude-sonnet-5", "gemini-3.8-flash")
	account = append(account, agent.Model{Name: "mai-code-1.1-flash"})
	models.Triage.Context, models.Tester.Context, models.Tester.Reasoning = "default", "long_context", "max"
	wantError(t, models.CheckAvailable(account), `
  models.refiner: gpt-5.5 is not in the account's list
  models.researcher: claude-opus-5 is not in the account's list
  models.planner: claude-opus-5 is not in the account's list
  models.tester: gemini-3.8-flash lacks reasoning max (it offers low, medium, high) and context long_context
  models.reviewer: gpt-5.6-sol is not in the account's list
  models.workers.L0: mai-code-1.1-flash lacks reasoning medium (it offers no choice)
  models.workers.L3: claude-opus-5 is not in the account's list
Run gh factory models auto --write, or put these substitutes in your config.yaml, or in a file for --config:

models:
  refiner: {model: gpt-5.6-terra, reasoning: high}
  researcher: {model: claude-sonnet-5, reasoning: high}
  planner: {model: claude-sonnet-5, reasoning: high}
  tester: {model: gemini-3.8-flash, reasoning: high}
  reviewer: {model: gpt-5.6-terra, reasoning: high}
  workers:
    L0: {model: mai-code-1.1-flash}
    L3: {model: claude-sonnet-5, reasoning: high}`)

	wantError(t, models.CheckAvailable(accountOf("auto", "gpt-5.5", "gpt-4.1")), "no valid table")
	wantError(t, models.CheckAvailable(nil), "offers no models")
}

func TestPastedSubstitutesWorkOnAnyAccountWithTwoFamilies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pool := append(namesOf(catalogue()), "x-ai/grok-4", "qwen3:8b", "gpt-4.1")
	for range 200 {
		var account []agent.Model
		families := map[string]bool{}
		for _, i := range random.Perm(len(pool))[:1+random.IntN(7)] {
			efforts := slices.DeleteFunc(reasoningEfforts(), func(string) bool { return random.IntN(2) == 0 })
			account = append(account, agent.Model{Name: pool[i], ReasoningEfforts: efforts})
			families[familyOf(pool[i])] = true
		}
		profile := ModelProfiles()[random.IntN(3)]
		own, _ := withModels(nil, Models{}, named(t, profile))
		sources := Sources{ModelProfile: profile, Repository: own}
		err := mustLoad(t, sources).Models.CheckAvailable(account)
		if len(families) == 1 {
			wantError(t, err, "no valid table")
		} else if err != nil {
			_, pasted, _ := strings.Cut(err.Error(), "\n\n")
			sources.File = write(t, "pasted.yaml", pasted)
			if again := mustLoad(t, sources).Models.CheckAvailable(account); again != nil {
				t.Fatalf("after pasting\n%s\n%v", pasted, again)
			}
		}
	}
}
