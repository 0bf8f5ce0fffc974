package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"gh-factory/runtime/agent"
)

const (
	modelOption  = "model"
	effortOption = "reasoning_effort"
)

// sessionState is the agent's answer to a new session, or to a change of an option.
type sessionState struct {
	SessionID sdk.SessionId `json:"sessionId"`
	Options   options       `json:"configOptions"`
}

type options []option

type option struct {
	ID      string `json:"id"`
	Current string `json:"currentValue"`
	Values  []struct {
		Value string `json:"value"`
		Meta  struct {
			Enablement string `json:"copilotEnablement"`
		} `json:"_meta"`
	} `json:"options"`
}

// advertised lists the values of an option that the account's policy allows, and the one in use.
func (o options) advertised(id string) (values []string, current string) {
	index := slices.IndexFunc(o, func(candidate option) bool { return candidate.ID == id })
	if index < 0 {
		return nil, ""
	}
	for _, value := range o[index].Values {
		// "auto" is a router, which could give the reviewer the worker's own family.
		if state := value.Meta.Enablement; value.Value != "auto" && (state == "" || state == "enabled") {
			values = append(values, value.Value)
		}
	}
	return values, o[index].Current
}

// Models lists what the agent advertises, which includes no context tiers. It sends no prompt.
func (r *Runtime) Models(ctx context.Context) ([]agent.Model, error) {
	if r.ownProvider {
		return nil, agent.ErrNoModelList
	}
	ctx, release := r.use(ctx)
	defer release()
	c, err := r.start(ctx, launch{handler: refuse})
	if err != nil {
		return nil, err
	}
	defer c.stop()
	names, _ := c.options.advertised(modelOption)
	if len(names) == 0 {
		return nil, agent.ErrNoModelList
	}
	var models []agent.Model
	for _, name := range names {
		// Efforts are advertised only for the model in use.
		if err := c.set(ctx, modelOption, name); err != nil {
			return nil, orCause(ctx, err)
		}
		efforts, _ := c.options.advertised(effortOption)
		models = append(models, agent.Model{Name: name, ReasoningEfforts: efforts})
	}
	return models, nil
}

// choose makes sure of the model and the effort, as the agent would fall back on others in silence.
// What it does not advertise, as with a provider, rests on the arguments that it was started with.
func (c *child) choose(ctx context.Context, choice agent.Choice) error {
	if names, _ := c.options.advertised(modelOption); len(names) > 0 && !slices.Contains(names, choice.Model) {
		return c.program.Refused("the model is not available", choice.Model)
	}
	if err := c.set(ctx, modelOption, choice.Model); err != nil {
		return err
	}
	return c.set(ctx, effortOption, choice.Reasoning)
}

func (c *child) set(ctx context.Context, id, value string) error {
	if values, current := c.options.advertised(id); len(values) == 0 || value == "" || value == current {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	state, err := sdk.SendRequest[sessionState](c.connection, ctx, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionRequest{
		ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: c.session, ConfigId: sdk.SessionConfigId(id), Value: sdk.SessionConfigValueId(value)},
	})
	if err != nil {
		return c.explain(err)
	}
	c.options = state.Options
	return nil
}
