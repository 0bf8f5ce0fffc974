// Package actionsjob hosts a run in GitHub Actions, where three jobs each do a part of it.
package actionsjob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/polish"
	"gh-factory/controller/internal/preflight"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/record"
	"gh-factory/internal/jobhint"
)

// Job describes a job of GitHub Actions.
type Job struct {
	Phase uploads.Phase
	// WorkflowRun is shared by the jobs that hold a task together.
	WorkflowRun int64
	// Workflow is the name of the workflow's file, when it is not factory.yml.
	Workflow string
	// Settings are the operator's, as YAML. Config replaces the path of the repository's.
	Settings []byte
	Config   string
	// Overlay is the path of the team's house rules on this runner, or empty.
	Overlay string
	// Uploads is the folder for the run as this job leaves it, and for earlier jobs' uploads.
	Uploads string
}

// Host is an engine.Host.
type Host struct {
	*Job
	// Uploaded is what the job left in its folder for uploads. It is nil when no run was driven.
	Uploaded *uploads.Upload
	// refusal is why the publish job did not take the build job's upload.
	refusal error
}

// Offers implements engine.Host.
func (h *Host) Offers(need pipeline.Need) bool {
	return h.Phase == uploads.PhaseAll || need&^map[uploads.Phase]pipeline.Need{
		uploads.PhaseAdmit: pipeline.Admission, uploads.PhaseBuild: pipeline.Workspace | pipeline.Agents | pipeline.Model,
		uploads.PhasePublish: pipeline.GitHub, uploads.PhaseVerify: pipeline.Workspace, uploads.PhaseWarm: pipeline.Workspace,
	}[h.Phase] == 0
}

// Terms implements engine.Host.
func (h *Host) Terms() engine.Terms {
	return engine.Terms{StartsLate: true, Skills: polish.Sharing{Fetches: true, Stores: h.Offers(pipeline.GitHub)}, Venue: publish.Venue{
		Job: preflight.Job{
			Holder: fmt.Sprint(ledger.JobHolder, h.WorkflowRun), Workflow: ".github/workflows/" + cmp.Or(h.Workflow, forge.WorkflowFile), PushesLater: h.Phase == uploads.PhaseAdmit,
		},
		WorkflowRun: h.WorkflowRun, HearsComments: true, HowToRevise: "the comment /factory revise",
		LongestWatch: 45 * time.Minute, // An app's token expires after an hour.
	}}
}

// Begin implements engine.Host.
func (h *Host) Begin(ctx context.Context, s *engine.Session) (err error) {
	built := builtEnding(s.Run)
	s.Claim.KeepsUpload, s.Claim.HeedsCancel = true, h.Phase == uploads.PhasePublish
	if err := s.TakeUp(); err != nil {
		return err
	}
	switch {
	case s.Run.Publishing == nil:
	case h.Phase == uploads.PhaseBuild:
		_, err = ledger.Open(ctx, s.Target, s.Run, s.Claim.Holder) // It may not write.
	default:
		if err = s.Claim.Take(ctx); err == nil && h.Phase != uploads.PhasePublish {
			s.Publisher.PostStatus(ctx)
		}
	}
	if err != nil {
		return stop.Setup(err)
	}
	if err := h.checkCopilotToken(ctx, s.Target, s.Run); err != nil || h.Phase != uploads.PhasePublish {
		return err
	}
	cancelled := s.Claim.CheckCancelled(ctx)
	if h.refusal != nil {
		return cmp.Or(cancelled, h.refusal)
	}
	if stop.StateOf(built) == record.Done && cancelled != nil {
		built = nil // Nothing else that the build job says gives way to that.
	}
	return cmp.Or(validateChange(ctx, s), built, cancelled)
}

// End implements engine.Host.
func (h *Host) End(ctx context.Context, s *engine.Session, cause error) (*record.Run, error) {
	// The task stays claimed, and its status as it is, for the jobs that are yet to come.
	handsOn := h.Phase == uploads.PhaseAdmit && stop.StateOf(cause) == record.Waiting && s.Claim.Ledger != nil
	run, err := s.Conclude(ctx, cause, !handsOn)
	// A job that was refused the task has nothing to hand on. Run again, it would replace the upload that the ledger names.
	if err == nil && s.Run.Parent == "" && (s.Run.Publishing == nil || s.Claim.Ledger != nil || h.Phase == uploads.PhaseBuild) {
		h.Uploaded, err = uploads.Pack(run, h.Uploads, h.Phase)
		s.Claim.Upload = h.Uploaded
	}
	if handsOn {
		return run, cmp.Or(s.Claim.Take(ctx), err)
	}
	return s.Release(ctx, run, err)
}

// checkCopilotToken keeps the CLI from a runner's own login, and from any token that can publish.
func (h *Host) checkCopilotToken(ctx context.Context, t *target.Resolved, run *record.Run) error {
	token := t.Getenv("COPILOT_GITHUB_TOKEN")
	switch {
	case token != "" && t.GitHub != nil && t.GitHub.Uses(token) && (h.Phase != uploads.PhaseBuild || t.GitHub.CheckPush(ctx, t.Repo.Repo) == nil):
		return stop.Setupf("copilot-token is also the token that publishes, or one that could. Copilot may have a job's own token only in the build job, " +
			"with contents: read. Otherwise give it a fine-grained token with only the permission Copilot Requests")
	case token == "" && h.Offers(pipeline.Agents) && runtimes.UsesCopilot(run.Runtime) && t.Settings.Provider == nil:
		return stop.Setupf("copilot-token is empty: add the secret that the workflow names, a fine-grained token with the permission Copilot Requests; " +
			"or, in the build job, set copilot-token to ${{ github.token }} and add the permission copilot-requests: write")
	}
	return nil
}

// Admit starts or continues the run that an event asks for. In the admit phase that run is left waiting for the build job.
func (h *Host) Admit(ctx context.Context, e *engine.Engine, event trigger.Trigger) (*record.Run, error) {
	handler := &trigger.Handler{Trigger: event, Engine: e, Annotate: func(t *target.Resolved, reason string) (string, string) {
		return jobhint.Add(reason), "\n\n" + t.GitHub.WorkflowRunURL(t.Repo.Repo, h.WorkflowRun)
	}}
	run, err := handler.Handle(ctx, h.Terms().Venue.Holder)
	if taken, ok := errors.AsType[stop.Taken](err); ok {
		run, h.Uploaded, err = nil, nil, trigger.Declinedf("%s", taken)
	}
	return run, handler.Explain(ctx, run, err)
}
