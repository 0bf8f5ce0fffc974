package ghext

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller/record"
)

func (a *app) viewCommand() *cobra.Command {
	return a.aboutRun(&cobra.Command{
		Use:   "view RUN",
		Short: "Show how a run stands",
		Long:  "Show how a run stands: its change, checks, review, usage, and the command that continues.",
		Example: `  gh factory view last
  gh factory view last --jq '.invocations[] | [.role, .usage.input_tokens] | @tsv'`,
		RunE: a.action(func(_ context.Context, args []string) error { return a.view(args[0]) }),
	})
}

func (a *app) view(ref string) error {
	run, err := a.controller.Load(ref)
	if err != nil {
		return err
	}
	if a.format.isJSON() {
		return a.printJSON(run)
	}
	a.printSummary(a.stdout, a.palette(), run)
	printField(a.stdout, "Base", fmt.Sprintf("%.7s (%s) of %s", run.BaseSHA, run.Base, run.Repository))
	printField(a.stdout, "Sandbox", run.Sandbox.Mode)
	if a.verbose {
		printField(a.stdout, "", run.Sandbox.Gaps...)
	}
	var attempts, invocations []string
	for _, attempt := range run.Attempts {
		if run.Runtime == record.RuntimeFake {
			attempt.Model = "a script, in place of " + attempt.Model
		}
		attempts = append(attempts, fmt.Sprintf("%d. %s: %s", attempt.Number, attempt.Model, strings.ReplaceAll(string(attempt.Status), "_", " ")))
	}
	for _, i := range run.Invocations {
		invocations = append(invocations, fmt.Sprintf("%s on %s: %s, %s, %s", i.Role, i.Model, i.Status, seconds(i.Seconds), record.DescribeUsage(i.Usage)))
	}
	printField(a.stdout, "Attempts", attempts...)
	printField(a.stdout, "Roles", invocations...)
	var questions []string
	for _, q := range run.Questions {
		questions = append(questions, oneLine(fmt.Sprintf("%.60s: %s", q.Text, record.DescribeUsage(q.Usage))))
	}
	printField(a.stdout, "Asked", questions...)
	printField(a.stdout, "Warnings", linesOf(run.Warnings, a.program.Rewrite)...)
	if run.State.Ended() || a.controller.Interrupted(run) {
		a.printNext(a.stdout, a.palette(), run)
	}
	return nil
}
