package controller

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// transcriber writes down one conversation, and may veto it.
type transcriber struct {
	driver     *driver
	invocation *record.Invocation
	file       io.Writer
	// overBudget is the hold that the last model call earned, if any.
	overBudget error
}

func (t *transcriber) observe(event agent.Event) error {
	var veto error
	switch event.Kind {
	case agent.EventUsage:
		veto = cmp.Or(t.driver.charge(t.invocation.Number, *event.Usage), t.overBudget)
		t.overBudget = t.driver.checkBudget()
	case agent.EventToolCall:
		t.noteRead(event.Tool, t.toolCalled(event.Tool, event.Args))
		// A result is paid for and leads to no further call, so it is kept.
		if event.Tool != agent.SubmitTool {
			veto = t.overBudget
		}
	case agent.EventCorrection:
		veto = t.overBudget
		t.driver.note("the %s's result was sent back: %s", t.invocation.Role, event.Text)
	}
	line, err := json.Marshal(struct {
		Time time.Time `json:"time"`
		agent.Event
	}{time.Now().UTC(), event})
	if err == nil {
		_, err = t.file.Write(append(t.driver.redactor.JSON(line), '\n'))
	}
	if err != nil {
		return fmt.Errorf("write the %s's transcript: %w", t.invocation.Role, err)
	}
	return veto
}

// calledByProgram notes no read: a program may skim every file, and later roles would pay for the list.
func (t *transcriber) calledByProgram(tool string, args json.RawMessage) { t.toolCalled(tool, args) }

// toolCalled returns the file that the call names.
func (t *transcriber) toolCalled(tool string, encoded json.RawMessage) string {
	var args struct{ Path, Pattern, Command, URL string }
	_ = json.Unmarshal(encoded, &args) // The tool tells the model of bad arguments.
	const longest = 200
	// Redaction comes before the cut, which could leave half a secret.
	subject := markdown.OneLine(t.driver.redactor.String(cmp.Or(args.Command, args.Pattern, args.Path, args.URL)))
	t.driver.emit(record.Event{
		Kind: record.EventTool, Invocation: t.invocation.Number, Text: strings.TrimSpace(fmt.Sprintf("%s %.*s", tool, longest, subject)),
	})
	if t.driver.place == nil {
		return ""
	}
	file := t.driver.place.relative(args.Path)
	if tool == "create" || tool == "edit" {
		t.driver.written = append(t.driver.written, file)
	}
	return file
}

func (t *transcriber) noteRead(tool, file string) {
	if tool == "view" && file != "" && t.driver.place.base.has(file) && !slices.Contains(t.invocation.FilesRead, file) {
		t.invocation.FilesRead = append(t.invocation.FilesRead, file)
	}
}
