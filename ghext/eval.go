package ghext

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/config"
	"gh-factory/controller/evaluation"
	"gh-factory/controller/record"
)

const evaluationArgument = "\n\nID is an evaluation's id, the start or end of it, or \"last\", which is the default."

func (a *app) evalCommand() *cobra.Command {
	var request controller.EvalRequest
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Measure it on your repository's own past fixes",
		Long: `Find past fixes whose tests go from red to green on this machine, make each again from
its parent, and judge the result by the real fix's tests, which no role sees.
Nothing is published.

A set-up is default, full, auto or plain (one implementer, and no other role), and any
of profile=NAME, runtime=NAME, config=FILE and script=FILE, joined with commas. Each is
compared with the first.

It exits 3 when it stops at its cap, and 0 whatever the figures are.`,
		Example: `  gh factory eval --dry-run --limit 6 --save cases.yaml
  gh factory eval --cases cases.yaml --runtime copilot --setup auto --setup plain --max-usd 20
  gh factory eval resume
  gh factory eval view --case 9ec74ab`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		if cmd.Flags().Changed("limit") && request.Limit < 1 {
			return usageErrorf("--limit must be at least 1")
		}
		return a.endEvaluation(a.controller.Evaluate(ctx, request))
	})
	flags := cmd.Flags()
	flags.BoolVar(&request.DryRun, "dry-run", false, "only choose the cases and estimate the cost, with no model")
	flags.IntVar(&request.Limit, "limit", 0, "`number` of cases to keep (default 10, or all of --cases)")
	flags.StringVar(&request.Cases, "cases", "", "`file` of cases to use in the place of a search")
	flags.StringVar(&request.Save, "save", "", "new `file` for the chosen cases (default: in the evaluation's folder)")
	flags.StringArrayVar(&request.Setups, "setup", nil, "`parts` of one set-up; repeat it to compare several")
	flags.StringVar(&request.Shard, "shard", "", "run only part `I/N` of --cases, under that part of the cap")
	flags.StringVar(&request.Script, "script", "", scriptUsage)
	flags.StringVar(&request.Repo, "repo", "", repoUsage)
	flags.StringVar(&request.Base, "base", "", "branch, tag or commit `ref` whose history and settings to use (default HEAD)")
	addModelProfileFlag(cmd, &request.ModelProfile)
	addRuntimeFlag(cmd, &request.Runtime, runtimeUsage)
	addCapFlags(cmd, &request.Cap, "the whole evaluation's")
	cmd.AddCommand(a.evalResumeCommand(), a.evalViewCommand(), a.evalListCommand(), a.evalMergeCommand())
	return a.printsReport(cmd)
}

func (a *app) printsReport(cmd *cobra.Command) *cobra.Command {
	a.printsData(cmd).Flags().BoolVar(&a.format.markdown, "markdown", false, "print a Markdown page, with the diffs")
	cmd.MarkFlagsMutuallyExclusive("markdown", "json")
	cmd.MarkFlagsMutuallyExclusive("markdown", "jq")
	return cmd
}

func evaluationIn(args []string) string { return append(args, record.Latest)[0] }

func (a *app) evalResumeCommand() *cobra.Command {
	var caps config.Budget
	cmd := &cobra.Command{
		Use:     "resume [ID]",
		Short:   "Go on with an evaluation that stopped",
		Long:    "Go on with an evaluation that stopped, and try its failed runs again. What is finished is\nnot paid for again." + evaluationArgument,
		Example: "  gh factory eval resume\n  gh factory eval resume last --max-usd 40",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.completeEvaluation,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.endEvaluation(a.controller.ResumeEvaluation(ctx, evaluationIn(args), caps))
		}),
	}
	addCapFlags(cmd, &caps, "the whole evaluation's")
	return a.printsReport(cmd)
}

func (a *app) evalViewCommand() *cobra.Command {
	var caseID string
	cmd := &cobra.Command{
		Use:     "view [ID]",
		Short:   "Show an evaluation, or one case with its diffs",
		Long:    "Show an evaluation's figures, or with --case the real fix and each set-up's change." + evaluationArgument,
		Example: "  gh factory eval view\n  gh factory eval view --case 9ec74ab\n  gh factory eval view --markdown > report.md",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.completeEvaluation,
		RunE: a.action(func(_ context.Context, args []string) error {
			result, err := a.controller.Evaluation(evaluationIn(args))
			if err != nil {
				return err
			} else if caseID != "" {
				return a.printCase(result.Report, caseID)
			}
			a.warn(result.Warnings...)
			return a.printEvaluation(result)
		}),
	}
	cmd.Flags().StringVar(&caseID, "case", "", "`commit` of the case to show")
	a.printsReport(cmd)
	for _, other := range []string{"markdown", "json", "jq"} {
		cmd.MarkFlagsMutuallyExclusive("case", other)
	}
	return cmd
}

func (a *app) evalListCommand() *cobra.Command {
	return a.printsData(&cobra.Command{
		Use:     "list",
		Short:   "List the evaluations",
		Long:    "List the evaluations, newest first.",
		Example: "  gh factory eval list",
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(context.Context, []string) error {
			all, unreadable, err := a.controller.Evaluations()
			a.warn(linesOf(unreadable, error.Error)...)
			if err != nil {
				return err
			} else if a.format.isJSON() {
				return a.printJSON(append([]evaluation.Report{}, all...))
			}
			var rows [][]string
			for _, report := range all {
				rows = append(rows, []string{report.ID, string(report.State), report.Summary(), cmp.Or(report.MirrorOf, report.Repository)})
			}
			return a.printTable([]string{"ID", "STATE", "RESULT", "REPOSITORY"}, rows)
		}),
	})
}

func (a *app) evalMergeCommand() *cobra.Command {
	return a.printsReport(&cobra.Command{
		Use:     "merge FILE...",
		Short:   "Join the results of an evaluation's shards",
		Long:    "Join what the shards of an evaluation printed with --json, and store that as one evaluation.\nIt exits 1 when a shard is missing or unfinished, and prints the rest all the same.",
		Example: "  gh factory eval merge shard-*.json --markdown",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.action(func(_ context.Context, files []string) error {
			report, err := a.controller.MergeEvaluations(files)
			if err != nil {
				return err
			} else if report.State != evaluation.Done {
				err = errors.New("the evaluation is unfinished: " + report.Reason)
			}
			a.warn(report.Warnings...)
			return a.endEvaluation(&controller.EvalResult{Report: report}, err)
		}),
	})
}

// endEvaluation shows what there is, even of one that stopped.
func (a *app) endEvaluation(result *controller.EvalResult, err error) error {
	if result == nil {
		return err
	}
	if err = cmp.Or(a.printEvaluation(result), err); err == nil && result.AtCap {
		return exitNeedsHuman
	}
	return err
}

func (a *app) completeEvaluation(_ *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if c, err := controller.New(controller.Options{DataDir: a.dataDir, Environ: os.Environ()}); err == nil && len(args) == 0 {
		all, _, _ := c.Evaluations() // Completion has nowhere to report a fault.
		for _, report := range all {
			ids = append(ids, report.ID)
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
