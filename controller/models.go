package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// ModelQuery says whose models are meant.
type ModelQuery struct {
	// Runtime is FACTORY_RUNTIME when empty, or else copilot: the fake one has no account.
	Runtime      record.Runtime
	ModelProfile string
	// Timeout bounds the runtime's start and its answer.
	Timeout time.Duration
}

// Account is the models on offer, and the table that the user's own configuration makes.
type Account struct {
	// Offered is nil when the runtime has no list, as with the user's own provider.
	Offered []agent.Model
	Table   config.Models
}

// Account sends no prompt, and costs nothing.
func (c *Controller) Account(ctx context.Context, query ModelQuery) (account Account, err error) {
	runtime, err := runtimes.Choose(c.machine, cmp.Or(query.Runtime, record.Runtime(c.machine.Getenv("FACTORY_RUNTIME")), record.RuntimeCopilot))
	if err != nil {
		return account, err
	}
	sources := config.Sources{ModelProfile: query.ModelProfile, UserFile: config.UserFile(c.machine.Environ)}
	own, ownErr := config.LoadToMend(sources)
	sources.File = c.machine.Config.File
	t := c.machine.Unresolved()
	if t.Settings, err = config.LoadToMend(sources); cmp.Or(ownErr, err) != nil {
		return account, stop.Setup(cmp.Or(ownErr, err))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, query.Timeout, fmt.Errorf("the list of models did not come within %s: try again, or raise --timeout", query.Timeout))
	defer cancel()
	account.Table = own.Models
	switch account.Offered, err = runtimes.Ask(ctx, t, runtime, func(agents *runtimes.Agents) ([]agent.Model, error) { return agents.Models(ctx) }); {
	case errors.Is(err, agent.ErrNoModelList):
	case err != nil:
		return account, stop.Setupf("%s", t.Redactor().String(stop.Interruption(ctx, err).Error()))
	case account.Offered == nil:
		account.Offered = []agent.Model{}
	default:
		account.Table, _ = account.Table.Resolve(account.Offered) // A table that is not valid is here to be mended.
	}
	return account, nil
}

// SaveModels makes the table the user's, and returns their file. It warns where another layer overrides that here.
func (c *Controller) SaveModels(ctx context.Context, query ModelQuery, table config.Models) (file string, warnings []string, err error) {
	file = config.UserFile(c.machine.Environ)
	if err := config.SaveModels(file, query.ModelProfile, table); err != nil {
		return file, nil, stop.Setupf("%w\nNothing was changed", err)
	}
	return file, c.overrides(ctx, query, table), nil
}

func (c *Controller) overrides(ctx context.Context, query ModelQuery, table config.Models) (warnings []string) {
	here, err := c.Settings(ctx, Target{ModelProfile: query.ModelProfile})
	if err != nil {
		return []string{"in this folder, the configuration is not valid: " + err.Error()}
	}
	saved, inForce := table.AsConfigured().All(), here.Models.AsConfigured().All()
	for i, name := range config.RoleNames() {
		if used := inForce[i]; used != saved[i] {
			warnings = append(warnings, fmt.Sprintf("here, %s stays %s: the repository's settings or --config override yours", name, cmp.Or(used.Model, string(used.Lines))))
		}
	}
	return warnings
}
