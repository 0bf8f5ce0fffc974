package ghext

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/config"
	"gh-factory/controller/record"
)

const (
	repoUsage    = "`path` of the clone, or OWNER/REPO to clone into the cache (default: the current folder)"
	scriptUsage  = "`file` of tool calls for the fake runtime to replay"
	runtimeUsage = "`name` of what runs the agents: RUNTIMES (default $FACTORY_RUNTIME, or fake)"
)

// given is nil for a flag that was left out.
func given(cmd *cobra.Command, name string) *string {
	if flag := cmd.Flags().Lookup(name); flag.Changed {
		return new(flag.Value.String())
	}
	return nil
}

func givenBool(cmd *cobra.Command, name string) *bool {
	if value := given(cmd, name); value != nil {
		return new(*value == "true")
	}
	return nil
}

// withIssueAndPR adds the ISSUE argument and the --pr flag, for which silence differs from no.
func withIssueAndPR(request controller.Request, cmd *cobra.Command, args []string) controller.Request {
	if len(args) > 0 {
		request.Issue = args[0]
	}
	request.Publish = givenBool(cmd, "pr")
	return request
}

// addWorkFlags has those of every command that starts new work.
func addWorkFlags(cmd *cobra.Command, request *controller.Request) {
	cmd.Flags().StringVar(&request.Script, "script", "", scriptUsage)
	cmd.Flags().Bool("pr", false, "open a pull request (default: pull_request.enabled, except in a rehearsal)")
	addChoiceFlag(cmd, &request.Route, "route", "`name` of the route: full, or auto, on which a small task gets no plan (default: the setting route)", config.Routes()...)
	addBudgetFlags(cmd, &request.Budget)
	addTargetFlags(cmd, &request.Target)
	addRuntimeFlag(cmd, &request.Runtime, runtimeUsage)
}

func checkConcurrency(number int) error {
	const most = 32
	if number < 1 || number > most {
		return usageErrorf("--concurrency must be from 1 to %d", most)
	}
	return nil
}

func addBudgetFlags(cmd *cobra.Command, budget *config.Budget) {
	addSpendingFlags(cmd, budget, "the whole task's")
	cmd.Flags().IntVar(&budget.MaxAttempts, "max-attempts", 0, "cap on the whole task's `attempts`")
}

func addSpendingFlags(cmd *cobra.Command, budget *config.Budget, whose string) {
	addCapFlags(cmd, budget, whose)
	cmd.Flags().Float64Var(&budget.MaxMinutes, "max-minutes", 0, "cap on "+whose+" `minutes`")
}

// addCapFlags also checks --max-minutes and --max-attempts, where the command has them.
func addCapFlags(cmd *cobra.Command, budget *config.Budget, whose string) {
	flags := cmd.Flags()
	flags.Float64Var(&budget.MaxUSD, "max-usd", 0, "cap on "+whose+" cost, in `dollars`")
	flags.Int64Var(&budget.MaxTokens, "max-tokens", 0, "cap on "+whose+" `tokens`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		caps := map[string]float64{
			"max-usd": budget.MaxUSD, "max-tokens": float64(budget.MaxTokens), "max-minutes": budget.MaxMinutes, "max-attempts": float64(budget.MaxAttempts),
		}
		for _, name := range slices.Sorted(maps.Keys(caps)) {
			if value := caps[name]; flags.Changed(name) && (value <= 0 || math.IsNaN(value) || math.IsInf(value, 0)) {
				return usageErrorf("--%s must be a number above 0", name)
			}
		}
		return nil
	}
}

// addTargetFlags names the commit that a run would start from, and its models.
func addTargetFlags(cmd *cobra.Command, target *controller.Target) {
	cmd.Flags().StringVar(&target.Repo, "repo", "", repoUsage)
	cmd.Flags().StringVar(&target.Base, "base", "", "branch, tag or commit `ref` to start from (default HEAD; with --pr, GitHub's default branch)")
	addModelProfileFlag(cmd, &target.ModelProfile)
}

// addCommitFlags names a commit that is only read.
func addCommitFlags(cmd *cobra.Command, target *controller.Target) {
	cmd.Flags().StringVar(&target.Repo, "repo", "", repoUsage)
	cmd.Flags().StringVar(&target.Base, "base", "", "branch, tag or commit `ref` to read (default HEAD)")
}

// addSameAgentsFlags lets a command that goes on with earlier work repeat the flags that began it.
func addSameAgentsFlags(cmd *cobra.Command, runtime *record.Runtime, profile *string) {
	addRuntimeFlag(cmd, runtime, "`name` of the runtime that the work began with; any other is refused")
	addChoiceFlag(cmd, profile, "model-profile", "`name` of the table of models that it began with; any other is refused", config.ModelProfiles()...)
}

func addModelProfileFlag(cmd *cobra.Command, profile *string) {
	addChoiceFlag(cmd, profile, "model-profile", "`name` of the table of models: "+strings.Join(config.ModelProfiles(), ", "), config.ModelProfiles()...)
}

// addRuntimeFlag puts the runtimes' names in the place of RUNTIMES in its usage.
func addRuntimeFlag(cmd *cobra.Command, runtime *record.Runtime, usage string) {
	names := controller.Runtimes()
	listed := strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
	addChoiceFlag(cmd, (*string)(runtime), "runtime", strings.Replace(usage, "RUNTIMES", listed, 1), names...)
}

// addChoiceFlag offers the choices for completion. The controller checks the value.
func addChoiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	cmd.Flags().StringVar(value, name, "", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

const runArgument = "\n\nRUN is a run's id, the start or end of it, or \"last\"."

// aboutRun sets a command up to take one run as its argument, and to print data.
func (a *app) aboutRun(cmd *cobra.Command) *cobra.Command {
	cmd.Long += runArgument
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New(`name a run: an id from gh factory list, or "last"`)
		}
		return cobra.ExactArgs(1)(cmd, args)
	}
	cmd.ValidArgsFunction = a.completeRun
	return a.printsData(cmd)
}
