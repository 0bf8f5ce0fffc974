package actionsjob

import (
	"context"
	"fmt"
	"io/fs"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/record"
)

// Handover is what a job is told by those before it.
type Handover struct {
	// Admitted is the admit job's upload, and Built the build job's. Their phases may be left out.
	Admitted, Built uploads.Upload
	// Repo is as in Target.
	Repo string
	// With is what the build job resumes the run with.
	With engine.Resumption
}

// Continue does the build or the publish job's part of an admitted run.
func (h *Host) Continue(ctx context.Context, e *engine.Engine, from Handover) (*record.Run, error) {
	from.Admitted.Phase, from.Built.Phase, from.Built.Run = uploads.PhaseAdmit, uploads.PhaseBuild, from.Admitted.Run
	t, err := e.Resolve(ctx, target.Target{Repo: from.Repo})
	if err != nil {
		return nil, err
	}
	files, err := uploads.Received(h.Uploads, from.Admitted)
	if err != nil {
		return nil, stop.Setup(err)
	}
	admitted, err := uploads.Unpack(ctx, t, files, from.Admitted.Run, from.Admitted.Digest)
	if err != nil {
		return nil, stop.Setup(err)
	}
	if h.Phase == uploads.PhaseBuild {
		return e.Resume(ctx, admitted.ID, from.With)
	}
	var built fs.FS
	if built, h.refusal = uploads.Received(h.Uploads, from.Built); h.refusal == nil {
		_, h.refusal = uploads.Restore(ctx, e.Store, admitted.ID, built, func(run *record.Run) error { return takeWork(run, admitted) })
	}
	if h.refusal != nil {
		if _, err := uploads.Unpack(ctx, t, files, admitted.ID, from.Admitted.Digest); err != nil {
			return nil, err
		}
	}
	run, lease, err := e.Lease(ctx, admitted.ID)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	if t, err = e.TargetOf(ctx, run); err != nil {
		return nil, err
	}
	return e.Drive(ctx, t, run, engine.Holding(lease))
}

// builtEnding is nil for a run that the build job left for publishing. Of any other's next step, it believes only that a cap has to be raised, or that the run has to start again.
func builtEnding(run *record.Run) error {
	ending, change := stop.Of(run), pipeline.Change(run)
	ending.Next = record.Step{}
	switch {
	case run.State == record.Waiting && pipeline.OnGitHub(run):
		return nil
	case run.State == record.NeedsHuman && run.Hold != nil:
		if raise := run.NextStep.Raise; raise != (config.Budget{}) {
			ending.Next = record.Step{Action: record.ActionResume, Raise: raise}
		}
	case run.State == record.Failed && !run.NextStep.Resumes():
		ending.Next.Action = record.ActionStartAgain
	case run.State == record.Failed, run.State == record.Cancelled:
	case run.State == record.Done && change != nil && (change.Status == record.AttemptNotNeeded || run.Publishing == nil && run.Reviewed()):
	default:
		return fmt.Errorf("the build job left the run at the %s stage: see its log", run.Stage)
	}
	return ending
}
