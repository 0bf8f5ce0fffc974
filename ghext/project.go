package ghext

import (
	"context"

	"github.com/spf13/cobra"

	"gh-factory/controller"
)

func (a *app) projectCommand() *cobra.Command {
	request := controller.Request{Project: &controller.ProjectOptions{}}
	cmd := &cobra.Command{
		Use:   "project {ISSUE | TITLE | --title T [--description D] | --file GOAL.md}",
		Short: "Split a large goal into tasks, and deliver them as one change",
		Long: `Split a large goal into at most 12 tasks. Those that do not depend on each other run
side by side, each through the whole pipeline. Their changes are merged in order, and
the whole is checked and reviewed as one patch or pull request.

A project is a run: view, diff, resume, cancel, apply and publish take its id.
The budget is for all of it.`,
		Example: `  gh factory project 123 --runtime copilot --pr --max-usd 40
  gh factory project --file goal.md --runtime copilot --confirm`,
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := checkConcurrency(request.Project.Concurrency); err != nil {
			return err
		}
		return a.runTask(ctx, request, cmd, args)
	})
	cmd.Flags().IntVar(&request.Project.Concurrency, "concurrency", 4, "`number` of tasks that run at once")
	cmd.Flags().BoolVar(&request.Project.Confirm, "confirm", false, "stop for your approval once the goal is split")
	return a.aboutTask(cmd, &request)
}
