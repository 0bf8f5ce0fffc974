package ghext

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller/record"
)

func (a *app) diffCommand() *cobra.Command {
	return a.aboutRun(&cobra.Command{
		Use:   "diff RUN",
		Short: "Print a run's patch",
		Long:  "Print a run's patch. Piped, it is exactly what git apply takes.",
		Example: `  gh factory diff last
  gh factory diff last | git apply`,
		RunE: a.action(func(_ context.Context, args []string) error { return a.diff(args[0]) }),
	})
}

func (a *app) diff(ref string) error {
	run, err := a.controller.Load(ref)
	if err != nil {
		return err
	}
	patch, err := a.controller.Patch(run)
	if err != nil {
		return err
	}
	if patch == nil {
		fmt.Fprintf(a.stderr, "Run %s holds no change.\n", run.ID)
	} else if run.State != record.Done {
		a.warn("this change has not passed its checks and review: the run's state is " + a.stateOf(run))
	}
	if a.format.isJSON() {
		return a.printJSON(struct {
			ID      string `json:"id"`
			BaseSHA string `json:"base_sha"`
			Tree    string `json:"tree"`
			Patch   string `json:"patch"`
		}{run.ID, run.BaseSHA, run.Tree, string(patch)})
	}
	if !a.terminal.IsTerminalOutput() {
		return a.printExact(string(patch))
	}
	_, err = fmt.Fprint(a.stdout, colourDiff(a.palette(), printable(string(patch))))
	return err
}

func colourDiff(colours palette, patch string) string {
	var out strings.Builder
	inHeader := false
	for line := range strings.Lines(patch) {
		inHeader = strings.HasPrefix(line, "diff ") || inHeader && !strings.HasPrefix(line, "@@")
		tint := map[byte]colour{'+': green, '-': red, '@': cyan}[line[0]]
		if inHeader {
			tint = bold
		}
		if tint != 0 {
			line = colours.paint(tint, strings.TrimSuffix(line, "\n")) + "\n"
		}
		out.WriteString(line)
	}
	return out.String()
}
