package ghext

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/record"
	"gh-factory/runtime/allowlist"
)

func (a *app) initCommand(builtFrom string) *cobra.Command {
	var options controller.InitOptions
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set a repository up for GitHub Actions",
		Long: `Write .github/factory.yaml with the detected commands, and the workflow that turns a
labelled issue into a pull request. Create the label, and list what is left to do.

With --runtime copilot, the job's own token signs in, unless you store a personal one.
With --runtime api, the workflow passes on the secrets that hold your providers' keys.
Without --runtime the workflow is a rehearsal, in which no model runs.

With --verify it writes only a workflow that verifies each pull request. That needs
no model and no secret, and is safe for pull requests from forks.`,
		Example: "  gh factory init --verify\n  gh factory init --runtime copilot\n  gh factory init --runtime copilot --app --force",
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.init(ctx, options) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Repo, "repo", "", "`path` of the clone (default: the current folder)")
	flags.StringVar(&options.ActionRef, "action-ref", builtFrom, "`OWNER/REPO@REF` of gh-factory's action")
	flags.BoolVar(&options.App, "app", false, "publish with a GitHub App's token, so that CI starts unattended")
	flags.BoolVar(&options.Verify, "verify", false, "write only the workflow that verifies each pull request")
	flags.BoolVar(&options.Force, "force", false, "replace files that exist")
	addRuntimeFlag(cmd, &options.Runtime, runtimeUsage)
	return a.printsData(cmd)
}

func (a *app) init(ctx context.Context, options controller.InitOptions) error {
	done, err := a.controller.Init(ctx, options)
	if err != nil {
		return err
	}
	a.warn(done.Warnings...)
	if a.format.isJSON() {
		return a.printJSON(done)
	}
	for _, file := range done.Written {
		fmt.Fprintln(a.stdout, "Wrote", file)
	}
	for _, file := range done.Kept {
		fmt.Fprintf(a.stdout, "Kept %s, which exists; --force replaces it\n", file)
	}
	if done.LabelCreated {
		fmt.Fprintln(a.stdout, "The label", controller.DefaultLabel, "is there")
	}
	if done.Runtime == record.RuntimeFake && !options.Verify {
		fmt.Fprintln(a.stdout, "\nThis sets up only a rehearsal: no model will run. For real work:", a.program, "init --runtime copilot --force")
	}
	fmt.Fprintln(a.stdout, "\nLeft to do:")
	for i, step := range done.Steps {
		fmt.Fprintf(a.stdout, "%d. %s\n", i+1, step)
	}
	if done.AllowHosts != nil {
		fmt.Fprintf(a.stdout, "\nInstall may reach any host. To allow only these, put them in the workflow's FACTORY_SETTINGS:\n%s\n%s warm --find-hosts runs install to find any others.\n",
			allowlist.Lines(done.AllowHosts), a.program)
	}
	return nil
}
