package runtimes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Models is a table of models, and the account that it was resolved against.
type Models struct {
	Table config.Models
	// Account is nil when the runtime has no list.
	Account []agent.Model
}

// Resolve costs nothing. It fails when the account lacks a model that the user named, or has no valid table.
// A table that came from the account before keeps each model that is still on offer.
func (a *Agents) Resolve(ctx context.Context, models config.Models, from record.ModelSource) (Models, error) {
	account, err := a.Models(ctx)
	if errors.Is(err, agent.ErrNoModelList) {
		return Models{Table: models}, nil
	} else if err != nil {
		return Models{}, err
	}
	resolve := models.Resolve
	if from == record.ModelsAccount {
		resolve = models.Renew
	}
	table, invalid := resolve(account)
	if invalid != nil {
		// If replacing a named model would help, the next check says so.
		if _, err := models.Mend(account); err != nil {
			return Models{}, stop.Again(stop.Setup(err))
		}
	}
	if err := cmp.Or(table.CheckAvailable(account), invalid); err != nil {
		return Models{}, stop.Again(stop.Setup(err))
	}
	return Models{table, account}, nil
}

// Describe names each role's model.
func Describe(table config.Models) string {
	var parts []string
	for i, model := range table.All() {
		parts = append(parts, config.RoleNames()[i]+" "+model.Model)
	}
	return strings.Join(parts, ", ")
}

// Replacements says which models a run had to give up.
func Replacements(before, after config.Models) (warnings []string) {
	for i, name := range config.RoleNames() {
		if was, now := before.All()[i], after.All()[i]; was.Model != now.Model {
			warnings = append(warnings, fmt.Sprintf("this account no longer offers %s for %s, so the run goes on with %s", was.Model, name, now.Model))
		}
	}
	return warnings
}

// Shortfalls say where the account cannot meet a role's lines, or an option that the user set for them.
func (choice Models) Shortfalls(settings config.Loaded) (warnings []string) {
	if table := choice.Table; slices.ContainsFunc(table.Ladder("L0"), func(model config.Model) bool {
		return table.FamilyOf(model.Model) == table.FamilyOf(table.Reviewer.Model)
	}) {
		warnings = append(warnings, "the reviewer, "+table.Reviewer.Model+", is of an implementer's family, as models.allow_same_family allows")
	}
	var guessed []string
	for i, name := range config.RoleNames() {
		model := choice.Table.All()[i]
		used, strays := model.ChoiceOn(choice.Account), model.Lines != "" && !model.Lines.Has(model.Model)
		if strays && used.Provider != "" {
			guessed = append(guessed, name) // A local server has none of the lines, so one warning tells all.
		} else if strays {
			warnings = append(warnings, fmt.Sprintf("no model of the lines for %s (%s) can be used on this account, so it gets %s: choose another with gh factory models set %[1]s",
				name, model.Lines, model.Model))
		}
		for _, option := range []struct{ key, wanted, used string }{{"reasoning", model.Reasoning, used.Reasoning}, {"context", model.Context, used.Context}} {
			if option.wanted != option.used && slices.ContainsFunc(settings.Settings, func(setting config.Setting) bool {
				return strings.HasSuffix(setting.Key, "."+name+"."+option.key) && !setting.IsPackaged()
			}) {
				warnings = append(warnings, fmt.Sprintf("%s lacks %s %s, so %s uses %s", model.Model, option.key, option.wanted, name, cmp.Or(option.used, "its default")))
			}
		}
	}
	if guessed != nil {
		warnings = append(warnings, "the providers have no model of the usual lines for "+strings.Join(guessed, ", ")+
			", so each gets the one that is most alike in name and price: choose with gh factory models set ROLE --runtime api")
	}
	return warnings
}
