package ghext

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/ghext/internal/program"
)

func (a *app) applyCommand() *cobra.Command {
	var options controller.ApplyOptions
	cmd := &cobra.Command{
		Use:   "apply RUN",
		Short: "Commit a run's change to a new local branch",
		Long: `Commit a run's change, on its base, to a new local branch, and print the branch's name.
Your files, index and current branch stay as they are.`,
		Example: `  gh factory apply last
  git switch "$(gh factory apply last --branch fix-page-count)"`,
		RunE: a.action(func(ctx context.Context, args []string) error { return a.apply(ctx, args[0], options) }),
	}
	cmd.Flags().StringVarP(&options.Branch, "branch", "b", "", "`name` of the new branch (default: factory/ and the change's title)")
	cmd.Flags().StringVar(&options.Repo, "repo", "", "`path` of a clone that has the base (default: the run's own)")
	cmd.Flags().BoolVar(&options.Unreviewed, "unreviewed", false, "take a change that has not passed its checks and review")
	return a.aboutRun(cmd)
}

func (a *app) apply(ctx context.Context, ref string, options controller.ApplyOptions) error {
	applied, err := a.controller.Apply(ctx, ref, options)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "The change is commit %.7s in %s. To see it there: git switch %s\n", applied.Commit, printable(applied.Repository), printable(program.Quote(applied.Branch)))
	return a.printResult(applied, applied.Branch+"\n")
}
