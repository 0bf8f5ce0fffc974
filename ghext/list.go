package ghext

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/cli/go-gh/v2/pkg/text"
	"github.com/spf13/cobra"

	"gh-factory/controller/record"
)

const noRuns = `There are no runs yet. Start one with: gh factory run --title "YOUR TASK"`

func (a *app) listCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"},
		Short: "List runs, newest first",
		Args:  cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(context.Context, []string) error { return a.list(limit) }),
	}
	cmd.Flags().UintVarP(&limit, "limit", "L", 30, "list at most this `number` of runs, or all for 0")
	return a.printsData(cmd)
}

func (a *app) list(limit uint) error {
	runs, unreadable, err := a.controller.Runs(limit)
	if err != nil {
		return err
	}
	a.warn(linesOf(unreadable, error.Error)...)
	if a.format.isJSON() {
		return a.printJSON(append([]*record.Run{}, runs...))
	}
	if len(runs) == 0 {
		fmt.Fprintln(a.stderr, a.program.Rewrite(noRuns))
		return nil
	}
	var rows [][]string
	for _, run := range runs {
		state, started := a.stateOf(run), run.CreatedAt.Format(time.RFC3339)
		if run.State == record.Done && run.Tree != "" && run.Verification == record.Unverified {
			state += " (unverified)"
		}
		if a.terminal.IsTerminalOutput() {
			if run.State.Ended() {
				state = run.Standing().Verdict
			}
			started = text.RelativeTimeAgo(time.Now(), run.CreatedAt)
		}
		rows = append(rows, []string{run.ID, state, run.Task.Title, filepath.Base(run.Repository), string(run.Runtime), started})
	}
	if uint(len(runs)) == limit && a.terminal.IsTerminalOutput() {
		defer fmt.Fprintf(a.stderr, "These are the newest %d. For all: %s list --limit 0\n", limit, a.program)
	}
	return a.printTable([]string{"RUN", "STATE", "TASK", "REPOSITORY", "RUNTIME", "STARTED"}, rows)
}
