package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/workspace"
)

// Settings returns the effective configuration. Outside a repository, unless
// the target names one, it leaves that layer out and warns.
func (c *Controller) Settings(ctx context.Context, target Target) (config.Loaded, error) {
	s, absent := c.locate(ctx, target)
	if absent != nil && (target.Repo != "" || target.Base != "") {
		return config.Loaded{}, absent
	}
	if err := c.configure(ctx, &s, target.ModelProfile); err != nil {
		return config.Loaded{}, err
	}
	if absent != nil {
		s.settings.Warnings = append(s.settings.Warnings, "no repository's settings were read: "+absent.Error())
	} else if err := detectCommands(ctx, &s); err != nil {
		return config.Loaded{}, asSetupError(err)
	}
	return redacted(c.redactorFor(s), s.settings) // A command or an address may hold a credential.
}

// surveyBase checks nothing out.
func surveyBase(ctx context.Context, s site) (survey, error) {
	return surveyTree(ctx, s.clone.List, s.baseSHA)
}

// detectCommands fills in the command lists that a run would detect.
func detectCommands(ctx context.Context, s *site) error {
	base, err := surveyBase(ctx, *s)
	if err != nil {
		return err
	}
	commands := commandsInForce(s.settings.Repository.Commands, base.profile.Commands)
	s.settings.Repository.Commands = commands
	lists := map[string][]string{"install": commands.Install, "update": commands.Update, "build": commands.Build, "verify": commands.Verify}
	for i, setting := range s.settings.Settings {
		if list, ok := lists[strings.TrimPrefix(setting.Key, "repository.commands.")]; ok {
			if s.settings.Settings[i].Value, err = json.Marshal(append([]string{}, list...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// configure reads the repository's layer from the base commit, never from a tree that a model changed.
func (c *Controller) configure(ctx context.Context, s *site, modelProfile string) (err error) {
	sources := config.Sources{ModelProfile: modelProfile, UserFile: config.UserFile(c.options.Environ), File: c.options.ConfigFile}
	job := c.options.Job
	if job != nil {
		// A runner's home is no user's.
		sources.UserFile, sources.Inline, sources.RepositoryName = "", job.Settings, job.Config
	}
	if name := c.repositoryConfig(); s.clone != nil {
		sources.Repository, err = s.clone.ReadFile(ctx, s.baseSHA, name, config.MaxBytes)
		if errors.Is(err, workspace.ErrTooLarge) {
			err = fmt.Errorf("%s is over the limit of 1 MiB: shorten it", name)
		} else if err == nil && sources.Repository == nil && name != config.RepositoryFile {
			err = fmt.Errorf("the config input names %s, which commit %.7s does not have: commit it, or correct the input", name, s.baseSHA)
		}
	}
	if err == nil {
		s.settings, err = config.Load(sources)
	}
	if err == nil && s.settings.Tools.Allows("codeact") {
		s.helpers, err = readHelpers(sources.UserFile)
	}
	if err == nil && job != nil {
		err = requireBubblewrap(&s.settings.Sandbox)
	}
	if err == nil && s.github != nil {
		s.github.Patience = time.Duration(s.settings.Timeouts.GitHub)
	}
	return asSetupError(err)
}
