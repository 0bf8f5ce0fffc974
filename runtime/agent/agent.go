// Package agent is the contract between the controller and whatever runs a
// model: a Request goes in, events come out as they happen, and the
// conversation ends with an artifact or plain text.
package agent

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Runtime holds model conversations. Implementations are safe for concurrent use.
type Runtime interface {
	// Models lists what the account may use, at no cost. It returns
	// ErrNoModelList when the runtime works but has no list to check against.
	Models(ctx context.Context) ([]Model, error)
	// Run holds one fresh conversation. The Result carries the usage and the
	// corrections so far even when the error is not nil.
	Run(ctx context.Context, req Request) (Result, error)
	// Close ends every process that the runtime started.
	Close() error
}

// ErrNoModelList means that any model name has to be taken on trust.
var ErrNoModelList = errors.New("this runtime has no list of models")

// Model is one entry of an account's list.
type Model struct {
	Name string
	// ReasoningEfforts and ContextTiers are empty when the model offers no choice.
	ReasoningEfforts []string
	ContextTiers     []string
	// Provider is empty unless the runtime has several.
	Provider string
}

// Choice selects a model. An empty Reasoning or Context leaves the model's default.
type Choice struct {
	Model     string `json:"model"`
	Reasoning string `json:"reasoning,omitempty"`
	Context   string `json:"context,omitempty"`
	// Provider is for a runtime that has several.
	Provider string `json:"provider,omitempty"`
}

// Request describes one conversation.
type Request struct {
	Role string
	// Ordinal counts the conversations that this role has already finished in the run.
	Ordinal int
	// Optional is set when the role may well have nothing to do, as in answer to concerns.
	Optional bool
	Choice   Choice
	System   string
	Prompt   string
	// Images go with the prompt. A runtime that cannot show one says so, through Conversation.Unseen.
	Images []Image
	// Tools are all that the model may call, apart from submit.
	Tools []Tool
	// Artifact is what the model must submit. When nil, its last message is the result.
	Artifact *Artifact
	// PlanMode has the model work in its runtime's plan mode, where there is one.
	PlanMode bool
	// Observe sees each event, one at a time. An error ends the conversation,
	// and Run returns it; a tool call that is refused so does not run.
	Observe func(Event) error
	// IdleTimeout ends a conversation in which the model gives no sign of life.
	// Time inside a tool does not count. Zero means no limit.
	IdleTimeout time.Duration
	// Priced gives a cost to a model call for which the server reported none. It may be nil.
	Priced func(Usage) Usage
}

// Image is a PNG, JPEG, GIF or WebP file. Name is how the prompt refers to it.
type Image struct {
	Name, MediaType string
	Data            []byte
}

// Base64 is the data as APIs take it.
func (i Image) Base64() string { return base64.StdEncoding.EncodeToString(i.Data) }

// Tool is a function that a model may call.
type Tool struct {
	Name        string
	Description string
	Schema      *jsonschema.Schema
	// Call returns the text for the model. An error's text reaches the model as
	// a failed call, and the conversation goes on.
	Call func(ctx context.Context, args json.RawMessage) (string, error)
}

// Artifact describes the result that a conversation owes.
type Artifact struct {
	Schema *jsonschema.Schema
	// Check says, in words meant for the model, why a submission is invalid.
	Check func(json.RawMessage) error
}

// Result is what a conversation produced and used.
type Result struct {
	Artifact json.RawMessage
	// Text is the model's last message.
	Text string
	// Proposal is the plan that the model brought out of plan mode.
	Proposal string
	Usage    Usage
	// Corrections are the errors that the model was given back about its artifact.
	Corrections []string
}

// EventKind tells which of an Event's fields are set.
type EventKind string

// The kinds of Event.
const (
	EventMessage    EventKind = "message"     // Text
	EventToolCall   EventKind = "tool_call"   // Tool, Args
	EventToolResult EventKind = "tool_result" // Tool, Text, Failed
	EventCorrection EventKind = "correction"  // Text
	EventUsage      EventKind = "usage"       // Usage, of one model call
	EventNote       EventKind = "note"        // Text, for the user: why the next model call is made
	EventWarning    EventKind = "warning"     // Text, for the user: what the runtime had to do without
)

// Event is something that happened in a conversation.
type Event struct {
	Kind   EventKind       `json:"kind"`
	Tool   string          `json:"tool,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	Text   string          `json:"text,omitempty"`
	Failed bool            `json:"failed,omitempty"`
	Usage  *Usage          `json:"usage,omitempty"`
}
