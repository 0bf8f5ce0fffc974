package controller

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/toolbox"
)

// Target selects a repository, a commit and a table of models. Its zero value
// is the current folder's HEAD, with the default models. Repo is a path, or names a repository on GitHub.
type Target struct{ Repo, Base, ModelProfile string }

// site is a Target, resolved.
type site struct {
	clone    *workspace.Clone
	baseSHA  string
	settings config.Loaded
	helpers  []toolbox.Helper
	// mirrorOf is HOST/OWNER/REPO when the clone is one of the cache's.
	mirrorOf string
	// warnings are for the run that begins here.
	warnings []string

	// github is nil, and repo empty, until GitHub is needed.
	github *forge.Client
	repo   forge.Repository
	// relay is nil unless the run publishes.
	relay *workspace.Relay
}

func (c *Controller) resolve(ctx context.Context, target Target) (site, error) {
	s, err := c.locate(ctx, target)
	if err == nil {
		err = c.configure(ctx, &s, target.ModelProfile)
	}
	return s, err
}

func (c *Controller) locate(ctx context.Context, target Target) (s site, err error) {
	dir := cmp.Or(target.Repo, ".")
	if namesRemote(dir) {
		if dir, err = c.mirror(ctx, &s, target); err != nil {
			return site{}, asSetupError(err)
		}
	}
	if s.clone, err = workspace.OpenClone(ctx, dir, c.options.Environ); err != nil {
		return site{}, asSetupError(err)
	}
	if s.baseSHA, err = s.clone.Resolve(ctx, cmp.Or(target.Base, "HEAD")); err != nil {
		return site{}, asSetupError(err)
	}
	return s, nil
}

// namesRemote lets a folder win over a repository of the same name.
func namesRemote(repo string) bool {
	_, err := os.Stat(repo)
	return err != nil && strings.Contains(repo, "/") && !strings.ContainsAny(repo[:1], "/.~")
}

func (c *Controller) mirror(ctx context.Context, s *site, target Target) (dir string, err error) {
	repo, err := forge.ParseRepo(c.options.Environ, target.Repo)
	if err != nil {
		return "", setupErrorf("%s is not a folder, and %w", target.Repo, err)
	}
	if err := c.configure(ctx, s, target.ModelProfile); err != nil {
		return "", err
	}
	if err := c.connect(ctx, s, repo); err != nil {
		return "", err
	}
	s.mirrorOf = s.repo.Qualified()
	dir = filepath.Join(c.cachesDir(), "clones", strings.ToLower(s.mirrorOf))
	c.announce("updating the clone of " + s.repo.String())
	return dir, s.github.Mirror(ctx, s.repo, dir)
}

func cloneOf(run *record.Run) Target {
	target := Target{Repo: run.Repository, ModelProfile: run.ModelProfile}
	if _, err := os.Stat(run.Repository); err != nil && run.MirrorOf != "" {
		target.Repo = run.MirrorOf
	}
	return target
}

// siteOf finds a recorded run's site again.
func (c *Controller) siteOf(ctx context.Context, run *record.Run) (site, error) {
	target := cloneOf(run)
	if run.Publishing == nil {
		target.Base = run.BaseSHA // That of a run that publishes may be only in the relay.
		return c.resolve(ctx, target)
	}
	s, err := c.resolve(ctx, target)
	if err == nil {
		err = c.rejoin(ctx, &s, run)
	}
	if err != nil {
		return s, setupErrorf("%w\nThe run is as it was, and goes on with: %s", err, c.resumeCommand(run))
	}
	return s, nil
}

// rejoin fetches what a publishing run stands on.
func (c *Controller) rejoin(ctx context.Context, s *site, run *record.Run) error {
	p := run.Publishing
	if err := c.connect(ctx, s, forge.RepoNamed(p.Repository)); err != nil {
		return err
	}
	if err := c.openRelay(ctx, s, run.ID); err != nil {
		return err
	}
	for _, needed := range []struct{ repo, commit string }{{p.Repository, run.BaseSHA}, {p.PushRepository, p.Head}} {
		if needed.commit != "" && !s.relay.Has(ctx, needed.commit) {
			if _, err := s.github.Fetch(ctx, s.relay, forge.RepoNamed(needed.repo), needed.commit); err != nil {
				return err
			}
		}
	}
	s.baseSHA = run.BaseSHA
	if err := c.configure(ctx, s, run.ModelProfile); err != nil || run.PullRequest != nil || c.phase() == PhaseBuild || c.phase() == PhasePublish {
		return err
	}
	return (&preflight{Controller: c, site: s, run: run}).checkStillWanted(ctx)
}
