package ghext

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/text"
	"github.com/spf13/cobra"

	"gh-factory/controller/stats"
)

type statusOptions struct {
	repo, since, until  string
	rehearsals, refresh bool
	limit               uint
}

func (a *app) statusCommand() *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what waits for you, what is running, and what it all cost",
		Long: `Show what waits for a person and why, what has died and what is running; then
outcomes, rates, and time and usage by role and model.

A project counts as one run, with its tasks' usage. Dollars are usage value, not
an invoice. Rehearsals are listed, but left out of the figures.

It asks nothing of GitHub. What became of a pull request is as a worker last saw
it, or as --refresh finds it.`,
		Example: `  gh factory status --repo . --since 7d
  gh factory status --jq '.needs_human[].next'`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.status(ctx, options) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.repo, "repo", "", "only runs of this `repository`: a path, OWNER/REPO or a name")
	flags.StringVar(&options.since, "since", "", "only runs started from this `date`, time or age, such as 2026-01-31 or 7d")
	flags.StringVar(&options.until, "until", "", "only runs started up to this `date`, time or age")
	flags.BoolVar(&options.rehearsals, "rehearsals", false, "give the outcomes and rates of rehearsals, in place of real runs")
	flags.BoolVar(&options.refresh, "refresh", false, "first ask GitHub what became of these runs' pull requests")
	flags.UintVarP(&options.limit, "limit", "L", 10, "show at most this `number` of runs in each list, or all for 0; JSON has all")
	return a.printsData(cmd)
}

func (a *app) status(ctx context.Context, options statusOptions) error {
	filter, err := stats.NewFilter(options.repo, options.since, options.until, time.Now())
	if err != nil {
		return usageErrorf("%w", err)
	}
	filter.Rehearsals = options.rehearsals
	if options.refresh {
		if err := a.refreshFates(ctx, filter); err != nil {
			return err
		}
	}
	history, unreadable, err := a.controller.History()
	if err != nil {
		return err
	}
	damaged := linesOf(unreadable, error.Error)
	a.warn(damaged...)
	works := stats.Select(history, filter)
	report := stats.Measure(works, filter)
	switch {
	case a.format.isJSON():
		return a.printJSON(struct {
			*stats.Report
			Unreadable []string `json:"unreadable"`
		}{report, damaged})
	case len(history) == 0:
		fmt.Fprintln(a.stderr, a.program.Rewrite(noRuns))
		return nil
	case len(works) == 0:
		fmt.Fprintf(a.stderr, "No run matches, of %d.\n", len(history))
		return nil
	}
	out, buffered := bufio.NewWriter(a.stdout), *a
	buffered.stdout = out
	return errors.Join(statusPage{&buffered, options}.print(report), out.Flush())
}

func (a *app) refreshFates(ctx context.Context, filter stats.Filter) error {
	history, _, err := a.controller.History()
	for _, work := range stats.Select(history, filter) {
		if err := a.controller.RefreshFate(ctx, work.Summary); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			a.warn(fmt.Sprintf("pull request %d of %s is shown as it was last seen: %v", work.Pull, work.Repository(), err))
		}
	}
	return err
}

type statusPage struct {
	*app
	statusOptions
}

func (p statusPage) print(r *stats.Report) error {
	if len(r.NeedsHuman)+len(r.Interrupted) == 0 {
		fmt.Fprint(p.stdout, "Nothing waits for you.\n\n")
	}
	p.printStopped("Waiting for you", yellow, r.NeedsHuman)
	p.printStopped("Died", red, r.Interrupted)
	p.printStopped("Parked", cyan, r.Waiting)
	err := p.printRuns("Running", r.Running, "STAGE", func(w *stats.Work) string { return string(w.Stage) })
	p.printFigures(r)
	return errors.Join(err, p.printShares("ROLE", r.ByRole), p.printShares("MODEL", r.ByModel),
		p.printRuns("Finished changes", r.Changes, "TIME", func(w *stats.Work) string { return seconds(w.Seconds) }),
		p.printRuns("Pull requests", r.PullRequests.Runs, "PULL REQUEST", func(w *stats.Work) string { return fmt.Sprint("#", w.Pull, " ", w.Fate.Words()) }))
}

// heading returns the runs to show under it.
func (p statusPage) heading(title string, tint colour, works []*stats.Work) []*stats.Work {
	count := strconv.Itoa(len(works))
	if p.limit > 0 && uint(len(works)) > p.limit {
		works, count = works[:p.limit], fmt.Sprintf("the newest %d of %s; --limit 0 shows all", p.limit, count)
	}
	if len(works) > 0 {
		fmt.Fprintf(p.stdout, "%s (%s)\n", p.palette().paint(bold, p.palette().paint(tint, title)), count)
	}
	return works
}

// printStopped uses no table, which would cut the reason and the command.
func (p statusPage) printStopped(title string, tint colour, works []*stats.Work) {
	for _, w := range p.heading(title, tint, works) {
		about := w.Repository() + ", " + text.RelativeTimeAgo(time.Now(), w.CreatedAt)
		if w.Rehearsal {
			about += ", rehearsal"
		}
		fmt.Fprintf(p.stdout, "%s  %s  %s\n", oneLine(w.ID), p.palette().paint(bold, oneLine(w.Title)), p.palette().paint(faint, "("+oneLine(about)+")"))
		printField(p.stdout, "Why", cmp.Or(p.program.Rewrite(w.Reason), "its process ended at the "+string(w.Stage)+" stage"))
		printField(p.stdout, "Next", p.program.Rewrite(w.Next))
		fmt.Fprintln(p.stdout)
	}
}

func (p statusPage) printRuns(title string, works []*stats.Work, column string, cell func(*stats.Work) string) error {
	var rows [][]string
	for _, w := range p.heading(title, green, works) {
		rows = append(rows, []string{w.ID, w.Title, w.Repository(), cell(w), w.Cost()})
	}
	return p.printRows([]string{"RUN", "TASK", "REPOSITORY", column, "USAGE VALUE"}, rows)
}

func (p statusPage) printShares(kind string, shares []stats.Share) error {
	var rows [][]string
	for _, s := range shares {
		rows = append(rows, []string{s.Name, seconds(s.Seconds), s.Tokens.Count(), s.USD.Dollars(), s.PremiumRequests.Count()})
	}
	return p.printRows([]string{kind, "TIME", "TOKENS", "USAGE VALUE", "PREMIUM REQUESTS"}, rows)
}

func (p statusPage) printRows(header []string, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	defer fmt.Fprintln(p.stdout)
	if !p.terminal.IsTerminalOutput() {
		rows = append([][]string{header}, rows...) // Without headers, the tables could not be told apart.
	}
	return p.printTable(header, rows)
}

func (p statusPage) printFigures(r *stats.Report) {
	defer fmt.Fprintln(p.stdout)
	title := text.Pluralize(r.Runs, "real run")
	if p.rehearsals {
		title = text.Pluralize(r.Runs, "rehearsal") + ", in which no model ran"
	} else if r.Rehearsals > 0 {
		title += ", and " + text.Pluralize(r.Rehearsals, "rehearsal") + " (add --rehearsals for their figures)"
	}
	fmt.Fprintln(p.stdout, p.palette().paint(bold, title))
	if r.Runs == 0 {
		return
	}
	var outcomes []string
	for _, count := range r.Outcomes {
		if count.Runs > 0 {
			outcomes = append(outcomes, fmt.Sprint(count.Runs, " ", count.Outcome))
		}
	}
	printField(p.stdout, "Outcomes", strings.Join(outcomes, ", "))
	printField(p.stdout, "First pass", fmt.Sprintf("%s (%d of %d) needed no repair", r.FirstPass.Percent(), r.FirstPass.Count, r.FirstPass.Of))
	if r.Proof.Of > 0 {
		printField(p.stdout, "Proof", fmt.Sprintf("%s (%d of %d) are proven", r.Proof.Percent(), r.Proof.Count, r.Proof.Of))
	}
	if pulls := r.PullRequests; len(pulls.Runs) > 0 {
		line := fmt.Sprintf("%s (%d of %d) as they were, %d after people's edits; %d closed, %d open", pulls.AsItWas.Percent(), pulls.Merged, pulls.AsItWas.Of, pulls.Edited, pulls.Closed, pulls.Open)
		if pulls.Open > 0 && !p.refresh {
			line += " when last seen (--refresh asks GitHub)"
		}
		printField(p.stdout, "Merged", line)
	}
	printField(p.stdout, "Time", seconds(r.Seconds))
	if p.rehearsals {
		return
	}
	printField(p.stdout, "Tokens", r.Usage.Tokens.Count()+unreported(r.Usage.Tokens))
	value := r.Usage.USD.Dollars() + unreported(r.Usage.USD)
	if computed := r.Usage.Computed(); computed != "" {
		value += ", with " + computed
	}
	printField(p.stdout, "Usage value", value)
	if r.USDPerChange != nil {
		printField(p.stdout, "Per change", r.USDPerChange.Dollars()+", over "+text.Pluralize(len(r.Changes), "finished change"))
	}
	printField(p.stdout, "Requests", "premium: "+r.Usage.PremiumRequests.Count()+unreported(r.Usage.PremiumRequests))
}

// unreported adds nothing to a figure that reads "unknown" already.
func unreported(figure stats.Figure) string {
	if figure.UnknownRuns == 0 || figure.Known == 0 {
		return ""
	}
	return " (not known for " + text.Pluralize(figure.UnknownRuns, "run") + ")"
}
