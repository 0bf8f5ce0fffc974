package ghext

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/config"
)

func (a *app) modelsCommand() *cobra.Command {
	return group("models {list | set | auto}", "See the account's models, and choose each role's", a.listModelsCommand(), a.setModelCommand(), a.autoModelsCommand())
}

func (a *app) aboutModels(cmd *cobra.Command, query *controller.ModelQuery) *cobra.Command {
	addRuntimeFlag(cmd, &query.Runtime, "`name` of the runtime to ask (default $FACTORY_RUNTIME, or copilot)")
	addModelProfileFlag(cmd, &query.ModelProfile)
	cmd.Flags().DurationVar(&query.Timeout, "timeout", time.Minute, "longest `time` to wait for the list")
	if cmd.Args == nil {
		cmd.Args, cmd.ValidArgsFunction = cobra.NoArgs, cobra.NoFileCompletions
	}
	return a.printsData(cmd)
}

// listedAccount refuses a runtime that has no list.
func (a *app) listedAccount(ctx context.Context, query controller.ModelQuery) (controller.Account, error) {
	account, err := a.controller.Account(ctx, query)
	if err == nil && account.Offered == nil {
		err = usageErrorf("neither your own provider nor the fake runtime has a list of models: name each with gh factory models set")
	}
	return account, err
}

type offeredModel struct {
	Name             string   `json:"name"`
	ReasoningEfforts []string `json:"reasoning_efforts"`
	ContextTiers     []string `json:"context_tiers"`
	// Roles are those that the user's own configuration gives it.
	Roles []string `json:"roles"`
	// Provider is empty unless the runtime is api.
	Provider string `json:"provider,omitempty"`
}

func (a *app) listModelsCommand() *cobra.Command {
	var query controller.ModelQuery
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the account's models",
		Long: "List the account's models, with the reasoning efforts and context tiers that each offers.\nNo prompt is sent, and nothing is spent.",
	}
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		account, err := a.listedAccount(ctx, query)
		if err != nil {
			return err
		}
		models, rows, headers := []offeredModel{}, [][]string{}, []string{"MODEL", "REASONING", "CONTEXT", "ROLES"}
		for _, offer := range account.Offered {
			m := offeredModel{offer.Name, append([]string{}, offer.ReasoningEfforts...), append([]string{}, offer.ContextTiers...), []string{}, offer.Provider}
			for _, name := range config.RoleNames() {
				if chosen, _ := account.Table.Role(name); chosen.Model == offer.Name && chosen.ChoiceOn(account.Offered).Provider == offer.Provider {
					m.Roles = append(m.Roles, name)
				}
			}
			models = append(models, m)
			row := []string{m.Name, strings.Join(m.ReasoningEfforts, ","), strings.Join(m.ContextTiers, ","), strings.Join(m.Roles, ",")}
			if m.Provider != "" {
				row, headers = append(row, m.Provider), append(headers[:len(row)], "PROVIDER")
			}
			rows = append(rows, row)
		}
		if a.format.isJSON() {
			return a.printJSON(models)
		}
		return a.printTable(headers, rows)
	})
	return a.aboutModels(cmd, &query)
}

func (a *app) autoModelsCommand() *cobra.Command {
	var query controller.ModelQuery
	var write bool
	cmd := &cobra.Command{
		Use: "auto", Short: "Propose a valid table from the account's models",
		Long: "Propose a table that the account can use and that keeps the family rule. It replaces\nas few of your models as it can, each by the one most like it.",
	}
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		account, err := a.listedAccount(ctx, query)
		if err != nil {
			return err
		}
		table, err := account.Table.Mend(account.Offered)
		switch {
		case err != nil:
			return usageErrorf("%w", err)
		case table.AsConfigured() == account.Table.AsConfigured():
			fmt.Fprintln(a.stderr, "The account has all of your models.")
		case write:
			if err := a.saveModels(ctx, query, table); err != nil {
				return err
			}
		default:
			fmt.Fprintln(a.stderr, "Add --write to save this table.")
		}
		return a.printModels(account.Table, table)
	})
	cmd.Flags().BoolVar(&write, "write", false, "save it in your own config")
	return a.aboutModels(cmd, &query)
}

func (a *app) saveModels(ctx context.Context, query controller.ModelQuery, table config.Models) error {
	file, warnings, err := a.controller.SaveModels(ctx, query, table)
	if err == nil {
		fmt.Fprintln(a.stderr, "Saved in", printable(file))
	}
	a.warn(warnings...)
	return err
}

func (a *app) printModels(before, after config.Models) error {
	if a.format.isJSON() {
		return a.printJSON(after)
	}
	var rows [][]string
	for _, name := range config.RoleNames() {
		now, _ := after.Role(name) // These names are all known.
		row := []string{name, now.Model, now.Reasoning, now.Context, ""}
		if was, _ := before.Role(name); *was != *now {
			row[4] = strings.Join(strings.Fields(fmt.Sprintln(was.Model, was.Reasoning, was.Context)), " ")
		}
		rows = append(rows, row)
	}
	return a.printTable([]string{"ROLE", "MODEL", "REASONING", "CONTEXT", "WAS"}, rows)
}
