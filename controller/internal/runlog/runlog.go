// Package runlog saves a run, its journal and its report, and takes in what people edit meanwhile.
package runlog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/follow"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/runtime/redact"
)

// Log writes a leased run's record and journal. Nothing passes it unredacted.
type Log struct {
	Run      *record.Run
	Lease    *record.Lease
	Redactor *redact.Redactor
	// Recovered is what the run had spent before this process took it up.
	Recovered budget.Spent
	machine   *target.Machine
	// clock is when run.Seconds was last brought up to date.
	clock time.Time
	// committed is run.json as this process last wrote it.
	committed []byte
	// onGitHub is whether the time since clock goes to GitHub.
	onGitHub bool

	mu      sync.Mutex
	journal *record.Journal
	// journalErr fails the next save: spending that cannot be journalled must stop.
	journalErr error
}

// Open takes a leased run up. Its caller closes the Log.
func Open(t *target.Resolved, run *record.Run, lease *record.Lease) (*Log, error) {
	journal, history, err := lease.OpenJournal()
	if err != nil {
		return nil, fmt.Errorf("open the journal of run %s: %w", run.ID, err)
	}
	run.Dir = lease.Dir
	return &Log{
		Run: run, Lease: lease, Redactor: t.Redactor(run.Repository, run.Script), Recovered: recoverSpending(run, history),
		machine: t.Machine, journal: journal, clock: time.Now(),
	}, nil
}

// Close ends the journal.
func (l *Log) Close() { _ = l.journal.Close() }

// Apply makes the pipeline's decision on an event the run's own, and words its next step for this machine.
func Apply(m *target.Machine, run *record.Run, event pipeline.Event) pipeline.Decision {
	decision := pipeline.Next(run, event)
	if *run = decision.Run; decision.Advised {
		run.Next = m.Command(stop.Command(run, run.NextStep)...)
	}
	return decision
}

// Emit journals an event, and shows it. Its state is the run's, unless it names another.
func (l *Log) Emit(event record.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	event.Time, event.State, event.Text = time.Now().UTC(), cmp.Or(event.State, l.Run.State), l.Redactor.String(event.Text)
	l.journalErr = cmp.Or(l.journalErr, l.journal.Append(event))
	l.machine.Observe(event)
}

// JournalFault is nil unless an event could not be journalled.
func (l *Log) JournalFault() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.journalErr != nil {
		return fmt.Errorf("write the run's journal: %w", l.journalErr)
	}
	return nil
}

// Note tells of something that is no fault.
func (l *Log) Note(format string, args ...any) {
	l.Emit(record.Event{Kind: record.EventNote, Text: fmt.Sprintf(format, args...)})
}

// Warn gives each warning once in a run's life.
func (l *Log) Warn(warnings ...string) { l.WarnAt(l.Run.State, warnings...) }

// WarnAt is Warn for a stage that the run has just left.
func (l *Log) WarnAt(stage record.State, warnings ...string) {
	for _, warning := range warnings {
		if warning = l.Redactor.String(warning); !slices.Contains(l.Run.Warnings, warning) {
			l.Run.Warnings = append(l.Run.Warnings, warning)
			l.Emit(record.Event{Kind: record.EventWarning, State: stage, Text: warning})
		}
	}
}

// Save is the commit point.
func (l *Log) Save() error {
	now := time.Now()
	addTime(l.Run, now.Sub(l.clock), l.onGitHub)
	l.Run.UpdatedAt, l.clock, l.onGitHub = now.UTC(), now, pipeline.OnGitHub(l.Run)
	if l.Run.Proof = nil; l.Run.Candidate() != nil {
		l.Run.Proof = l.Run.Candidate().Proof
	}
	if err := l.commit(); err != nil {
		return fmt.Errorf("save run %s: %w", l.Run.ID, err)
	}
	return l.JournalFault()
}

func addTime(run *record.Run, elapsed time.Duration, onGitHub bool) {
	run.Seconds += elapsed.Seconds()
	if onGitHub {
		run.Publishing.WaitedSeconds += elapsed.Seconds()
	}
}

// SaveIdle commits a leased run that no process is taking up.
func SaveIdle(m *target.Machine, run *record.Run, lease *record.Lease) error {
	return (&Log{Run: run, Lease: lease, Redactor: m.Unresolved().Redactor(run.Repository, run.Script), machine: m, clock: time.Now()}).Save()
}

func (l *Log) commit() error {
	edit, err := record.BeginEdit(context.Background(), l.Lease.Dir)
	if err != nil {
		return err
	}
	defer edit.End()
	l.ReadEdits()
	if l.committed, err = l.Encode(l.Run); err != nil {
		return err
	}
	killPoint()
	defer killPoint()
	return l.Lease.Commit(l.committed)
}

// ReadEdits takes in what people have stored since the last commit. A record that cannot be read holds nothing to take.
func (l *Log) ReadEdits() {
	if stored, _ := os.ReadFile(filepath.Join(l.Lease.Dir, record.RunFile)); !bytes.Equal(stored, l.committed) {
		if edited, err := l.machine.Store.Load(l.Run.ID); err == nil {
			takeEdits(l.Run, edited)
		}
	}
}

// Encode writes a document as it would be stored.
func (l *Log) Encode(document any) ([]byte, error) {
	return target.EncodeRedacted(l.Redactor, document)
}

// WriteText stores a file in the run's folder.
func (l *Log) WriteText(name, text string) error {
	return l.Lease.WriteFile(name, []byte(l.Redactor.String(text)))
}

// WriteJSON stores a document in the run's folder.
func (l *Log) WriteJSON(name string, document any) error {
	encoded, err := l.Encode(document)
	if err != nil {
		return err
	}
	return l.Lease.WriteFile(name, encoded)
}

// Conceal is err with its secrets redacted. It stays a SetupError only while nothing is spent.
func (l *Log) Conceal(err error, spent bool) error {
	hidden := errors.New(l.Redactor.String(err.Error()))
	if stop.IsPrerequisite(err) && !spent {
		return stop.Setup(hidden)
	}
	return hidden
}

// Public is the run without secrets and without this machine's paths. All that is posted is made from it.
func (l *Log) Public() (*record.Run, error) {
	encoded, err := l.Encode(l.Run)
	if err != nil {
		return nil, err
	}
	var run record.Run
	if err := json.Unmarshal(l.machine.WithoutPaths(encoded, l.Run.ID), &run); err != nil {
		return nil, err
	}
	for i, followed := range follow.Findings(l.Run, l.Run.Candidate()) {
		run.Findings[i].Line, run.Findings[i].Outdated = followed.Line, followed.Outdated || followed.Path != l.Run.Findings[i].Path
	}
	return &run, nil
}
