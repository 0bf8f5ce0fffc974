// Package fake is the runtime without a model: it replays a script's tool calls
// through the real tools, with no network and no spend.
package fake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"gh-factory/runtime/agent"
)

const sayStep = "say"

var rehearsalHeading = regexp.MustCompile(`# Factory rehearsal (\d+)`)

// Runtime replays a Script. It is safe for concurrent use.
type Runtime struct {
	script Script
}

// New returns a runtime that replays script.
func New(script Script) *Runtime { return &Runtime{script: script} }

// Models returns agent.ErrNoModelList.
func (*Runtime) Models(context.Context) ([]agent.Model, error) { return nil, agent.ErrNoModelList }

// Close has no process to end.
func (*Runtime) Close() error { return nil }

// Run replays the conversation that the request's role and ordinal select.
func (r *Runtime) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	req.Choice.Model = "the script" // A failure must not blame a model that never ran.
	ctx, conversation := agent.Begin(ctx, req)
	steps := r.script.Conversation(req.Role, req.Ordinal)
	if _, scripted := r.script.roles[req.Role]; !scripted && req.Role == "implementer" {
		numberRehearsal(ctx, conversation, steps)
	}
	// To make the last conversation's edits once more could undo them.
	if req.Optional && req.Ordinal >= len(r.script.roles[req.Role]) && len(steps) > 0 {
		steps = steps[len(steps)-1:]
	}
	for again := true; again && ctx.Err() == nil; {
		if steps = playTurn(ctx, conversation, steps, req.PlanMode); ctx.Err() == nil {
			_, again = conversation.TurnEnded()
		}
	}
	result, err := conversation.End(ctx)
	if failure, ok := errors.AsType[*agent.Failure](err); ok && (failure.Kind == agent.FailureArtifact || failure.Kind == agent.FailureLoop) {
		failure.Fix = "correct the " + req.Role + "'s steps, and resume with --script"
	}
	return result, err
}

// playTurn returns the steps that are left for after a reminder.
func playTurn(ctx context.Context, conversation *agent.Conversation, steps []Step, planMode bool) []Step {
	for i, step := range steps {
		if ctx.Err() != nil || conversation.Submitted() {
			break
		}
		var plan struct{ Summary string }
		if planMode && step.Tool == agent.ExitPlanTool && json.Unmarshal(step.Args, &plan) == nil {
			conversation.Proposed(plan.Summary)
			continue
		}
		if step.Tool != sayStep {
			// The conversation records a failure, and the script goes on as a model would.
			_, _ = conversation.Call(ctx, step.Tool, step.Args)
			continue
		}
		var message struct{ Text string }
		if err := json.Unmarshal(step.Args, &message); err != nil {
			conversation.Fail(err)
			break
		}
		conversation.Said(message.Text)
		return steps[i+1:]
	}
	return nil
}

// numberRehearsal counts on from a marker file that an earlier rehearsal left,
// so that the default steps always change something, and the same way each time.
func numberRehearsal(ctx context.Context, conversation *agent.Conversation, steps []Step) {
	const search = `{"pattern":"^# Factory rehearsal","glob":"./FACTORY_REHEARSAL.md","output_mode":"content"}`
	found, _ := conversation.Call(ctx, "grep", json.RawMessage(search))
	match := rehearsalHeading.FindStringSubmatch(found)
	if match == nil {
		return
	}
	last, _ := strconv.ParseUint(match[1], 10, 32)
	for i, step := range steps {
		steps[i].Args = bytes.Replace(step.Args, []byte("# Factory rehearsal 1"), fmt.Appendf(nil, "# Factory rehearsal %d", last+1), 1)
	}
}
