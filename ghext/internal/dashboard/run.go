package dashboard

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"time"

	"gh-factory/controller/record"
)

const (
	journalBytes = 4 << 20
	mostFiles    = 500
)

type runView struct {
	*record.Run
	Outcome  record.Outcome
	Timeline []step
	Diff     *diffView
	Files    []string
	Findings []listedFinding
	// Shown is the attempt whose evidence the page has, or nil. Earlier says that it is not the run's change.
	Shown   *record.Attempt
	Earlier bool
	Checks  []record.Comparison
	ByHand  string
}

// step is one pass through a stage.
type step struct {
	Stage   record.State
	Started time.Time
	Seconds float64
	// Class is done, doubtful, failed, or the outcome that the run had in this stage.
	Class record.Outcome
	Text  string
	Notes []string
}

// open takes only a whole id, which cannot name a path. The caller closes the folder.
func (s *Server) open(r *http.Request) (*record.Run, *os.Root, error) {
	id := r.PathValue("id")
	if !record.IsID(id) {
		return nil, nil, notFound{errors.New("that is not a run's id")}
	}
	run, err := s.controller.Load(id)
	if err != nil {
		return nil, nil, notFound{err}
	}
	folder, err := s.controller.Folder(run)
	return run, folder, err
}

func (s *Server) runPage(r *http.Request) (page, error) {
	run, folder, err := s.open(r)
	if err != nil {
		return page{}, err
	}
	defer folder.Close()
	shown := attemptIn(run, r.URL.Query())
	view := &runView{
		Run: run, Outcome: run.Summary().Outcome, Diff: diffOf(run, shown, folder, r.URL.Query()), Files: filesOf(folder), Findings: listFindings(run),
		Shown: shown, Earlier: shown != run.Candidate(), Checks: record.Compare(run.Baseline, cmp.Or(shown, &record.Attempt{}).Checks), ByHand: s.controller.ByHand(run),
	}
	if s.controller.Interrupted(run) {
		view.Outcome = record.Interrupted
	} else if view.Outcome == record.Running {
		run.Seconds += time.Since(run.UpdatedAt).Seconds()
	}
	events, _ := record.LatestEvents(folder, journalBytes) // The page says when there is no timeline.
	view.Timeline = timeline(events, view.Outcome)
	poll := 2
	if run.State == record.Done {
		poll = 30
	}
	return page{Title: run.Task.Title, Poll: poll, Run: view}, nil
}

func timeline(events []record.Event, outcome record.Outcome) (steps []step) {
	var open *step
	for _, event := range events {
		if event.Kind == record.EventStage {
			steps = append(steps, step{Stage: event.State, Started: event.Time, Class: record.Interrupted})
			open = &steps[len(steps)-1]
		}
		if open == nil || event.Kind == record.EventRun {
			open = nil
			continue
		}
		open.Seconds = event.Time.Sub(open.Started).Seconds()
		switch event.Kind {
		case record.EventInvocation, record.EventTool, record.EventCommand:
			open.Text = event.Text
		case record.EventNote:
			open.Notes = append(open.Notes, event.Text)
		case record.EventResult:
			if open.Text, open.Class = event.Text, record.Outcome(record.Done); event.Failed {
				open.Class = record.Outcome(record.Failed)
			} else if event.Doubtful {
				open.Class = record.Outcome(record.Doubtful)
			}
			open = nil
		case record.EventEnd:
			open.Text, open.Class = event.Text, record.Outcome(event.State)
			open = nil
		}
	}
	if open != nil && outcome == record.Running {
		open.Class, open.Seconds = outcome, time.Since(open.Started).Seconds()
	}
	return steps
}

func filesOf(folder *os.Root) (names []string) {
	_ = fs.WalkDir(folder.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && name != "lease.lock" {
			names = append(names, name)
		}
		if len(names) == mostFiles {
			return fs.SkipAll
		}
		return nil // What cannot be listed hides nothing else.
	})
	return names
}

// Answer is whether the run's change can be merged, as far as the run knows.
func (v *runView) Answer() record.Standing {
	standing := v.Standing()
	switch {
	case v.Outcome == record.Running || v.State == record.Waiting:
		standing.Grade, standing.Verdict = record.Doubtful, "Not yet: the run is not finished"
	case v.State != record.Done && v.Reviewed():
		standing.Grade, standing.Verdict = record.Doubtful, "Not yet: it was reviewed, and then the run stopped"
	case v.State != record.Done:
		standing.Grade, standing.Verdict = record.Bad, "No: it has not passed its checks and its review"
	case v.Runtime == record.RuntimeFake && standing.Grade == record.Good:
		standing.Grade, standing.Verdict = record.Doubtful, "Look first: this is a rehearsal, which no model reviewed"
	default:
		standing.Verdict = map[record.Grade]string{record.Good: "Yes", record.Doubtful: "Look first", record.Bad: "No"}[standing.Grade] + ": " + standing.Verdict
	}
	return standing
}

// Has reports whether the run's folder holds the file.
func (v *runView) Has(name string) bool { return slices.Contains(v.Files, name) }
