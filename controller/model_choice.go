package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// modelChoice is a table of models, and the account that it was resolved against.
type modelChoice struct {
	table config.Models
	// account is nil when the runtime has no list.
	account []agent.Model
}

// resolveModels costs nothing. It fails when the account lacks a model that the user named, or has no valid table.
// A table that came from the account before keeps each model that is still on offer.
func (a *agents) resolveModels(ctx context.Context, models config.Models, from record.ModelSource) (modelChoice, error) {
	account, err := a.Models(ctx)
	if errors.Is(err, agent.ErrNoModelList) {
		return modelChoice{table: models}, nil
	} else if err != nil {
		return modelChoice{}, err
	}
	resolve := models.Resolve
	if from == record.ModelsAccount {
		resolve = models.Renew
	}
	table, invalid := resolve(account)
	if invalid != nil {
		// If replacing a named model would help, the next check says so.
		if _, err := models.Mend(account); err != nil {
			return modelChoice{}, startAgain{asSetupError(err)}
		}
	}
	if err := cmp.Or(table.CheckAvailable(account), invalid); err != nil {
		return modelChoice{}, startAgain{asSetupError(err)}
	}
	return modelChoice{table, account}, nil
}

// askForModels asks once. The answer is kept apart from the record, as it may be waited for in the background.
func (a *agents) askForModels(ctx context.Context, run *record.Run) func() (modelChoice, error) {
	models, from := run.Settings.Models, run.ModelsFrom
	return sync.OnceValues(func() (modelChoice, error) { return a.resolveModels(ctx, models, from) })
}

// chooseModels makes the account's table the run's, and tells the user what was chosen or replaced.
func (d *driver) chooseModels() error {
	choice, err := d.models()
	if err != nil || choice.account == nil {
		return err
	}
	if d.account = choice.account; d.run.ModelsFrom != record.ModelsAccount {
		d.note("models: %s", describeModels(choice.table))
		d.run.Settings.Models, d.run.ModelsFrom = choice.table, record.ModelsAccount
	}
	d.warn(replacements(d.run.Settings.Models, choice.table)...)
	if d.run.Settings.Models = choice.table; d.run.Parent == "" {
		d.warn(choice.shortfalls(d.site.settings)...)
	}
	return nil
}

func describeModels(table config.Models) string {
	var parts []string
	for _, name := range config.RoleNames() {
		model, _ := table.Role(name) // These names are all known.
		parts = append(parts, name+" "+model.Model)
	}
	return strings.Join(parts, ", ")
}

func replacements(before, after config.Models) (warnings []string) {
	for _, name := range config.RoleNames() {
		was, _ := before.Role(name) // These names are all known.
		if now, _ := after.Role(name); was.Model != now.Model {
			warnings = append(warnings, fmt.Sprintf("this account no longer offers %s for %s, so the run goes on with %s", was.Model, name, now.Model))
		}
	}
	return warnings
}

// shortfalls say where the account cannot meet a role's lines, or an option that the user set for them.
func (choice modelChoice) shortfalls(settings config.Loaded) (warnings []string) {
	for _, name := range config.RoleNames() {
		model, _ := choice.table.Role(name) // These names are all known.
		if model.Lines != "" && !model.Lines.Has(model.Model) {
			warnings = append(warnings, fmt.Sprintf("no model of the lines for %s (%s) can be used on this account, so it gets %s: choose another with gh factory models set %[1]s",
				name, model.Lines, model.Model))
		}
		used := model.ChoiceOn(choice.account)
		for _, option := range [][3]string{{"reasoning", model.Reasoning, used.Reasoning}, {"context", model.Context, used.Context}} {
			if option[1] != option[2] && slices.ContainsFunc(settings.Settings, func(s config.Setting) bool {
				return strings.HasSuffix(s.Key, "."+name+"."+option[0]) && !strings.HasPrefix(s.Source, "model profile ")
			}) {
				warnings = append(warnings, fmt.Sprintf("%s lacks %s %s, so %s uses %s", model.Model, option[0], option[1], name, cmp.Or(option[2], "its default")))
			}
		}
	}
	return warnings
}

// examineModels gives the site the table that a run on this account would get. Asking for the list costs nothing.
func (c *Controller) examineModels(ctx context.Context, all *diagnoses, s *site, runtime record.Runtime) {
	if runtime == record.RuntimeFake || s.settings.Provider != nil {
		return
	}
	run, crew := blankRun(s.settings), &agents{}
	defer crew.close()
	run.Runtime = runtime
	err := c.startAgents(ctx, crew, run, s.settings.Operator)
	var choice modelChoice
	if err == nil {
		choice, err = crew.resolveModels(ctx, run.Settings.Models, run.ModelsFrom)
	}
	if _, unfit := errors.AsType[startAgain](err); err != nil && !unfit {
		all.warn("models", "the account's list could not be read: "+err.Error())
	} else if all.add("models", describeModels(choice.table), err) {
		s.settings.Models = choice.table
		all.warn("models", choice.shortfalls(s.settings)...)
	}
}
