package controller

import (
	"context"
	"errors"
	"slices"

	"gh-factory/controller/record"
)

// Publish makes a pull request of a run's reviewed change, and returns as Run does. base is the
// branch to merge into: when empty, the one that the run began on, or the default one. It can be repeated.
func (c *Controller) Publish(ctx context.Context, ref, base string) (*record.Run, error) {
	defer c.useCaches()()
	run, lease, err := c.leaseRun(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer lease.Release()
	if run.Parent != "" {
		return nil, setupErrorf("run %s is one task of a project: publish the project, %s", run.ID, run.Parent)
	}
	if err := checkPublishable(run); errors.As(err, new(*SetupError)) {
		return nil, err
	}
	s, err := c.siteOf(ctx, run)
	if err != nil {
		return nil, err
	}
	if run.Publishing == nil {
		if err := c.beginPublishing(ctx, &s, run, base); err != nil {
			again := []string{"publish", run.ID}
			if base != "" {
				again = append(again, "--base", base)
			}
			return nil, setupErrorf("%w\nThe patch is safe, and goes on with: %s", err, c.commandLine(again))
		}
	} else if base != "" && base != run.Publishing.BaseBranch {
		return nil, setupErrorf("run %s publishes to %s: leave out --base", run.ID, run.Publishing.BaseBranch)
	}
	run.Stage, run.Hold = record.Publish, nil
	// The description has to show what people did with the findings.
	touched := slices.ContainsFunc(run.Findings, func(f record.Finding) bool { return f.LastByPerson() != nil })
	if pull := run.PullRequest; pull != nil && pull.Tree == run.Tree && len(run.Publishing.Feedback) == 0 && !touched {
		if run.Stage = record.CI; !run.Settings.CI.Enabled && run.State == record.Done {
			return run, c.removeWorkDir(run.ID)
		}
	}
	crew, dismiss := c.crew()
	defer dismiss()
	return c.drive(ctx, run, lease, s, crew)
}

func (c *Controller) beginPublishing(ctx context.Context, s *site, run *record.Run, base string) error {
	if base == "" && run.Base != "HEAD" {
		base = run.Base
	}
	// The key is this machine's, and the need for it may be news.
	run.Settings.PullRequest.SignCommits = run.Settings.PullRequest.SignCommits || s.settings.PullRequest.SignCommits
	if issue := run.Task.Issue; issue != nil {
		if repo := referenceOf(issue).Repo; c.isCloneOf(ctx, s.clone.Root, repo) {
			if err := c.connect(ctx, s, repo); err != nil {
				return err
			}
		}
	}
	return (&preflight{Controller: c, site: s, run: run, base: base}).check(ctx)
}
