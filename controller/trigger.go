package controller

import (
	"fmt"
	"time"
)

// Command is what an event asks for.
type Command string

// The commands. The first five are also words of a /factory comment.
const (
	CommandApprove Command = "approve"
	CommandAnswer  Command = "answer"
	CommandRevise  Command = "revise"
	CommandRetry   Command = "retry"
	CommandCancel  Command = "cancel"
	// CommandCI reports that a workflow has ended on a branch.
	CommandCI Command = "ci"
	// CommandContinue is one workflow run's call for the next.
	CommandContinue Command = "continue"
)

// Trigger is an event of GitHub Actions. A label or a dispatch is CommandRetry: it starts a task that has not begun.
type Trigger struct {
	Command Command
	// Delivery is the same for two deliveries of one event.
	Delivery string
	// Repository is OWNER/REPO.
	Repository string

	Actor string
	// Bot is whether the actor is one, and Allowed whether the workflow lists it.
	Bot, Allowed bool

	// One of these names the task: an issue, a pull request, a branch, a ledger, or else Request's title.
	Issue, Pull  int
	Branch, Task string
	// Commit and Failed are the workflow's that ended.
	Commit string
	Failed bool
	Answer string
	// Label marks the text that a writer vouched for. On an issue that never had it, Since does.
	// Nothing is checked when Since is zero.
	Label string
	Since time.Time

	// Request has the options of a run that this event starts.
	Request Request
}

// IgnoredError says why an event starts nothing.
type IgnoredError struct {
	Reason string
	// tell is set when a writer asked for something, and should hear why it is not done.
	tell bool
}

func (e *IgnoredError) Error() string { return e.Reason }

func ignoredf(format string, args ...any) error {
	return &IgnoredError{Reason: fmt.Sprintf(format, args...)}
}

func declinedf(format string, args ...any) error {
	return &IgnoredError{Reason: fmt.Sprintf(format, args...), tell: true}
}
