package trigger

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/record"
)

// clockSlack allows for a machine whose clock is ahead of GitHub's.
const clockSlack = 10 * time.Second

// act does what the command asks of a task that nobody holds.
func (h *Handler) act(ctx context.Context) (*record.Run, error) {
	if h.HandsOver {
		return nil, h.handOver(ctx)
	}
	if h.Command == CommandRevise {
		return h.revise(ctx, false)
	}
	stopped, err := h.fetchStopped(ctx)
	if err != nil {
		return nil, stop.Setup(err)
	}
	switch h.Command {
	case CommandContinue:
		// Anyone who can dispatch may do this: a waiting run asks for no decision.
		if stopped == nil || stopped.State != record.Waiting {
			return nil, ignoredf("no run of this task is waiting")
		}
	case CommandCI:
		return h.onCI(ctx, stopped)
	case CommandRepair:
		if stopped != nil && stopped.State != record.Done {
			return nil, ignoredf("run %s has stopped, and waits for a person", stopped.ID)
		}
		return h.revise(ctx, h.Failed)
	case CommandRetry:
		if stopped == nil || !pipeline.RetryResumes(stopped) {
			return h.startAfresh(ctx)
		}
	default:
		if stopped == nil {
			return nil, Declinedf("no stopped run of this task is stored: it has expired, or went on elsewhere. /factory retry starts a new one")
		}
	}
	return h.resume(ctx, stopped)
}

// fetchStopped returns nil when the ledger names no upload, or that has expired. A worker has its own runs at hand.
func (h *Handler) fetchStopped(ctx context.Context) (*record.Run, error) {
	upload := h.ledger.Upload
	if h.Polled && upload == nil {
		latest := slices.Max(append(slices.Collect(maps.Keys(h.ledger.Runs)), h.Earlier))
		if run, err := h.Engine.Store.Load(latest); record.IsID(latest) && err == nil {
			return run, nil
		}
	}
	if upload == nil || !record.IsID(upload.Run) {
		return nil, nil
	}
	files, _, err := uploads.Download(ctx, h.target, *upload, func(_ fs.FS, digest string) (bool, error) { return digest == upload.Digest, nil })
	if files == nil || err != nil {
		return nil, err
	}
	return uploads.Unpack(ctx, h.target, files, upload.Run, upload.Digest)
}

func (h *Handler) resume(ctx context.Context, stopped *record.Run) (*record.Run, error) {
	with := engine.Resumption{
		Approve: h.Command == CommandApprove, Answer: h.Answer,
		Budget: h.Request.Budget, Runtime: h.Request.Runtime, Script: h.Request.Script,
	}
	// A worker hears a comment late, and it must not approve what its writer had not seen.
	if h.Polled && IsResponse(h.Trigger) && stopped.UpdatedAt.Sub(h.Since) > clockSlack {
		return nil, Declinedf("run %s stopped after that comment was written: read why, and comment again", stopped.ID)
	}
	if err := pipeline.Next(stopped, pipeline.Response{Approve: with.Approve, Answer: with.Answer}).Stop; err != nil {
		return nil, Declinedf("%s", err)
	}
	return h.Engine.Resume(ctx, stopped.ID, with)
}

func (h *Handler) startAfresh(ctx context.Context) (*record.Run, error) {
	if h.Pull != 0 {
		return h.revise(ctx, false)
	}
	if number := h.ledger.PullRequest; number != 0 {
		pull, err := h.target.GitHub.Pull(ctx, h.reference(number))
		if err != nil {
			return nil, err
		}
		if pull.Open {
			return h.revise(ctx, false)
		}
	}
	if h.Issue == 0 && h.Task != "" {
		return nil, Declinedf("the task has no stored run that a retry goes on from: start a new one, from its issue or its title")
	}
	if h.Issue != 0 {
		request := h.Request
		request.Issue = strconv.Itoa(h.Issue)
		return h.Engine.Run(ctx, request, h.checkNotEdited)
	}
	return h.Engine.Run(ctx, h.Request, nil)
}

// checkNotEdited comes after the issue is read, so no edit can slip in between.
func (h *Handler) checkNotEdited(ctx context.Context, ref forge.Reference) error {
	if h.Since.IsZero() {
		return nil
	}
	editor, err := h.target.GitHub.LateEditor(ctx, ref, h.Label, h.Since)
	if editor != "" {
		return Declinedf("%s, who has no write access, edited the issue after a run was asked for. Read it again, then remove and add the label %s", editor, h.Label)
	}
	return err
}

func (h *Handler) revise(ctx context.Context, repairsCI bool) (*record.Run, error) {
	number := cmp.Or(h.Pull, h.ledger.PullRequest)
	if number == 0 {
		return nil, Declinedf("the task has no pull request to revise")
	}
	revision := engine.Revision{
		Pull: strconv.Itoa(number), Repo: h.Request.Repo, Runtime: h.Request.Runtime, Script: h.Request.Script,
		Budget: h.Request.Budget, Note: h.Note, NoteIsComment: h.Pull != 0, AskedAt: h.Since,
	}
	if h.ledger.Guest {
		revision.ModelProfile = h.Request.ModelProfile
	}
	run, err := h.Engine.Revise(ctx, revision, repairsCI)
	if errors.Is(err, engine.ErrNoCIRepairLeft) {
		err = ignoredf("%s", err)
	}
	return run, err
}

// onCI lets a run that waits for CI look again. A failure after the run was done starts a repair.
func (h *Handler) onCI(ctx context.Context, stopped *record.Run) (*record.Run, error) {
	t := h.target
	head, err := t.GitHub.Fetch(ctx, t.Staging, t.Repo.Repo, "refs/heads/"+h.Branch)
	switch {
	case err != nil:
		return nil, err
	case h.ledger.Branch != h.Branch || head != h.Commit:
		return nil, ignoredf("the workflow did not run on the head of a pull request of gh-factory's")
	case !slices.Contains(h.ledger.Commits, h.Commit):
		if err := h.authorize(ctx); err != nil {
			return nil, err
		}
	}
	watching := stopped != nil && stopped.Stage == record.CI && (stopped.State == record.Waiting || stopped.State == record.NeedsHuman)
	switch {
	case watching && stopped.PullRequest.Head == head:
		return h.resume(ctx, stopped)
	case !h.Failed:
		return nil, ignoredf("the workflow did not fail, and no run waits for it")
	case stopped != nil && stopped.State != record.Done && !watching:
		return nil, ignoredf("run %s has stopped, and waits for a person", stopped.ID)
	}
	return h.revise(ctx, true)
}

// cancel stops the workflow run that has the task.
func (h *Handler) cancel(ctx context.Context) error {
	t := h.target
	id := h.ledger.WorkflowRun()
	if err := h.ledger.CheckFree(ctx, t, ""); !errors.As(err, new(stop.Taken)) {
		return cmp.Or(err, Declinedf("nothing is running for this task"))
	}
	if id == 0 {
		return Declinedf("the task is running on someone's own machine: stop it there with gh factory cancel %s", h.ledger.Holder)
	}
	// The ledger is for the publish job: GitHub cancels no job whose condition is always().
	holder := h.ledger.Holder
	noted := h.ledger.Amend(ctx, t, func(taskLedger *ledger.Ledger) (bool, error) {
		taskLedger.Cancelled = true
		return taskLedger.Holder == holder, nil
	})
	if err := errors.Join(noted, t.GitHub.CancelWorkflowRun(ctx, t.Repo.Repo, id)); err != nil {
		return err
	}
	return ignoredf("cancelled %s", t.GitHub.WorkflowRunURL(t.Repo.Repo, id))
}
