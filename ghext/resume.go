package ghext

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
)

func (a *app) resumeCommand() *cobra.Command {
	var with controller.Resumption
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run that stopped",
		Long:  "Go on with a run that stopped, on its own runtime and settings. No finished conversation is repeated.\nThe whole id of a run that stopped in GitHub Actions fetches that run first.",
		Example: `  gh factory resume last
  gh factory resume last --approve
  gh factory resume last --answer "Round up, and keep the signature."`,
	}
	flags := cmd.Flags()
	flags.BoolVar(&with.Approve, "approve", false, "approve the plan, or what a gate stopped")
	flags.StringVar(&with.Answer, "answer", "", "answer the run's questions, or ask for another plan or change, in `text`")
	flags.StringVar(&with.Note, "note", "", "give the next stage, and those after it, guidance in `text`")
	addBudgetFlags(cmd, &with.Budget)
	flags.StringVar(&with.Script, "script", "", "`file` to replay from here on, in a fake run")
	flags.StringVar(&with.Repo, "repo", "", "clone or OWNER/REPO `name` to fetch a run from GitHub Actions for (default: the current folder)")
	addSameAgentsFlags(cmd, &with.Runtime, &with.ModelProfile)
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if flags.Changed("answer") && with.Answer == "" {
			return usageErrorf("the answer is empty: give --answer some words")
		}
		if flags.Changed("note") && strings.TrimSpace(with.Note) == "" {
			return usageErrorf("the note is empty: give --note some words")
		}
		return a.reportEnding(a.controller.Resume(ctx, args[0], with))
	})
	return a.aboutRun(cmd)
}
