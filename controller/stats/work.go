// Package stats adds runs up, for status and the dashboard. docs/how-to/watch-runs.md defines each figure.
package stats

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/record"
)

// Work is a run, together with its tasks if it is a project.
type Work struct {
	*record.Summary
	tasks []*record.Summary
}

// Select keeps the order of history. A task whose project is gone or damaged stands by itself.
func Select(history []*record.Summary, filter Filter) []*Work {
	projects := map[string]*Work{}
	for _, run := range history {
		if run.Project {
			projects[run.ID] = &Work{Summary: run}
		}
	}
	var chosen []*Work
	for _, run := range history {
		switch project := projects[run.Parent]; {
		case project != nil:
			project.tasks = append(project.tasks, run)
		case !filter.matches(run):
		case run.Project:
			chosen = append(chosen, projects[run.ID])
		default:
			chosen = append(chosen, &Work{Summary: run})
		}
	}
	return chosen
}

// uses has each conversation once. What a project noted stands in for a task whose record is gone.
func (w *Work) uses() []record.Use {
	uses := slices.Clip(w.Uses)
	for _, task := range w.tasks {
		uses = append(uses, task.Uses...)
	}
	for _, noted := range w.Tasks {
		if !slices.ContainsFunc(w.tasks, func(task *record.Summary) bool { return task.ID == noted.Run }) {
			uses = append(uses, noted.Use)
		}
	}
	return uses
}

// Usage includes that of the tasks.
func (w *Work) Usage() (usage Usage) {
	for _, use := range w.uses() {
		usage.add(w, use)
	}
	return usage
}

// Cost words the usage value.
func (w *Work) Cost() string {
	if w.isFree() {
		return "rehearsal"
	}
	return w.Usage().USD.Dollars()
}

// isFree is false for a rehearsal about which a real model was asked.
func (w *Work) isFree() bool { return w.Rehearsal && len(w.uses()) == 0 }

// Mentions reports whether the words are in the title or id of the run, or of one of its tasks.
func (w *Work) Mentions(words string) bool {
	return strings.Contains(strings.ToLower(w.Title+"\n"+w.ID+"\n"+w.TaskTitles), strings.ToLower(words))
}

// ownChange is false for work on another run's change.
func (w *Work) ownChange() bool { return w.Parent == "" && !w.Revision }

func (w *Work) repaired() bool {
	return w.Repaired || slices.ContainsFunc(w.tasks, func(task *record.Summary) bool { return task.Repaired })
}

// MarshalJSON writes what status promises of a run.
func (w *Work) MarshalJSON() ([]byte, error) {
	var usd *Figure
	if !w.isFree() {
		usd = new(w.Usage().USD)
	}
	return json.Marshal(struct {
		ID         string         `json:"id"`
		Title      string         `json:"title"`
		Repository string         `json:"repository"`
		Outcome    record.Outcome `json:"outcome"`
		Stage      record.State   `json:"stage"`
		Cause      record.Cause   `json:"cause"`
		Reason     string         `json:"reason"`
		Next       string         `json:"next"`
		CreatedAt  time.Time      `json:"created_at"`
		Seconds    float64        `json:"seconds"`
		Rehearsal  bool           `json:"rehearsal"`
		USD        *Figure        `json:"usd"`
		Pull       int            `json:"pull_request,omitempty"`
		Fate       record.Fate    `json:"fate,omitempty"`
	}{w.ID, w.Title, w.Repository(), w.Outcome, w.Stage, w.Cause, w.Reason, w.Next, w.CreatedAt, w.Seconds, w.Rehearsal, usd, w.Pull, w.Fate})
}
