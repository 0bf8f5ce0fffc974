package ghext

import (
	"context"

	"github.com/spf13/cobra"

	"gh-factory/controller"
)

func (a *app) planCommand() *cobra.Command {
	request := controller.Request{StopsAfterPlan: true}
	cmd := &cobra.Command{
		Use:   "plan {ISSUE | TITLE | --title T [--description D] | --file TASK.md}",
		Short: "Plan a task, and stop before any code is written",
		Long: `Start a run that stops after planning. The plan is saved as plan.md in the run's
folder, where you may edit it. Resume implements it as it then stands, without planning again.`,
		Example: `  gh factory plan 123 --runtime copilot
  $EDITOR "$(gh factory view last --jq .dir)/plan.md"
  gh factory resume last`,
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		return a.runTask(ctx, request, cmd, args)
	})
	return a.aboutTask(cmd, &request)
}
