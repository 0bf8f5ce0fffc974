package controller

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"gh-factory/controller/internal/forge"
	"gh-factory/runtime/agent"
)

const workdayFormat = 1

// workday is what a repository's worker remembers across restarts. Its lock keeps out a second worker.
type workday struct {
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
	}
	// recalled are those that records name. A worker that is killed can leave one that is not stored yet.
	recalled map[int]string
}

type servedRequest struct {
	Delivery string    `json:"delivery"`
	AskedAt  time.Time `json:"asked_at"`
}

// nameOf fits a file's name, and is no other repository's.
func nameOf(repo forge.Repo) string {
	return fmt.Sprintf("%s-%.3x", slug(repo.String()), sha256.Sum256([]byte(strings.ToLower(repo.Qualified()))))
}

func (c *Controller) openWorkday(repo forge.Repo, backlog Backlog) (*workday, error) {
	name := fmt.Sprint("worker-", nameOf(repo), "-", backlog.Request.Runtime)
	path := filepath.Join(c.dataDir, "workers", name+".json")
	d := &workday{name: name, path: path, lock: flock.New(path + ".lock"), maxRuns: backlog.MaxRunsPerDay, maxUSD: backlog.MaxUSDPerDay, recalled: map[int]string{}}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("cannot write the data folder (%w): fix its permissions, or give --data-dir", err)
	}
	if locked, err := d.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another worker is serving %s from this data folder: stop it, or raise its --concurrency", repo)
	}
	encoded, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(encoded, &d.stored)
	}
	switch {
	case d.stored.Format > workdayFormat:
		err = fmt.Errorf("%s has format %d, and this gh-factory reads up to %d: upgrade it", path, d.stored.Format, workdayFormat)
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case err != nil:
		err = fmt.Errorf("%s is damaged (%w): remove it, which starts today's counts afresh", path, err)
	}
	if err != nil {
		d.close()
		return nil, err
	}
	if d.stored.Served == nil {
		d.stored.Served = map[int]servedRequest{}
	}
	return d, nil
}

func (d *workday) close() { _ = d.lock.Close() }

// look runs read on today's counts.
func (d *workday) look(read func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if today := time.Now().UTC().Format(time.DateOnly); d.stored.Day != today {
		d.stored.Day, d.stored.Runs, d.stored.NanoAIU = today, 0, 0
	}
	return read()
}

func (d *workday) update(change func()) error {
	return d.look(func() error {
		change()
		d.stored.Format = workdayFormat
		encoded, err := json.Marshal(d.stored)
		return errors.Join(err, maybe.WriteFile(d.path, encoded, 0o600))
	})
}

// admit returns parked when a cap is reached. A fresh run counts before it begins, so that those side by side cannot pass the cap.
func (d *workday) admit(fresh bool) error {
	if err := d.checkMoney(); err != nil || !fresh {
		return err
	}
	err := d.look(func() error {
		if d.stored.Runs >= d.maxRuns {
			return parked(fmt.Sprintf("--max-runs-per-day is %d, and they are used: more start after midnight UTC", d.maxRuns))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.update(func() { d.stored.Runs++ })
}

func (d *workday) refund() error {
	return d.update(func() { d.stored.Runs = max(d.stored.Runs-1, 0) })
}

func (d *workday) checkMoney() error {
	return d.look(func() error {
		if *(agent.Usage{NanoAIU: &d.stored.NanoAIU}).USD() >= d.maxUSD {
			return parked(fmt.Sprintf("--max-usd-per-day is %g, and that is spent: work goes on after midnight UTC", d.maxUSD))
		}
		return nil
	})
}

func (d *workday) charge(usage agent.Usage) error {
	if usage.NanoAIU == nil {
		return nil
	}
	return d.update(func() { d.stored.NanoAIU += *usage.NanoAIU })
}

func (d *workday) recall(issue int, delivery string) { d.recalled[issue] = delivery }

func (d *workday) serve(ask *Trigger) error {
	return d.update(func() { d.stored.Served[ask.Issue] = servedRequest{ask.Delivery, ask.Since} })
}

// hasServed also holds for an older request, which is the newest again once a comment is deleted.
func (d *workday) hasServed(ask *Trigger) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	last := d.stored.Served[ask.Issue]
	return last.Delivery == ask.Delivery || d.recalled[ask.Issue] == ask.Delivery || ask.Since.Before(last.AskedAt)
}
