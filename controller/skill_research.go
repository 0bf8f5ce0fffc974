package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/toolbox"
	"gh-factory/skills"
	"gh-factory/skills/profile"
)

var errResearch = errors.New("the research failed")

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
