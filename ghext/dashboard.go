package ghext

import (
	"context"
	"fmt"

	"github.com/cli/go-gh/v2/pkg/browser"
	"github.com/spf13/cobra"

	"gh-factory/ghext/internal/dashboard"
)

func (a *app) dashboardCommand() *cobra.Command {
	var port uint16
	var open bool
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve a read-only web page of the runs",
		Long: `Serve a read-only web page of the runs, on this machine only, until Ctrl-C.

The address that it prints holds a token, which is new at each start. Whoever has
it can read every run.`,
		Example: `  gh factory dashboard
  gh factory dashboard --port 8123 --open=false`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		return a.dashboard(ctx, port, open || !cmd.Flags().Changed("open") && a.terminal.IsTerminalOutput())
	})
	cmd.Flags().Uint16Var(&port, "port", 0, "`number` of the loopback port (default: any free one)")
	cmd.Flags().BoolVar(&open, "open", false, "open the page in a browser (default: only from a terminal)")
	return a.printsData(cmd)
}

func (a *app) dashboard(ctx context.Context, port uint16, open bool) error {
	server, err := dashboard.Listen(a.controller, a.program, port)
	if err != nil {
		return usageErrorf("%w: give another --port, or none", err)
	}
	if err := a.printResult(map[string]string{"url": server.URL()}, server.URL()+"\n"); err != nil {
		return err
	}
	fmt.Fprintln(a.stderr, "The dashboard is at that address until you press Ctrl-C.")
	if open {
		// Some launchers return only when the browser closes.
		go func() {
			if err := browser.New("", a.stderr, a.stderr).Browse(server.URL()); err != nil {
				a.warn("no browser opened, so open the address yourself: " + err.Error())
			}
		}()
	}
	return server.Serve(ctx)
}
