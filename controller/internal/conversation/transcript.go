package conversation

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// transcriber writes down one conversation, and may veto it.
type transcriber struct {
	log        *runlog.Log
	meter      budget.Meter
	workspaces *checks.Workspaces
	work       *checks.Work
	tester     *checks.Tester
	invocation *record.Invocation
	file       io.Writer
	// overBudget is the hold that the last model call earned, if any.
	overBudget error
}

func (t *transcriber) observe(event agent.Event) error {
	var veto error
	switch event.Kind {
	case agent.EventUsage:
		veto = cmp.Or(t.charge(*event.Usage), t.overBudget)
		t.overBudget = t.meter.Check()
	case agent.EventToolCall:
		t.noteRead(event.Tool, t.toolCalled(event.Tool, event.Args), event.Args)
		// A result is paid for and leads to no further call, so it is kept.
		if event.Tool != agent.SubmitTool {
			veto = t.overBudget
		}
	case agent.EventNote:
		if veto = t.overBudget; veto == nil {
			t.log.Note("%s", event.Text)
		}
	case agent.EventWarning:
		t.log.Warn(event.Text)
	case agent.EventCorrection:
		veto = t.overBudget
		t.log.Note("the %s's result was sent back: %s", t.invocation.Role, event.Text)
	}
	line, err := json.Marshal(struct {
		Time time.Time `json:"time"`
		agent.Event
	}{time.Now().UTC(), event})
	if err == nil {
		_, err = t.file.Write(append(t.log.Redactor.JSON(line), '\n'))
	}
	if err != nil {
		return fmt.Errorf("write the %s's transcript: %w", t.invocation.Role, err)
	}
	return veto
}

// charge journals one model call, before its tools run.
func (t *transcriber) charge(usage agent.Usage) error {
	err := t.meter.Charge(usage)
	t.log.Emit(record.Event{Kind: record.EventUsage, Invocation: t.invocation.Number, Usage: &usage})
	if usage.Tokens() == nil {
		t.log.Warn("the model's server did not report usage, so only budget.max_minutes limits those calls")
	} else if usage.USD() == nil {
		t.log.Warn("the model's server reports no cost, so budget.max_usd cannot apply; budget.max_tokens does")
	}
	return errors.Join(err, t.log.JournalFault())
}

// calledByProgram notes no read: a program may skim every file, and later roles would pay for the list.
func (t *transcriber) calledByProgram(tool string, args json.RawMessage) { t.toolCalled(tool, args) }

// toolCalled returns the file that the call names.
func (t *transcriber) toolCalled(tool string, encoded json.RawMessage) string {
	var args struct{ Path, Pattern, Command, URL string }
	_ = json.Unmarshal(encoded, &args) // The tool tells the model of bad arguments.
	const longest = 200
	// Redaction comes before the cut, which could leave half a secret.
	subject := markdown.OneLine(t.log.Redactor.String(cmp.Or(args.Command, args.Pattern, args.Path, args.URL)))
	t.log.Emit(record.Event{
		Kind: record.EventTool, Invocation: t.invocation.Number, Text: strings.TrimSpace(fmt.Sprintf("%s %.*s", tool, longest, subject)),
	})
	if t.workspaces.Current == nil {
		return ""
	}
	file := t.workspaces.Current.Relative(args.Path)
	switch writes := tool == "create" || tool == "edit"; {
	case t.invocation.Role == role.Tester:
		t.tester.Soiled = t.tester.Soiled || writes || tool == "bash"
	case writes:
		t.work.Written = append(t.work.Written, file)
	}
	return file
}

func (t *transcriber) noteRead(tool, file string, encoded json.RawMessage) {
	if tool != "view" || file == "" || !t.workspaces.Current.Base.Has(file) {
		return
	}
	if !slices.Contains(t.invocation.FilesRead, file) {
		t.invocation.FilesRead = append(t.invocation.FilesRead, file)
	}
	var args viewArgs
	if json.Unmarshal(encoded, &args) == nil && len(args.ViewRange) == 2 && len(t.invocation.LinesRead) < maxFoundFiles {
		lines := record.Lines{Path: file, First: max(args.ViewRange[0], 1), Last: args.ViewRange[1]}
		if lines.Last < 0 {
			lines.Last = math.MaxInt32 // That is the end.
		}
		t.invocation.LinesRead = append(t.invocation.LinesRead, lines)
	}
}
