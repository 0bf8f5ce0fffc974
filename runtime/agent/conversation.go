package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// SubmitTool is the name of the tool by which a model hands in its artifact.
const SubmitTool = "submit"

// ExitPlanTool is the runtime's own tool by which a model leaves plan mode.
const ExitPlanTool = "exit_plan_mode"

const maxCorrections = 2

const noSubmit = "it stopped without calling " + SubmitTool

var errEnded = errors.New("the conversation has ended")

// Conversation is the half of Runtime.Run that every runtime shares: tool
// dispatch, events and their veto, artifact corrections, and the watchdog. A
// runtime reports to it what the model does, and stops the model once the
// context from Begin is done. It is safe for concurrent use.
type Conversation struct {
	req  Request
	stop context.CancelCauseFunc

	// toolTurn makes calls run one at a time, so that two edits cannot race and
	// nothing is still writing when the conversation ends.
	toolTurn sync.Mutex
	repeats  repeats

	mu       sync.Mutex
	result   Result
	watchdog *time.Timer
	busy     bool
	ended    bool
	// resumedPlan is set once a turn has ended after a proposal.
	resumedPlan bool
	cutOffs     int
}

// Begin starts a conversation. The returned context ends when ctx does, on a
// veto, on a stall, on a loop, and when the corrections are used up.
func Begin(ctx context.Context, req Request) (context.Context, *Conversation) {
	ctx, stop := context.WithCancelCause(ctx)
	c := &Conversation{req: req, stop: stop, repeats: repeats{map[step]int{}, map[step]bool{}}}
	if req.IdleTimeout > 0 {
		c.watchdog = time.AfterFunc(req.IdleTimeout, func() {
			stop(&Failure{
				Kind:  FailureStall,
				Cause: fmt.Sprintf("%s gave no sign of life for %s", req.Choice.Model, req.IdleTimeout),
				Fix:   "if the model is only slow, raise timeouts.idle for a new run",
			})
		})
	}
	return ctx, c
}

// Tools lists what to offer the model, submit included. Run them through Call.
func (c *Conversation) Tools() []Tool {
	if c.req.Artifact == nil {
		return c.req.Tools
	}
	return append(slices.Clone(c.req.Tools), Tool{
		Name:        SubmitTool,
		Description: "Hand in your result. This ends your work, so call it last and once.",
		Schema:      c.req.Artifact.Schema,
		Call:        c.submit,
	})
}

// Call runs a tool for the model, under the context from Begin. An error's text
// goes to the model as a failed call.
func (c *Conversation) Call(ctx context.Context, name string, args json.RawMessage) (string, error) {
	c.toolTurn.Lock()
	defer c.toolTurn.Unlock()
	if ctx.Err() != nil || c.Submitted() {
		return "", errEnded
	}
	c.setBusy(true)
	defer c.setBusy(false)
	c.emit(Event{Kind: EventToolCall, Tool: name, Args: args})
	if ctx.Err() != nil {
		return "", errEnded
	}
	var inner []step
	text, err := c.dispatch(context.WithValue(ctx, innerSteps{}, &inner), name, args)
	warning, loop := c.repeats.note(c.req.Choice.Model, stepOf(name, args, text, err), inner)
	if err == nil {
		text += warning
	} else if warning != "" {
		err = fmt.Errorf("%w%s", err, warning)
	}
	result := Event{Kind: EventToolResult, Tool: name, Text: text}
	if err != nil {
		result.Text, result.Failed = err.Error(), true
	}
	c.emit(result)
	if loop != nil {
		c.stop(loop)
	}
	return text, err
}

func (c *Conversation) dispatch(ctx context.Context, name string, args json.RawMessage) (string, error) {
	for _, tool := range c.Tools() {
		if tool.Name == name {
			return tool.Call(ctx, args)
		}
	}
	return "", fmt.Errorf("the %s has no tool %q", c.req.Role, name)
}

func (c *Conversation) submit(_ context.Context, artifact json.RawMessage) (string, error) {
	if err := c.req.Artifact.Check(artifact); err != nil {
		c.correct(err.Error())
		return "", fmt.Errorf("invalid result: %w\nCorrect it and call %s again", err, SubmitTool)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.result.Artifact = slices.Clone(artifact)
	return "Accepted.", nil
}

// correct counts one more chance for the model, or ends the conversation when it has had them all.
func (c *Conversation) correct(problem string) bool {
	c.mu.Lock()
	problems := append(slices.Clone(c.result.Corrections), problem)
	allowed := len(problems) <= maxCorrections
	if allowed {
		c.result.Corrections = problems
	}
	c.mu.Unlock()
	if !allowed {
		// A model that gives up says nothing of why its last artifact was refused.
		if refusals := slices.DeleteFunc(problems, func(p string) bool { return p == noSubmit }); len(refusals) > 0 {
			problem = refusals[len(refusals)-1]
		}
		c.stop(&Failure{
			Kind:  FailureArtifact,
			Cause: fmt.Sprintf("%s gave no valid artifact after %d corrections (%s)", c.req.Choice.Model, maxCorrections, problem),
			Fix:   "try again, or give the " + c.req.Role + " a stronger model in a new run",
		})
		return false
	}
	c.emit(Event{Kind: EventCorrection, Text: problem})
	return true
}

// TurnEnded reports that the model stopped by itself. When it still owes its
// artifact and may try again, reminder is the message to send it next.
func (c *Conversation) TurnEnded() (reminder string, again bool) {
	c.mu.Lock()
	// Leaving plan mode tells a model to stop, so that is no fault of its own.
	told := c.result.Proposal != "" && !c.resumedPlan
	c.resumedPlan = c.result.Proposal != ""
	c.mu.Unlock()
	if told && c.req.Artifact != nil && !c.Submitted() {
		return "The plan is kept. Now call the " + SubmitTool + " tool with it.", true
	}
	if c.req.Artifact == nil || c.Submitted() || !c.correct(noSubmit) {
		return "", false
	}
	return "You stopped without a result. Call the " + SubmitTool + " tool with it now.", true
}

// Submitted reports whether a valid artifact has arrived.
func (c *Conversation) Submitted() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.result.Artifact != nil
}

// Said reports a message from the model.
func (c *Conversation) Said(text string) {
	c.mu.Lock()
	c.result.Text = text
	c.mu.Unlock()
	c.emit(Event{Kind: EventMessage, Text: text})
}

// Proposed reports the plan that the model brought to ExitPlanTool.
func (c *Conversation) Proposed(plan string) {
	c.mu.Lock()
	c.result.Proposal = plan
	c.mu.Unlock()
	c.emit(Event{Kind: EventMessage, Tool: ExitPlanTool, Text: plan})
}

// Used reports one model call. A gateway that knows no price reports no dollars, so a known price outweighs that.
func (c *Conversation) Used(usage Usage) {
	if usage.ModelCalls = 1; c.req.Priced != nil && usage.NanoAIU == nil && *cmp.Or(usage.NanoUSD, new(int64)) == 0 {
		usage = c.req.Priced(usage)
	}
	c.mu.Lock()
	c.result.Usage = c.result.Usage.Plus(usage)
	c.mu.Unlock()
	c.emit(Event{Kind: EventUsage, Usage: &usage})
}

const cutOffAdvice = "Your reply was cut off at the output limit, so its last tool call was lost. Send less at once: " +
	"create a file's first part, and add the rest with edit."

// Replied reports how a model call ended. The first that is cut off at the output limit gives advice to send, and too many in a row end the conversation.
func (c *Conversation) Replied(cutOff bool) (advice string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cutOffs++; !cutOff {
		c.cutOffs = 0
	} else if c.cutOffs == 1 {
		return cutOffAdvice
	} else if c.cutOffs > maxFailures {
		c.stop(&Failure{
			Kind:  FailureLoop,
			Cause: fmt.Sprintf("%d replies of %s in a row were cut off at its output limit", c.cutOffs, c.req.Choice.Model),
			Fix:   "split the task, or choose a model with a higher limit in a new run",
		})
	}
	return ""
}

// Note tells the user why one more model call is needed, which gives the budget its say.
func (c *Conversation) Note(text string) { c.emit(Event{Kind: EventNote, Text: text}) }

// Warn tells the user of a setting that could not be kept.
func (c *Conversation) Warn(text string) { c.emit(Event{Kind: EventWarning, Text: text}) }

// Unseen tells the user of images that the model cannot be shown, and returns what to add to its prompt. That is empty for none.
func (c *Conversation) Unseen(images []Image, why string) string {
	if len(images) == 0 {
		return ""
	}
	var names []string
	for _, image := range images {
		names = append(names, image.Name)
	}
	c.Warn(fmt.Sprintf("%s did not see %s, as %s", c.req.Choice.Model, strings.Join(names, ", "), why))
	return fmt.Sprintf("\n\nYou are not shown %s, as %s. Do not guess at what an image holds.", strings.Join(names, ", "), why)
}

// Wait pauses before a retry. That is no silence of the model's.
func (c *Conversation) Wait(ctx context.Context, pause time.Duration) {
	c.setBusy(true)
	defer c.setBusy(false)
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}

// Alive reports a sign of life that is no event, such as a streamed token.
func (c *Conversation) Alive() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.feedWatchdog()
}

// Fail ends the conversation with err, unless it has ended already.
func (c *Conversation) Fail(err error) { c.stop(err) }

// End waits for a running tool and returns the outcome; ctx is the one from
// Begin. An accepted artifact was paid for, so it outweighs a later failure.
func (c *Conversation) End(ctx context.Context) (Result, error) {
	err := context.Cause(ctx)
	c.stop(errEnded)
	c.toolTurn.Lock()
	defer c.toolTurn.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	c.feedWatchdog()
	if c.result.Artifact != nil {
		return c.result, nil
	}
	if err == nil && c.req.Artifact != nil {
		err = &Failure{Kind: FailureArtifact, Cause: c.req.Choice.Model + " gave no artifact"}
	}
	return c.result, err
}

func (c *Conversation) emit(event Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.feedWatchdog()
	if c.ended || c.req.Observe == nil {
		return
	}
	// A slow observer is no silence of the model's.
	if c.watchdog != nil {
		c.watchdog.Stop()
	}
	if err := c.req.Observe(event); err != nil {
		c.stop(err)
	}
}

func (c *Conversation) setBusy(busy bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy = busy
	c.feedWatchdog()
}

func (c *Conversation) feedWatchdog() {
	switch {
	case c.watchdog == nil:
	case c.busy || c.ended:
		c.watchdog.Stop()
	default:
		c.watchdog.Reset(c.req.IdleTimeout)
	}
}
