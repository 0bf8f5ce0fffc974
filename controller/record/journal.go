package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gh-factory/runtime/agent"
)

// EventKind tells what an Event reports.
type EventKind string

// The kinds of Event.
const (
	EventRun        EventKind = "run"        // a process takes the run up; Text is its id
	EventStage      EventKind = "stage"      // a stage begins
	EventResult     EventKind = "result"     // a stage ends; Text says how
	EventInvocation EventKind = "invocation" // a conversation begins; Text is the model
	EventTool       EventKind = "tool"       // a model calls a tool
	EventCommand    EventKind = "command"    // the controller starts a command
	EventUsage      EventKind = "usage"      // one model call
	EventNote       EventKind = "note"       // a correction, a retry or an escalation
	EventWarning    EventKind = "warning"
	EventEnd        EventKind = "end" // State is the ending, and Text its reason
)

// Event is a line of events.jsonl.
type Event struct {
	Time   time.Time `json:"time"`
	Kind   EventKind `json:"kind"`
	State  State     `json:"state"`
	Text   string    `json:"text,omitempty"`
	Failed bool      `json:"failed,omitempty"`
	// Doubtful marks a result that lets the run go on, and is no success.
	Doubtful   bool         `json:"doubtful,omitempty"`
	Invocation int          `json:"invocation,omitempty"`
	Usage      *agent.Usage `json:"usage,omitempty"`
	// Source tells an observer which of several runs the event is of. It is not stored.
	Source string `json:"-"`
}

// Journal appends to a run's events.jsonl.
type Journal struct{ file *os.File }

// OpenJournal also returns the events so far. It passes over a line that a crash cut short.
func (l *Lease) OpenJournal() (*Journal, []Event, error) {
	path := filepath.Join(l.Dir, journalFile)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, err
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		if _, err := file.WriteString("\n"); err != nil {
			return nil, nil, errors.Join(err, file.Close())
		}
	}
	return &Journal{file: file}, parseEvents(data), nil
}

// LatestEvents reads the events in the last limit bytes of the journal in a run's folder.
func LatestEvents(folder *os.Root, limit int64) ([]Event, error) {
	file, err := folder.Open(journalFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-limit), limit))
	return parseEvents(data), err
}

func parseEvents(data []byte) (events []Event) {
	for line := range bytes.Lines(data) {
		var event Event
		if json.Unmarshal(line, &event) == nil {
			events = append(events, event)
		}
	}
	return events
}

// Append writes one event.
func (j *Journal) Append(event Event) error { return json.NewEncoder(j.file).Encode(event) }

// Close ends the journal.
func (j *Journal) Close() error { return j.file.Close() }
