package ghext

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/runtime/allowlist"
)

func (a *app) warmCommand() *cobra.Command {
	var warming controller.Warming
	cmd := &cobra.Command{
		Use:   "warm",
		Short: "Fill the cache, or find the hosts that install needs",
		Long: `Run the base commit's install and checks in the sandbox, with no model, so that the
next run starts from a full cache.

With --find-hosts it only installs, from an empty cache and with every host allowed,
and prints the hosts that this needed as lines for your own config.yaml. Use it on a
commit that you trust.`,
		Example: "  gh factory warm\n  gh factory warm --find-hosts",
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.warm(ctx, warming) }),
	}
	addTargetFlags(cmd, &warming.Target)
	cmd.Flags().BoolVar(&warming.FindHosts, "find-hosts", false, "print the hosts for sandbox.allow_hosts")
	return a.printsData(cmd)
}

func (a *app) warm(ctx context.Context, warming controller.Warming) error {
	warmed, err := a.controller.Warm(ctx, warming)
	switch {
	case err != nil:
		return err
	case a.format.isJSON():
		return a.printJSON(warmed)
	case warming.FindHosts:
		fmt.Fprintln(a.stdout, allowlist.Lines(warmed.Hosts))
	default:
		fmt.Fprintf(a.stdout, "The cache holds %s for commit %.7s.\n", humanize.IBytes(warmed.CacheBytes), warmed.BaseSHA)
	}
	return nil
}
