package controller

import (
	"cmp"
	"context"
	"errors"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// cancel stops the workflow run that has the task.
func (a *admission) cancel(ctx context.Context) error {
	s := &a.site
	id := workflowRunOf(a.book.Holder)
	if err := a.checkFree(ctx, s, a.book, ""); !errors.As(err, new(takenError)) {
		return cmp.Or(err, declinedf("nothing is running for this task"))
	}
	if id == 0 {
		return declinedf("the task is running on someone's own machine: stop it there with gh factory cancel %s", a.book.Holder)
	}
	if err := errors.Join(a.noteCancel(ctx), s.github.CancelWorkflowRun(ctx, s.repo.Repo, id)); err != nil {
		return err
	}
	return ignoredf("cancelled %s", s.github.WorkflowRunURL(s.repo.Repo, id))
}

// noteCancel is for the publish job: GitHub cancels no job whose condition is always().
func (a *admission) noteCancel(ctx context.Context) error {
	return a.amendBook(ctx, func(book *ledger) bool {
		book.Cancelled = true
		return book.Holder == a.book.Holder
	})
}

// amendBook changes the ledger of a task that this process does not hold, as long as change says that it should.
func (a *admission) amendBook(ctx context.Context, change func(*ledger) bool) error {
	s, book := &a.site, a.book
	p := &record.Publishing{PushRepository: s.repo.Qualified(), Task: a.Task}
	for try := 1; change(book); try++ {
		commit, err := book.commitTo(ctx, s.relay, p.Task)
		if err == nil {
			err = s.github.Push(ctx, s.relay, s.repo.Repo, commit, ledgerRef(p))
		}
		if !errors.Is(err, workspace.ErrBehind) || try == ledgerTries {
			return err
		}
		if book, err = s.readLedger(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// heedCancel ends the publish job's run once the ledger asks for that. A ledger that cannot be read asks for nothing.
func (d *driver) heedCancel(ctx context.Context) error {
	if d.ledger == nil || d.controller.phase() != PhasePublish {
		return nil
	}
	if book, err := d.site.readLedger(ctx, d.run.Publishing); err == nil && book.Cancelled {
		return errCancelled
	}
	return nil
}
