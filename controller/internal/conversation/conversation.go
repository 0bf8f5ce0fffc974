// Package conversation holds one role's conversation: its brief, its tools, its transcript and its cost.
package conversation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Roles runs the roles of one run.
type Roles struct {
	Target     *target.Resolved
	Log        *runlog.Log
	Workspaces *checks.Workspaces
	Work       *checks.Work
	Tester     *checks.Tester
	Agents     agent.Runtime
	Meter      budget.Meter
	// Account is the list of models, if the runtime has one.
	Account []agent.Model

	baseFiles map[baseFile][]byte
	// blind are the models whose server refused a request that had images.
	blind []string
	// begun is set once what could waste the run's money has been looked for.
	begun bool
}

// maxRestarts is how often a conversation starts afresh after the runtime died or the model fell silent.
const maxRestarts = 2

// RunRole has a role work on a change, or on the base if that is nil. Its artifact is then the record's latest.
func (r *Roles) RunRole(ctx context.Context, name string, model config.Model, change *record.Attempt) error {
	return r.RunRoleWith(ctx, name, model, func() (role.Brief, error) {
		tree, err := r.Work.Show(ctx, change, role.Writes(name))
		if err != nil {
			return role.Brief{}, err
		}
		r.Log.ReadEdits()
		return r.brief(ctx, name, change, tree)
	})
}

// RunRoleWith gives the role a brief of the caller's, and these tools in the place of the workspace's, if there are any.
func (r *Roles) RunRoleWith(ctx context.Context, name string, model config.Model, prepare func() (role.Brief, error), tools ...agent.Tool) error {
	for restarts := 0; ; restarts++ {
		if err := r.Meter.Check(); err != nil {
			return err
		}
		brief, err := prepare()
		if err == nil {
			err = r.invokeWithImages(ctx, name, model, brief, tools)
		}
		failure, _ := errors.AsType[*agent.Failure](err)
		if failure == nil || failure.Kind != agent.FailureCrash && failure.Kind != agent.FailureStall || restarts == maxRestarts {
			return err
		}
		r.Log.Note("%s; starting the %s again", failure.Cause, name)
	}
}

// Invoke holds one conversation, with the workspace's tools if tools is nil. The record has it before the first call, so no spend goes unattributed.
func (r *Roles) Invoke(ctx context.Context, name string, model config.Model, brief role.Brief, tools []agent.Tool) error {
	request, err := role.RequestFor(name, brief)
	if err == nil && !r.begun {
		r.Log.Warn(budget.Unpriced(r.Log.Run, r.Target.Settings.Prices)...)
		err = stop.Setup(CheckServers(ctx, r.Target))
	}
	if err != nil {
		return err
	}
	r.begun = true
	request.Choice, request.Tools = model.ChoiceOn(r.Account), tools
	number := len(r.Log.Run.Invocations) + 1
	request.Ordinal = len(r.Log.Run.Finished(name))
	request.Optional = name == role.Implementer && brief.Previous != nil && brief.Previous.Status == record.AttemptQuestioned
	request.Prompt = r.Log.Redactor.String(request.Prompt)
	r.Log.Run.Invocations = append(r.Log.Run.Invocations, record.Invocation{
		Number: number, Role: name, Choice: request.Choice, Status: record.InvocationRunning,
		Dir: fmt.Sprintf("invocations/%02d-%s", number, name), StartedAt: time.Now().UTC(),
	})
	invocation := &r.Log.Run.Invocations[number-1]
	result, err := r.converse(ctx, request, brief, invocation)
	if err == nil && request.Artifact == nil {
		result.Artifact, err = json.Marshal(result.Text)
	}
	if err == nil {
		invocation.Artifact, invocation.Proposal = r.Log.Redactor.JSON(result.Artifact), r.Log.Redactor.String(result.Proposal)
		err = r.Log.WriteJSON(invocation.Dir+"/artifact.json", invocation.Artifact)
	}
	invocation.Seconds = time.Since(invocation.StartedAt).Seconds()
	invocation.Usage, invocation.Corrections = result.Usage, result.Corrections
	r.Log.Run.Usage = r.Log.Run.Usage.Plus(result.Usage)
	switch {
	case err == nil:
		invocation.Status = record.InvocationFinished
	case stop.StateOf(err) == record.NeedsHuman || stop.StateOf(err) == record.Waiting || ctx.Err() != nil:
		invocation.Status = record.InvocationInterrupted
	default:
		invocation.Status, invocation.Error = record.InvocationFailed, err.Error()
	}
	return err
}

func (r *Roles) converse(ctx context.Context, request agent.Request, brief role.Brief, invocation *record.Invocation) (agent.Result, error) {
	prompt := request.System + "\n\n---\n\n" + request.Prompt + "\n"
	if err := errors.Join(r.Log.Save(), r.Log.Lease.WriteFile(invocation.Dir+"/prompt.md", []byte(prompt))); err != nil {
		return agent.Result{}, err
	}
	file, err := r.Log.Lease.CreateLog(invocation.Dir + "/transcript.jsonl")
	if err != nil {
		return agent.Result{}, err
	}
	defer file.Close()
	t := &transcriber{log: r.Log, meter: r.Meter, workspaces: r.Workspaces, work: r.Work, tester: r.Tester, invocation: invocation, file: file}
	if request.Tools == nil {
		return r.runWithTools(ctx, request, brief, t)
	}
	return r.run(ctx, request, t)
}

// run hands a request to the runtime, with its prices and its limits of time.
func (r *Roles) run(ctx context.Context, request agent.Request, t *transcriber) (agent.Result, error) {
	timeouts := r.Log.Run.Settings.Timeouts
	request.IdleTimeout = time.Duration(timeouts.Idle)
	request.Observe = t.observe
	if price, known := r.Target.Settings.Prices.For(request.Choice.Model); known {
		request.Priced = price.Of
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(timeouts.Agent),
		fmt.Errorf("the %s did not finish within timeouts.agent, %s: resume to try again, or raise it for a new run", request.Role, timeouts.Agent))
	defer cancel()
	who := request.Choice.Model
	if r.Log.Run.Runtime == record.RuntimeFake {
		who = "scripted, in place of " + who
	}
	r.Log.Emit(record.Event{Kind: record.EventInvocation, Invocation: t.invocation.Number, Text: who})
	return r.Agents.Run(ctx, request)
}
