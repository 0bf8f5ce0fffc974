package controller

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/record"
)

// clockSlack allows for a machine whose clock is ahead of GitHub's.
const clockSlack = 10 * time.Second

// act does what the command asks of a task that nobody holds.
func (a *admission) act(ctx context.Context) (*record.Run, error) {
	if a.worker != nil && a.worker.Remote {
		return nil, a.handOver(ctx)
	}
	if a.Command == CommandRevise {
		return a.revise(ctx, false)
	}
	stopped, err := a.fetchStopped(ctx)
	if err != nil {
		return nil, asSetupError(err)
	}
	waits := stopped != nil && stopped.State == record.Waiting
	switch a.Command {
	case CommandContinue:
		// Anyone who can dispatch may do this: a waiting run asks for no decision.
		if !waits {
			return nil, ignoredf("no run of this task is waiting")
		}
	case CommandCI:
		return a.onCI(ctx, stopped)
	case CommandRetry:
		if stopped == nil || !goesOnUnsettled(stopped) {
			return a.startAfresh(ctx)
		}
	default:
		if stopped == nil {
			return nil, declinedf("no stopped run of this task is stored: it has expired, or went on elsewhere. /factory retry starts a new one")
		}
	}
	return a.resume(ctx, stopped)
}

// goesOnUnsettled reports whether a run can be resumed with no approval and no answer.
func goesOnUnsettled(run *record.Run) bool {
	held := run.Hold
	if held == nil {
		return resumes(run)
	}
	// A new run would share the attempts that are used, so it could only pay for another plan.
	return held.Cause == record.CauseAttempts || resumes(run) && isCheckedAgain(held.Cause, Resumption{}) && len(held.Subjects) == 0
}

// fetchStopped returns nil when the ledger names no upload, or that has expired. A worker has its own runs at hand.
func (a *admission) fetchStopped(ctx context.Context) (*record.Run, error) {
	upload := a.book.Upload
	if a.worker != nil && upload == nil {
		latest := slices.Max(append(slices.Collect(maps.Keys(a.book.Runs)), a.earlier))
		if run, err := a.store.Load(latest); record.IsID(latest) && err == nil {
			return run, nil
		}
	}
	if upload == nil || !record.IsID(upload.Run) {
		return nil, nil
	}
	files, _, err := a.site.download(ctx, *upload, func(_ fs.FS, digest string) (bool, error) { return digest == upload.Digest, nil })
	if files == nil || err != nil {
		return nil, err
	}
	return a.unpack(ctx, a.site, files, upload.Run, upload.Digest)
}

func (a *admission) resume(ctx context.Context, stopped *record.Run) (*record.Run, error) {
	with := Resumption{
		Approve: a.Command == CommandApprove, Answer: a.Answer,
		Budget: a.Request.Budget, Runtime: a.Request.Runtime, Script: a.Request.Script,
	}
	// A worker hears a comment late, and it must not approve what its writer had not seen.
	if a.worker != nil && a.settles() && stopped.UpdatedAt.Sub(a.Since) > clockSlack {
		return nil, declinedf("run %s stopped after that comment was written: read why, and comment again", stopped.ID)
	}
	if err := settle(stopped, with); err != nil {
		return nil, declinedf("%s", err)
	}
	return a.Resume(ctx, stopped.ID, with)
}

func (a *admission) startAfresh(ctx context.Context) (*record.Run, error) {
	if a.Pull != 0 {
		return a.revise(ctx, false)
	}
	if number := a.book.PullRequest; number != 0 {
		pull, err := a.site.github.Pull(ctx, forge.Reference{Repo: a.site.repo.Repo, Number: number})
		if err != nil {
			return nil, err
		}
		if pull.Open {
			return a.revise(ctx, false)
		}
	}
	if a.Issue == 0 && a.Task != "" {
		return nil, declinedf("the task has no stored run that a retry goes on from: start a new one, from its issue or its title")
	}
	request := a.Request
	if a.Issue != 0 {
		request.Issue = strconv.Itoa(a.Issue)
		request.vouch = a.checkNotEdited
	}
	return a.Run(ctx, request)
}

// checkNotEdited comes after the issue is read, so no edit can slip in between.
func (a *admission) checkNotEdited(ctx context.Context, ref forge.Reference) error {
	if a.Since.IsZero() {
		return nil
	}
	editor, err := a.site.github.LateEditor(ctx, ref, a.Label, a.Since)
	if editor != "" {
		return declinedf("%s, who has no write access, edited the issue after a run was asked for. Read it again, then remove and add the label %s", editor, a.Label)
	}
	return err
}

func (a *admission) revise(ctx context.Context, repairsCI bool) (*record.Run, error) {
	number := a.Pull
	if number == 0 {
		number = a.book.PullRequest
	}
	if number == 0 {
		return nil, declinedf("the task has no pull request to revise")
	}
	return a.Revise(ctx, Revision{
		Pull: strconv.Itoa(number), Repo: a.Request.Repo, Runtime: a.Request.Runtime, Script: a.Request.Script,
		Budget: a.Request.Budget, repairsCI: repairsCI,
	})
}

// onCI lets a run that waits for CI look again. A failure after the run was done starts a repair.
func (a *admission) onCI(ctx context.Context, stopped *record.Run) (*record.Run, error) {
	s := &a.site
	head, err := s.github.Fetch(ctx, s.relay, s.repo.Repo, "refs/heads/"+a.Branch)
	switch {
	case err != nil:
		return nil, err
	case a.book.Branch != a.Branch || head != a.Commit:
		return nil, ignoredf("the workflow did not run on the head of a pull request of gh-factory's")
	case !slices.Contains(a.book.Commits, a.Commit):
		if err := a.authorize(ctx); err != nil {
			return nil, err
		}
	}
	watching := stopped != nil && stopped.Stage == record.CI && (stopped.State == record.Waiting || stopped.State == record.NeedsHuman)
	switch {
	case watching && stopped.PullRequest.Head == head:
		return a.resume(ctx, stopped)
	case !a.Failed:
		return nil, ignoredf("the workflow did not fail, and no run waits for it")
	case stopped != nil && stopped.State != record.Done && !watching:
		return nil, ignoredf("run %s has stopped, and waits for a person", stopped.ID)
	}
	return a.revise(ctx, true)
}
