// Package role defines the agents: NAME.md has a role's prompt and its part of the brief,
// and NAME.go has the artifact that it owes.
package role

import (
	"encoding/json"

	"gh-factory/controller/config"
	"gh-factory/runtime/agent"
)

// roles is the table of those that hand in an artifact, each with the key of its model and what it may do.
// Those without a key take the implementer's ladder.
func roles() []row {
	return []row{
		handsIn[Assessment]("triage", reads),
		handsIn[Specification]("refiner", reads),
		handsIn[Research]("researcher", reads),
		handsIn[Plan]("planner", reads),
		handsIn[Implementation]("", authors),
		handsIn[Polishing]("", authors),
		handsIn[TestReport]("tester", writes),
		handsIn[Review]("reviewer", reads),
		handsIn[Breakdown]("planner", reads),
		handsIn[Guidance]("researcher", reads),
	}
}

// access is what a role may do in the workspace. Each includes those before it.
type access int

const (
	reads   access = iota
	writes         // files, and runs commands, in a copy that is thrown away
	authors        // the change
)

type row struct {
	name, model string
	access      access
	request     func(Brief) (agent.Request, error)
	decode      func(json.RawMessage) error
}

func handsIn[A Artifact](model string, may access) row {
	var zero A
	return row{zero.Role(), model, may, Request[A], func(raw json.RawMessage) error { return json.Unmarshal(raw, new(A)) }}
}

// rowOf gives a role that is not in the table a conversation that ends in the model's words.
func rowOf(name string) row {
	for _, r := range roles() {
		if r.name == name {
			return r
		}
	}
	return row{request: func(brief Brief) (agent.Request, error) { return fromTemplates(name, brief) }}
}

// ModelOf is zero for a role that has no model of its own.
func ModelOf(name string, models config.Models) (model config.Model) {
	if own, err := models.Role(rowOf(name).model); err == nil {
		model = *own
	}
	return model
}

// RequestFor returns a role's conversation, without its model and tools.
func RequestFor(name string, brief Brief) (agent.Request, error) { return rowOf(name).request(brief) }

// Writes reports whether a role may write files and run commands.
func Writes(role string) bool { return rowOf(role).access >= writes }

// Authors reports whether what a role writes becomes the change.
func Authors(role string) bool { return rowOf(role).access == authors }
