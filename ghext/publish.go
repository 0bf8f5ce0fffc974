package ghext

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) publishCommand() *cobra.Command {
	var base string
	cmd := &cobra.Command{
		Use:   "publish RUN",
		Short: "Open a pull request for a run's reviewed change",
		Long: `Push a run's reviewed change to a branch, open its pull request, and watch CI.
Repeating it gives the same branch and pull request.

Agents run only if CI fails or the base now conflicts, on the run's own runtime and budget.`,
		Example: "  gh factory diff last\n  gh factory publish last",
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.reportEnding(a.controller.Publish(ctx, args[0], base))
		}),
	}
	cmd.Flags().StringVar(&base, "base", "", "`branch` to merge into (default: the run's --base, or GitHub's default branch)")
	return a.aboutRun(cmd)
}
