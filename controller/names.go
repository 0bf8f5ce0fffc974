package controller

import (
	"io"

	"gh-factory/controller/internal/actionsjob"
	"gh-factory/controller/internal/ask"
	"gh-factory/controller/internal/backlog"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/doctor"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/internal/trigger"
	"gh-factory/controller/internal/uploads"
	"gh-factory/controller/internal/verify"
	"gh-factory/controller/record"
)

// The types that the methods take and return. Each is documented where it is defined.
//
//nolint:revive // As above.
type (
	Backlog        = backlog.Backlog
	Claim          = verify.Claim
	Command        = trigger.Command
	Diagnosis      = doctor.Diagnosis
	Dispatch       = trigger.Dispatch
	Dispatched     = trigger.Dispatched
	Estimate       = budget.Estimate
	Handled        = backlog.Handled
	Handover       = actionsjob.Handover
	Health         = doctor.Health
	IgnoredError   = trigger.IgnoredError
	Inquiry        = ask.Inquiry
	Job            = actionsjob.Job
	Phase          = uploads.Phase
	Preview        = doctor.Preview
	PreviewItem    = doctor.PreviewItem
	ProjectOptions = engine.ProjectOptions
	Request        = engine.Request
	Resumption     = engine.Resumption
	Revision       = engine.Revision
	SetupError     = stop.SetupError
	Target         = target.Target
	Trigger        = trigger.Trigger
	Upload         = uploads.Upload
	Verified       = verify.Verified
	Warmed         = verify.Warmed
	Warming        = verify.Warming
)

// The values of Command, Health and Phase, and the words of a Delivery.
const (
	CommandApprove  = trigger.CommandApprove
	CommandAnswer   = trigger.CommandAnswer
	CommandRevise   = trigger.CommandRevise
	CommandRetry    = trigger.CommandRetry
	CommandCancel   = trigger.CommandCancel
	CommandCI       = trigger.CommandCI
	CommandContinue = trigger.CommandContinue
	HealthOK        = doctor.HealthOK
	HealthWarning   = doctor.HealthWarning
	HealthFailed    = doctor.HealthFailed
	PhaseAll        = uploads.PhaseAll
	PhaseAdmit      = uploads.PhaseAdmit
	PhaseBuild      = uploads.PhaseBuild
	PhasePublish    = uploads.PhasePublish
	PhaseVerify     = uploads.PhaseVerify
	PhaseWarm       = uploads.PhaseWarm
	LabelEvent      = trigger.LabelEvent
	CommentEvent    = trigger.CommentEvent
	FirstAttempt    = trigger.FirstAttempt
)

// ErrNothingToRevise reports a pull request with no open request, no failing check and no conflict.
var ErrNothingToRevise = publish.ErrNothingToRevise

// CommentsFor lists the comments with which a writer can take the run on.
func CommentsFor(run *record.Run) []string { return publish.CommentsFor(run) }

// Delivery names an event for a Trigger.
func Delivery(event, id, attempt string) string { return trigger.Delivery(event, id, attempt) }

// Kinds lists the kinds of change.
func Kinds() []string { return verify.Kinds() }

// Runtimes lists the runtimes' names.
func Runtimes() []string { return runtimes.Names() }

// ReadTask reads a task as Markdown or plain text: the first line of words is its title, and the rest its description.
func ReadTask(file io.Reader) (record.Task, error) { return taskfile.Read(file) }
