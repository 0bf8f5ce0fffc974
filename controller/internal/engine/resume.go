package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/record"
	"gh-factory/runtime/tempdir"
)

// Resumption is what a person brings to a stopped run.
type Resumption struct {
	Approve bool
	Answer  string
	// Note is guidance for the roles that are yet to come.
	Note string
	// Budget replaces each of the run's caps for which it is above zero.
	Budget config.Budget
	// Runtime and ModelProfile may only repeat the run's own.
	Runtime      record.Runtime
	ModelProfile string
	// Script replaces the one that a fake run replays.
	Script string
	// Repo is as in Target. It is where a run that is not here is fetched to from GitHub Actions.
	Repo string
}

// Resume drives a run on from where it stopped, and returns as Run does. A
// run that is done, or whose hold the resumption does not settle, is returned as it is.
// For a project's task, it is the project that goes on and is returned.
func (e *Engine) Resume(ctx context.Context, ref string, with Resumption) (*record.Run, error) {
	defer e.UseCaches()()
	tempdir.Sweep() // A run that was killed may have no more use for a CLI.
	if _, missing := e.Store.Find(ref); missing != nil && record.IsID(ref) {
		if err := e.fetchRun(ctx, ref, with.Repo); err != nil {
			return nil, stop.Setupf("%w\nNor could it be fetched from GitHub Actions: %w", missing, err)
		}
	}
	if run, err := e.Load(ref); err == nil && run.Parent != "" {
		return e.resumeTask(ctx, run, with)
	}
	run, lease, err := e.Lease(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	return e.resumeLeased(ctx, run, lease, with, func() error { return nil })
}

// resumeTask settles a task's hold, and has its project go on, which alone drives its tasks.
func (e *Engine) resumeTask(ctx context.Context, task *record.Run, with Resumption) (*record.Run, error) {
	whole, lease, err := e.Lease(ctx, task.Parent)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	if whole.Project == nil || whole.Project.Closed {
		return nil, stop.Setupf("run %s is a task of project %s, which takes no more tasks%s", task.ID, whole.ID, stop.Instead(whole))
	}
	task, taskLease, err := e.Lease(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	defer taskLease.Release()
	if err := e.respond(task, with); err != nil {
		return nil, err
	}
	with.Approve, with.Answer, with.Note = false, "", ""
	return e.resumeLeased(ctx, whole, lease, with, func() error {
		defer taskLease.Release()
		return runlog.SaveIdle(e.Machine, task, taskLease)
	})
}

// respond applies what a person brought, unless that is refused.
func (e *Engine) respond(run *record.Run, with Resumption) error {
	if err := checkSameAgents("run "+run.ID, run, with.Runtime, with.ModelProfile); err != nil {
		return err
	}
	return runlog.Apply(e.Machine, run, pipeline.Response{Approve: with.Approve, Answer: with.Answer, Note: with.Note, At: time.Now().UTC()}).Stop
}

// resumeLeased calls accepted once nothing can refuse the command any more, so that a refused one stores nothing.
func (e *Engine) resumeLeased(ctx context.Context, run *record.Run, lease *record.Lease, with Resumption, accepted func() error) (*record.Run, error) {
	if err := e.respond(run, with); err != nil {
		return nil, err
	}
	runlog.Apply(e.Machine, run, pipeline.FindingsRead{})
	if run.State == record.Done || run.State == record.NeedsHuman && run.Hold != nil && with.Budget == (config.Budget{}) {
		if with.Note != "" {
			return nil, stop.Setupf("a note does not take run %s on%s", run.ID, stop.Instead(run))
		}
		if err := accepted(); err != nil {
			return nil, err
		}
		return e.endAgain(ctx, run, lease)
	}
	// The plan's file counts until the work on it has begun.
	if run.Planning != nil && run.Stage == record.Approve {
		plan, err := stage.ReadPlan(run)
		if err != nil {
			return nil, err
		}
		runlog.Apply(e.Machine, run, pipeline.PlanEdited{Plan: plan})
	}
	t, err := e.TargetOf(ctx, run)
	if err != nil {
		return nil, err
	}
	if err := target.MakeAbsolute(&with.Script); err != nil {
		return nil, stop.Setup(err)
	}
	run.Script = cmp.Or(with.Script, run.Script)
	upgrade(run, t.Settings.Policy)
	run.SetCaps(with.Budget)
	return e.Drive(ctx, t, run, func() (*record.Lease, error) { return lease, accepted() })
}

// TargetOf finds a recorded run's target again.
func (e *Engine) TargetOf(ctx context.Context, run *record.Run) (*target.Resolved, error) {
	where := target.CloneOf(run)
	if run.Publishing == nil {
		where.Base = run.BaseSHA // That of a run that publishes may be only in the staging repository.
		if run.Replay != nil {
			return e.ResolveReplay(ctx, where, *run.Replay)
		}
		return e.Resolve(ctx, where)
	}
	t, err := e.Resolve(ctx, where)
	if err == nil {
		err = e.rejoin(ctx, t, run)
	}
	if err != nil {
		return t, stop.Setupf("%w\nThe run is as it was, and goes on with: %s", err, e.Command("resume", run.ID))
	}
	return t, nil
}

// rejoin fetches what a publishing run stands on.
func (e *Engine) rejoin(ctx context.Context, t *target.Resolved, run *record.Run) error {
	p := run.Publishing
	if err := t.Connect(ctx, forge.RepoNamed(p.Repository)); err != nil {
		return err
	}
	if err := t.OpenStaging(ctx, t.WorkDir(run.ID)); err != nil {
		return err
	}
	for _, needed := range []struct{ repo, commit string }{{p.Repository, run.BaseSHA}, {p.HeadRepository(), p.Head}} {
		if needed.commit != "" && !t.Staging.Has(ctx, needed.commit) {
			if _, err := t.GitHub.Fetch(ctx, t.Staging, forge.RepoNamed(needed.repo), needed.commit); err != nil {
				return err
			}
		}
	}
	t.BaseSHA = run.BaseSHA
	if err := t.ConfigureFor(ctx, run); err != nil || run.PullRequest != nil || !e.Host.Offers(pipeline.Admission) {
		return err
	}
	return e.Preflight(t, run, "").CheckStillWanted(ctx)
}

// fetchRun brings a run that stopped in GitHub Actions to the current clone. Only the upload that the task's ledger names is taken.
func (e *Engine) fetchRun(ctx context.Context, id, repo string) error {
	t, err := e.Resolve(ctx, target.Target{Repo: repo})
	if err == nil {
		err = t.ConnectByRemote(ctx)
	}
	if err == nil {
		defer e.RemoveIfUnbegun(id)
		err = t.OpenStaging(ctx, t.WorkDir(id))
	}
	if err != nil {
		return err
	}
	for _, phase := range []uploads.Phase{uploads.PhasePublish, uploads.PhaseAll, uploads.PhaseAdmit} {
		files, digest, err := uploads.Download(ctx, t, uploads.Upload{Run: id, Phase: phase}, func(files fs.FS, digest string) (bool, error) {
			var claimed struct{ Publishing struct{ Task string } }
			encoded, _ := fs.ReadFile(files, record.RunFile)
			if json.Unmarshal(encoded, &claimed) != nil || !naming.IsTask(claimed.Publishing.Task) {
				return false, nil //nolint:nilerr // It is not one of ours.
			}
			taskLedger, err := ledger.Read(ctx, t, t.Repo.Repo, claimed.Publishing.Task)
			return err == nil && taskLedger.Upload != nil && taskLedger.Upload.Digest == digest, err
		})
		if err != nil {
			return err
		}
		if files != nil {
			e.Announce("fetched the run from GitHub Actions")
			_, err = uploads.Unpack(ctx, t, files, id, digest)
			return err
		}
	}
	return fmt.Errorf("%s has no current upload of it: that has expired, or its task has gone on since", t.Repo)
}
