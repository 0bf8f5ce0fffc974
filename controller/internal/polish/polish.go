// Package polish finds the guidance by which a green change is simplified, and researches it once for a repository's versions.
package polish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/conversation"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
	"gh-factory/skills"
)

// Polisher finds the guidance for one run's polish.
type Polisher struct {
	Target     *target.Resolved
	Log        *runlog.Log
	Workspaces *checks.Workspaces
	// RunRole holds a conversation with a brief and tools of the caller's.
	RunRole func(ctx context.Context, name string, model config.Model, brief func() (role.Brief, error), tools ...agent.Tool) error
	Sharing
}

var errResearch = errors.New("the research failed")

// Guide stores what the polisher is to go by, or signals that there is nothing.
func (p *Polisher) Guide(ctx context.Context, run *record.Run, passed *record.Attempt) (o pipeline.Outcome, _ error) {
	guidance, err := p.gatherGuidance(ctx, passed)
	switch {
	case errors.Is(err, errResearch):
		// This is the reason if a cap stopped it.
		return pipeline.Outcome{Summary: "the research used half of the remaining budget. To give it a whole one: " + p.refreshCommand()}, err
	case err != nil:
		return o, err
	case guidance == "" && run.Replay != nil:
		return pipeline.Outcome{Signal: pipeline.Unpolished, Summary: "an evaluation uses no researched skill, and there is no overlay"}, nil
	case guidance == "":
		return pipeline.Outcome{Signal: pipeline.Unpolished, Summary: "no known technology, and no overlay"}, nil
	}
	return o, p.Log.WriteText(conversation.GuidanceFile, guidance)
}

// skillFile is the run's copy of the skill that it used.
const skillFile = "skill.json"

// gatherGuidance returns the prose for polishing a green change, which is empty when there is nothing to go by.
func (p *Polisher) gatherGuidance(ctx context.Context, passed *record.Attempt) (string, error) {
	if err := p.Workspaces.Restore(ctx, passed); err != nil {
		return "", err
	}
	found, err := p.Workspaces.Current.Survey(ctx, passed.Tree)
	if err != nil {
		return "", err
	}
	for _, warning := range found.Profile.Warnings {
		if !slices.Contains(p.Workspaces.Current.Base.Profile.Warnings, warning) {
			return "", errors.New("the change's profile cannot be relied on: " + warning)
		}
	}
	cache, err := SkillCache(ctx, p.Target)
	if err != nil {
		return "", err
	}
	overlay, err := readOverlay(p.Target.Overlay, cache)
	if err != nil {
		return "", err
	}
	var parts []string
	touched, err := target.SurveyTouched(ctx, p.Workspaces.Current.Workspace, passed.Tree, found.Profile, passed.Files)
	if err != nil {
		return "", err
	}
	// A skill is researched from today's code and today's web.
	if !overlay.Replaces && len(touched.Technologies) > 0 && p.Log.Run.Replay == nil {
		skill, err := p.provideSkill(ctx, cache, found.Profile.Normalize(), touched)
		if err == nil {
			err = p.Log.WriteJSON(skillFile, skill)
		}
		if err != nil {
			return "", err
		}
		p.Log.Run.Polish.DependencyFingerprint, parts = skill.DependencyFingerprint, append(parts, "Researched for this repository's versions:\n"+skill.About(touched).Prose())
	}
	if overlay.Rules != "" {
		parts = append(parts, "House rules:\n"+overlay.Rules)
	}
	return strings.Join(parts, "\n"), nil
}

// SkillCache knows a repository by its first commit and by its name on GitHub, so that every clone finds the same skills.
func SkillCache(ctx context.Context, t *target.Resolved) (skills.Shelf, error) {
	root, err := t.Clone.FirstCommit(ctx, t.BaseSHA)
	var names []string
	if root != "" {
		names = append(names, "commit-"+root)
	}
	if repos, _ := forge.ReposOf(ctx, t.Environ, t.Clone); len(repos) > 0 { // It fails when there are none.
		names = append(names, strings.NewReplacer("/", "+", ":", "+").Replace(strings.ToLower(repos[0].Qualified())))
	} else if root == "" {
		names = append(names, "folder-"+patches.Digest([]byte(t.Clone.GitDir))[len("sha256:"):][:16])
	}
	return skills.FindShelf(filepath.Join(t.DataDir, "skills"), names...), err
}

// readOverlay takes the file that the operator named, or else the repository's, which need not be there.
func readOverlay(named string, cache skills.Shelf) (skills.Overlay, error) {
	overlay, err := skills.ReadOverlay(cmp.Or(named, cache.OverlayPath()))
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return overlay, fmt.Errorf("the overlay: %w", err)
	}
	return overlay, nil
}

// Sources are the operator's, and so come from the machine at hand.
func Sources(t *target.Resolved) skills.Sources {
	return skills.Sources{Official: t.Settings.Polish.OfficialDocumentationOrigins, Practice: t.Settings.Polish.PracticeReferenceURLs}
}
