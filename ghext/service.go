package ghext

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gh-factory/controller"
)

func (a *app) serviceCommand() *cobra.Command {
	return group("service {install | status | uninstall}", "Keep a repository's worker running, as a systemd user unit or a launchd agent", a.installServiceCommand(),
		a.aboutService("status", "Show whether the worker is installed and running", (*controller.Controller).ServiceStatus),
		a.aboutService("uninstall", "Let the worker finish its runs, and remove the service", (*controller.Controller).UninstallService))
}

func (a *app) installServiceCommand() *cobra.Command {
	var backlog controller.Backlog
	var noStart bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Write the service and start it",
		Long: `Write a service that runs gh factory start with these flags, and start it.
It replaces the repository's earlier one.

The file holds no secret. The worker uses the logins of gh and of the Copilot CLI,
and the variables in service.env, beside your config, such as your providers' keys.`,
		Example: "  gh factory service install --runtime copilot --pr --concurrency 2",
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		if err := checkBacklog(cmd, backlog); err != nil {
			return err
		}
		return a.printService(a.controller.InstallService(ctx, backlog.Request, flagsForStart(cmd), !noStart))
	})
	addBacklogFlags(cmd, &backlog)
	cmd.Flags().BoolVar(&noStart, "no-start", false, "only write the file")
	return a.printsData(cmd)
}

// flagsForStart leaves the paths to the controller, which makes them absolute.
func flagsForStart(cmd *cobra.Command) (flags []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			value = strings.Join(list.GetSlice(), ",")
		}
		if !slices.Contains([]string{"repo", "config", "data-dir", "script", "no-start", "json", "jq"}, flag.Name) {
			flags = append(flags, "--"+flag.Name+"="+value)
		}
	})
	return flags
}

func (a *app) aboutService(use, short string, act func(*controller.Controller, context.Context, string) (controller.Service, error)) *cobra.Command {
	var repo string
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.printService(act(a.controller, ctx, repo)) }),
	}
	cmd.Flags().StringVar(&repo, "repo", "", "`path` of the clone, or OWNER/REPO (default: the current folder)")
	return a.printsData(cmd)
}

func (a *app) printService(service controller.Service, err error) error {
	a.warn(service.Warnings...)
	switch {
	case err != nil:
		return err
	case a.format.isJSON():
		return a.printJSON(service)
	case !service.Installed:
		fmt.Fprintln(a.stdout, "No service is installed for this repository.")
	default:
		printField(a.stdout, "File", service.Path)
		printField(a.stdout, "State", cmp.Or(service.State, "unknown"))
		printField(a.stdout, "Logs", service.Logs)
	}
	return nil
}
