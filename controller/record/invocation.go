package record

import (
	"encoding/json"
	"slices"
	"time"

	"gh-factory/runtime/agent"
)

// InvocationStatus is how a conversation stands.
type InvocationStatus string

// The statuses of an Invocation.
const (
	InvocationRunning     InvocationStatus = "running"
	InvocationFinished    InvocationStatus = "finished"
	InvocationFailed      InvocationStatus = "failed"
	InvocationInterrupted InvocationStatus = "interrupted"
)

// Invocation is one conversation with a model.
type Invocation struct {
	Number int    `json:"number"`
	Role   string `json:"role"`
	agent.Choice
	Status InvocationStatus `json:"status"`
	Error  string           `json:"error,omitempty"`
	// Dir, within the run's folder, holds the prompt, transcript, artifact and logs.
	Dir         string      `json:"dir"`
	StartedAt   time.Time   `json:"started_at"`
	Seconds     float64     `json:"seconds"`
	Usage       agent.Usage `json:"usage"`
	Corrections []string    `json:"corrections"`
	FilesRead   []string    `json:"files_read"`
	// LinesRead are the parts of those files that it asked for by their lines.
	LinesRead []Lines         `json:"lines_read,omitempty"`
	Artifact  json.RawMessage `json:"artifact"`
	// Proposal is what the model brought to exit_plan_mode.
	Proposal string `json:"proposal,omitempty"`
}

// Lines are those of a file from First to Last, counted from 1.
type Lines struct {
	Path  string `json:"path"`
	First int    `json:"first"`
	Last  int    `json:"last"`
}

// Finished lists a role's finished invocations, oldest first.
func (r *Run) Finished(role string) []Invocation {
	return slices.DeleteFunc(slices.Clone(r.Invocations), func(i Invocation) bool {
		return i.Role != role || i.Status != InvocationFinished
	})
}

// Artifact is a role's latest, which a revision may have inherited, or nil.
func (r *Run) Artifact(role string) json.RawMessage {
	if role == "planner" && r.Planning != nil && r.Planning.Plan != nil {
		return r.Planning.Plan
	}
	if finished := r.Finished(role); len(finished) > 0 {
		return finished[len(finished)-1].Artifact
	}
	if implied := r.Implied[role]; implied != nil || r.Publishing == nil {
		return implied
	}
	return r.Publishing.Inherited[role]
}
