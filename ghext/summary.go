package ghext

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller"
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
	if !a.format.isJSON() && (status == 0 || status == exitNeedsHuman) {
		out, colours = a.stdout, a.palette()
	}
	fmt.Fprintln(a.stderr)
	a.printSummary(out, colours, run)
	a.printNext(out, colours, run)
	if a.format.isJSON() {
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
	standing := run.Standing()
	if !run.State.Ended() {
		standing.Verdict = a.stateOf(run)
	}
	printVerdict(out, colours, standing, run.Task.Title)
	printField(out, "Reason", a.program.Rewrite(standing.Reason))
	if run.Hold != nil {
		printField(out, "Questions", run.Hold.Questions...)
	}
	printField(out, "Findings", linesOf(openFindings(run), findingLine)...)
	printField(out, "Project", run.Parent)
	printField(out, "Tasks", taskLines(run.Project)...)
	if candidate := run.Candidate(); candidate != nil {
		printField(out, "Change", changeLines(run, candidate)...)
		printField(out, "Checks", append([]string{run.Assurance()}, checkLines(run.Dir, run.Comparisons())...)...)
		printNotRun(out, run.Baseline)
		printProof(out, run.Proof, standing.Grade != record.Bad)
		printField(out, "Review", reviewLine(run, candidate.Review))
	}
	if pull := run.PullRequest; pull != nil && pull.Draft {
		printField(out, "PR", pull.URL+" (draft)")
	} else if pull != nil {
		printField(out, "PR", pull.URL)
	}
	if branch := run.AppliedBranch(); branch != "" && run.Applied.Deleted {
		printField(out, "Branch", branch+" has been deleted from "+run.Applied.Repository+". The run still has the change, and apply makes the branch again.")
	} else if branch != "" {
		printField(out, "Applied", "on the branch "+branch+" of "+run.Applied.Repository)
	}
	if run.Runtime == record.RuntimeFake && run.Script == "" && run.State == record.Done {
		advice := "For real work, add --runtime copilot."
		if run.Verification == record.Unverified {
			advice = a.program.Rewrite("The checks have to pass before real work can be verified: see gh factory doctor")
		}
		printField(out, "Rehearsal", "Its change is only a placeholder. "+advice)
	}
	printField(out, "Usage", seconds(run.Seconds)+", "+run.DescribeUsage())
	printField(out, "Run", run.ID)
	if run.State.Ended() {
		printField(out, "Report", filepath.Join(run.Dir, record.ReportFile))
	}
}

func printVerdict(out io.Writer, colours palette, standing record.Standing, subject string) {
	fmt.Fprintf(out, "%s: %s\n", colours.mark(standing.Grade, standing.Verdict), colours.paint(bold, oneLine(subject)))
}

func (a *app) printNext(out io.Writer, colours palette, run *record.Run) {
	if run.Next != "" {
		fmt.Fprintf(out, "Next: %s\n", colours.paint(bold, printable(a.program.Rewrite(run.Next))))
	}
	if command := a.controller.ByHand(run); command != "" {
		fmt.Fprintf(out, "Or, to finish it by hand: %s\n", printable(a.program.Rewrite(command)))
	}
}

func openFindings(run *record.Run) []record.Finding {
	return slices.DeleteFunc(controller.FindingsIn(run, run.Candidate()), func(f record.Finding) bool { return f.Status != record.FindingOpen })
}

// changeLines say more of a change that a person is asked to approve.
func changeLines(run *record.Run, change *record.Attempt) []string {
	if run.Hold != nil && len(run.Hold.Subjects) > 0 && change.Summary != "" {
		return []string{change.Title, change.Summary, fileList(change.Files)}
	}
	return []string{change.Title, fileList(change.Files)}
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

// checkLines show each command that did not simply pass, and count the others. Logs are within dir.
func checkLines(dir string, rows []record.Comparison) (lines []string) {
	passed := 0
	for _, row := range rows {
		check := row.After
		if check != nil && check.Passed && len(check.NewFailures)+len(check.Flaky) == 0 {
			if row.Before == nil || row.Before.Passed {
				passed++
			} else {
				lines = append(lines, oneLine(row.Command)+": passed, and failed on the base")
			}
			continue
		}
		if lines = append(lines, oneLine(row.Command)+": "+check.Outcome()); check != nil {
			lines = append(lines, linesOf(controller.TellingLines(check), func(line string) string { return "  | " + line })...)
			lines = append(lines, "  log: "+filepath.Join(dir, check.Log))
		}
	}
	if passed > 0 {
		lines = append(lines, text.Pluralize(passed, "command")+" passed")
	}
	return lines
}

// printNotRun leads with what was tried, which the user can mend.
func printNotRun(out io.Writer, baseline *record.CheckRun) {
	const most, widest = 4, 60
	if baseline == nil {
		return
	}
	all := slices.Clone(baseline.NotRun)
	slices.SortStableFunc(all, func(a, b record.NotRun) int { return strings.Compare(b.Log, a.Log) })
	lines := linesOf(all[:min(len(all), most)], func(n record.NotRun) string { return text.Truncate(widest, oneLine(n.Command)) + ": " + n.Reason })
	if len(all) > most {
		lines = append(lines, fmt.Sprintf("and %d more of CI's steps, which the profile command lists", len(all)-most))
	}
	printField(out, "Not run", lines...)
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
	return oneLine(fmt.Sprintf("%s (%s) %s %s", finding.ID, weight(finding.Blocking), finding.Where(), finding.Message))
}
