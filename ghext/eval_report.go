package ghext

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller"
	"gh-factory/controller/evaluation"
)

func (a *app) printEvaluation(result *controller.EvalResult) error {
	out := a.stdout
	if a.format.markdown || a.format.isJSON() {
		out = a.stderr
	}
	fmt.Fprintln(a.stderr)
	fmt.Fprintf(out, "Evaluation %s: %s\n", oneLine(result.ID), oneLine(result.Summary()))
	printField(out, "Stopped", oneLine(result.WhyUnfinished()))
	if len(result.Trials) > 0 {
		printEvaluationFigures(out, result.Report)
	}
	printField(out, "Cases", linesOf(result.Cases, func(c evaluation.Case) string { return caseLines(result.Report, c) })...)
	printField(out, "Dropped", linesOf(result.Dropped, func(d evaluation.Dropped) string {
		return strings.TrimSuffix(oneLine(d.String())+"\n  Logs: "+oneLine(d.Logs), "\n  Logs: ")
	})...)
	for i, estimate := range result.Estimates {
		cost := "unknown"
		if estimate.LowUSD != nil {
			cost = fmt.Sprintf("$%.2f to $%.2f with a model", *estimate.LowUSD, *estimate.HighUSD)
		}
		printField(out, "Cost", oneLine(result.Setups[i].Name)+": "+cost, "Basis: "+estimate.Basis)
	}
	if len(result.Cases) > 0 {
		printField(out, "Note", result.Caveats...)
	}
	if len(result.Cases) > 0 && result.Chosen && !result.Merged {
		printField(out, "Saved", oneLine(result.SaveTo))
	}
	printField(out, "Next", a.program.Rewrite(result.Next))
	if a.format.markdown {
		return a.printExact(result.Markdown())
	} else if a.format.isJSON() {
		return a.printJSON(result)
	}
	return nil
}

func printEvaluationFigures(out io.Writer, report evaluation.Report) {
	columns := newColumns(out)
	fmt.Fprintln(columns)
	for _, row := range report.Table() {
		fmt.Fprintln(columns, "  "+strings.Join(linesOf(row, oneLine), "\t"))
	}
	_ = columns.Flush() // A reader that has gone shows at the next write.
	fmt.Fprintf(out, "  %s\n\n", evaluation.Intervals)
	printField(out, "Compared", linesOf(report.Comparisons, func(c evaluation.Comparison) string { return oneLine(c.String()) })...)
	printField(out, "Spent", fmt.Sprintf("$%.2f that is known, under a cap of $%.2f", report.Spent().USD, report.Cap.USD))
}

func caseLines(report evaluation.Report, c evaluation.Case) string {
	lines := slices.Concat([]string{fmt.Sprintf("%s %s (%s)", c.ID(), c.Title, text.Pluralize(c.TestCount, "test"))}, c.Marks())
	for _, setup := range report.Setups {
		if trial := report.Trial(c.ID(), setup.Name); trial != nil {
			lines = append(lines, fmt.Sprintf("%s: %s; run %s", setup.Name, trial.Summary(), trial.Run))
		}
	}
	return strings.Join(linesOf(lines, oneLine), "\n  ")
}

func (a *app) printCase(report evaluation.Report, commit string) error {
	i := slices.IndexFunc(report.Cases, func(c evaluation.Case) bool { return c.ID() == evaluation.ShortID(strings.ToLower(commit)) })
	if i < 0 {
		return usageErrorf("evaluation %s has no case %q: choose one of %s", report.ID, commit, strings.Join(linesOf(report.Cases, evaluation.Case.ID), ", "))
	}
	c := report.Cases[i]
	var page strings.Builder
	fmt.Fprintf(&page, "%s\n\n%s\n\n== The real fix, which mends %s\n%s", caseLines(report, c), c.Description, strings.Join(c.Tests, ", "), c.Diff)
	for _, setup := range report.Setups {
		if trial := report.Trial(c.ID(), setup.Name); trial != nil {
			fmt.Fprintf(&page, "\n== %s: %s\n", setup.Name, trial.Outcome.Words())
			printField(&page, "Run", oneLine(trial.Reason))
			printField(&page, "Fails", trial.Failing...)
			printField(&page, "Logs", trial.Logs)
			page.WriteString(cmp.Or(trial.Diff, "It changed nothing.\n"))
		}
	}
	return a.printExact(page.String())
}
