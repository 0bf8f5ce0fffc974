package controller

import (
	"cmp"
	"context"
	"strconv"
	"time"
	"unicode/utf8"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/record"
)

// Dispatched is a workflow run that was started.
type Dispatched struct {
	URL string `json:"url"`
	// Conclusion is GitHub's, and empty unless the run was followed to its end.
	Conclusion string `json:"conclusion"`
}

// Dispatch is work for the repository's own workflow: an issue, a task, or the name of a task whose run is waiting.
type Dispatch struct {
	Issue   string
	Task    record.Task
	Waiting string
	// Repo is as in Target, and Workflow the file's name when it is not factory.yml.
	Repo, Workflow string
	// Follow waits for the workflow run to end.
	Follow bool
}

// Dispatch hands work to GitHub Actions. It needs no clone when the repository is named.
func (c *Controller) Dispatch(ctx context.Context, work Dispatch) (Dispatched, error) {
	var s site
	inputs, repo, err := c.dispatchInputs(work)
	if err == nil {
		err = c.connectWithoutClone(ctx, &s, repo, work.Repo)
	}
	if err != nil {
		return Dispatched{}, asSetupError(err)
	}
	run, err := s.github.Dispatch(ctx, s.repo, cmp.Or(work.Workflow, forge.WorkflowFile), inputs)
	if err != nil || !work.Follow {
		return Dispatched{URL: run.URL}, asSetupError(err)
	}
	return c.follow(ctx, s, run)
}

// follow waits for a workflow run to end.
func (c *Controller) follow(ctx context.Context, s site, run forge.WorkflowRun) (_ Dispatched, err error) {
	if run.ID == 0 {
		c.announce("this GitHub does not say which run it started, so it cannot be followed")
		return Dispatched{URL: run.URL}, nil
	}
	c.announce("following " + run.URL)
	// GitHub stops a workflow run long before this.
	ctx, cancel := context.WithTimeout(ctx, 24*time.Hour)
	defer cancel()
	for err == nil && run.Conclusion == "" {
		select {
		case <-ctx.Done():
			return Dispatched{URL: run.URL}, ctx.Err()
		case <-time.After(min(5*time.Second, time.Duration(s.settings.CI.PollInterval))):
		}
		run, err = s.github.WorkflowRun(ctx, s.repo.Repo, run.ID)
	}
	return Dispatched{run.URL, run.Conclusion}, err
}

// dispatchInputs also returns the repository that the issue names, if it names one.
func (c *Controller) dispatchInputs(work Dispatch) (map[string]string, forge.Repo, error) {
	const maxCharacters = 65000 // GitHub takes 65,535 for all inputs, with their names.
	if work.Waiting != "" {
		return map[string]string{"task": work.Waiting}, forge.Repo{}, nil
	}
	if work.Issue != "" {
		ref, err := forge.ParseReference(c.options.Environ, work.Issue)
		if err == nil && ref.Repo.Name != "" && work.Repo != "" {
			err = setupErrorf("a workflow works on its own repository's issues: leave out --repo")
		}
		return map[string]string{"issue": strconv.Itoa(ref.Number)}, ref.Repo, err
	}
	task, err := tidyTask(work.Task)
	if err == nil && utf8.RuneCountInString(task.Title+task.Description) > maxCharacters {
		err = setupErrorf("the task is over the %d characters that a workflow takes: make it an issue", maxCharacters)
	}
	return map[string]string{"title": task.Title, "description": task.Description}, forge.Repo{}, err
}

func (c *Controller) connectWithoutClone(ctx context.Context, s *site, repo forge.Repo, target string) (err error) {
	if repo.Name == "" && !namesRemote(cmp.Or(target, ".")) {
		if *s, err = c.resolve(ctx, Target{Repo: target}); err != nil {
			return err
		}
		return c.connectByRemote(ctx, s)
	}
	if repo.Name == "" {
		repo, err = forge.ParseRepo(c.options.Environ, target)
	}
	if err := cmp.Or(err, c.configure(ctx, s, "")); err != nil {
		return err
	}
	return c.connect(ctx, s, repo)
}
