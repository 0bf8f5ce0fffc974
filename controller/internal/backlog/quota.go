package backlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/trigger"
	"gh-factory/runtime/agent"
)

const quotaFormat = 1

// quota is what a repository's worker remembers across restarts. Its lock keeps out a second worker.
type quota struct {
	// name is the same for every worker of the repository and runtime.
	name, path string
	lock       *flock.Flock
	maxRuns    int
	maxUSD     float64

	mu     sync.Mutex
	stored struct {
		Format  int    `json:"format"`
		Day     string `json:"day"`
		Runs    int    `json:"runs"`
		NanoAIU int64  `json:"nano_aiu"`
		// Served has, by issue, the latest request that was dealt with.
		Served map[int]servedRequest `json:"served"`
		// Heard has, by open pull request, all the deliveries that were.
		Heard map[int][]string `json:"heard,omitempty"`
	}
	// recalled are those that records name. A worker that is killed can leave one that is not stored yet.
	recalled map[int]string
}

type servedRequest struct {
	Delivery string    `json:"delivery"`
	AskedAt  time.Time `json:"asked_at"`
}

func openQuota(dataDir string, repo forge.Repo, backlog Backlog) (*quota, error) {
	name := fmt.Sprint("worker-", naming.Repository(repo.String(), repo.Qualified()), "-", backlog.Request.Runtime)
	path := filepath.Join(dataDir, "workers", name+".json")
	q := &quota{name: name, path: path, lock: flock.New(path + ".lock"), maxRuns: backlog.MaxRunsPerDay, maxUSD: backlog.MaxUSDPerDay, recalled: map[int]string{}}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("cannot write the data folder (%w): fix its permissions, or give --data-dir", err)
	}
	if locked, err := q.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another worker is serving %s from this data folder: stop it, or raise its --concurrency", repo)
	}
	encoded, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(encoded, &q.stored)
	}
	switch {
	case q.stored.Format > quotaFormat:
		err = fmt.Errorf("%s has format %d, and this gh-factory reads up to %d: upgrade it", path, q.stored.Format, quotaFormat)
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case err != nil:
		err = fmt.Errorf("%s is damaged (%w): remove it, which starts today's counts afresh", path, err)
	}
	if err != nil {
		q.close()
		return nil, err
	}
	if q.stored.Served == nil {
		q.stored.Served = map[int]servedRequest{}
	}
	if q.stored.Heard == nil {
		q.stored.Heard = map[int][]string{}
	}
	return q, nil
}

func (q *quota) close() { _ = q.lock.Close() }

// lockToday takes the mutex, and starts the counts afresh if the day has changed.
func (q *quota) lockToday() (unlock func()) {
	q.mu.Lock()
	if today := time.Now().UTC().Format(time.DateOnly); q.stored.Day != today {
		q.stored.Day, q.stored.Runs, q.stored.NanoAIU = today, 0, 0
	}
	return q.mu.Unlock
}

func (q *quota) update(change func()) error {
	defer q.lockToday()()
	change()
	return q.save()
}

// save needs the mutex.
func (q *quota) save() error {
	q.stored.Format = quotaFormat
	encoded, err := json.Marshal(q.stored)
	return errors.Join(err, maybe.WriteFile(q.path, encoded, 0o600))
}

// reserve returns a stop when a cap is reached. A fresh run counts before it begins, so that those side by side cannot pass the cap.
func (q *quota) reserve(fresh bool) error {
	if err := q.Check(); err != nil || !fresh {
		return err
	}
	defer q.lockToday()()
	if q.stored.Runs >= q.maxRuns {
		return stop.Wait(fmt.Sprintf("--max-runs-per-day is %d, and they are used: more start after midnight UTC", q.maxRuns))
	}
	q.stored.Runs++
	return q.save()
}

func (q *quota) refund() error {
	return q.update(func() { q.stored.Runs = max(q.stored.Runs-1, 0) })
}

// Check implements budget.Meter.
func (q *quota) Check() error {
	defer q.lockToday()()
	if *(agent.Usage{NanoAIU: &q.stored.NanoAIU}).USD() >= q.maxUSD {
		return stop.Wait(fmt.Sprintf("--max-usd-per-day is %g, and that is spent: work goes on after midnight UTC", q.maxUSD))
	}
	return nil
}

// Charge implements budget.Meter.
func (q *quota) Charge(usage agent.Usage) error {
	if usage.Value() == nil {
		return nil
	}
	return q.update(func() { q.stored.NanoAIU += *usage.Value() })
}

func (q *quota) serve(ask *trigger.Trigger) error {
	if ask.Pull != 0 {
		return q.update(func() { q.stored.Heard[ask.Pull] = append(q.stored.Heard[ask.Pull], ask.Delivery) })
	}
	return q.update(func() { q.stored.Served[ask.Issue] = servedRequest{ask.Delivery, ask.Since} })
}

func (q *quota) forget(pull int) error { return q.update(func() { delete(q.stored.Heard, pull) }) }

// hasServed also holds for an older request, which is the newest again once a comment is deleted.
func (q *quota) hasServed(ask *trigger.Trigger) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if ask.Pull != 0 {
		return slices.Contains(q.stored.Heard[ask.Pull], ask.Delivery)
	}
	last := q.stored.Served[ask.Issue]
	return last.Delivery == ask.Delivery || q.recalled[ask.Issue] == ask.Delivery || ask.Since.Before(last.AskedAt)
}
