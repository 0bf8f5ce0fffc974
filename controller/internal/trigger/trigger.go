// Package trigger decides what a label, a comment or a dispatch asks for, and does it.
package trigger

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/remark"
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
	// CommandRepair is a worker's finding of red CI, with Failed, or else of a conflict, on a pull request that it opened.
	CommandRepair Command = "mend"
	// CommandContinue is one workflow run's call for the next.
	CommandContinue Command = "continue"
)

// Trigger is an event that GitHub Actions delivers, or that a worker finds. A label or a dispatch is CommandRetry: it starts a task that has not begun.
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
	Commit       string
	Failed       bool
	Answer, Note string
	// Implicit is set when nobody gave a command, as for a review. Such an event never touches a person's pull request.
	Implicit bool
	// Label marks the text that a writer vouched for. On an issue that never had it, Since does.
	// Nothing is checked when Since is zero.
	Label string
	Since time.Time
	// Labelled is set on the first delivery of a label, which a worker may have found too.
	Labelled bool

	// Request has the options of a run that this event starts.
	Request engine.Request
}

// The events that both the Action and a worker act on, and the attempt of a workflow run that nobody has run again.
const (
	LabelEvent   = "issues labeled"
	CommentEvent = "issue_comment created"
	FirstAttempt = "1"
)

// Delivery names an event for a Trigger.
func Delivery(event, id, attempt string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(fmt.Sprintln(event, id, attempt))))
}

// LabelDelivery names the adding of a label.
func LabelDelivery(added time.Time) string {
	return Delivery(LabelEvent, added.UTC().Format(time.RFC3339), FirstAttempt)
}

// SetActor takes the names of allowed bots with or without [bot].
func (t *Trigger) SetActor(login string, bot bool, allowedBots []string) {
	plain := func(name string) string { return strings.TrimSuffix(strings.ToLower(name), "[bot]") }
	t.Actor, t.Bot = login, bot || plain(login) != strings.ToLower(login)
	t.Allowed = slices.ContainsFunc(allowedBots, func(name string) bool { return plain(name) == plain(login) })
}

// ReadCommand takes the Command, with its Answer or Note, from a comment, and reports whether that starts with a command.
func (t *Trigger) ReadCommand(text string) bool {
	word, rest := remark.Command(text)
	if word == "" {
		return false
	}
	switch t.Command = Command(word); t.Command {
	case CommandAnswer:
		t.Answer = rest + "\n" // An empty answer is still one, and is refused as such.
	case CommandRevise:
		t.Note = strings.TrimSpace(rest)
	}
	return true
}

// ReadRemark takes an ordinary comment on a pull request for a wish to revise it, and reports whether it could be one.
func (t *Trigger) ReadRemark(text string) bool {
	t.Command, t.Implicit = CommandRevise, true
	return !t.Bot && !forge.IsMarked(text) && remark.AsksForWork(text)
}

// IsResponse reports whether the command is a person's word on a run that has stopped.
func IsResponse(t Trigger) bool { return t.Command == CommandApprove || t.Command == CommandAnswer }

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

// Declinedf is an IgnoredError of which the writer who asked is told.
func Declinedf(format string, args ...any) error {
	return &IgnoredError{Reason: fmt.Sprintf(format, args...), tell: true}
}
