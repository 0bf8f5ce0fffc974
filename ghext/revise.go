package ghext

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"gh-factory/controller"
)

func (a *app) reviseCommand() *cobra.Command {
	var revision controller.Revision
	cmd := &cobra.Command{
		Use:   "revise PR",
		Short: "Answer a pull request's comments, failing checks and conflicts",
		Long: `Revise a pull request for its writers' unanswered comments, its failing checks and
its conflicts, on top of the branch as it stands. Each request gets an answer.
PR is 45, #45, OWNER/REPO#45 or a URL.

One of gh-factory's own is revised on the runtime that made it. A person's needs
--runtime: it gets new commits and one comment with the proof, or a patch where
its fork takes no push. What earlier runs on it used counts against the budget.`,
		Example: `  gh factory revise 45
  gh factory revise 45 --note "Reject null too"
  gh factory revise 456 --runtime copilot --head 1a2b3c4`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, args []string) error {
			revision.Pull = args[0]
			return a.revise(ctx, revision)
		}),
	}
	cmd.Flags().StringVar(&revision.Repo, "repo", "", repoUsage)
	cmd.Flags().StringVar(&revision.Script, "script", "", "`file` of tool calls to replay, on the fake runtime")
	addBudgetFlags(cmd, &revision.Budget)
	cmd.Flags().StringVar(&revision.Note, "note", "", "`text` of a request of your own")
	cmd.Flags().StringVar(&revision.Head, "head", "", "the `commit` that you have read; any other head is refused")
	addRuntimeFlag(cmd, &revision.Runtime, "`name` of the runtime for a person's pull request: RUNTIMES")
	addModelProfileFlag(cmd, &revision.ModelProfile)
	return a.printsData(cmd)
}

func (a *app) revise(ctx context.Context, revision controller.Revision) error {
	run, err := a.controller.Revise(ctx, revision)
	if !errors.Is(err, controller.ErrNothingToRevise) {
		return a.reportEnding(run, err)
	}
	fmt.Fprintln(a.stderr, "gh factory:", printable(a.program.Rewrite(err.Error())))
	if a.format.isJSON() {
		return a.printJSON(run)
	}
	return nil
}
