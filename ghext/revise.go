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
		Short: "Answer a pull request's review comments and failing checks",
		Long: `Revise one of gh-factory's pull requests for its writers' unresolved comments, its
failing checks and its conflicts, on top of the branch as it stands. Each thread
gets an answer. PR is 45, #45, OWNER/REPO#45 or a URL.

It works on any machine, on the runtime that made the pull request. What the task
has used so far counts against its budget.`,
		Example: "  gh factory revise 45",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, args []string) error {
			revision.Pull = args[0]
			return a.revise(ctx, revision)
		}),
	}
	cmd.Flags().StringVar(&revision.Repo, "repo", "", repoUsage)
	cmd.Flags().StringVar(&revision.Script, "script", "", "`file` of tool calls to replay, for a rehearsal's pull request")
	addBudgetFlags(cmd, &revision.Budget)
	addSameAgentsFlags(cmd, &revision.Runtime, &revision.ModelProfile)
	return a.printsData(cmd)
}

func (a *app) revise(ctx context.Context, revision controller.Revision) error {
	run, err := a.controller.Revise(ctx, revision)
	if !errors.Is(err, controller.ErrNothingToRevise) {
		return a.reportEnding(run, err)
	}
	fmt.Fprintln(a.stderr, "gh factory:", printable(a.program.Rewrite(err.Error())))
	if a.format.wanted() {
		return a.printJSON(run)
	}
	return nil
}
