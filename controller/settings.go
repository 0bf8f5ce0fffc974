package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"golang.org/x/sync/errgroup"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/skills/profile"
)

// Settings returns the effective configuration. Outside a repository, unless
// the target names one, it leaves that layer out and warns.
func (c *Controller) Settings(ctx context.Context, where Target) (config.Loaded, error) {
	t, absent := c.machine.Locate(ctx, where)
	if absent != nil && (where.Repo != "" || where.Base != "") {
		return config.Loaded{}, absent
	}
	if err := t.Configure(ctx, where.ModelProfile); err != nil {
		return config.Loaded{}, err
	}
	if absent != nil {
		t.Settings.Warnings = append(t.Settings.Warnings, "no repository's settings were read: "+absent.Error())
	} else if err := detectCommands(ctx, t); err != nil {
		return config.Loaded{}, stop.Setup(err)
	}
	return target.Redacted(t.Redactor(), t.Settings) // A command or an address may hold a credential.
}

// detectCommands fills in the command lists that a run would detect.
func detectCommands(ctx context.Context, t *target.Resolved) error {
	base, err := t.SurveyBase(ctx)
	if err != nil {
		return err
	}
	commands := target.CommandsInForce(t.Settings.Repository.Commands, base.Profile.Commands)
	t.Settings.Repository.Commands = commands
	lists := map[string][]string{"install": commands.Install, "update": commands.Update, "build": commands.Build, "verify": commands.Verify}
	for i, setting := range t.Settings.Settings {
		if list, ok := lists[strings.TrimPrefix(setting.Key, "repository.commands.")]; ok {
			t.Settings.Settings[i].Value, _ = json.Marshal(append([]string{}, list...)) // A list of text always encodes.
		}
	}
	return nil
}

// Profile describes the target's commit, with secrets redacted. It runs nothing of the repository's.
func (c *Controller) Profile(ctx context.Context, where Target) (profile.Profile, error) {
	// Only the operator's settings name secrets, so the repository's are not read, and cannot be in the way.
	operator := c.machine.Unresolved()
	var settings errgroup.Group
	settings.Go(func() error { return operator.Configure(ctx, "") })
	var base target.Survey
	t, err := c.machine.Locate(ctx, where)
	if err == nil {
		base, err = t.SurveyBase(ctx)
		err = stop.Setup(err)
	}
	if err := cmp.Or(err, settings.Wait()); err != nil {
		return profile.Profile{}, err
	}
	operator.GitHub = t.GitHub
	return target.Redacted(operator.Redactor(), base.Profile)
}
