package ghext

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"gh-factory/controller"
)

func (a *app) startCommand() *cobra.Command {
	var backlog controller.Backlog
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Work through a repository's labelled issues",
		Long: `Work through a repository's open issues that have the label, oldest first.
An issue runs once, until a writer adds the label again or comments /factory retry.
The worker also hears /factory approve, answer, revise and cancel on those issues.
It revises the pull requests that it opened, on a writer's request, red CI or a conflict.

SIGTERM lets the runs under way finish. Ctrl-C or a second SIGTERM stops them,
and the next start goes on with them.`,
		Example: `  gh factory start --runtime copilot --pr --concurrency 4
  gh factory start --remote --once`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		if err := checkBacklog(cmd, backlog); err != nil {
			return err
		}
		backlog.Request = withIssueAndPR(backlog.Request, cmd, nil)
		return a.start(ctx, backlog)
	})
	addBacklogFlags(cmd, &backlog)
	cmd.Flags().BoolVar(&backlog.Once, "once", false, "end when no issue is left to start")
	return a.printsData(cmd)
}

func addBacklogFlags(cmd *cobra.Command, backlog *controller.Backlog) {
	flags := cmd.Flags()
	flags.StringVar(&backlog.Label, "label", controller.DefaultLabel, "`name` of the label that asks for a run")
	flags.StringSliceVar(&backlog.AllowedBots, "allowed-bots", nil, "`names` of the bots that may ask")
	flags.IntVar(&backlog.Concurrency, "concurrency", 1, "`number` of issues to work on at once")
	flags.DurationVar(&backlog.Interval, "interval", time.Minute, "`time` between looks at GitHub")
	flags.IntVar(&backlog.MaxRunsPerDay, "max-runs-per-day", 50, "cap on the `runs` that start in a UTC day")
	flags.Float64Var(&backlog.MaxUSDPerDay, "max-usd-per-day", 50, "cap on a UTC day's cost, in `dollars`")
	flags.BoolVar(&backlog.Remote, "remote", false, "hand each issue to the repository's workflow")
	addWorkFlags(cmd, &backlog.Request)
}

func checkBacklog(cmd *cobra.Command, backlog controller.Backlog) error {
	switch {
	case strings.TrimSpace(backlog.Label) == "" || strings.Contains(backlog.Label, ","):
		return usageErrorf("--label takes the name of one label, without a comma")
	case backlog.Interval <= 0:
		return usageErrorf("--interval must be above 0, such as 30s")
	case backlog.MaxRunsPerDay < 1 || backlog.MaxUSDPerDay <= 0 || math.IsNaN(backlog.MaxUSDPerDay):
		return usageErrorf("--max-runs-per-day and --max-usd-per-day must be numbers above 0")
	case backlog.Remote && cmd.Flags().Changed("max-usd-per-day"):
		return usageErrorf("with --remote, the money is spent where this worker cannot see it: use --max-runs-per-day, with the workflow's budget")
	case backlog.Remote:
		if err := checkLeftToWorkflow(cmd); err != nil {
			return err
		}
	}
	return checkConcurrency(backlog.Concurrency)
}

func (a *app) start(parent context.Context, backlog controller.Backlog) error {
	ctx, stop := context.WithCancel(context.WithoutCancel(parent))
	defer stop()
	drain, signals := make(chan struct{}), make(chan os.Signal, 2)
	signal.Notify(signals, StopSignals()...)
	if parent.Err() != nil {
		return parent.Err()
	}
	go func() {
		if <-signals == syscall.SIGTERM {
			close(drain)
			<-signals
		}
		signal.Stop(signals) // One more ends the process at once.
		stop()
	}()
	all := []controller.Handled{}
	backlog.Drain, backlog.Report = drain, func(handled controller.Handled) {
		if a.format.isJSON() {
			all = append(all, handled)
			return
		}
		fmt.Fprintf(a.stdout, "#%d\t%s\t%s\t%s\t%s\n", handled.Issue, handled.Outcome, handled.Run, oneLine(handled.URL), oneLine(handled.Reason))
	}
	err := a.controller.Work(ctx, backlog)
	if a.format.isJSON() && (err == nil || len(all) > 0) {
		if err := a.printJSON(all); err != nil {
			return err
		}
	}
	if err != nil && ctx.Err() == nil {
		// The root would call it cancelled, after the signal that only began a drain.
		return a.fail(err)
	}
	return err
}
