package controller

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// connect makes repo the site's repository on GitHub.
func (c *Controller) connect(ctx context.Context, s *site, repo forge.Repo) (err error) {
	if s.github == nil {
		const beforeSettings = time.Minute
		if s.github, err = forge.Connect(c.options.Environ, repo.Host, cmp.Or(time.Duration(s.settings.Timeouts.GitHub), beforeSettings)); err != nil {
			return err
		}
		s.github.Waiting = c.announce
	}
	if !s.repo.Is(repo) {
		s.repo, err = s.github.Repository(ctx, repo)
	}
	return err
}

// connectByRemote connects to the repository that gh would choose for the clone, unless the site has one.
func (c *Controller) connectByRemote(ctx context.Context, s *site) error {
	if s.repo.Name != "" {
		return nil
	}
	repos, err := forge.ReposOf(ctx, c.options.Environ, s.clone)
	if err != nil {
		return err
	}
	return c.connect(ctx, s, repos[0])
}

// copilotEnviron has Copilot sign in where the repository is, if that is on ghe.com and the user names no other host.
func (c *Controller) copilotEnviron(ctx context.Context, run *record.Run) []string {
	const variable = "COPILOT_GH_HOST"
	if c.getenv(variable) != "" || run.OwnProvider {
		return c.options.Environ
	}
	return append(slices.Clone(c.options.Environ), variable+"="+forge.TenantOf(ctx, c.options.Environ, cmp.Or(run.Repository, ".")))
}

// resolveReference finds the site for an issue or a pull request. One that names its repository is worked
// on there: in the current clone if that is a clone of it, else in the cache's. Only target.Repo overrides that.
func (c *Controller) resolveReference(ctx context.Context, target Target, text string) (site, forge.Reference, error) {
	ref, err := forge.ParseReference(c.options.Environ, text)
	if err != nil {
		return site{}, ref, asSetupError(err)
	}
	named := ref.Repo.Name != ""
	if named && target.Repo == "" && !c.isCloneOf(ctx, ".", ref.Repo) {
		target.Repo = ref.Repo.Qualified()
	}
	s, err := c.resolve(ctx, target)
	if err != nil {
		return s, ref, err
	}
	if named && c.isCloneOf(ctx, s.clone.Root, ref.Repo) {
		err = c.connect(ctx, &s, ref.Repo)
		named = false // It may have been renamed.
	} else {
		err = c.connectByRemote(ctx, &s)
	}
	if !named {
		ref.Repo = s.repo.Repo
	}
	if err == nil && ref.Repo.Host != s.repo.Host {
		err = setupErrorf("%s is on %s, and the repository on %s: leave out --repo", text, ref.Repo.Host, s.repo.Host)
	}
	return s, ref, asSetupError(err)
}

func (c *Controller) isCloneOf(ctx context.Context, dir string, repo forge.Repo) bool {
	clone, err := workspace.OpenClone(ctx, dir, c.options.Environ)
	if err != nil {
		return false
	}
	repos, _ := forge.ReposOf(ctx, c.options.Environ, clone) // It fails when there are none.
	return slices.ContainsFunc(repos, repo.Is)
}

func (c *Controller) openRelay(ctx context.Context, s *site, id string) error {
	return c.openRelayIn(ctx, s, c.workDir(id))
}

func (c *Controller) openRelayIn(ctx context.Context, s *site, dir string) (err error) {
	if s.relay, err = workspace.OpenRelay(ctx, s.clone, filepath.Join(dir, "relay"), c.options.Environ); err == nil {
		s.clone = s.relay.Clone
	}
	return err
}
