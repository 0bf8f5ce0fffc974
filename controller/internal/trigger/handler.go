package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/publish"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// Handler decides what one event comes to.
type Handler struct {
	Trigger
	Engine *engine.Engine
	// Polled is set when a backlog worker found the event, which may be old. Earlier is then its latest run of the task, if any.
	Polled  bool
	Earlier string
	// HandsOver gives the task to the repository's workflow, and waits for that until Drain is closed. Dispatched is then its run.
	HandsOver  bool
	Drain      <-chan struct{}
	Dispatched *Dispatched
	// Annotate, if set, adds to what a writer is told of an event that started nothing.
	Annotate func(t *target.Resolved, reason string) (annotated, footer string)

	target *target.Resolved
	ledger *ledger.Ledger
	// authorized is set once the actor is known to be allowed, and covered when another run is seeing to the event.
	authorized, covered bool
}

// Explain tells a writer why nothing was started.
func (h *Handler) Explain(ctx context.Context, run *record.Run, err error) error {
	if errors.Is(err, publish.ErrNothingToRevise) {
		err = &IgnoredError{Reason: err.Error(), tell: !h.Implicit}
	}
	ignored, isIgnored := errors.AsType[*IgnoredError](err)
	if run == nil && err != nil && (!isIgnored || ignored.tell) {
		h.tell(ctx, err)
	}
	return err
}

// Handle starts or continues the run that the event asks for. scratch names a folder for what is fetched meanwhile.
func (h *Handler) Handle(ctx context.Context, scratch string) (*record.Run, error) {
	defer h.Engine.UseCaches()()
	defer h.Engine.RemoveIfUnbegun(scratch)
	run, err := h.handle(ctx, scratch)
	// A review comes as one event for each of its comments. A run that began after them has read them all.
	if h.Implicit && errors.As(err, new(stop.Taken)) {
		latest, unread := ledger.Read(ctx, h.target, h.target.Repo.Repo, h.Task)
		h.covered = unread == nil && ranSince(latest, h.Since)
	}
	return run, err
}

func ranSince(taskLedger *ledger.Ledger, moment time.Time) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(taskLedger.Runs)), func(id string) bool { return id > record.NewID(moment) })
}

func (h *Handler) handle(ctx context.Context, scratch string) (*record.Run, error) {
	if err := h.open(ctx, scratch); err != nil {
		return nil, stop.Setup(err)
	}
	if h.served(h.ledger) {
		return nil, ignoredf("this event was delivered before")
	}
	if h.Command == CommandCancel {
		return nil, h.cancel(ctx)
	}
	if err := h.ledger.CheckFree(ctx, h.target, scratch); err != nil {
		return nil, stop.Setup(err)
	}
	h.Engine = &engine.Engine{Machine: h.Engine.Machine, Host: h.Engine.Host, Delivery: h.Delivery}
	return h.act(ctx)
}

// open finds who asks, for which task, and what that task's ledger says.
func (h *Handler) open(ctx context.Context, scratch string) error {
	h.target = h.Engine.Unresolved()
	repo, err := forge.ParseRepo(h.Engine.Environ, h.Repository)
	if err == nil {
		err = h.target.Connect(ctx, repo)
	}
	// Those are judged by the ledger.
	if err == nil && h.Command != CommandCI && h.Command != CommandContinue && h.Command != CommandRepair {
		err = h.authorize(ctx)
	}
	if err == nil {
		err = h.findTask()
	}
	if err == nil && h.Labelled {
		err = h.nameLabel(ctx)
	}
	if err != nil {
		return err
	}
	return h.readLedger(ctx, scratch)
}

// reference names an issue or a pull request of the event's repository.
func (h *Handler) reference(number int) forge.Reference {
	return forge.Reference{Repo: h.target.Repo.Repo, Number: number}
}

// nameLabel gives a label's event the name by which a worker knows it. A webhook has only the issue's time, which can be a moment later.
func (h *Handler) nameLabel(ctx context.Context) error {
	acts, err := h.target.GitHub.SinceLabel(ctx, h.reference(h.Issue), h.Label)
	// An older one means that the timeline has yet to show this.
	if len(acts) > 0 && h.Since.Sub(acts[0].At) < 5*time.Second {
		h.Delivery = LabelDelivery(acts[0].At)
	}
	return err
}

// served reports whether a run has been had for this event. A worker also finds old ones, which a ledger
// lists neither when a person ran the task by hand nor when many came after: then any later run counts.
func (h *Handler) served(taskLedger *ledger.Ledger) bool {
	if slices.Contains(taskLedger.Deliveries, h.Delivery) {
		return true
	}
	unlisted := h.Polled && h.Command == CommandRetry && !taskLedger.ListsEveryDelivery()
	return unlisted && ranSince(taskLedger, h.Since.Add(time.Second))
}

func (h *Handler) authorize(ctx context.Context) error {
	err := Authorize(ctx, h.target, h.Trigger)
	h.authorized = err == nil
	return err
}

// Authorize returns an IgnoredError for an actor who may not trigger a run.
func Authorize(ctx context.Context, t *target.Resolved, event Trigger) error {
	if event.Bot && !event.Allowed {
		return ignoredf("%s is a bot that allowed-bots does not list", event.Actor)
	} else if event.Bot {
		return nil
	}
	writes, err := t.GitHub.CanWrite(ctx, t.Repo.Repo, event.Actor)
	if err == nil && !writes {
		return ignoredf("%s has no write access to %s", event.Actor, t.Repo)
	}
	return err
}

// findTask leaves Task empty for a new task that has only a title, and for a branch or a pull request, whose task the ledgers know.
func (h *Handler) findTask() (err error) {
	t := h.target
	if h.Request.Runtime, err = runtimes.Choose(t.Machine, h.Request.Runtime); err != nil {
		return err
	}
	switch {
	case h.Issue != 0:
		issue := &record.Issue{Repository: t.Repo.Qualified(), Number: h.Issue}
		h.Task = ledger.TaskKey(&record.Run{Runtime: h.Request.Runtime, Task: record.Task{Issue: issue}}, t.Repo.Repo)
	case h.Task != "" && !naming.IsTask(h.Task):
		return fmt.Errorf("%.60q is not a task's name: copy that from the workflow run that stopped", h.Task)
	}
	return nil
}

func (h *Handler) readLedger(ctx context.Context, scratch string) error {
	h.ledger = &ledger.Ledger{}
	local, err := h.Engine.Resolve(ctx, h.Request.Target)
	if err != nil {
		return err
	}
	local.GitHub, local.Repo = h.target.GitHub, h.target.Repo
	byBranch := h.Issue == 0 && (h.Branch != "" || h.Command == CommandCI)
	h.target = local
	if h.Task == "" && !byBranch && h.Pull == 0 {
		return nil
	}
	if err := local.OpenStaging(ctx, local.WorkDir(scratch)); err != nil {
		return err
	}
	if h.Pull != 0 {
		return h.readLedgerOfPull(ctx)
	}
	if byBranch {
		own, err := ledger.OfBranch(ctx, local, local.Repo.Repo, h.Branch)
		if err != nil || own == nil {
			return cmp.Or(err, ignoredf("the branch is not one of gh-factory's"))
		}
		h.Task, h.ledger = own.Task(), own
		return nil
	}
	h.ledger, err = ledger.Read(ctx, local, local.Repo.Repo, h.Task)
	return err
}

func (h *Handler) readLedgerOfPull(ctx context.Context) error {
	t := h.target
	pull, err := t.GitHub.Pull(ctx, h.reference(h.Pull))
	if err != nil {
		return err
	}
	switch own, err := ledger.OfPull(ctx, t, pull); {
	case err != nil:
		return err
	case h.Implicit && !pull.Open:
		return ignoredf("the pull request is closed or merged")
	case own != nil:
		h.Task, h.ledger = own.Task(), own
		return nil
	case h.Implicit:
		return ignoredf("the pull request is not one of gh-factory's: a writer can comment /factory revise")
	}
	h.Task = ledger.GuestTask(h.Request.Runtime, h.Pull)
	if h.ledger, err = ledger.Read(ctx, t, t.Repo.Repo, h.Task); err == nil {
		h.ledger.Guest = true
	}
	return err
}

// tell answers only those who may trigger a run, so that a stranger cannot make the workflow post.
func (h *Handler) tell(ctx context.Context, why error) {
	number := cmp.Or(h.Pull, h.Issue)
	if !h.authorized || h.covered || number == 0 {
		return
	}
	t := h.target
	// A worker's errors can name its machine's paths.
	reason, footer := strings.ReplaceAll(t.Redactor().String(why.Error()), strings.TrimPrefix(stop.Line(t.Flags...), stop.Line()), ""), ""
	if reason = string(t.WithoutPaths([]byte(" "+reason), ""))[1:]; h.Annotate != nil {
		reason, footer = h.Annotate(t, reason)
	}
	text := "**gh-factory did not start.**\n\n" + markdown.Prose(fmt.Sprintf("%.2000s", reason)) + footer
	if err := t.GitHub.Notify(ctx, h.reference(number), h.Delivery, text); err != nil {
		h.Engine.Announce(err.Error())
	}
}
