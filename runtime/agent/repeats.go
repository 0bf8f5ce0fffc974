package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// maxRepeats is how often one call may fail with nothing changed in between. Each further turn would replay the whole conversation for nothing.
const maxRepeats = 3

// failedCommand is how the tool bash ends the text of a command that ran and failed.
var failedCommand = regexp.MustCompile(`\[(exit code [1-9]\d*|ended by a signal|timed out after [^\]]*)\]\z`)

// step is a finished call.
type step struct {
	tool, key string
	failed    bool
}

func stepOf(tool string, args json.RawMessage, text string, err error) step {
	var call struct{ Command string }
	if tool == "bash" && json.Unmarshal(args, &call) == nil {
		// Its description may vary.
		return step{tool, call.Command, err != nil || failedCommand.MatchString(text)}
	}
	return step{tool, tool + string(args), err != nil}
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

// repeats counts failures by call.
type repeats map[step]int

// note returns an error once the call, or one that it made, has failed too often.
func (r repeats) note(model string, call step, inner []step) error {
	steps, before := slices.Concat(inner, []step{call}), maps.Clone(r)
	for _, s := range steps {
		switch {
		case s.failed:
			// A program's own retries cost no turn, so they count once.
			r[s] = before[s] + 1
		case !slices.Contains([]string{"view", "view_diff", "glob", "grep", "web_fetch", "codeact"}, s.tool):
			// It may have mended what made another call fail.
			clear(r)
			maps.DeleteFunc(before, func(other step, _ int) bool { return other != call })
		}
	}
	for _, s := range steps {
		if r[s] > maxRepeats && s.tool != SubmitTool {
			return &Failure{Kind: FailureLoop, Cause: fmt.Sprintf("%s made the same failing %s call %d times", model, s.tool, r[s]), Fix: "try again, or choose a stronger model in a new run"}
		}
	}
	return nil
}
