package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// Revision asks for more work on a pull request.
type Revision struct {
	// Pull is a number, OWNER/REPO#NUMBER or a URL.
	Pull string
	// Repo is as in Target.
	Repo string
	// On a pull request of gh-factory's, Runtime and ModelProfile may only repeat the task's own.
	Runtime      record.Runtime
	ModelProfile string
	Script       string
	// Budget replaces each of the task's caps for which it is above zero.
	Budget config.Budget
	// Note is a request of the user's own. With NoteIsComment it was posted on the pull request, where it may have had its answer.
	Note          string
	NoteIsComment bool
	// Head is the commit that the user has read, or its start. AskedAt is the time of the comment that asked,
	// since which a person's fork may have had no push. Either may be left out.
	Head    string
	AskedAt time.Time
}

// ErrNoCIRepairLeft refuses a revision that CI asked for.
var ErrNoCIRepairLeft = fmt.Errorf("all %d CI repairs are used: /factory revise asks for one more", pipeline.MaxCIRepairs)

// Revise answers a pull request's reviews and failing checks in a new run, and returns as Run does. All that it
// needs of earlier runs is in the task's ledger. With repairsCI, CI asked and no person, which uses one of the task's CI repairs.
func (e *Engine) Revise(ctx context.Context, revision Revision, repairsCI bool) (*record.Run, error) {
	defer e.UseCaches()()
	if err := target.MakeAbsolute(&revision.Script); err != nil {
		return nil, stop.Setup(err)
	}
	t, pull, err := e.ResolvePull(ctx, revision.Repo, revision.Pull)
	if err != nil {
		return nil, err
	}
	run := t.NewRun()
	run.Script = revision.Script
	defer e.RemoveIfUnbegun(run.ID)
	if err = revision.check(pull); err == nil {
		err = e.takeOver(ctx, t, run, pull, revision)
	}
	if err == nil {
		err = publish.StandOnBranch(ctx, t, run)
	}
	if run.SetCaps(revision.Budget); err == nil {
		err = e.Preflight(t, run, "").CheckRevision(ctx)
	}
	if err != nil {
		return nil, stop.Setup(err)
	}
	if p := run.Publishing; repairsCI {
		if p.CIRepairs++; p.Earlier.CIRepairs >= pipeline.MaxCIRepairs {
			return nil, ErrNoCIRepairLeft
		}
	}
	if err := publish.GatherFeedback(ctx, t, run, pull.Reference, revision.Note, revision.NoteIsComment); errors.Is(err, publish.ErrNothingToRevise) {
		return nil, err
	} else if err != nil {
		return nil, stop.Setup(err)
	}
	return e.Begin(ctx, t, run)
}

// check refuses a pull request that is not what the one who asks has seen.
func (r Revision) check(pull forge.Pull) error {
	const shortest = 7
	switch head := strings.ToLower(r.Head); {
	case !pull.Open:
		return fmt.Errorf("%s is closed or merged: reopen it, or start a new run", pull.URL)
	case head != "" && len(head) < shortest:
		return fmt.Errorf("--head needs at least %d digits of the commit's hash", shortest)
	case !strings.HasPrefix(pull.Head, head):
		return fmt.Errorf("%s is at commit %.12s, not %.12s: read what was pushed since, and ask again", pull.URL, pull.Head, head)
	case r.Note != "" && strings.TrimSpace(r.Note) == "":
		return errors.New("the note is empty: give --note some words")
	}
	return taskfile.CheckText("note", r.Note)
}

// takeOver fills a new run in from the pull request, be that gh-factory's or a person's.
func (e *Engine) takeOver(ctx context.Context, t *target.Resolved, run *record.Run, pull forge.Pull, revision Revision) error {
	if err := t.OpenStaging(ctx, t.WorkDir(run.ID)); err != nil {
		return err
	}
	holder := e.Host.Terms().Venue.Holder
	own, err := ledger.OfPull(ctx, t, pull)
	if err != nil {
		return err
	} else if own != nil {
		return cmp.Or(publish.TakeOver(ctx, t, run, pull, own.Task(), holder), checkSameAgents(pull.URL, run, revision.Runtime, revision.ModelProfile))
	}
	run.ModelProfile = strings.ToLower(cmp.Or(revision.ModelProfile, "default"))
	run.Runtime, err = runtimes.Choose(e.Machine, revision.Runtime)
	switch {
	case err != nil:
		return err
	case run.Runtime == record.RuntimeFake && run.Script == "":
		return fmt.Errorf("%s was not opened by gh-factory, and a rehearsal would push its marker file there: choose a real runtime, as with --runtime copilot", pull.URL)
	// A commit's own date is its author's to choose. Times are whole seconds, so a push in the comment's own may have come after it.
	case !pull.Source.Is(t.Repo.Repo) && !revision.AskedAt.IsZero() && !pull.PushedAt.Before(revision.AskedAt):
		return fmt.Errorf("%s was pushed to after that comment was written: read the pull request as it is now, at %.7s, and ask again", pull.Source, pull.Head)
	}
	return publish.Join(ctx, t, run, pull, holder)
}
