package ghext

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
)

func (a *app) configCommand() *cobra.Command {
	var target controller.Target
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show the effective settings, and where each came from",
		Example: `  gh factory config --model-profile economy
  gh factory config --jq .budget.max_usd`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.config(ctx, target) }),
	}
	addCommitFlags(cmd, &target)
	addModelProfileFlag(cmd, &target.ModelProfile)
	return a.printsData(cmd)
}

func (a *app) config(ctx context.Context, target controller.Target) error {
	loaded, err := a.controller.Settings(ctx, target)
	if err != nil {
		return err
	}
	a.warn(loaded.Warnings...)
	if a.format.isJSON() {
		return a.printJSON(loaded)
	}
	// encoding/json hides a command's &, < and > from HTML, and so from a reader.
	unescape := strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">")
	// The value comes last, where a long one is neither cut nor in the way.
	table := newColumns(a.stdout)
	for _, setting := range loaded.Settings {
		fmt.Fprintf(table, "%s\t%s\t%s\n", setting.Key, oneLine(setting.Source), printable(unescape.Replace(string(setting.Value))))
	}
	return table.Flush()
}
