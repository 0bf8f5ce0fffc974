package ghext

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"gh-factory/controller"
)

func checkLeftToWorkflow(cmd *cobra.Command) error {
	for _, name := range []string{"runtime", "model-profile", "route", "base", "pr", "script", "max-usd", "max-tokens", "max-minutes", "max-attempts"} {
		if cmd.Flags().Changed(name) {
			return usageErrorf("with --remote, the workflow decides what --%s would: leave it out", name)
		}
	}
	return nil
}

func (a *app) runRemotely(ctx context.Context, cmd *cobra.Command, request controller.Request, watch bool) error {
	if err := checkLeftToWorkflow(cmd); err != nil {
		return err
	}
	started, err := a.controller.Dispatch(ctx, controller.Dispatch{Issue: request.Issue, Task: request.Task, Repo: request.Repo, Follow: watch})
	if err != nil {
		return err
	}
	err = a.printResult(started, oneLine(started.URL)+"\n")
	if started.Conclusion != "" && started.Conclusion != "success" {
		return fmt.Errorf("the workflow run ended in %s", started.Conclusion)
	}
	return err
}
