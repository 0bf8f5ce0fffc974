package ghext

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/record"
)

// reportEnding prints how a run ended, and returns the exit status.
func (a *app) reportEnding(run *record.Run, setupErr error) error {
	if run == nil {
		return setupErr
	}
	status := map[record.State]exitStatus{record.Failed: exitFailed, record.NeedsHuman: exitNeedsHuman, record.Cancelled: exitCancelled}[run.State]
	if setupErr != nil {
		status = exitSetup
	}
	// A result is data. Why there is none belongs with the errors.
	out, colours := a.stderr, a.progress.palette
	if !a.format.wanted() && (status == 0 || status == exitNeedsHuman) {
		out, colours = a.stdout, a.palette()
	}
	fmt.Fprintln(a.stderr)
	a.printSummary(out, colours, run)
	printNext(out, colours, run)
	if a.format.wanted() {
		if err := a.printJSON(run); err != nil {
			return err
		}
	}
	if status != 0 {
		return status
	}
	return nil
}

func (a *app) printSummary(out io.Writer, colours palette, run *record.Run) {
	tint := cmp.Or(map[record.State]colour{record.Done: green, record.Failed: red}[run.State], yellow)
	fmt.Fprintf(out, "%s: %s\n", colours.paint(tint, a.stateOf(run)), colours.paint(bold, oneLine(run.Task.Title)))
	printProof(out, run.Proof)
	printField(out, "Run", run.ID)
	printField(out, "Reason", run.Reason)
	if run.Hold != nil {
		printField(out, "Questions", run.Hold.Questions...)
	}
	printField(out, "Project", run.Parent)
	printField(out, "Tasks", taskLines(run.Project)...)
	if candidate := run.Candidate(); candidate != nil {
		printField(out, "Change", candidate.Title, fileList(candidate.Files))
		printField(out, "Checks", append([]string{run.Assurance()}, linesOf(run.Comparisons(), checkLine)...)...)
		printField(out, "Review", reviewLine(run, candidate.Review))
	}
	if pull := run.PullRequest; pull != nil && pull.Draft {
		printField(out, "PR", pull.URL+" (draft)")
	} else if pull != nil {
		printField(out, "PR", pull.URL)
	}
	printField(out, "Findings", linesOf(run.OpenFindings(), findingLine)...)
	usage := record.DescribeUsage(run.TotalUsage())
	if run.Runtime == record.RuntimeFake {
		usage = "no model ran, as the runtime is fake"
	}
	printField(out, "Usage", seconds(run.Seconds)+", "+usage)
	if run.State.Ended() {
		printField(out, "Report", filepath.Join(run.Dir, record.ReportFile))
	}
}

func printNext(out io.Writer, colours palette, run *record.Run) {
	if run.Next != "" {
		fmt.Fprintf(out, "Next: %s\n", colours.paint(bold, printable(run.Next)))
	}
}

// stateOf tells a run that is going from one whose process died.
func (a *app) stateOf(run *record.Run) string {
	switch {
	case run.State.Ended():
		return string(run.State)
	case a.controller.Interrupted(run):
		return "interrupted (" + string(run.Stage) + ")"
	}
	return "running (" + string(run.Stage) + ")"
}

func fileList(files []string) string {
	const most = 8
	list := text.Pluralize(len(files), "file") + ": " + strings.Join(files[:min(len(files), most)], ", ")
	if len(files) > most {
		list += ", …"
	}
	return oneLine(list)
}

func taskLines(project *record.Project) (lines []string) {
	if project != nil {
		for _, task := range project.Tasks {
			lines = append(lines, oneLine(fmt.Sprintf("%s (%s) %s %s", task.ID, task.Status, task.Title, task.Run)))
		}
	}
	return lines
}

func checkLine(row record.Comparison) string {
	line := oneLine(row.Command) + ": " + row.After.Outcome()
	if row.After != nil && row.After.Passed && row.Before != nil && !row.Before.Passed {
		line += ", and failed on the base"
	}
	return line
}

func reviewLine(run *record.Run, verdict *record.Verdict) string {
	if verdict == nil {
		return "not reviewed"
	}
	outcome, reviewer := "blocked", verdict.Model
	if verdict.Approved {
		outcome = "approved"
	} else if verdict.Passed {
		outcome = "no blocking finding"
	}
	if run.Runtime == record.RuntimeFake {
		reviewer = "a script"
	}
	return fmt.Sprintf("%s in round %d, by %s", outcome, verdict.Round, reviewer)
}

func findingLine(finding record.Finding) string {
	return oneLine(fmt.Sprintf("%s (%s) %s %s", finding.ID, weight(finding.Blocking), finding.Place(), finding.Message))
}
