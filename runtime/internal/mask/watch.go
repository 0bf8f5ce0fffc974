package mask

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gh-factory/runtime/agent"
)

// asterisks is the Copilot CLI's mask.
const asterisks = "******"

const (
	readingRule = "In a tool's result, " + asterisks + " is a mask over text that looks like a credential, often ordinary code, unless a note there says that it is real. " +
		"A mask may also cover quotes and closing brackets. The files are intact, and commands and programs work on the real text. Do not report a mask as a defect, or copy it."
	writingRule = " To change a masked line, use edit and quote it as shown: each " + asterisks + " that new_str keeps gets its real text back. " +
		"To write the asterisks themselves, write " + escapeOpen + asterisks + escapeClose + "."

	maxNotedLines = 5
)

type guardKey struct{}

// From returns the Guard of the conversation that called a tool, or nil if its runtime does not mask.
func From(ctx context.Context) *Guard {
	guard, _ := ctx.Value(guardKey{}).(*Guard)
	return guard
}

// Watcher follows one conversation on the Copilot CLI, which masks a tool's result after
// gh-factory has handed it over, and then reports what it showed. It is safe for concurrent use.
type Watcher struct {
	guard *Guard

	mu sync.Mutex
	// unreported are the results that were handed over, and not yet reported as shown.
	unreported []string
	// untold are the masks that the model has met and not yet been told of.
	untold    []place
	told      map[string]bool
	corrected bool
}

// Watch returns the request to run in the place of req. Its model is told about
// masks, and its tools find the Guard in their context.
func Watch(req agent.Request) (agent.Request, *Watcher) {
	w := &Watcher{guard: newGuard(asterisks, `\*{6,}`), told: map[string]bool{}}
	if len(req.Tools) == 0 {
		return req, w
	}
	w.guard.Real(req.Prompt)
	rules := readingRule
	if slices.ContainsFunc(req.Tools, func(tool agent.Tool) bool { return tool.Name == "edit" }) {
		rules += writingRule
	}
	req.System = rules + "\n\n" + req.System
	req.Tools = slices.Clone(req.Tools)
	for i, tool := range req.Tools {
		req.Tools[i].Call = func(ctx context.Context, args json.RawMessage) (string, error) { return w.call(ctx, tool, args) }
	}
	if artifact := req.Artifact; artifact != nil {
		req.Artifact = &agent.Artifact{Schema: artifact.Schema, Check: func(submitted json.RawMessage) error {
			return errors.Join(artifact.Check(submitted), w.checkArtifact(submitted))
		}}
	}
	observe := req.Observe
	req.Observe = func(event agent.Event) error {
		w.observe(event)
		if observe == nil {
			return nil
		}
		return observe(event)
	}
	return req, w
}

// call puts its notes first, as the end of a command's result says whether it failed.
func (w *Watcher) call(ctx context.Context, tool agent.Tool, args json.RawMessage) (string, error) {
	text, err := tool.Call(context.WithValue(ctx, guardKey{}, w.guard), args)
	if err != nil {
		return "", err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	notes := note("In an earlier result, "+asterisks+" was a mask over text that the files still hold", w.untold) +
		note("In this result, "+asterisks+" is real text", w.guard.real(text))
	w.untold = nil
	return notes + text, nil
}

func note(what string, places []place) string {
	var lines []string
	for _, p := range places {
		if len(lines) == maxNotedLines {
			lines = append(lines, "and more")
			break
		}
		if line := "`" + p.line + "`"; !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("[%s: %s]\n", what, strings.Join(lines, ", "))
}

// checkArtifact keeps a mask out of a plan or a finding, from which a later role would copy it in good faith.
// It objects only while no correction has been spent, since a mask in prose is not worth a failed stage.
func (w *Watcher) checkArtifact(submitted json.RawMessage) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	copied, found := w.guard.firstCopy("", string(submitted))
	if !found || w.corrected {
		return nil
	}
	return fmt.Errorf("it quotes %s, which is a mask in your tools' results and is not in the files: name the file and line instead. %s", copied.form, copied.howToEscape())
}

func (w *Watcher) observe(event agent.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch event.Kind {
	case agent.EventToolResult:
		w.unreported = append(w.unreported, event.Text)
	case agent.EventCorrection:
		w.corrected = true
	}
}

// Shown takes a tool's result as the model was given it.
func (w *Watcher) Shown(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	places := w.guard.places(text)
	at := slices.Index(w.unreported, text)
	if at >= 0 {
		places = nil
	} else {
		at = slices.IndexFunc(w.unreported, func(result string) bool { return align(result, text, places) })
	}
	if at >= 0 {
		w.unreported = slices.Delete(w.unreported, at, at+1)
	}
	for _, p := range w.guard.learn(places) {
		if !w.told[p.line] {
			w.told[p.line], w.untold = true, append(w.untold, p)
		}
	}
}

// Unescaped returns the conversation's result without the escapes that the model wrote in it.
func (w *Watcher) Unescaped(result agent.Result) agent.Result {
	if w.guard.In(string(result.Artifact)) {
		result.Artifact = json.RawMessage(w.guard.Unescape(string(result.Artifact)))
	}
	result.Text, result.Proposal = w.guard.Unescape(result.Text), w.guard.Unescape(result.Proposal)
	return result
}
