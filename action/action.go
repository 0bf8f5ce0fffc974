// Package action is the GitHub Action: it turns an event and inputs into a
// call of the controller, and the result into outputs, annotations and a summary.
package action

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"gh-factory/action/internal/toolkit"
	"gh-factory/controller"
	"gh-factory/controller/record"
	"gh-factory/internal/jobhint"
	"gh-factory/runtime/redact"
)

// job is one use of the action.
type job struct {
	runner     *toolkit.Runner
	inputs     inputs
	controller *controller.Controller
}

// Main runs one step of action.yml, and returns its exit status. With the argument "continue", it starts the next workflow run.
func Main(ctx context.Context, args, environ []string, stdout io.Writer) int {
	j := &job{runner: toolkit.New(stdout, environ)}
	defer j.runner.Close()
	if j.runner.Getenv("GITHUB_ACTIONS") != "true" {
		fmt.Fprintln(stdout, "gh factory: this is for action.yml to call: set a repository up with gh factory init")
		return exitSetup
	}
	for _, secret := range redact.EnvironmentSecrets(environ) {
		j.runner.Mask(secret)
	}
	if err := j.setUp(environ); err != nil {
		return j.report(ctx, nil, err)
	}
	switch {
	case slices.Equal(args, []string{"continue"}):
		return j.dispatchNext(ctx)
	case j.inputs.job.Phase == controller.PhaseVerify:
		return j.verify(ctx)
	case j.inputs.job.Phase == controller.PhaseWarm:
		return j.warm(ctx)
	}
	run, err := j.work(ctx)
	return j.report(ctx, run, err)
}

func (j *job) setUp(environ []string) (err error) {
	if j.inputs, err = readInputs(j.runner); err != nil {
		return &controller.SetupError{Err: err}
	}
	folder := filepath.Join(j.runner.Getenv("RUNNER_TEMP"), "gh-factory")
	j.inputs.job.Uploads = filepath.Join(folder, "uploads")
	// The last of two entries wins: Copilot gets its input and no inherited token, and no remote can name another repository.
	environ = append(slices.Clone(environ), "COPILOT_GITHUB_TOKEN="+j.runner.Input("copilot-token"), "GH_REPO="+j.runner.Getenv("GITHUB_REPOSITORY"))
	j.controller, err = controller.New(controller.Options{DataDir: filepath.Join(folder, "data"), Environ: environ, Observe: j.log, Job: &j.inputs.job})
	return err
}

func (j *job) work(ctx context.Context) (*record.Run, error) {
	in := j.inputs
	if in.job.Phase == controller.PhaseBuild || in.job.Phase == controller.PhasePublish {
		return j.controller.Continue(ctx, in.handover)
	}
	trigger, err := readEvent(j.runner, in)
	if err != nil {
		return nil, err
	}
	return j.controller.Admit(ctx, trigger)
}

// dispatchNext is a step of its own, as the next workflow run needs this one's upload.
func (j *job) dispatchNext(ctx context.Context) int {
	next, err := j.controller.Dispatch(ctx, controller.Dispatch{Waiting: j.runner.Input("task"), Repo: j.runner.Getenv("GITHUB_REPOSITORY"), Workflow: j.inputs.job.Workflow})
	if err != nil {
		return j.fail(err.Error() + "\nthe run is saved: comment /factory retry")
	}
	j.annotate(toolkit.Notice, "gh-factory goes on", "Agents are needed again: "+next.URL)
	return 0
}

// log gives each stage a section.
func (j *job) log(event record.Event) {
	switch event.Kind {
	case record.EventStage:
		j.runner.Group(string(event.State))
	case record.EventResult, record.EventEnd:
		j.runner.EndGroup()
		j.runner.Print(fmt.Sprintf("%s: %s", event.State, event.Text))
	case record.EventWarning:
		j.annotate(toolkit.Warning, "gh-factory", event.Text)
	case record.EventUsage:
		j.runner.Print("usage: " + record.DescribeUsage(*event.Usage))
	default:
		j.runner.Print(fmt.Sprintf("%s: %s", event.Kind, event.Text))
	}
}

func (j *job) annotate(level toolkit.Level, title, message string) {
	j.runner.Annotate(toolkit.Annotation{Level: level, Title: title, Message: jobhint.Add(message)})
}
