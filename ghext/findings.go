package ghext

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

func (a *app) findingsCommand() *cobra.Command {
	return group("findings {list | add | edit | dismiss} RUN", "Read, add, edit or dismiss a run's findings",
		a.listFindingsCommand(), a.addFindingCommand(), a.editFindingCommand(), a.dismissFindingCommand())
}

func (a *app) listFindingsCommand() *cobra.Command {
	var history bool
	cmd := &cobra.Command{Use: "list RUN", Aliases: []string{"ls"}, Short: "List a run's findings", Long: "List a run's findings, open or not."}
	cmd.RunE = a.action(func(_ context.Context, args []string) error {
		run, err := a.controller.Load(args[0])
		switch {
		case err != nil:
			return err
		case a.format.isJSON():
			return a.printJSON(append([]record.Finding{}, run.Findings...))
		case len(run.Findings) == 0:
			fmt.Fprintln(a.stderr, "The run has no findings.")
		}
		for _, finding := range controller.FindingsIn(run, run.Candidate()) {
			a.printFinding(finding, history)
		}
		return nil
	})
	cmd.Flags().BoolVar(&history, "history", false, "show every revision")
	return a.aboutRun(cmd)
}

func (a *app) printFinding(f record.Finding, history bool) {
	fmt.Fprintf(a.stdout, "%s revision %d: %s\n", a.palette().paint(bold, f.ID), f.Revision, describeState(f.FindingState))
	printField(a.stdout, "Where", f.Where())
	printField(a.stdout, "Finding", f.Category+": "+f.Message)
	printField(a.stdout, "Evidence", f.Evidence)
	printField(a.stdout, "Reason", f.Note)
	var lines []string
	for i, was := range f.History {
		lines = append(lines, oneLine(fmt.Sprintf("%d. %s, by a %s: %s. %s %s", i+1, was.At.Format(time.RFC3339), was.By, describeState(was.FindingState), was.Message, was.Note)))
	}
	if history {
		printField(a.stdout, "History", lines...)
	}
}

func describeState(f record.FindingState) string {
	words := string(f.Status) + ", " + weight(f.Blocking)
	if f.Confidence != "" {
		words += ", " + oneLine(f.Confidence) + " confidence"
	}
	return words
}

func weight(blocking bool) string {
	if blocking {
		return "blocking"
	}
	return "advice"
}

func (a *app) addFindingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add RUN --message TEXT", Short: "Add a finding of your own",
		Long:    "Add a finding to a run's change. A blocking one goes to the next repair: at once in a run\nthat is going, and else on resume.",
		Example: `  gh factory findings add last --blocking --path pager.go --line 12 --message "Zero items panic."`,
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		return a.changeFinding(ctx, args[0], "", findingChange(cmd))
	})
	addFindingFlags(cmd)
	return a.aboutRun(cmd)
}

func (a *app) editFindingCommand() *cobra.Command {
	var reopen bool
	var basedOn int
	cmd := &cobra.Command{
		Use: "edit RUN ID --based-on-revision N", Short: "Change a finding",
		Long:    "Change a finding. It keeps its id, and its history. The edit is refused if the finding\nis no longer at the revision that you read.",
		Example: "  gh factory findings edit last F2 --based-on-revision 1 --blocking=false",
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		change := findingChange(cmd)
		if change.Reopen = reopen; change == (controller.FindingChange{}) {
			return usageErrorf("there is nothing to change: give --message, --blocking or another flag")
		}
		if change.BasedOn = basedOn; basedOn < 1 {
			return usageErrorf("give --based-on-revision the number that gh factory findings list shows")
		}
		return a.changeFinding(ctx, args[0], args[1], change)
	})
	addFindingFlags(cmd)
	cmd.Flags().BoolVar(&reopen, "reopen", false, "open a finding that is closed or dismissed")
	return a.aboutFinding(cmd, &basedOn)
}

func (a *app) dismissFindingCommand() *cobra.Command {
	change := controller.FindingChange{Dismiss: new("")}
	cmd := &cobra.Command{
		Use: "dismiss RUN ID --reason TEXT", Short: "Set a finding aside",
		Long: "Set a finding aside. The pull request shows it with your reason. When nothing else\nblocks the change, resume has it reviewed again without a repair.",
		RunE: a.action(func(ctx context.Context, args []string) error { return a.changeFinding(ctx, args[0], args[1], change) }),
	}
	cmd.Flags().StringVar(change.Dismiss, "reason", "", "why it does not matter, in `text`")
	return a.aboutFinding(cmd, &change.BasedOn)
}

func (a *app) aboutFinding(cmd *cobra.Command, basedOn *int) *cobra.Command {
	cmd.Flags().IntVar(basedOn, "based-on-revision", 0, "the revision `number` that you read")
	a.aboutRun(cmd).Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 2 || args[1] == "" {
			return errors.New("name a run and a finding, such as: last F1")
		}
		return nil
	}
	return cmd
}

func addFindingFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringP("message", "m", "", "what is wrong, in `text`")
	flags.String("category", "", "`name` of its kind, such as security or tests (for a new one: correctness)")
	flags.String("evidence", "", "the code or output that shows it, as `text`")
	flags.String("path", "", "`file`, from the repository's root")
	flags.Int("line", 0, "line `number` in the changed file")
	flags.Bool("blocking", false, "hold the change back until it is mended")
	addChoiceFlag(cmd, new(""), "confidence", "`level`: low, medium or high", "low", "medium", "high")
}

// findingChange has only the flags that were given.
func findingChange(cmd *cobra.Command) controller.FindingChange {
	change := controller.FindingChange{
		Message: given(cmd, "message"), Category: given(cmd, "category"), Evidence: given(cmd, "evidence"),
		Confidence: given(cmd, "confidence"), Path: given(cmd, "path"), Blocking: givenBool(cmd, "blocking"),
	}
	if line, _ := cmd.Flags().GetInt("line"); cmd.Flags().Changed("line") {
		change.Line = &line
	}
	return change
}

func (a *app) changeFinding(ctx context.Context, ref, id string, change controller.FindingChange) error {
	run, finding, err := a.controller.ChangeFinding(ctx, ref, id, change)
	if err != nil {
		return err
	} else if a.format.isJSON() {
		return a.printJSON(finding)
	}
	a.printFinding(finding, false)
	if run.State.Ended() {
		a.printNext(a.stdout, a.palette(), run)
	}
	return nil
}
