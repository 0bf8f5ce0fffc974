package ghext

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/prompter"
	"github.com/cli/go-gh/v2/pkg/term"
	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/config"
	"gh-factory/runtime/agent"
)

// unset is no value at all, which leaves the model's default. The effort none is a value.
const unset = "unset"

func (a *app) setModelCommand() *cobra.Command {
	var query controller.ModelQuery
	cmd := &cobra.Command{
		Use: "set ROLE [--model M] [--reasoning R] [--context C]", Short: "Choose a role's model",
		Long: `Choose a role's model, and save it in your own config, whose comments stay. It is checked
against the account's list and the family rule. On a terminal, leave the flags out to pick.

ROLE is one of ` + strings.Join(config.RoleNames(), ", ") + `.
A new model keeps only those options that it has.`,
		Example: `  gh factory models set reviewer
  gh factory models set L2 --model claude-sonnet-5.5 --reasoning high --context long_context
  gh factory models set triage --reasoning unset`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.FixedCompletions(config.RoleNames(), cobra.ShellCompDirectiveNoFileComp),
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		return a.setModel(ctx, query, args[0], config.ModelChange{
			Model: setOrUnset(given(cmd, "model")), Reasoning: setOrUnset(given(cmd, "reasoning")),
			Context: setOrUnset(given(cmd, "context")), Family: setOrUnset(given(cmd, "family")), Provider: setOrUnset(given(cmd, "provider")),
		})
	})
	cmd.Flags().String("model", "", "the model's `name`")
	cmd.Flags().String("reasoning", "", "an `effort` that the model offers, or unset for its default")
	cmd.Flags().String("context", "", "`tier`: default, long_context or unset")
	cmd.Flags().String("family", "", "the family's `name`, where the model's own misleads")
	cmd.Flags().String("provider", "", "for the runtime api, the `name` of the one provider to use, or unset")
	return a.aboutModels(cmd, &query)
}

func setOrUnset(value *string) *string {
	if value != nil && strings.EqualFold(*value, unset) {
		return new("")
	}
	return value
}

func (a *app) setModel(ctx context.Context, query controller.ModelQuery, role string, change config.ModelChange) error {
	picks := change == config.ModelChange{}
	if _, err := new(config.Models).Role(role); err != nil {
		return usageErrorf("%w", err)
	} else if picks && (!term.IsTerminal(os.Stdin) || !a.terminal.IsTerminalOutput()) {
		return usageErrorf("there is no terminal to pick on: give --model, --reasoning or --context")
	}
	account, err := a.controller.Account(ctx, query)
	if err != nil {
		return err
	}
	table := account.Table
	entry, _ := table.Role(role)
	switch {
	case picks && len(account.Offered) == 0:
		return usageErrorf("there is no list of models to pick from: give --model")
	case picks:
		if change, err = pickModel(*entry, account.Offered); err != nil {
			return exitCancelled
		}
	case account.Offered == nil:
		a.warn("there is no list of models to check that against")
	}
	if *entry, err = entry.With(change, account.Offered); err != nil {
		return usageErrorf("%w", err)
	}
	if account.Offered != nil {
		table, _ = table.Resolve(account.Offered) // The other roles make way for it. Saving refuses a table that breaks the family rule.
	}
	if err := a.saveModels(ctx, query, table); err != nil {
		return err
	}
	return a.printModels(account.Table, table)
}

func pickModel(present config.Model, offered []agent.Model) (change config.ModelChange, err error) {
	// pick asks only where there is a choice.
	pick := func(what, present string, options []string) (i int) {
		if !slices.Contains(options, present) {
			present = options[0]
		}
		if err == nil && len(options) > 1 {
			i, err = prompter.New(os.Stdin, os.Stdout, os.Stderr).Select(what, present, options)
		}
		return i
	}
	names := linesOf(offered, func(offer agent.Model) string { return oneLine(offer.Name) })
	offer := offered[pick("Model", present.Model, names)]
	efforts, tiers := append([]string{unset}, offer.ReasoningEfforts...), append([]string{unset}, offer.ContextTiers...)
	change.Model, change.Reasoning = &offer.Name, setOrUnset(&efforts[pick("Reasoning", present.Reasoning, efforts)])
	change.Context = setOrUnset(&tiers[pick("Context", present.Context, tiers)])
	return change, err
}
