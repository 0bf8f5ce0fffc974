package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/record"
	"gh-factory/skills"
)

// skillFile is the run's copy of the skill that it used.
const skillFile = "skill.json"

// gatherGuidance returns the prose for polishing a green change, which is empty when there is nothing to go by.
func (d *driver) gatherGuidance(ctx context.Context, passed *record.Attempt) (string, error) {
	if err := d.restore(ctx, passed); err != nil {
		return "", err
	}
	found, err := d.place.survey(ctx, passed.Tree)
	if err != nil {
		return "", err
	}
	for _, warning := range found.profile.Warnings {
		if !slices.Contains(d.place.base.profile.Warnings, warning) {
			return "", errors.New("the change's profile cannot be relied on: " + warning)
		}
	}
	shelf, err := d.controller.shelfOf(ctx, d.site)
	if err != nil {
		return "", err
	}
	overlay, err := d.controller.readOverlay(shelf)
	if err != nil {
		return "", err
	}
	var parts []string
	if normalized := found.profile.Normalize(); !overlay.Replaces && len(normalized.Technologies) > 0 {
		skill, err := d.provideSkill(ctx, shelf, normalized)
		if err == nil {
			err = d.writeJSON(skillFile, skill)
		}
		if err != nil {
			return "", err
		}
		d.run.Polish.DependencyFingerprint, parts = skill.DependencyFingerprint, append(parts, "Researched for this repository's versions:\n"+skill.Prose())
	}
	if overlay.Rules != "" {
		parts = append(parts, "House rules:\n"+overlay.Rules)
	}
	return strings.Join(parts, "\n"), nil
}

// shelfOf knows a repository by its first commit and by its name on GitHub, so that every clone finds the same shelf.
func (c *Controller) shelfOf(ctx context.Context, s site) (skills.Shelf, error) {
	root, err := s.clone.FirstCommit(ctx, s.baseSHA)
	var names []string
	if root != "" {
		names = append(names, "commit-"+root)
	}
	if repos, _ := forge.ReposOf(ctx, c.options.Environ, s.clone); len(repos) > 0 { // It fails when there are none.
		names = append(names, strings.NewReplacer("/", "+", ":", "+").Replace(strings.ToLower(repos[0].Qualified())))
	} else if root == "" {
		names = append(names, "folder-"+digestOf([]byte(s.clone.GitDir))[len("sha256:"):][:16])
	}
	return skills.FindShelf(filepath.Join(c.dataDir, "skills"), names...), err
}

func (c *Controller) overlayPath(shelf skills.Shelf) (path string, named bool) {
	if job := c.options.Job; job != nil && job.Overlay != "" {
		return job.Overlay, true
	}
	return shelf.OverlayPath(), false
}

func (c *Controller) readOverlay(shelf skills.Shelf) (skills.Overlay, error) {
	path, named := c.overlayPath(shelf)
	overlay, err := skills.ReadOverlay(path)
	if errors.Is(err, fs.ErrNotExist) && !named {
		return overlay, nil
	} else if err != nil {
		return overlay, fmt.Errorf("the overlay: %w", err)
	}
	return overlay, nil
}

// sources are the operator's, and so come from the machine at hand.
func (s site) sources() skills.Sources {
	return skills.Sources{Official: s.settings.Polish.OfficialDocumentationOrigins, Practice: s.settings.Polish.PracticeReferenceURLs}
}
