package controller

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gh-factory/controller/record"
	"gh-factory/runtime/redact"
)

// recorder writes a leased run's record and journal. Nothing passes it unredacted.
type recorder struct {
	controller *Controller
	run        *record.Run
	lease      *record.Lease
	redactor   *redact.Redactor
	// clock is when run.Seconds was last brought up to date.
	clock time.Time
	// committed is run.json as this process last wrote it.
	committed []byte
	// waiting is whether the time since then goes to GitHub.
	waiting bool

	mu      sync.Mutex
	journal *record.Journal
	// journalErr fails the next save: spending that cannot be journalled must stop.
	journalErr error
}

// newRecorder also returns the run's earlier events.
func (c *Controller) newRecorder(run *record.Run, lease *record.Lease, s site) (*recorder, []record.Event, error) {
	journal, history, err := lease.OpenJournal()
	if err != nil {
		return nil, nil, fmt.Errorf("open the journal of run %s: %w", run.ID, err)
	}
	run.Dir = lease.Dir
	redactor := c.redactorFor(s, run.Repository, run.Script)
	return &recorder{controller: c, run: run, lease: lease, journal: journal, redactor: redactor, clock: time.Now()}, history, nil
}

func (r *recorder) close() { _ = r.journal.Close() }

func (r *recorder) emit(event record.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	event.Time, event.State, event.Text = time.Now().UTC(), r.run.State, r.redactor.String(event.Text)
	r.journalErr = cmp.Or(r.journalErr, r.journal.Append(event))
	r.controller.options.Observe(event)
}

func (r *recorder) journalFault() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.journalErr != nil {
		return fmt.Errorf("write the run's journal: %w", r.journalErr)
	}
	return nil
}

func (r *recorder) note(format string, args ...any) {
	r.emit(record.Event{Kind: record.EventNote, Text: fmt.Sprintf(format, args...)})
}

// warn gives each warning once in a run's life.
func (r *recorder) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning = r.redactor.String(warning); !slices.Contains(r.run.Warnings, warning) {
			r.run.Warnings = append(r.run.Warnings, warning)
			r.emit(record.Event{Kind: record.EventWarning, Text: warning})
		}
	}
}

// save is the commit point.
func (r *recorder) save() error {
	now := time.Now()
	r.run.Seconds += now.Sub(r.clock).Seconds()
	if r.waiting {
		r.run.Publishing.WaitedSeconds += now.Sub(r.clock).Seconds()
	}
	r.run.UpdatedAt, r.clock, r.waiting = now.UTC(), now, onGitHub(r.run)
	if r.run.Proof = nil; r.run.Candidate() != nil {
		r.run.Proof = r.run.Candidate().Proof
	}
	if err := r.commit(); err != nil {
		return fmt.Errorf("save run %s: %w", r.run.ID, err)
	}
	return r.journalFault()
}

func (r *recorder) commit() error {
	edit, err := record.BeginEdit(context.Background(), r.lease.Dir)
	if err != nil {
		return err
	}
	defer edit.End()
	r.readEdits()
	if r.committed, err = r.encode(r.run); err != nil {
		return err
	}
	killPoint()
	defer killPoint()
	return r.lease.Commit(r.committed)
}

// readEdits takes in what people have stored since the last commit. A record that cannot be read holds nothing to take.
func (r *recorder) readEdits() {
	if stored, _ := os.ReadFile(filepath.Join(r.lease.Dir, record.RunFile)); !bytes.Equal(stored, r.committed) {
		if edited, err := r.controller.store.Load(r.run.ID); err == nil {
			takeEdits(r.run, edited)
		}
	}
}

func (r *recorder) encode(document any) ([]byte, error) { return encodeRedacted(r.redactor, document) }

// conceal is err with its secrets redacted. It stays a SetupError only while nothing is spent.
func (r *recorder) conceal(err error, spent bool) error {
	hidden := errors.New(r.redactor.String(err.Error()))
	if isPrerequisite(err) && !spent {
		return asSetupError(hidden)
	}
	return hidden
}

func (r *recorder) writeJSON(name string, document any) error {
	encoded, err := r.encode(document)
	if err != nil {
		return err
	}
	return r.lease.WriteFile(name, encoded)
}
