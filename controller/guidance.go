package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/toolbox"
	"gh-factory/skills"
	"gh-factory/skills/profile"
)

// skillFile is the run's copy of the skill that it used.
const skillFile = "skill.json"

var errResearch = errors.New("the research failed")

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

// provideSkill pays for research only when the fingerprint has no skill, and no other run is making one.
func (d *driver) provideSkill(ctx context.Context, shelf skills.Shelf, p profile.Normalized) (skills.Skill, error) {
	slot := shelf.Slot(p, d.run.Runtime == record.RuntimeFake)
	unlock, err := slot.Lock(ctx)
	if err != nil {
		return skills.Skill{}, err
	}
	defer unlock()
	skill, err := slot.Load(d.site.sources())
	if errors.Is(err, fs.ErrNotExist) && d.fetchSharedSkill(ctx, slot, p) {
		skill, err = slot.Load(d.site.sources())
	}
	if errors.Is(err, fs.ErrNotExist) {
		if skill, err = d.researchSkill(ctx, slot, p); err == nil && d.controller.phase() == PhaseAll {
			d.shareSkill(ctx, skill)
		}
	} else if err != nil {
		err = fmt.Errorf("%w\nMake a new one with: %s", err, d.refreshCommand())
	}
	return skill, err
}

func (d *driver) refreshCommand() string {
	return d.controller.commandLine([]string{"skill", "refresh", "--runtime", string(d.run.Runtime)})
}

// researchSkill fills the slot, whose lock is held, and leaves it alone on any failure. The model is told nothing but the Study.
func (d *driver) researchSkill(ctx context.Context, slot skills.Slot, p profile.Normalized) (skills.Skill, error) {
	sources, model := d.site.sources(), d.run.Settings.Models.Researcher
	if len(sources.Official)+len(sources.Practice) == 0 {
		return skills.Skill{}, errors.New("research has no source: set polish.official_documentation_origins")
	}
	if !d.site.settings.Tools.Allows("web_fetch") {
		return skills.Skill{}, errors.New("research needs web_fetch, which the lists under tools leave out")
	}
	web := &toolbox.Web{Allow: sources.Allow}
	made := func(guidance []skills.Advice) skills.Skill {
		return skills.Skill{
			Format: skills.Format, DependencyFingerprint: p.Fingerprint(), CreatedAt: time.Now().UTC().Truncate(time.Second),
			Model: model.Model, Guidance: guidance, Fetched: web.Fetched(),
		}
	}
	study := &role.Study{Profile: p, Sources: sources, Validate: func(guidance []skills.Advice) error { return made(guidance).Validate(p, sources) }}
	said, err := consultWith[role.Guidance](ctx, d, model, func() (role.Brief, error) { return role.Brief{Study: study}, nil }, web.Tool())
	if err != nil {
		return skills.Skill{}, fmt.Errorf("%w: %w", errResearch, err)
	}
	if len(said.Guidance) == 0 {
		return skills.Skill{}, errors.New("the research gave no guidance: " + said.Unavailable)
	}
	encoded, err := d.encode(made(said.Guidance))
	if err != nil {
		return skills.Skill{}, err
	}
	// Redaction could have altered it.
	skill, err := skills.Decode(encoded, p, sources)
	if err != nil {
		return skill, err
	}
	return skill, slot.Store(encoded)
}
