package target

import (
	"context"
	"errors"

	"gh-factory/controller/config"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

// ResolveReplay is Resolve for work on the parent of a past fix, which must not be able to read that fix.
func (m *Machine) ResolveReplay(ctx context.Context, target Target, replay record.Replay) (*Resolved, error) {
	twin := *m
	twin.Config.File = replay.ConfigFile
	t, err := twin.Locate(ctx, target)
	if t.Replay = &replay; err == nil {
		err = t.Configure(ctx, target.ModelProfile)
	}
	return t, err
}

func (t *Resolved) settingsCommit() string {
	if t.Replay != nil {
		return t.Replay.SettingsFrom
	}
	return t.BaseSHA
}

// shutOutLaterWork turns off each setting by which a role could read what came after the base.
func (t *Resolved) shutOutLaterWork() error {
	s := &t.Settings
	if sandbox.Mode(s.Sandbox.Mode) == sandbox.ModeNone {
		return errors.New("sandbox.mode is none, so a role could read the real fix in your clone: remove that setting for an evaluation")
	}
	if s.Sandbox.Network || len(s.Sandbox.Copy)+len(s.MCP.Servers) > 0 {
		t.Warnings = append(t.Warnings, "an evaluation goes without sandbox.network, sandbox.copy and mcp.servers, which could lead to the real fix")
	}
	s.Sandbox.History, s.Sandbox.Network, s.Sandbox.Copy, s.MCP = config.HistoryBase, false, nil, config.MCP{}
	s.Tools.Disabled = append([]string{"web_fetch", "github_api", "install"}, s.Tools.Disabled...)
	return nil
}

// CacheKey names the cache that the base's commands share. A replay has its own, as the repository's holds builds of later commits.
func (t *Resolved) CacheKey() string {
	if t.Replay != nil {
		return t.Clone.GitDir + "\x00" + t.BaseSHA
	}
	return t.Clone.GitDir
}
