package ghext

import (
	"context"

	"github.com/spf13/cobra"

	"gh-factory/controller"
)

func (a *app) runCommand() *cobra.Command {
	var request controller.Request
	var remote, watch, dry bool
	cmd := &cobra.Command{
		Use:   "run {ISSUE | TITLE | --title T [--description D] | --file TASK.md}",
		Short: "Turn an issue or a task into a checked, reviewed patch or pull request",
		Long: `Turn an issue or a task into a checked, reviewed patch, in a workspace of its own.
ISSUE is 123, #123, OWNER/REPO#123 or a URL. TITLE is several words, in quotes.

The run starts from a commit: uncommitted changes are left out. With --pr it starts
from the base branch on GitHub, opens a pull request, and repairs it while CI is red.
Without --runtime or FACTORY_RUNTIME it is a rehearsal: no model runs, and nothing is spent.`,
		Example: `  gh factory run 123 --runtime copilot --pr
  gh factory run --runtime copilot --title "Fix the page count" --description "25 items need 3 pages."
  gh factory run --runtime copilot --file task.md --base main --model-profile economy`,
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		request, err := withTask(ctx, request, cmd, args)
		switch {
		case err != nil:
			return err
		case dry && (remote || watch):
			return usageErrorf("--dry-run shows a run on this machine: leave out --remote and --watch")
		case dry:
			return a.dryRun(ctx, request)
		case remote:
			return a.runRemotely(ctx, cmd, request, watch)
		case watch:
			return usageErrorf("--watch follows a workflow run: add --remote, or leave it out")
		}
		return a.reportEnding(a.controller.Run(ctx, request))
	})
	flags := cmd.Flags()
	flags.BoolVar(&remote, "remote", false, "hand the work to the repository's workflow, and print that run's URL")
	flags.BoolVar(&watch, "watch", false, "with --remote, wait until the workflow run has ended")
	flags.BoolVar(&dry, "dry-run", false, "show the stages, models, commands, gates and a cost range; call no model")
	return a.aboutTask(cmd, &request)
}
