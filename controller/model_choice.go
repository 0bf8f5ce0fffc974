package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// tableFor costs nothing. It fails when the account lacks a model that the user named, or has no valid table.
// A table that has been used keeps each model that is still on offer.
func (a *agents) tableFor(ctx context.Context, models config.Models, used bool) (table config.Models, listed bool, err error) {
	account, err := a.Models(ctx)
	if errors.Is(err, agent.ErrNoModelList) {
		return models, false, nil
	} else if err != nil {
		return models, false, err
	}
	resolve := models.Resolve
	if used {
		resolve = models.Renew
	}
	table, invalid := resolve(account)
	if invalid != nil {
		// If replacing a named model would help, the next check says so.
		if _, err := models.Mend(account); err != nil {
			return models, true, startAgain{asSetupError(err)}
		}
	}
	if err := table.CheckAvailable(account); err != nil {
		return models, true, startAgain{asSetupError(err)}
	}
	return table, true, invalid
}

// modelChoice asks the account once. The answer is kept apart from the record, as it may be waited for in the background.
type modelChoice struct {
	await func() error
	table config.Models
	// fresh is set when the table was chosen from the account's list for a run that has yet to call a model.
	fresh, taken bool
}

func newModelChoice(ctx context.Context, crew *agents, run *record.Run) *modelChoice {
	choice, models, used := &modelChoice{}, run.Settings.Models, len(run.Invocations) > 0
	choice.await = sync.OnceValue(func() (err error) {
		var listed bool
		choice.table, listed, err = crew.tableFor(ctx, models, used)
		choice.fresh = listed && !used
		return err
	})
	return choice
}

// chooseModels makes the account's table the run's, and tells the user what was chosen or replaced.
func (d *driver) chooseModels() error {
	choice := d.models
	if err := choice.await(); err != nil || choice.taken {
		return err
	}
	before := d.run.Settings.Models
	d.run.Settings.Models, choice.taken = choice.table, true
	if choice.fresh && d.run.Parent == "" {
		d.note("models: %s", describeModels(choice.table))
	}
	d.warn(modelWarnings(before, choice.table, choice.fresh)...)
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

func modelWarnings(before, after config.Models, fresh bool) (warnings []string) {
	for _, name := range config.RoleNames() {
		was, _ := before.Role(name) // These names are all known.
		now, _ := after.Role(name)
		if !fresh && was.Model != now.Model {
			warnings = append(warnings, fmt.Sprintf("this account no longer offers %s for %s, so the run goes on with %s", was.Model, name, now.Model))
		} else if fresh && now.Lines != "" && !now.Lines.Has(now.Model) {
			warnings = append(warnings, fmt.Sprintf("no model of the lines for %s (%s) can be used on this account, so it gets %s: choose another with gh factory models set %[1]s", name, now.Lines, now.Model))
		}
		if was.Context != now.Context {
			warnings = append(warnings, fmt.Sprintf("%s lacks context %s, so %s uses its default one", now.Model, was.Context, name))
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
	if err == nil {
		s.settings.Models, _, err = crew.tableFor(ctx, run.Settings.Models, false)
	}
	if _, unfit := errors.AsType[startAgain](err); err != nil && !unfit {
		all.warn("models", "the account's list could not be read: "+err.Error())
	} else if all.add("models", describeModels(s.settings.Models), err) {
		all.warn("models", modelWarnings(run.Settings.Models, s.settings.Models, true)...)
	}
}
