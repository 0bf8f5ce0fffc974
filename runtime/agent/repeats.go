package agent

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// With nothing changed in between, one call may fail maxFailures times, or give the same answer maxRepeats times.
// Each further turn would replay the whole conversation for nothing. The model is warned from the call warnAt on.
const (
	warnAt      = 3
	maxFailures = 3
	maxRepeats  = 5
)

// failedCommand is how the tool bash ends the text of a command that ran and failed.
var failedCommand = regexp.MustCompile(`\[(exit code [1-9]\d*|ended by a signal|timed out after [^\]]*)\]\z`)

// duration is what differs between two runs of the same tests.
var duration = regexp.MustCompile(`\d+\.\d+|\d+ ?m?s\b`)

// step is a finished call. One that worked differs from another by its answer too.
type step struct {
	tool, key string
	failed    bool
	answer    [sha256.Size]byte
	// silent is a command that printed nothing, and so may have done something new.
	silent bool
}

func stepOf(tool string, args json.RawMessage, text string, err error) step {
	s := step{tool: tool, key: string(args), failed: err != nil}
	var call struct{ Command string }
	if tool == "bash" && json.Unmarshal(args, &call) == nil {
		// Its description may vary.
		s.key, s.failed = call.Command, s.failed || failedCommand.MatchString(text)
	}
	if !s.failed {
		s.answer, s.silent = sha256.Sum256([]byte(duration.ReplaceAllString(text, ""))), text == "[exit code 0]"
	}
	return s
}

func (s step) onlyReads() bool {
	return slices.Contains([]string{"view", "view_diff", "glob", "grep", "web_fetch", "github_api", "codeact"}, s.tool)
}

type innerSteps struct{}

// CallWithin is how one tool calls another, so that the conversation still sees a loop.
func CallWithin(ctx context.Context, tool Tool, args json.RawMessage) (string, error) {
	text, err := tool.Call(ctx, args)
	if steps, found := ctx.Value(innerSteps{}).(*[]step); found {
		*steps = append(*steps, stepOf(tool.Name, args, text, err))
	}
	return text, err
}

// repeats counts calls since the last that may have changed something.
type repeats struct {
	counts map[step]int
	// done has every call that worked. One that is made again with the same answer brings nothing new.
	done map[step]bool
}

// note returns a warning for the model, or an error once the call, or one that it made, has come too often.
func (r repeats) note(model string, call step, inner []step) (warning string, _ error) {
	steps, before := slices.Concat(inner, []step{call}), maps.Clone(r.counts)
	for _, s := range steps {
		if !s.failed && !s.onlyReads() && (!r.done[s] || s.silent || s.tool != "bash" && before[s] == 0) {
			// It may have mended what made another call fail.
			clear(r.counts)
			maps.DeleteFunc(before, func(other step, _ int) bool { return other != call })
		}
		// A program's own calls cost no turn, so its failures count once, and the rest not at all.
		if r.done[s] = !s.failed; s.failed || s == call && !s.silent {
			r.counts[s] = before[s] + 1
		}
	}
	for _, s := range steps {
		const fix = "try again, or choose a stronger model in a new run"
		switch count := r.counts[s]; {
		case s.tool == SubmitTool:
		case s.failed && count > maxFailures:
			return "", &Failure{Kind: FailureLoop, Cause: fmt.Sprintf("%s made the same failing %s call %d times", model, s.tool, count), Fix: fix}
		case count > maxRepeats:
			return "", &Failure{Kind: FailureLoop, Cause: fmt.Sprintf("%s made the same %s call %d times, with the same answer", model, s.tool, count), Fix: fix}
		case count >= warnAt:
			warning = fmt.Sprintf("\n[You have made this %s call %d times, with the same result. Do something else or submit, or you will be stopped.]", s.tool, count)
		}
	}
	return warning, nil
}
