package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/record"
	"gh-factory/internal/jobhint"
)

// admission decides what one event comes to.
type admission struct {
	*Controller
	Trigger
	site site
	// authorized is set once the actor is known to be allowed.
	authorized bool
	book       *ledger
	// earlier is a run of the task that a worker has here, which a ledger need not know of.
	earlier string
	// dispatched is the workflow run that a worker handed the task to.
	dispatched *Dispatched
}

// Admit starts or continues the run that an event asks for, and returns as Run does. In the
// admit phase that run is left waiting for the build job. An event that starts nothing gives an IgnoredError.
func (c *Controller) Admit(ctx context.Context, trigger Trigger) (*record.Run, error) {
	a := &admission{Controller: c, Trigger: trigger}
	run, err := a.admit(ctx, fmt.Sprint(jobHolder, c.options.Job.WorkflowRun))
	if taken, ok := errors.AsType[takenError](err); ok {
		run, c.uploaded, err = nil, nil, declinedf("%s", taken)
	}
	return run, a.explain(ctx, run, err)
}

// explain tells a writer why nothing was started.
func (a *admission) explain(ctx context.Context, run *record.Run, err error) error {
	if errors.Is(err, ErrNothingToRevise) {
		err = declinedf("%s", err)
	}
	ignored, isIgnored := errors.AsType[*IgnoredError](err)
	if run == nil && err != nil && (!isIgnored || ignored.tell) {
		a.tell(ctx, err)
	}
	return err
}

func (a *admission) admit(ctx context.Context, scratch string) (*record.Run, error) {
	defer a.useCaches()()
	defer a.removeIfUnbegun(scratch)
	if err := a.open(ctx, scratch); err != nil {
		return nil, asSetupError(err)
	}
	if a.served(a.book) {
		return nil, ignoredf("this event was delivered before")
	}
	if a.Command == CommandCancel {
		return nil, a.cancel(ctx)
	}
	if err := a.checkFree(ctx, &a.site, a.book, scratch); err != nil {
		return nil, asSetupError(err)
	}
	a.delivery = a.Delivery
	return a.act(ctx)
}

// open finds who asks, for which task, and what that task's ledger says.
func (a *admission) open(ctx context.Context, scratch string) error {
	repo, err := forge.ParseRepo(a.options.Environ, a.Repository)
	if err == nil {
		err = a.connect(ctx, &a.site, repo)
	}
	// Those two are judged by the ledger.
	if err == nil && a.Command != CommandCI && a.Command != CommandContinue {
		err = a.authorize(ctx)
	}
	if err == nil {
		err = a.findTask(ctx)
	}
	if err == nil && a.Labelled {
		err = a.nameLabel(ctx)
	}
	if err != nil {
		return err
	}
	return a.readBook(ctx, scratch)
}

// nameLabel gives a label's event the name by which a worker knows it. A webhook has only the issue's time, which can be a moment later.
func (a *admission) nameLabel(ctx context.Context) error {
	acts, err := a.site.github.SinceLabel(ctx, forge.Reference{Repo: a.site.repo.Repo, Number: a.Issue}, a.Label)
	// An older one means that the timeline has yet to show this.
	if len(acts) > 0 && a.Since.Sub(acts[0].At) < 5*time.Second {
		a.Delivery = labelDelivery(acts[0].At)
	}
	return err
}

// served reports whether a run has been had for this event. A worker also finds old ones, which a ledger
// lists neither when a person ran the task by hand nor when many came after: then any later run counts.
func (a *admission) served(book *ledger) bool {
	if slices.Contains(book.Deliveries, a.Delivery) {
		return true
	}
	unlisted := a.worker != nil && a.Command == CommandRetry && (len(book.Deliveries) == 0 || len(book.Deliveries) == maxDeliveries)
	return unlisted && slices.ContainsFunc(slices.Collect(maps.Keys(book.Runs)), func(id string) bool { return id > record.NewID(a.Since.Add(time.Second)) })
}

func (a *admission) authorize(ctx context.Context) (err error) {
	switch {
	case a.Bot && !a.Allowed:
		return ignoredf("%s is a bot that allowed-bots does not list", a.Actor)
	case a.Bot:
		a.authorized = true
	default:
		a.authorized, err = a.site.github.CanWrite(ctx, a.site.repo.Repo, a.Actor)
	}
	if err == nil && !a.authorized {
		return ignoredf("%s has no write access to %s", a.Actor, a.site.repo)
	}
	return err
}

// findTask leaves Task empty for a new task that has only a title, and for a branch, whose task the ledgers know.
func (a *admission) findTask(ctx context.Context) (err error) {
	s := &a.site
	if a.Request.Runtime, err = a.chooseRuntime(a.Request.Runtime); err != nil {
		return err
	}
	if a.Pull != 0 {
		pull, err := s.github.Pull(ctx, forge.Reference{Repo: s.repo.Repo, Number: a.Pull})
		if err != nil {
			return err
		}
		if !pull.Source.Is(s.repo.Repo) {
			return ignoredf("the pull request comes from a fork")
		}
		a.Branch = pull.Branch
	}
	switch {
	case a.Issue != 0:
		issue := &record.Issue{Repository: s.repo.Qualified(), Number: a.Issue}
		a.Task = taskKey(&record.Run{Runtime: a.Request.Runtime, Task: record.Task{Issue: issue}}, s.repo.Repo)
	case a.Task != "" && !isTaskKey(a.Task):
		return fmt.Errorf("%.60q is not a task's name: copy that from the workflow run that stopped", a.Task)
	}
	return nil
}

func (a *admission) readBook(ctx context.Context, scratch string) error {
	a.book = &ledger{}
	local, err := a.resolve(ctx, a.Request.Target)
	if err != nil {
		return err
	}
	local.github, local.repo = a.site.github, a.site.repo
	byBranch := a.Issue == 0 && (a.Branch != "" || a.Command == CommandCI)
	if a.site = local; a.Task == "" && !byBranch {
		return nil
	}
	if err := a.openRelay(ctx, &a.site, scratch); err != nil {
		return err
	}
	if byBranch {
		if a.Task, err = a.site.findTask(ctx, a.site.repo.Repo, a.Branch); err != nil || a.Task == "" {
			return cmp.Or(err, ignoredf("the branch is not one of gh-factory's"))
		}
	}
	a.book, err = a.site.readLedger(ctx, &record.Publishing{PushRepository: a.site.repo.Qualified(), Task: a.Task})
	return err
}

// tell answers only those who may trigger a run, so that a stranger cannot make the workflow post.
func (a *admission) tell(ctx context.Context, why error) {
	number := cmp.Or(a.Pull, a.Issue)
	if !a.authorized || number == 0 {
		return
	}
	s := a.site
	// A worker's errors can name its machine's paths.
	reason := withoutLocalFlags(a.redactorFor(s).String(why.Error()))
	reason = string(a.withoutPaths([]byte(" "+reason), ""))[1:]
	job := a.options.Job
	if job != nil {
		reason = jobhint.Add(reason)
	}
	text := "**gh-factory did not start.**\n\n" + markdown.Prose(fmt.Sprintf("%.2000s", reason))
	if job != nil {
		text += "\n\n" + s.github.WorkflowRunURL(s.repo.Repo, job.WorkflowRun)
	}
	if err := s.github.Notify(ctx, forge.Reference{Repo: s.repo.Repo, Number: number}, a.Delivery, text); err != nil {
		a.announce(err.Error())
	}
}
