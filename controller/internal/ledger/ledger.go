// Package ledger keeps a task's counts and its holder at a ref on GitHub.
package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

const (
	ledgerFormat   = 1
	ledgerFile     = "ledger.json"
	maxLedgerBytes = 1 << 20
	maxDeliveries  = 50
	ledgerTries    = 3
	refPrefix      = "refs/factory/"
	// RehearsalPrefix starts the name of a rehearsal's task.
	RehearsalPrefix = "rehearsal-"
	// JobHolder starts the name under which a workflow run holds a task, and its id ends it.
	JobHolder = "actions-"
	// A claim outlasts any one stage, and is renewed between stages.
	claimLasts  = 2 * time.Hour
	renewsAfter = 5 * time.Minute
)

// Ledger is what a task keeps on the remote, so that it outlives its runs and their machines.
type Ledger struct {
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
	// Guest is set for a person's pull request, and Offers counts the patches that were posted there.
	Guest       bool     `json:"guest,omitempty"`
	Offers      int      `json:"offers,omitempty"`
	PullRequest int      `json:"pull_request"`
	Commits     []string `json:"commits"`
	Mended      []string `json:"mended"`
	// Proof is the published change's, for verify to replay.
	Proof *record.Proof `json:"proof"`
	// Runs are by id, and Artifacts by role. Those are the published change's, for a revision to start from.
	Runs      map[string]record.Tally    `json:"runs"`
	Artifacts map[string]json.RawMessage `json:"artifacts"`
	// Upload is where GitHub Actions left the task's latest run, and Deliveries are the events that it or a worker has acted on.
	Upload     *uploads.Upload `json:"upload"`
	Deliveries []string        `json:"deliveries"`

	// repo and task say where it is. commit is its own, and empty while there is none.
	repo         forge.Repo
	task, commit string
}

// TaskKey is the same for every run of an issue. A rehearsal has its own, and so uses up no issue.
func TaskKey(run *record.Run, repo forge.Repo) string {
	key := naming.RunSlug(run.ID, run.Task.Title)
	if issue := run.Task.Issue; issue != nil {
		key = fmt.Sprint("issue-", issue.Number)
		if elsewhere := forge.RepoNamed(issue.Repository); !elsewhere.Is(repo) {
			key += "-" + naming.Slug(elsewhere.String())
		}
	}
	return keyFor(run.Runtime, key)
}

// GuestTask is TaskKey for a person's pull request.
func GuestTask(runtime record.Runtime, number int) string {
	return keyFor(runtime, fmt.Sprint("pull-", number))
}

// keyFor lets only a rehearsal's key start as one does.
func keyFor(runtime record.Runtime, key string) string {
	switch {
	case runtime == record.RuntimeFake:
		return RehearsalPrefix + key
	case strings.HasPrefix(key, RehearsalPrefix):
		return "task-" + key
	}
	return key
}

// Read returns an empty ledger for a task that has none.
func Read(ctx context.Context, t *target.Resolved, repo forge.Repo, task string) (*Ledger, error) {
	commit, err := t.GitHub.Fetch(ctx, t.Staging, repo, refPrefix+task)
	ledger := &Ledger{Format: ledgerFormat, repo: repo, task: task, commit: commit}
	if err == nil && commit != "" {
		var content []byte
		if content, err = t.Clone.ReadFile(ctx, commit, ledgerFile, maxLedgerBytes); err == nil {
			err = json.Unmarshal(content, ledger)
		}
		if ledger.Format > ledgerFormat {
			return nil, fmt.Errorf("the task's ledger has format %d, and this gh-factory reads up to %d: upgrade it", ledger.Format, ledgerFormat)
		} else if err != nil {
			return nil, fmt.Errorf("the task's ledger is damaged (%w): to start its counts afresh, run git push REMOTE --delete %s", err, refPrefix+task)
		}
	}
	if ledger.Runs == nil {
		ledger.Runs = map[string]record.Tally{}
	}
	return ledger, err
}

// OfBranch is nil for a branch that is not gh-factory's. It asks the ledgers, not the settings,
// as another machine or an earlier template may have named the branch.
func OfBranch(ctx context.Context, t *target.Resolved, repo forge.Repo, branch string) (*Ledger, error) {
	tasks, err := t.GitHub.RefsUnder(ctx, t.Staging, repo, refPrefix)
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(task string) bool { return !naming.IsTask(task) || !strings.Contains(branch, task) })
	slices.SortFunc(tasks, func(a, b string) int { return len(b) - len(a) }) // issue-12 before issue-1
	for _, task := range tasks {
		if ledger, err := Read(ctx, t, repo, task); err != nil || ledger.Branch == branch && !ledger.Guest {
			return ledger, err
		}
	}
	if task := naming.DefaultTask(branch); task != "" {
		return Read(ctx, t, repo, task)
	}
	return nil, nil
}

// OfPull is the ledger of the task that opened a pull request, or nil for a person's.
// Somebody else's fork is not asked, as its owner could write any ledger there.
func OfPull(ctx context.Context, t *target.Resolved, pull forge.Pull) (*Ledger, error) {
	if own, err := t.Owns(ctx, pull.Source); err != nil || !own && !pull.Source.Is(t.Repo.Repo) {
		return nil, err
	}
	ledger, err := OfBranch(ctx, t, pull.Source, pull.Branch)
	if err != nil || ledger == nil || ledger.Branch != pull.Branch || ledger.Guest {
		return nil, err
	}
	return ledger, nil
}

// Task is the name that the ledger was read by.
func (ledger *Ledger) Task() string { return ledger.task }

// Amend stores the ledger as change leaves it, unless change declines. It pushes a fast-forward,
// so of two that write at once, one has to read again, and change is called on what that finds.
func (ledger *Ledger) Amend(ctx context.Context, t *target.Resolved, change func(*Ledger) (write bool, err error)) error {
	for try, draft := 1, ledger; ; try++ {
		if write, err := change(draft); err != nil || !write {
			return err
		}
		content, err := json.MarshalIndent(draft, "", "  ")
		var commit string
		if err == nil {
			commit, err = t.Staging.CommitFile(ctx, draft.commit, ledgerFile, append(content, '\n'), "Update the ledger of "+ledger.task)
		}
		if err == nil {
			err = t.GitHub.Push(ctx, t.Staging, ledger.repo, commit, refPrefix+ledger.task)
		}
		if err == nil {
			*ledger, ledger.commit = *draft, commit
		}
		if !errors.Is(err, workspace.ErrBehind) || try == ledgerTries {
			return err
		}
		if draft, err = Read(ctx, t, ledger.repo, ledger.task); err != nil {
			return err
		}
	}
}

// NoteDelivery remembers an event as acted on.
func (ledger *Ledger) NoteDelivery(delivery string) {
	if delivery != "" && !slices.Contains(ledger.Deliveries, delivery) {
		ledger.Deliveries = append(ledger.Deliveries[max(len(ledger.Deliveries)-maxDeliveries+1, 0):], delivery)
	}
}

// ListsEveryDelivery is false when an event may have been acted on though Deliveries lacks it: by hand, or long ago.
func (ledger *Ledger) ListsEveryDelivery() bool {
	return len(ledger.Deliveries) > 0 && len(ledger.Deliveries) < maxDeliveries
}

// WorkflowRun is the holder's id, or 0 for a holder that is no workflow run.
func (ledger *Ledger) WorkflowRun() int64 {
	id, _ := strconv.ParseInt(strings.TrimPrefix(ledger.Holder, JobHolder), 10, 64)
	return id
}

// CheckFree lets a claim lapse as soon as its holder is known to have ended.
func (ledger *Ledger) CheckFree(ctx context.Context, t *target.Resolved, self string) error {
	holder := ledger.Holder
	if holder == "" || holder == self {
		return nil
	}
	if id := ledger.WorkflowRun(); id != 0 {
		other, err := t.GitHub.WorkflowRun(ctx, t.Repo.Repo, id)
		if err == nil && other.Conclusion == "" {
			err = stop.Taken(other.URL + " has this task: ask again once it has ended, or comment /factory cancel")
		}
		return err
	}
	ids, _ := t.Store.IDs() // Without them, the holder is taken to be elsewhere.
	if here := slices.Contains(ids, holder) && !t.Throwaway; here && t.Store.Driven(holder) || !here && time.Now().Before(ledger.Until) {
		return stop.Taken(fmt.Sprintf("run %s has this task until %s, unless it ends sooner: wait for it, or resume it where it ran", holder, ledger.Until.Format(time.RFC3339)))
	}
	return nil
}
