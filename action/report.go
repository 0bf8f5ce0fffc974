package action

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gh-factory/action/internal/toolkit"
	"gh-factory/controller"
	"gh-factory/controller/record"
)

// The exit statuses are the command line's, except that needing a person does not fail a job.
const (
	exitFailed    = 1
	exitSetup     = 2
	exitCancelled = 130
)

// stateIgnored is the state output for an event that starts nothing.
const stateIgnored = "ignored"

// report returns the step's exit status.
func (j *job) report(ctx context.Context, run *record.Run, failure error) int {
	j.runner.EndGroup()
	outputs := map[string]string{"admitted": "false"}
	status := 0
	var summaryErr error
	switch ignored, isIgnored := errors.AsType[*controller.IgnoredError](failure); {
	case isIgnored:
		outputs["state"], outputs["reason"] = stateIgnored, ignored.Reason
		j.annotate(toolkit.Notice, "gh-factory has nothing to do", ignored.Reason)
	case run == nil && ctx.Err() != nil:
		outputs["state"], status = string(record.Cancelled), exitCancelled
	case run == nil:
		outputs["state"], outputs["reason"] = string(record.Failed), failure.Error()
		status = j.fail(failure.Error())
	default:
		j.addOutputs(run, outputs)
		status, summaryErr = j.announce(run), j.summarize(run)
	}
	if _, setup := errors.AsType[*controller.SetupError](failure); setup && status == exitFailed {
		status = exitSetup
	}
	return j.finish(status, summaryErr, outputs)
}

// finish sets the outputs. err is the summary's.
func (j *job) finish(status int, err error, outputs map[string]string) int {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		err = errors.Join(err, j.runner.SetOutput(name, outputs[name]))
	}
	if err != nil {
		return j.fail(err.Error())
	}
	return status
}

// fail says why the step fails, and returns its exit status.
func (j *job) fail(reason string) int {
	j.annotate(toolkit.Error, "gh-factory failed", reason)
	return exitFailed
}

// addOutputs leaves out a figure that is unknown.
func (j *job) addOutputs(run *record.Run, outputs map[string]string) {
	phase, waiting := j.inputs.job.Phase, run.State == record.Waiting
	outputs["state"], outputs["reason"], outputs["run-id"], outputs["run-dir"] = string(run.State), run.Reason, run.ID, run.Dir
	outputs["base-sha"], outputs["task"] = run.BaseSHA, run.ID
	outputs["admitted"] = strconv.FormatBool(phase == controller.PhaseAdmit && waiting)
	outputs["needs-agents"] = strconv.FormatBool(phase == controller.PhasePublish && waiting && run.Stage != record.CI)
	usage := run.Usage
	if p := run.Publishing; p != nil {
		outputs["task"], usage = p.Task, p.Earlier.Usage.Plus(usage)
	}
	if run.Proof != nil {
		outputs["proof"] = string(run.Proof.Status)
	}
	if run.PullRequest != nil {
		outputs["pull-request-url"] = run.PullRequest.URL
	}
	if usage.ModelCalls == 0 {
		outputs["cost-usd"], outputs["tokens"] = "0", "0"
	}
	if usd := usage.USD(); usd != nil {
		outputs["cost-usd"] = strconv.FormatFloat(*usd, 'f', -1, 64)
		outputs["cost-computed"] = strconv.FormatBool(usage.Computed)
	}
	if tokens := usage.Tokens(); tokens != nil {
		outputs["tokens"] = strconv.FormatInt(*tokens, 10)
	}
	if upload := j.controller.Uploaded(); upload != nil {
		outputs["digest"], outputs["artifact"], outputs["upload"] = upload.Digest, upload.Artifact(), filepath.Join(j.inputs.job.Uploads, upload.File())
	}
}

// announce gives the outcome before the findings, as GitHub shows ten annotations of each level for a step.
func (j *job) announce(run *record.Run) (status int) {
	j.announceNextStep(run)
	switch run.State {
	case record.NeedsHuman:
		j.annotate(toolkit.Warning, "gh-factory needs a person", run.Reason)
	case record.Failed:
		status = j.fail(run.Reason)
	case record.Cancelled:
		status = exitCancelled
	}
	// The publish job would only repeat the build job's.
	if phase := j.inputs.job.Phase; phase == controller.PhaseBuild || phase == controller.PhaseAll {
		for _, finding := range run.OpenFindings() {
			level := toolkit.Notice
			if finding.Blocking {
				level = toolkit.Warning
			}
			j.runner.Annotate(toolkit.Annotation{Level: level, Title: finding.ID + ": " + finding.Category, Message: finding.Message, File: finding.Path, Line: finding.Line})
		}
	}
	return status
}

// announceNextStep stands in for the status comment of a task that has no place for one.
func (j *job) announceNextStep(run *record.Run) {
	comments := controller.CommentsFor(run)
	if j.inputs.job.Phase == controller.PhaseBuild || run.Publishing == nil || run.Task.Issue != nil || run.PullRequest != nil || run.State == record.Waiting || comments == nil {
		return
	}
	j.annotate(toolkit.Notice, "gh-factory can go on",
		fmt.Sprintf(`Press "Run workflow", with the task %s and the description %s`, run.Publishing.Task, strings.Join(comments, " or ")))
}

// summarize leaves the page to the last job that the run comes to.
func (j *job) summarize(run *record.Run) error {
	if phase := j.inputs.job.Phase; phase == controller.PhaseBuild || phase == controller.PhaseAdmit && run.State == record.Waiting {
		return nil
	}
	report, err := os.ReadFile(filepath.Join(run.Dir, record.ReportFile))
	if err != nil {
		return err
	}
	return j.runner.AddSummary(string(report))
}
