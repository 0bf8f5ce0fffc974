package agent

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
)

// maxRepeats is how often one call may fail with nothing changed in between. Each further turn would replay the whole conversation for nothing.
const maxRepeats = 3

// failedCommand is how the tool bash ends the text of a command that ran and failed.
var failedCommand = regexp.MustCompile(`\[(exit code [1-9]\d*|ended by a signal|timed out after [^\]]*)\]\z`)

// repeats counts failures by call.
type repeats map[string]int

// note returns an error once the call has failed too often.
func (r repeats) note(model, tool string, args json.RawMessage, result Event) error {
	if !result.Failed && (tool != "bash" || !failedCommand.MatchString(result.Text)) {
		// Anything else may have mended what made a call fail.
		if !slices.Contains([]string{"view", "view_diff", "glob", "grep", "web_fetch"}, tool) {
			clear(r)
		}
		return nil
	}
	var call struct{ Command string }
	key := tool + string(args)
	if json.Unmarshal(args, &call) == nil && tool == "bash" {
		key = call.Command // Its description may vary.
	}
	if r[key]++; r[key] <= maxRepeats || tool == SubmitTool {
		return nil
	}
	return &Failure{Kind: FailureLoop, Cause: fmt.Sprintf("%s made the same failing %s call %d times", model, tool, r[key]), Fix: "try again, or choose a stronger model in a new run"}
}
