package controller

import (
	"cmp"
	"context"
	"strconv"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/record"
)

// handOver gives the issue to the repository's workflow, and holds its place until that has ended.
func (a *admission) handOver(ctx context.Context) error {
	s := &a.site
	// The workflow chooses the runtime, and with it the ledger.
	other := rehearsalPrefix + a.Task
	if a.Request.Runtime == record.RuntimeFake {
		other = a.Task[len(rehearsalPrefix):]
	}
	book, err := s.readLedger(ctx, &record.Publishing{PushRepository: s.repo.Qualified(), Task: other})
	if err != nil || a.served(book) {
		return cmp.Or(err, ignoredf("this event was delivered before"))
	}
	if err := cmp.Or(a.checkFree(ctx, s, book, ""), a.checkNotEdited(ctx, forge.Reference{Repo: s.repo.Repo, Number: a.Issue})); err != nil {
		return err
	}
	run, err := s.github.Dispatch(ctx, s.repo, forge.WorkflowFile, map[string]string{"issue": strconv.Itoa(a.Issue)})
	if err != nil {
		return asSetupError(err)
	}
	a.dispatched = &Dispatched{URL: run.URL}
	for task, book := range map[string]*ledger{a.Task: a.book, other: book} {
		each := &admission{Trigger: Trigger{Task: task}, site: a.site, book: book}
		if err := each.amendBook(ctx, func(book *ledger) bool { book.noteDelivery(a.Delivery); return true }); err != nil {
			a.announce("the task's ledger is behind: " + err.Error())
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-a.worker.Drain: // The workflow goes on without the worker.
			cancel()
		case <-ctx.Done():
		}
	}()
	*a.dispatched, _ = a.follow(ctx, *s, run) // Its end is unknown then.
	a.dispatched.URL = run.URL
	return nil
}
