package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

const (
	ledgerFormat   = 1
	ledgerFile     = "ledger.json"
	maxLedgerBytes = 1 << 20
	maxDeliveries  = 50
	ledgerTries    = 3
	// A claim outlasts any one stage, and is renewed between stages.
	claimLasts  = 2 * time.Hour
	renewsAfter = 5 * time.Minute
)

// ledger is what a task keeps on the remote, so that it outlives its runs and their machines.
type ledger struct {
	Format int `json:"format"`
	// Holder is the run, or the workflow run, that has the task, until Until.
	Holder string    `json:"holder"`
	Until  time.Time `json:"until"`
	// Cancelled asks the workflow run that has the task to stop.
	Cancelled bool `json:"cancelled"`

	Issue        *record.Issue  `json:"issue"`
	Runtime      record.Runtime `json:"runtime"`
	ModelProfile string         `json:"model_profile"`
	OwnProvider  bool           `json:"own_provider"`
	Branch       string         `json:"branch"`
	PullRequest  int            `json:"pull_request"`
	Commits      []string       `json:"commits"`
	Mended       []string       `json:"mended"`
	// Proof is the published change's, for verify to replay.
	Proof *record.Proof `json:"proof"`
	// Runs are by id, and Artifacts by role. Those are the published change's, for a revision to start from.
	Runs      map[string]record.Tally    `json:"runs"`
	Artifacts map[string]json.RawMessage `json:"artifacts"`
	// Upload is where GitHub Actions left the task's latest run, and Deliveries are the events that it or a worker has acted on.
	Upload     *Upload  `json:"upload"`
	Deliveries []string `json:"deliveries"`

	// commit is the ledger's own, and empty while there is none.
	commit string
}

func ledgerRef(p *record.Publishing) string { return "refs/factory/" + p.Task }

func (s *site) readLedger(ctx context.Context, p *record.Publishing) (*ledger, error) {
	commit, err := s.github.Fetch(ctx, s.relay, forge.RepoNamed(p.PushRepository), ledgerRef(p))
	book := &ledger{Format: ledgerFormat, commit: commit}
	if err == nil && commit != "" {
		var content []byte
		if content, err = s.clone.ReadFile(ctx, commit, ledgerFile, maxLedgerBytes); err == nil {
			err = json.Unmarshal(content, book)
		}
		if book.Format > ledgerFormat {
			return nil, fmt.Errorf("the task's ledger has format %d, and this gh-factory reads up to %d: upgrade it", book.Format, ledgerFormat)
		} else if err != nil {
			return nil, fmt.Errorf("the task's ledger is damaged (%w): to start its counts afresh, run git push REMOTE --delete %s", err, ledgerRef(p))
		}
	}
	if book.Runs == nil {
		book.Runs = map[string]record.Tally{}
	}
	return book, err
}

// openLedger reads the ledger of a task that no other run has, and tells the run what the others used.
func (c *Controller) openLedger(ctx context.Context, s *site, run *record.Run) (*ledger, error) {
	book, err := s.readLedger(ctx, run.Publishing)
	if err != nil {
		return nil, err
	}
	if err := c.checkFree(ctx, s, book, c.holder(run)); err != nil {
		return nil, asSetupError(err)
	}
	if from := run.Publishing.Upload; from != "" && (book.Upload == nil || book.Upload.Digest != from) {
		return nil, setupErrorf("the task has gone on since this copy of run %s was uploaded. In Actions, comment /factory retry; "+
			"elsewhere, remove the copy with gh factory clean --records %[1]s, and resume again", run.ID)
	}
	// A run that died here could not write down its last spending.
	if died, err := c.store.Load(book.Holder); record.IsID(book.Holder) && err == nil {
		c.recountTasks(died)
		book.Runs[died.ID] = tallyOf(died)
	}
	run.Publishing.Earlier = record.Tally{}
	for _, id := range slices.Sorted(maps.Keys(book.Runs)) {
		if id != run.ID {
			run.Publishing.Earlier = run.Publishing.Earlier.Plus(book.Runs[id])
		}
	}
	return book, nil
}

// takenError reports a task that another run holds.
type takenError string

func (e takenError) Error() string { return string(e) }

// checkFree lets a claim lapse as soon as its holder is known to have ended.
func (c *Controller) checkFree(ctx context.Context, s *site, book *ledger, self string) error {
	holder := book.Holder
	if holder == "" || holder == self {
		return nil
	}
	if id := workflowRunOf(holder); id != 0 {
		other, err := s.github.WorkflowRun(ctx, s.repo.Repo, id)
		if err == nil && other.Conclusion == "" {
			err = takenError(other.URL + " has this task: ask again once it has ended, or comment /factory cancel")
		}
		return err
	}
	ids, _ := c.store.IDs() // Without them, the holder is taken to be elsewhere.
	if here := slices.Contains(ids, holder) && c.options.Job == nil; here && c.store.Driven(holder) || !here && time.Now().Before(book.Until) {
		return takenError(fmt.Sprintf("run %s has this task until %s, unless it ends sooner: wait for it, or resume it where it ran", holder, book.Until.Format(time.RFC3339)))
	}
	return nil
}

// claim writes the run into the ledger as its holder.
func (d *driver) claim(ctx context.Context) error {
	err := d.writeLedger(ctx, d.controller.holder(d.run))
	if err == nil {
		d.run.Publishing.Upload = ""
	}
	return err
}

// renewClaim is quick to do nothing. Only a cancel or losing the task stops the run: GitHub may be back by the time that it is needed.
func (d *driver) renewClaim(ctx context.Context) error {
	if err := d.heedCancel(ctx); err != nil || d.ledger == nil || time.Until(d.ledger.Until) > claimLasts-renewsAfter {
		return err
	}
	err := d.claim(ctx)
	if _, unreachable := errors.AsType[*forge.Failure](err); unreachable {
		d.warn("the task's ledger is behind: " + err.Error())
		return nil
	}
	return err
}

// writeLedger pushes a fast-forward, so of two runs that write at once, one has to read again.
func (d *driver) writeLedger(ctx context.Context, holder string) (err error) {
	s, p := &d.site, d.run.Publishing
	book := d.ledger
	for range ledgerTries {
		if book == nil {
			if book, err = d.controller.openLedger(ctx, s, d.run); err != nil {
				// Any other fault may pass. The old ledger stays, and the next write finds it behind and reads again.
				if errors.As(err, new(takenError)) {
					d.ledger = nil
				}
				return err
			}
		}
		var commit string
		if commit, err = d.commitLedger(ctx, book, holder); err != nil {
			return err
		}
		if err = s.github.Push(ctx, s.relay, forge.RepoNamed(p.PushRepository), commit, ledgerRef(p)); err == nil {
			book.commit, d.ledger = commit, book
		}
		if !errors.Is(err, workspace.ErrBehind) {
			break
		}
		book = nil
	}
	return err
}

func (d *driver) commitLedger(ctx context.Context, book *ledger, holder string) (string, error) {
	run, err := d.publicRun()
	if err != nil {
		return "", err
	}
	book.Cancelled = book.Cancelled && holder == book.Holder
	book.Holder, book.Until, book.Issue = holder, time.Now().Add(claimLasts).UTC().Truncate(time.Second), run.Task.Issue
	book.Runs[run.ID] = tallyOf(run)
	// An upload stays only while a job may yet fail to leave a newer one of the same run.
	if c := d.controller; c.uploaded != nil || c.options.Job == nil || book.Upload != nil && book.Upload.Run != run.ID {
		book.Upload = c.uploaded
	}
	book.noteDelivery(d.controller.delivery)
	p := run.Publishing
	// An old run that is resumed does not undo what a later revision wrote.
	if news := slices.DeleteFunc(slices.Clone(p.Commits), func(commit string) bool { return slices.Contains(book.Commits, commit) }); len(news) > 0 {
		book.Commits, book.Branch, book.Mended = append(book.Commits, news...), p.Branch, p.Mended
		book.Runtime, book.ModelProfile, book.OwnProvider, book.Proof = run.Runtime, run.ModelProfile, run.OwnProvider, run.Proof
		book.Artifacts = map[string]json.RawMessage{}
		for _, name := range []string{role.Triage, role.Refiner, role.Planner, role.Implementer} {
			book.Artifacts[name] = run.Artifact(name)
		}
	}
	if run.PullRequest != nil && p.Branch == book.Branch {
		book.PullRequest = run.PullRequest.Number
	}
	return book.commitTo(ctx, d.site.relay, p.Task)
}

func (book *ledger) noteDelivery(delivery string) {
	if delivery != "" && !slices.Contains(book.Deliveries, delivery) {
		book.Deliveries = append(book.Deliveries[max(len(book.Deliveries)-maxDeliveries+1, 0):], delivery)
	}
}

func (book *ledger) commitTo(ctx context.Context, relay *workspace.Relay, task string) (string, error) {
	content, err := json.MarshalIndent(book, "", "  ")
	if err != nil {
		return "", err
	}
	return relay.CommitFile(ctx, book.commit, ledgerFile, append(content, '\n'), "Update the ledger of "+task)
}
