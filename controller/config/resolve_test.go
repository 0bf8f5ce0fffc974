package config

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/modeltest"
)

func accountOn(plan string) (account []agent.Model) {
	for _, model := range modeltest.Catalogue(plan) {
		account = append(account, agent.Model{Name: model.Name, ReasoningEfforts: model.ReasoningEfforts})
	}
	return account
}

// names are in the order triage, refiner, researcher, planner, tester, reviewer, L0 to L3.
func names(table Models) string {
	var all []string
	for _, r := range table.roles() {
		all = append(all, r.model.Model)
	}
	return strings.Join(all, " ")
}

func mustResolve(t *testing.T, resolve func([]agent.Model) (Models, error), account []agent.Model) Models {
	t.Helper()
	table, err := resolve(account)
	if err != nil {
		t.Fatal(err)
	}
	same(t, table.CheckAvailable(account), nil)
	return table
}

func TestProfilesResolveOnEveryPlan(t *testing.T) {
	for _, profile := range ModelProfiles() {
		for _, plan := range modeltest.Plans() {
			table := mustResolve(t, mustLoad(t, Sources{ModelProfile: profile}).Models.Resolve, accountOn(plan))
			steps := 4
			if profile == "economy" {
				steps = 2
			}
			same(t, len(table.Ladder("L0")), steps)
			for _, r := range table.roles() {
				if !r.model.Lines.Has(r.model.Model) || strings.HasPrefix(r.key, implementerPrefix) && r.model.family() == table.Reviewer.family() {
					t.Errorf("%s on %s: %s is %s, and the reviewer %s", profile, plan, r.key, r.model.Model, table.Reviewer.Model)
				}
			}
		}
	}
}

func TestResolve(t *testing.T) {
	for _, c := range []struct {
		name, config string
		account      []agent.Model
		want         string
	}{
		{"Business", "", accountOn("business"),
			"gpt-6.1-terra gpt-6.2-sol claude-opus-5.5 claude-opus-5.5 gemini-3.8-flash gpt-6.2-sol mai-code-2-flash gemini-3.8-flash claude-sonnet-5.5 claude-opus-5.5"},
		{"Pro escalates upwards", "", accountOn("pro"),
			"gpt-6.1-terra claude-sonnet-5.5 claude-sonnet-5.5 claude-sonnet-5.5 gemini-3.8-flash gpt-6.1-terra mai-code-2-flash gemini-3.8-flash gemini-4-hydrogen claude-sonnet-5.5"},
		{"versions without a price, past 9", "", accountOn("later"),
			"gpt-10.1-terra gpt-10.2-sol claude-opus-9.5 claude-opus-9.5 gemini-7.8-flash gpt-10.2-sol mai-code-6-flash gemini-7.8-flash claude-sonnet-9.5 claude-opus-9.5"},
		{"workers make way for a named reviewer", "models: {reviewer: {model: claude-sonnet-5}}", accountOn("business"),
			"gpt-6.1-terra gpt-6.2-sol claude-opus-5.5 claude-opus-5.5 gemini-3.8-flash claude-sonnet-5 mai-code-2-flash gemini-3.8-flash gemini-4-hydrogen gpt-6.2-sol"},
		{"the reviewer makes way for a named worker", "models: {workers: {L3: {model: gpt-6-astra}}}", accountOn("business"),
			"gpt-6.1-terra gpt-6.2-sol claude-opus-5.5 claude-opus-5.5 gemini-3.8-flash claude-opus-5.5 mai-code-2-flash gemini-3.8-flash gemini-4-hydrogen gpt-6-astra"},
		{"L3 is a step beyond a named L2", "models: {workers: {L2: {model: claude-opus-5.5}}}", accountOn("business"),
			"gpt-6.1-terra gpt-6.2-sol claude-opus-5.5 claude-opus-5.5 gemini-3.8-flash gpt-6.2-sol mai-code-2-flash gemini-3.8-flash claude-opus-5.5 gemini-4-carbon"},
		{"no step leads to an unknown model", "", accountOf("claude-sonnet-5", "gpt-5.6-sol", "tiny-1"),
			"claude-sonnet-5 gpt-5.6-sol gpt-5.6-sol gpt-5.6-sol claude-sonnet-5 gpt-5.6-sol claude-sonnet-5 claude-sonnet-5 claude-sonnet-5 claude-sonnet-5"},
		{"the user's lines, one of them newer than this build", "models: {triage: {lines: [Nova-Max, grok]}, tester: {lines: nova-mini}}", append(accountOn("pro"), agent.Model{Name: "nova-mini-2"}),
			"grok-4.7 claude-sonnet-5.5 claude-sonnet-5.5 claude-sonnet-5.5 nova-mini-2 gpt-6.1-terra mai-code-2-flash gemini-3.8-flash gemini-4-hydrogen claude-sonnet-5.5"},
	} {
		t.Run(c.name, func(t *testing.T) {
			same(t, names(mustResolve(t, loadText(t, c.config).Models.Resolve, c.account)), c.want)
		})
	}
}

func TestNamedModelIsNeverSwapped(t *testing.T) {
	models := loadText(t, "models: {planner: {model: claude-opus-5, reasoning: high}}").Models
	for _, resolve := range []func([]agent.Model) (Models, error){models.Resolve, models.Renew} {
		table, err := resolve(accountOn("business"))
		same(t, err, nil)
		wantError(t, table.CheckAvailable(accountOn("business")), `  models.planner: claude-opus-5 is not in the account's list
Run gh factory models auto --write, or put these substitutes in your config.yaml, or in a file for --config:

models:
  planner: {model: claude-opus-5.5, reasoning: high}`)
	}
}

func TestRenewReplacesOnlyWhatIsGone(t *testing.T) {
	// As f62fb61 stored the default profile, with a tester that the user named.
	var stored Models
	if err := json.Unmarshal([]byte(`{"triage": {"model": "gpt-5.6-terra"}, "refiner": {"model": "gpt-5.5"}, "researcher": {"model": "claude-opus-5"},
		"planner": {"model": "claude-opus-5"}, "tester": {"model": "grok-4.5"}, "reviewer": {"model": "gpt-5.6-sol"}, "workers": {"L0": {"model": "mai-code-1.1-flash"},
		"L1": {"model": "gemini-3.8-flash"}, "L2": {"model": "claude-sonnet-5"}, "L3": {"model": "claude-opus-5"}}}`), &stored); err != nil {
		t.Fatal(err)
	}
	table := mustResolve(t, stored.WithLines("default", loadText(t, "models: {triage: {model: kimi-k3}}").Models).Renew, accountOn("business"))
	same(t, names(table), "gpt-6.1-terra gpt-6.2-sol claude-opus-5.5 claude-opus-5.5 grok-4.5 gpt-5.6-sol mai-code-1.1-flash gemini-3.8-flash claude-sonnet-5 claude-opus-5.5")
	same(t, table.Tester.Lines, "")
	same(t, stored.WithLines("default", loadText(t, "models: {refiner: {model: gpt-5.5}}").Models).Refiner.Lines, "")

	// A successor is of the model's own line, even when the account has gained a better line.
	onPro := mustResolve(t, mustLoad(t, Sources{}).Models.Resolve, accountOn("pro"))
	same(t, mustResolve(t, onPro.Renew, accountOn("later")).Planner.Model, "claude-sonnet-9.5")
}

func TestAnyAccountWithTwoFamiliesResolves(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pool := slices.Concat(accountOn("pro-plus"), accountOf("x-ai/grok-4", "qwen3:8b", "nova-1"))
	for range 200 {
		var account []agent.Model
		families := map[string]bool{}
		for _, i := range random.Perm(len(pool))[:1+random.IntN(6)] {
			account, families[familyOf(pool[i].Name)] = append(account, pool[i]), true
		}
		models := mustLoad(t, Sources{ModelProfile: ModelProfiles()[random.IntN(3)]}).Models
		if _, err := models.Resolve(account); len(families) == 1 {
			wantError(t, err, "no valid table")
		} else if _, err := models.Adopt(mustResolve(t, models.Resolve, account)); err != nil {
			t.Fatalf("on %v: %v", account, err)
		}
	}
	_, err := mustLoad(t, Sources{}).Models.Resolve(nil)
	wantError(t, err, "Copilot Free and Student offer only Auto")
}

func TestAdoptTakesOnlyWhatLinesLeaveOpen(t *testing.T) {
	admitted := loadText(t, "models: {tester: {model: grok-4.5}}").Models
	chosen := admitted
	chosen.Tester.Model, chosen.Planner.Model, chosen.Planner.Lines = "other-1", "claude-opus-9", ""
	got, err := admitted.Adopt(chosen)
	same(t, err, nil)
	same(t, got.Tester.Model+" "+got.Planner.Model, "grok-4.5 claude-opus-9")
	same(t, got.AsConfigured(), admitted.AsConfigured())
	chosen.Reviewer = Model{Model: "claude-opus-9", Family: "other"}
	_, err = admitted.Adopt(chosen)
	wantError(t, err, "same family")
}

func TestNewestOfALine(t *testing.T) {
	for _, c := range []struct{ line, account, want string }{
		{"claude-opus", "claude-opus-4.8 claude-opus-9-fast claude-opus-5.5 claude-opus-5", "claude-opus-5.5"},
		{"gpt-sol", "gpt-6.9-sol gpt-6.10-sol gpt-7-luna", "gpt-6.10-sol"},
		{"claude-opus", "claude-opus-5-20260101 anthropic/Claude-Opus-5-5-20261101", "anthropic/Claude-Opus-5-5-20261101"},
		{"gemini-flash", "gemini-4-flash-preview gemini-4-flash gemini-3.8-flash", "gemini-4-flash"},
		{"gemini-flash", "gemini-3.8-flash gemini-4-flash-preview", "gemini-4-flash-preview"},
		{"mai-code", "mai-code-2-flash", ""},
		{"kimi-k", "kimi-k3 kimi-k2.7-code", "kimi-k3"},
	} {
		got, _ := newestOf(c.line, accountOf(strings.Fields(c.account)...))
		same(t, got.Name, c.want)
	}
}

func TestBadLines(t *testing.T) {
	for text, want := range map[string]string{
		"[claude-opus-5.5]": "must be a model's name without its version",
		"[]":                "is empty",
		"claude-opus, gpt":  "must be a name without spaces",
	} {
		_, err := Load(Sources{Repository: []byte("models:\n  planner:\n    lines: " + text)})
		wantError(t, err, want)
	}
}

func FuzzReadName(f *testing.F) {
	for _, model := range modeltest.Catalogue("pro-plus") {
		f.Add(model.Name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if line := readName(name).line; !strings.ContainsAny(line, "0123456789") && readName(line).line != line {
			t.Errorf("%q has the line %q, which is not its own line", name, line)
		}
	})
}

func TestSettingAnEffortKeepsTheLines(t *testing.T) {
	file, account := write(t, "config.yaml", ""), accountOn("pro")
	set := func(change ModelChange) string {
		t.Helper()
		table := mustResolve(t, mustLoad(t, Sources{UserFile: file}).Models.Resolve, account)
		var err error
		if table.Triage, err = table.Triage.With(change, account); err != nil {
			return err.Error()
		}
		same(t, SaveModels(file, "", table), nil)
		saved, _ := os.ReadFile(file)
		return string(saved)
	}
	same(t, set(ModelChange{Reasoning: new("max")}), "gpt-6.1-terra lacks reasoning max (it offers low, medium, high)")
	same(t, set(ModelChange{Reasoning: new("low")}), "models:\n  triage: {lines: [gpt-terra, claude-sonnet, gemini-flash, gpt-sol], reasoning: low}\n")
	same(t, set(ModelChange{Reasoning: new("")}), "models:\n  triage: {lines: [gpt-terra, claude-sonnet, gemini-flash, gpt-sol]}\n")
	same(t, set(ModelChange{Model: new("kimi-k3")}), "models:\n  triage: {model: kimi-k3}\n")
}
