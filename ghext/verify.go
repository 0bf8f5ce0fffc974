package ghext

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

func (a *app) verifyCommand() *cobra.Command {
	var claim controller.Claim
	cmd := &cobra.Command{
		Use:   "verify [RUN | PR | COMMIT | BRANCH]",
		Short: "Show that a change's tests catch it, and that it weakens no check",
		Long: `Measure the proof of a change, whoever wrote it. No model is called. With no
argument, the change is your branch and its uncommitted work, against the default
branch. A commit is compared with its parent.

It exits 1 when something newly fails, when no test catches a bug fix or a feature,
or when a check is weakened without a reviewer's justification. With --strict, it
also does for a concern, and when the result is inconclusive.

PR is 45, #45, OWNER/REPO#45 or a URL. Up to seven digits are always a pull request.`,
		Example: "  gh factory verify\n  gh factory verify HEAD --strict\n  gh factory verify last\n  gh factory verify 45\n  gh factory verify --base main --head my-branch",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.completeRun,
		RunE: a.action(func(ctx context.Context, args []string) error {
			claim.Ref = strings.Join(args, "")
			return a.verify(ctx, claim)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&claim.Repo, "repo", "", repoUsage)
	flags.StringVar(&claim.Base, "base", "", "`ref` that the change is to go into (default: the default branch)")
	flags.StringVar(&claim.Head, "head", "", "`ref` that holds the change (default HEAD)")
	flags.BoolVar(&claim.AllowWeakened, "allow-weakened", false, "list weakened checks without failing for them")
	flags.BoolVar(&claim.Strict, "strict", false, "also fail for a concern, or an inconclusive result")
	flags.BoolVar(&claim.TrustDependencies, "trust-dependencies", false, "give your registry's credentials to an install that the change alters")
	addChoiceFlag(cmd, &claim.Kind, "kind", "`kind` of change, of which bug and feature need proof: "+strings.Join(controller.Kinds(), ", "), controller.Kinds()...)
	return a.printsData(cmd)
}

func (a *app) verify(ctx context.Context, claim controller.Claim) error {
	verified, err := a.controller.Verify(ctx, claim)
	if err != nil {
		return err
	}
	out, colours := a.stdout, a.palette()
	if a.format.isJSON() {
		out, colours = a.stderr, a.progress.palette
	}
	standing := verified.Standing()
	fmt.Fprintln(a.stderr)
	printVerdict(out, colours, standing, standing.Reason)
	printField(out, "Problems", linesOf(verified.Problems, oneLine)...)
	printField(out, "Checks", checkLines(verified.Dir, record.Compare(verified.Baseline, verified.Checks))...)
	printNotRun(out, verified.Baseline)
	printProof(out, verified.Proof, verified.Holds)
	printField(out, "Logs", verified.Dir)
	if a.format.isJSON() {
		err = a.printJSON(verified)
	}
	if err == nil && !verified.Holds {
		return exitFailed
	}
	return err
}

// printProof gives only the evidence under a verdict that "proven" would contradict.
func printProof(out io.Writer, proof *record.Proof, withVerdict bool) {
	if proof == nil {
		return
	}
	var table strings.Builder
	columns := newColumns(&table)
	rows := proof.Table()
	if proof.Before == nil && proof.After == nil {
		rows = rows[:len(rows)-1] // It would only say that the tests were not counted.
	}
	if len(rows) > 0 {
		fmt.Fprintf(columns, "\ton the base (%.7s)\twith the change\n", proof.BaseSHA)
	}
	for _, row := range rows {
		const widest = 60
		fmt.Fprintf(columns, "%s\t%s\t%s\n", strings.TrimSuffix(row.What+": "+shortened(oneLine(row.Name), widest), ": "), row.Base, oneLine(row.Change))
	}
	_ = columns.Flush() // A Builder takes all.
	if withVerdict {
		printField(out, "Proof", proof.Verdict()+": "+oneLine(proof.Reason), table.String())
	} else {
		printField(out, "Tests", oneLine(proof.Reason), table.String())
	}
	printField(out, "Concerns", linesOf(proof.Concerns, func(c record.Concern) string { return oneLine(c.String()) })...)
	if !withVerdict { // The verdict gives them otherwise.
		printField(out, "Unclear", linesOf(proof.Inconclusive, oneLine)...)
	}
}

// shortened keeps the end, where a test's own name is.
func shortened(name string, most int) string {
	if runes := []rune(name); len(runes) > most {
		return "…" + string(runes[len(runes)-most+1:])
	}
	return name
}
