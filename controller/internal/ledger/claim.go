package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/record"
)

// Open reads the ledger of a task that no other run has, and tells the run what the others used.
// holder is the workflow run that the run is part of, or empty.
func Open(ctx context.Context, t *target.Resolved, run *record.Run, holder string) (*Ledger, error) {
	ledger, err := Read(ctx, t, forge.RepoNamed(run.Publishing.LedgerRepository()), run.Publishing.Task)
	if err == nil {
		err = ledger.enter(ctx, t, run, holder)
	}
	return ledger, err
}

// enter refuses a run that may not have the task.
func (ledger *Ledger) enter(ctx context.Context, t *target.Resolved, run *record.Run, holder string) error {
	if err := ledger.CheckFree(ctx, t, cmp.Or(holder, run.ID)); err != nil {
		return stop.Setup(err)
	}
	if from := run.Publishing.Upload; from != "" && (ledger.Upload == nil || ledger.Upload.Digest != from) {
		return stop.Setupf("the task has gone on since this copy of run %s was uploaded. In Actions, comment /factory retry; "+
			"elsewhere, remove the copy with gh factory clean --records %[1]s, and resume again", run.ID)
	}
	// A run that died here could not write down its last spending.
	if died, err := t.Store.Load(ledger.Holder); record.IsID(ledger.Holder) && err == nil {
		budget.RecountTasks(t.Store, died)
		ledger.Runs[died.ID] = budget.Tally(died)
	}
	run.Publishing.Earlier = record.Tally{}
	for _, id := range slices.Sorted(maps.Keys(ledger.Runs)) {
		if id != run.ID {
			run.Publishing.Earlier = run.Publishing.Earlier.Plus(ledger.Runs[id])
		}
	}
	return nil
}

// Claim is a run's hold on its task.
type Claim struct {
	Target *target.Resolved
	Log    *runlog.Log
	// Holder is as for Open, and Delivery is the event that the run acts on, if any.
	Holder, Delivery string
	// Upload is what this job left. With KeepsUpload, the run's earlier one stays until there is a newer.
	Upload      *uploads.Upload
	KeepsUpload bool
	// HeedsCancel is for a job that GitHub does not cancel, so that the ledger has to ask it to stop.
	HeedsCancel bool
	// Ledger is nil unless the run has the task.
	Ledger *Ledger
}

// Take writes the run into the ledger as its holder.
func (c *Claim) Take(ctx context.Context) error {
	err := c.write(ctx, cmp.Or(c.Holder, c.Log.Run.ID))
	if err == nil {
		c.Log.Run.Publishing.Upload = ""
	}
	return err
}

// Release writes down what the run has used, and frees the task.
func (c *Claim) Release(ctx context.Context) error { return c.write(ctx, "") }

// Renew is quick to do nothing. Only a cancel or losing the task stops the run: GitHub may be back by the time that it is needed.
func (c *Claim) Renew(ctx context.Context) error {
	if err := c.CheckCancelled(ctx); err != nil || c.Ledger == nil || time.Until(c.Ledger.Until) > claimLasts-renewsAfter {
		return err
	}
	err := c.Take(ctx)
	if _, unreachable := errors.AsType[*forge.Failure](err); unreachable {
		c.Log.Warn("the task's ledger is behind: " + err.Error())
		return nil
	}
	return err
}

// CheckCancelled returns a stop once the ledger asks for that. A ledger that cannot be read asks for nothing.
func (c *Claim) CheckCancelled(ctx context.Context) error {
	if c.Ledger == nil || !c.HeedsCancel {
		return nil
	}
	if ledger, err := Read(ctx, c.Target, c.Ledger.repo, c.Ledger.task); err == nil && ledger.Cancelled {
		return stop.Cancelled
	}
	return nil
}

func (c *Claim) write(ctx context.Context, holder string) (err error) {
	ledger := c.Ledger
	if ledger == nil {
		if ledger, err = Open(ctx, c.Target, c.Log.Run, c.Holder); err != nil {
			return err
		}
	}
	err = ledger.Amend(ctx, c.Target, func(draft *Ledger) (bool, error) {
		if draft != ledger {
			if err := draft.enter(ctx, c.Target, c.Log.Run, c.Holder); err != nil {
				return false, err
			}
		}
		return true, c.fill(draft, holder)
	})
	// Any other fault may pass. The old ledger stays, and the next write finds it behind and reads again.
	if errors.As(err, new(stop.Taken)) {
		c.Ledger = nil
	} else if err == nil {
		c.Ledger = ledger
	}
	return err
}

func (c *Claim) fill(ledger *Ledger, holder string) error {
	run, err := c.Log.Public()
	if err != nil {
		return err
	}
	ledger.Cancelled = ledger.Cancelled && holder == ledger.Holder
	ledger.Holder, ledger.Until, ledger.Issue = holder, time.Now().Add(claimLasts).UTC().Truncate(time.Second), run.Task.Issue
	ledger.Runs[run.ID] = budget.Tally(run)
	// An upload stays only while a job may yet fail to leave a newer one of the same run.
	if c.Upload != nil || !c.KeepsUpload || ledger.Upload != nil && ledger.Upload.Run != run.ID {
		ledger.Upload = c.Upload
	}
	ledger.NoteDelivery(c.Delivery)
	p := run.Publishing
	// An old run that is resumed does not undo what a later revision wrote.
	if news := slices.DeleteFunc(slices.Clone(p.Commits), func(commit string) bool { return slices.Contains(ledger.Commits, commit) }); len(news) > 0 {
		ledger.Commits, ledger.Branch, ledger.Mended = append(ledger.Commits, news...), p.Branch, p.Mended
		ledger.Runtime, ledger.ModelProfile, ledger.OwnProvider, ledger.Proof = run.Runtime, run.ModelProfile, run.OwnProvider, run.Proof
		ledger.Artifacts = map[string]json.RawMessage{}
		for _, name := range []string{role.Triage, role.Refiner, role.Planner, role.Implementer} {
			ledger.Artifacts[name] = run.Artifact(name)
		}
	}
	if p.Guest != nil && p.Guest.Offered != "" {
		ledger.Offers = max(ledger.Offers, p.Guest.Offers+1)
	}
	if ledger.Guest = p.Guest != nil; ledger.Guest || run.PullRequest != nil && p.Branch == ledger.Branch {
		ledger.PullRequest = run.PullRequest.Number
	}
	return nil
}
