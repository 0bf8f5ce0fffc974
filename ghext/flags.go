package ghext

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/config"
	"gh-factory/controller/record"
)

func addTargetFlags(cmd *cobra.Command, target *controller.Target) {
	cmd.Flags().StringVar(&target.Repo, "repo", "", "`path` of the clone (default: the current folder)")
	cmd.Flags().StringVar(&target.Base, "base", "", "branch, tag or commit `ref` to start from (default HEAD)")
	addModelProfileFlag(cmd, &target.ModelProfile)
}

func addModelProfileFlag(cmd *cobra.Command, profile *string) {
	addChoiceFlag(cmd, profile, "model-profile", "`name` of the table of models: "+strings.Join(config.ModelProfiles(), ", "), config.ModelProfiles()...)
}

func addRuntimeFlag(cmd *cobra.Command, runtime *record.Runtime, usage string) {
	addChoiceFlag(cmd, (*string)(runtime), "runtime", usage, string(record.RuntimeFake), string(record.RuntimeCopilot))
}

// addChoiceFlag offers the choices for completion. The controller checks the value.
func addChoiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	cmd.Flags().StringVar(value, name, "", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// aboutRun sets a command up to take one run as its argument, and to print data.
func (a *app) aboutRun(cmd *cobra.Command) *cobra.Command {
	cmd.Long += "\n\nRUN is a run's id, the start or end of it, or \"last\"."
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New(`name a run: an id from gh factory list, or "last"`)
		}
		return cobra.ExactArgs(1)(cmd, args)
	}
	cmd.ValidArgsFunction = a.completeRuns
	return a.printsData(cmd)
}
