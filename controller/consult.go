package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// maxRestarts is how often a conversation starts afresh after the runtime died or the model fell silent.
const maxRestarts = 2

// consult has the role that owes an A work on the current tree, and returns its artifact.
func consult[A role.Artifact](ctx context.Context, d *driver, model config.Model) (artifact A, err error) {
	return consultWith[A](ctx, d, model, func() (role.Brief, error) { return d.setScene(ctx, artifact.Role()) })
}

// consultWith gives the role these tools in the place of the workspace's, if there are any.
func consultWith[A role.Artifact](ctx context.Context, d *driver, model config.Model, prepare func() (role.Brief, error), tools ...agent.Tool) (artifact A, err error) {
	for restarts := 0; ; restarts++ {
		if err := d.checkBudget(); err != nil {
			return artifact, err
		}
		brief, err := prepare()
		if err != nil {
			return artifact, err
		}
		request, err := role.Request[A](brief)
		if err != nil {
			return artifact, err
		}
		request.Choice, request.Tools = model.ChoiceOn(d.account), tools
		if err = d.invoke(ctx, request, brief); err == nil {
			return *latest[A](d.run), nil
		}
		failure, _ := errors.AsType[*agent.Failure](err)
		if failure == nil || failure.Kind != agent.FailureCrash && failure.Kind != agent.FailureStall || restarts == maxRestarts {
			return artifact, err
		}
		d.note("%s; starting the %s again", failure.Cause, request.Role)
	}
}

// latest returns the newest artifact of its kind, or nil when there is none.
func latest[A role.Artifact](run *record.Run) *A {
	var artifact A
	if json.Unmarshal(run.Artifact(artifact.Role()), &artifact) != nil {
		return nil
	}
	return &artifact
}

// setScene puts the current tree in the workspace, and writes the role's brief.
func (d *driver) setScene(ctx context.Context, name string) (role.Brief, error) {
	tree, err := d.currentTree(ctx)
	if err != nil {
		return role.Brief{}, err
	}
	if role.Writes(name) {
		// An install that fails here fails again in the checks, where it is reported.
		if _, err := d.install(ctx, tree, fmt.Sprintf("attempts/%d/before", len(d.run.Attempts)+1)); err != nil {
			return role.Brief{}, err
		}
	}
	if err := d.place.show(ctx, tree, d.installed.paths); err != nil {
		return role.Brief{}, err
	}
	d.readEdits()
	return d.brief(ctx, name, tree)
}

// invoke holds one conversation. The record has it before the first call, so no spend goes unattributed.
func (d *driver) invoke(ctx context.Context, request agent.Request, brief role.Brief) error {
	number := len(d.run.Invocations) + 1
	request.Ordinal = len(d.run.Finished(request.Role))
	request.Prompt = d.redactor.String(request.Prompt)
	d.run.Invocations = append(d.run.Invocations, record.Invocation{
		Number: number, Role: request.Role, Choice: request.Choice, Status: record.InvocationRunning,
		Dir: fmt.Sprintf("invocations/%02d-%s", number, request.Role), StartedAt: time.Now().UTC(),
	})
	invocation := &d.run.Invocations[number-1]
	result, err := d.converse(ctx, request, brief, invocation)
	if err == nil && request.Artifact == nil {
		result.Artifact, err = json.Marshal(result.Text)
	}
	if err == nil {
		invocation.Artifact, invocation.Proposal = d.redactor.JSON(result.Artifact), d.redactor.String(result.Proposal)
		err = d.writeJSON(invocation.Dir+"/artifact.json", invocation.Artifact)
	}
	invocation.Seconds = time.Since(invocation.StartedAt).Seconds()
	invocation.Usage, invocation.Corrections = result.Usage, result.Corrections
	d.run.Usage = d.run.Usage.Plus(result.Usage)
	_, held := errors.AsType[*hold](err)
	switch {
	case err == nil:
		invocation.Status = record.InvocationFinished
	case held || errors.As(err, new(parked)) || ctx.Err() != nil:
		invocation.Status = record.InvocationInterrupted
	default:
		invocation.Status, invocation.Error = record.InvocationFailed, err.Error()
	}
	return err
}

func (d *driver) converse(ctx context.Context, request agent.Request, brief role.Brief, invocation *record.Invocation) (agent.Result, error) {
	prompt := request.System + "\n\n---\n\n" + request.Prompt + "\n"
	if err := errors.Join(d.save(), d.lease.WriteFile(invocation.Dir+"/prompt.md", []byte(prompt))); err != nil {
		return agent.Result{}, err
	}
	file, err := d.lease.CreateLog(invocation.Dir + "/transcript.jsonl")
	if err != nil {
		return agent.Result{}, err
	}
	defer file.Close()
	scribe := &transcriber{driver: d, invocation: invocation, file: file}
	if request.Tools == nil {
		tools, closeTools, err := d.equip(scribe, brief)
		if err != nil {
			return agent.Result{}, err
		}
		defer closeTools()
		request.Tools = tools
	}

	timeouts := d.run.Settings.Timeouts
	request.IdleTimeout = time.Duration(timeouts.Idle)
	request.Observe = scribe.observe
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(timeouts.Agent),
		fmt.Errorf("the %s did not finish within timeouts.agent, %s: resume to try again, or raise it for a new run", request.Role, timeouts.Agent))
	defer cancel()
	who := request.Choice.Model
	if d.run.Runtime == record.RuntimeFake {
		who = "scripted, in place of " + who
	}
	d.emit(record.Event{Kind: record.EventInvocation, Invocation: invocation.Number, Text: who})
	return d.agents.Run(ctx, request)
}
