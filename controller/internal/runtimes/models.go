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
	for _, name := range config.RoleNames() {
		model, _ := table.Role(name) // These names are all known.
		parts = append(parts, name+" "+model.Model)
	}
	return strings.Join(parts, ", ")
}

// Replacements says which models a run had to give up.
func Replacements(before, after config.Models) (warnings []string) {
	for _, name := range config.RoleNames() {
		was, _ := before.Role(name) // These names are all known.
		if now, _ := after.Role(name); was.Model != now.Model {
			warnings = append(warnings, fmt.Sprintf("this account no longer offers %s for %s, so the run goes on with %s", was.Model, name, now.Model))
		}
	}
	return warnings
}

// Shortfalls say where the account cannot meet a role's lines, or an option that the user set for them.
func (choice Models) Shortfalls(settings config.Loaded) (warnings []string) {
	for _, name := range config.RoleNames() {
		model, _ := choice.Table.Role(name) // These names are all known.
		if model.Lines != "" && !model.Lines.Has(model.Model) {
			warnings = append(warnings, fmt.Sprintf("no model of the lines for %s (%s) can be used on this account, so it gets %s: choose another with gh factory models set %[1]s",
				name, model.Lines, model.Model))
		}
		used := model.ChoiceOn(choice.Account)
		for _, option := range [][3]string{{"reasoning", model.Reasoning, used.Reasoning}, {"context", model.Context, used.Context}} {
			if option[1] != option[2] && slices.ContainsFunc(settings.Settings, func(setting config.Setting) bool {
				return strings.HasSuffix(setting.Key, "."+name+"."+option[0]) && !strings.HasPrefix(setting.Source, "model profile ")
			}) {
				warnings = append(warnings, fmt.Sprintf("%s lacks %s %s, so %s uses %s", model.Model, option[0], option[1], name, cmp.Or(option[2], "its default")))
			}
		}
	}
	return warnings
}
