package ghext

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) cancelCommand() *cobra.Command {
	return a.aboutRun(&cobra.Command{
		Use:   "cancel RUN",
		Short: "Stop a run",
		Long:  "Stop a run, in whichever terminal it is going, and wait until it has. It can be resumed.",
		RunE:  a.action(func(ctx context.Context, args []string) error { return a.cancel(ctx, args[0]) }),
	})
}

func (a *app) cancel(ctx context.Context, ref string) error {
	run, err := a.controller.Cancel(ctx, ref)
	if err != nil {
		return err
	}
	if a.format.isJSON() {
		return a.printJSON(run)
	}
	fmt.Fprintf(a.stdout, "Run %s was %s.\n", run.ID, printable(run.Reason))
	a.printNext(a.stdout, a.palette(), run)
	return nil
}
