package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/workspace"
)

// Target selects a repository, a commit and a table of models. Its zero value
// is the current folder's HEAD, with the default models.
type Target struct{ Repo, Base, ModelProfile string }

// site is a Target, resolved.
type site struct {
	clone    *workspace.Clone
	baseSHA  string
	settings config.Loaded
}

// Settings returns the effective configuration. Outside a repository, unless
// the target names one, it leaves that layer out and warns.
func (c *Controller) Settings(ctx context.Context, target Target) (config.Loaded, error) {
	s, absent := c.locate(ctx, target)
	if absent != nil && (target.Repo != "" || target.Base != "") {
		return config.Loaded{}, absent
	}
	err := c.configure(ctx, &s, target.ModelProfile)
	if absent != nil {
		s.settings.Warnings = append(s.settings.Warnings, "no repository's settings were read: "+absent.Error())
	}
	return s.settings, err
}

func (c *Controller) resolve(ctx context.Context, target Target) (site, error) {
	s, err := c.locate(ctx, target)
	if err == nil {
		err = c.configure(ctx, &s, target.ModelProfile)
	}
	return s, err
}

func (c *Controller) locate(ctx context.Context, target Target) (site, error) {
	clone, err := workspace.OpenClone(ctx, cmp.Or(target.Repo, "."), c.options.Environ)
	if err != nil {
		return site{}, asSetupError(err)
	}
	sha, err := clone.Resolve(ctx, cmp.Or(target.Base, "HEAD"))
	if err != nil {
		return site{}, asSetupError(err)
	}
	return site{clone: clone, baseSHA: sha}, nil
}

// configure reads the repository's layer from the base commit, never from a tree that a model changed.
func (c *Controller) configure(ctx context.Context, s *site, modelProfile string) (err error) {
	sources := config.Sources{ModelProfile: modelProfile, UserFile: config.UserFile(c.options.Environ), File: c.options.ConfigFile}
	if s.clone != nil {
		sources.Repository, err = s.clone.ReadFile(ctx, s.baseSHA, config.RepositoryFile, config.MaxBytes)
		if errors.Is(err, workspace.ErrTooLarge) {
			err = fmt.Errorf("%s is over the limit of 1 MiB: shorten it", config.RepositoryFile)
		}
	}
	if err == nil {
		s.settings, err = config.Load(sources)
	}
	return asSetupError(err)
}
