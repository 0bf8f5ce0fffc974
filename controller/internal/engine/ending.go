package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/runtime/tempdir"
)

// end is brief, as GitHub's silence may be why the run ended. A fault that nothing was spent on comes back as a SetupError.
func (s *Session) end(ctx context.Context, cause error) (*record.Run, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 40*time.Second)
	defer cancel()
	stored, err := s.engine.Host.End(ctx, s, cause)
	var setupErr error
	switch taken, isTaken := errors.AsType[stop.Taken](cause); {
	case s.Run.State == record.Done:
		_ = s.Target.RemoveWorkDir(s.Run.ID) // What stays is for gh factory clean.
	case s.Run.State != record.Failed:
	case isTaken:
		setupErr = stop.Setup(taken)
	case stop.IsPrerequisite(cause) && !s.meter.Charged:
		setupErr = s.Log.Conceal(stop.WithDiskHint(cause), false)
	}
	if err != nil {
		return nil, stop.WithDiskHint(cmp.Or(setupErr, err))
	}
	return stored, setupErr
}

// Conclude ends the run in its record, and with tell in its status comment too.
func (s *Session) Conclude(ctx context.Context, cause error, tell bool) (*record.Run, error) {
	if s.Apply(pipeline.Ended{Cause: cause}); s.Claim.Ledger != nil {
		// The last stage is safe before GitHub is waited for. A fault shows again below.
		_ = s.Log.Save()
		if s.Target.GitHub.Patience = min(s.Target.GitHub.Patience, 10*time.Second); tell {
			s.Publisher.PostStatus(ctx)
		}
	}
	return s.Log.Conclude()
}

// Release frees the task of a run that is concluded, and passes on what Conclude returned.
func (s *Session) Release(ctx context.Context, run *record.Run, err error) (*record.Run, error) {
	if s.Claim.Ledger == nil {
		return run, err
	}
	if failure := s.Claim.Release(ctx); failure != nil && err == nil {
		s.Log.Warn("the task's ledger is behind, and may keep the task claimed for two hours: " + failure.Error())
		run.Warnings, err = s.Run.Warnings, s.Log.Save()
	}
	return run, err
}

// endAgain finishes the ending of a run whose process died in it. Any other is returned as it is.
func (e *Engine) endAgain(ctx context.Context, run *record.Run, lease *record.Lease) (*record.Run, error) {
	if _, err := os.Stat(filepath.Join(run.Dir, endingFile)); errors.Is(err, fs.ErrNotExist) {
		return run, nil
	}
	t, err := e.TargetOf(ctx, run)
	if err != nil {
		return nil, err
	}
	return e.drive(ctx, t, run, lease, &runtimes.Agents{}, func(s *Session, ctx context.Context) error {
		if run.Publishing != nil {
			if err := s.Claim.Take(ctx); err != nil {
				s.Log.Warn("the task's ledger and status comment are behind: " + err.Error())
			}
		}
		return stop.Of(run)
	})
}

// Cancel stops a run, in whichever process drives it, and returns it once it has stopped. It can be resumed.
func (e *Engine) Cancel(ctx context.Context, ref string) (*record.Run, error) {
	const patience = time.Minute
	run, err := e.Load(ref)
	if err != nil {
		return nil, err
	}
	if err := e.Store.RequestCancel(run.ID); err != nil {
		return nil, err
	}
	lease, err := e.Store.Lease(ctx, run.ID, patience)
	if errors.Is(err, record.ErrBusy) {
		return nil, fmt.Errorf("run %s has not stopped after a minute: end its process, which leaves a run that resumes", run.ID)
	} else if err != nil {
		return nil, err
	}
	defer lease.Release()
	if run, err = e.Store.Load(run.ID); err != nil || run.State == record.Cancelled {
		return run, err
	}
	if run.State == record.Done {
		return nil, stop.Setupf("run %s is done, so there is nothing to cancel", run.ID)
	}
	log, err := runlog.Open(e.Unresolved(), run, lease)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	tempdir.Sweep()
	if err := e.cancelTasks(ctx, run); err != nil {
		return nil, err
	}
	runlog.Apply(e.Machine, run, pipeline.Ended{Cause: stop.Cancelled})
	return log.Conclude()
}

// cancelTasks ends the runs that died with their project.
func (e *Engine) cancelTasks(ctx context.Context, project *record.Run) error {
	if project.Project == nil {
		return nil
	}
	for i := range project.Project.Tasks {
		task := &project.Project.Tasks[i]
		if run, _ := budget.TaskRun(e.Store, task); run != nil && !run.State.Ended() { // A resume reports one that cannot be read.
			ended, err := (&Engine{Machine: e.ObservedAs(task.ID), Host: e.Host}).Cancel(ctx, run.ID)
			if err != nil {
				return err
			}
			task.Status, task.Reason = record.TaskStopped, ended.Reason
		}
	}
	budget.RecountTasks(e.Store, project)
	return nil
}
