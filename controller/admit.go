package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/record"
)

// admission decides what one event comes to.
type admission struct {
	*Controller
	Trigger
	site site
	// authorized is set once the actor is known to be allowed.
	authorized bool
	book       *ledger
}

// Admit starts or continues the run that an event asks for, and returns as Run does. In the
// admit phase that run is left waiting for the build job. An event that starts nothing gives an IgnoredError.
func (c *Controller) Admit(ctx context.Context, trigger Trigger) (*record.Run, error) {
	a := &admission{Controller: c, Trigger: trigger}
	scratch := fmt.Sprint(jobHolder, c.options.Job.WorkflowRun)
	defer c.removeIfUnbegun(scratch)
	c.delivery = trigger.Delivery
	run, err := a.admit(ctx, scratch)
	if taken, ok := errors.AsType[takenError](err); ok {
		run, c.uploaded, err = nil, nil, declinedf("%s", taken)
	} else if errors.Is(err, ErrNothingToRevise) {
		err = declinedf("%s", err)
	}
	ignored, isIgnored := errors.AsType[*IgnoredError](err)
	if run == nil && err != nil && (!isIgnored || ignored.tell) {
		a.tell(ctx, err)
	}
	return run, err
}

func (a *admission) admit(ctx context.Context, scratch string) (*record.Run, error) {
	s := &a.site
	repo, err := forge.ParseRepo(a.options.Environ, a.Repository)
	if err == nil {
		err = a.connect(ctx, s, repo)
	}
	// Those two are judged by the ledger.
	if err == nil && a.Command != CommandCI && a.Command != CommandContinue {
		err = a.authorize(ctx)
	}
	if err == nil {
		err = a.findTask(ctx)
	}
	if err == nil {
		err = a.readBook(ctx, scratch)
	}
	if err != nil {
		return nil, asSetupError(err)
	}
	if slices.Contains(a.book.Deliveries, a.Delivery) {
		return nil, ignoredf("this event was delivered before")
	}
	if a.Command == CommandCancel {
		return nil, a.cancel(ctx)
	}
	if err := a.checkFree(ctx, s, a.book, scratch); err != nil {
		return nil, asSetupError(err)
	}
	return a.act(ctx)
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

// findTask leaves Task empty for a new task that has only a title.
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
	case a.Branch != "" || a.Command == CommandCI:
		if a.Task = taskOfBranch(a.Branch); a.Task == "" {
			return ignoredf("the branch is not one of gh-factory's")
		}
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
	if a.site = local; a.Task == "" {
		return nil
	}
	if err := a.openRelay(ctx, &a.site, scratch); err != nil {
		return err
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
	text := fmt.Sprintf("**gh-factory did not start.**\n\n%s\n\n%s",
		markdown.Prose(fmt.Sprintf("%.2000s", a.redactorFor(s).String(why.Error()))), s.github.WorkflowRunURL(s.repo.Repo, a.options.Job.WorkflowRun))
	if err := s.github.Notify(ctx, forge.Reference{Repo: s.repo.Repo, Number: number}, a.Delivery, text); err != nil {
		a.announce(err.Error())
	}
}
