package ghext

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"gh-factory/controller"
)

func (a *app) cleanCommand() *cobra.Command {
	var options controller.CleanOptions
	cmd := &cobra.Command{
		Use:   "clean [RUN...]",
		Short: "Free disk space",
		Long: `Remove the workspaces of runs that are not going. Nothing is lost: resume rebuilds one.
It also says how large the caches are.

--records also removes the runs, with their patches. One that is neither done nor
failed, or that a project still needs, is removed only when you name it.`,
		Example: `  gh factory clean
  gh factory clean --records --older-than 720h --dry-run`,
		ValidArgsFunction: a.completeRuns,
		RunE: a.action(func(ctx context.Context, args []string) error {
			options.Runs = args
			return a.clean(ctx, options)
		}),
	}
	cmd.Flags().BoolVar(&options.Records, "records", false, "also remove the runs' records and patches")
	cmd.Flags().BoolVar(&options.Caches, "caches", false, "also remove every repository's package and build caches")
	cmd.Flags().DurationVar(&options.OlderThan, "older-than", 0, "spare runs that changed within this `time`, such as 72h")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "only say what would be removed")
	return a.printsData(cmd)
}

func (a *app) clean(ctx context.Context, options controller.CleanOptions) error {
	if options.OlderThan < 0 {
		return usageErrorf("--older-than must not be negative")
	}
	cleaned, err := a.controller.Clean(ctx, options)
	if _, refused := errors.AsType[*controller.SetupError](err); refused {
		return err
	}
	if a.format.isJSON() {
		return errors.Join(err, a.printJSON(cleaned))
	}
	verb := "Removed"
	if options.DryRun {
		verb = "Would remove"
	}
	for _, dir := range cleaned.Removed {
		fmt.Fprintln(a.stdout, verb, printable(dir))
	}
	for _, kept := range cleaned.Kept {
		fmt.Fprintln(a.stdout, "Kept", printable(kept))
	}
	if err == nil && len(cleaned.Removed) == 0 {
		fmt.Fprintln(a.stderr, "There is nothing to remove.")
	}
	if cleaned.CacheBytes > 0 && !options.Caches {
		fmt.Fprintf(a.stderr, "The caches take %s. With --caches, they are removed too.\n", humanize.IBytes(cleaned.CacheBytes))
	}
	return err
}
