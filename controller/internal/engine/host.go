package engine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/polish"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// Host is where runs are driven: a laptop, a job of GitHub Actions, or a backlog worker.
type Host interface {
	// Offers reports whether work that has the need can be done here. A run that comes to other work waits.
	Offers(pipeline.Need) bool
	Terms() Terms
	// Begin takes the run up, and its task on GitHub. An error ends the run.
	Begin(context.Context, *Session) error
	// End concludes the run for a cause, which is nil when it is done, and returns it as stored.
	End(ctx context.Context, s *Session, cause error) (*record.Run, error)
}

// Terms are what a host gives each of its runs. They are zero on a laptop.
type Terms struct {
	Venue publish.Venue
	// Agents are shared by the runs while they are started, and Meter is a cap on all of them together.
	Agents *runtimes.Agents
	Meter  budget.Meter
	// StartsLate starts agents at the first stage that needs them, so that a fault in their setup reaches the issue.
	StartsLate bool
	Skills     polish.Sharing
}

// Laptop does all of a run in one process, for a person who watches.
type Laptop struct{}

// Offers implements Host.
func (Laptop) Offers(pipeline.Need) bool { return true }

// Terms implements Host.
func (Laptop) Terms() Terms { return Terms{} }

// Begin implements Host.
func (Laptop) Begin(ctx context.Context, s *Session) error {
	if err := s.TakeUp(); err != nil || s.Run.Publishing == nil {
		return err
	}
	err := s.Claim.Take(ctx)
	if err == nil {
		s.Publisher.PostStatus(ctx)
	}
	return stop.Setup(err)
}

// endingFile stays only when a process dies while it ends a run. Resume then ends that run again.
const endingFile = "signing-off"

// End implements Host.
func (Laptop) End(ctx context.Context, s *Session, cause error) (*record.Run, error) {
	if s.Log.Lease.WriteFile(endingFile, nil) == nil {
		defer os.Remove(filepath.Join(s.Run.Dir, endingFile))
	}
	run, err := s.Conclude(ctx, cause, true)
	return s.Release(ctx, run, err)
}

// TakeUp marks the run as going.
func (s *Session) TakeUp() error {
	s.Apply(pipeline.TakenUp{})
	s.Log.Emit(record.Event{Kind: record.EventRun, Text: s.Run.ID})
	var err error
	for name, content := range s.Target.Attached {
		err = cmp.Or(err, s.Log.Lease.WriteFile(name, content))
	}
	if s.Target.Attached = nil; err == nil {
		err = s.Log.Save()
	}
	if err == nil {
		err = s.Log.WriteText(record.TaskFile, string(taskfile.Render(s.Run.Task)))
	}
	if err != nil {
		return stop.Setup(err)
	}
	if host := s.engine.Host; s.Run.Parent == "" && (host.Offers(pipeline.Admission) || host.Offers(pipeline.Agents)) {
		s.warnOfOtherSettings()
	}
	s.Log.Warn(s.Target.Warnings...)
	return nil
}
