package polish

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

// provideSkill takes the whole repository's skill if there is one, and else that of the touched projects.
// It pays for research only when they have none, and no other run is making one.
func (p *Polisher) provideSkill(ctx context.Context, cache skills.Shelf, whole, stack profile.Normalized) (skills.Skill, error) {
	rehearsal := p.Log.Run.Runtime == record.RuntimeFake
	entry := cache.Slot(whole, rehearsal)
	if _, err := entry.Load(Sources(p.Target)); !errors.Is(err, fs.ErrNotExist) ||
		whole.Fingerprint() != stack.Fingerprint() && p.fetchSharedSkill(ctx, entry, whole) {
		stack = whole
	}
	entry = cache.Slot(stack, rehearsal)
	unlock, err := entry.Lock(ctx)
	if err != nil {
		return skills.Skill{}, err
	}
	defer unlock()
	skill, err := entry.Load(Sources(p.Target))
	if errors.Is(err, fs.ErrNotExist) && p.fetchSharedSkill(ctx, entry, stack) {
		skill, err = entry.Load(Sources(p.Target))
	}
	if errors.Is(err, fs.ErrNotExist) {
		if skill, err = p.ResearchSkill(ctx, entry, stack); err == nil && p.Stores {
			p.shareSkill(ctx, skill)
		}
	} else if err != nil {
		err = fmt.Errorf("%w\nMake a new one with: %s", err, p.refreshCommand())
	}
	return skill, err
}

func (p *Polisher) refreshCommand() string {
	return p.Target.Command("skill", "refresh", "--runtime", string(p.Log.Run.Runtime))
}

// ResearchSkill fills the entry, whose lock is held, and leaves it alone on any failure. The model is told nothing but the Study.
func (p *Polisher) ResearchSkill(ctx context.Context, entry skills.Slot, stack profile.Normalized) (skills.Skill, error) {
	sources, model := Sources(p.Target), p.Log.Run.Settings.Models.Researcher
	if len(sources.Official)+len(sources.Practice) == 0 {
		return skills.Skill{}, errors.New("research has no source: set polish.official_documentation_origins")
	}
	if !p.Target.Settings.Tools.Allows("web_fetch") {
		return skills.Skill{}, errors.New("research needs web_fetch, which the lists under tools leave out")
	}
	web := &toolbox.Web{Allow: sources.Allow}
	made := func(guidance []skills.Advice) skills.Skill {
		return skills.Skill{
			Format: skills.Format, DependencyFingerprint: stack.Fingerprint(), CreatedAt: time.Now().UTC().Truncate(time.Second),
			Model: model.Model, Guidance: guidance, Fetched: web.Fetched(),
		}
	}
	study := &role.Study{Profile: stack, Sources: sources, Validate: func(guidance []skills.Advice) error { return made(guidance).Validate(stack, sources) }}
	err := p.RunRole(ctx, role.SkillResearcher, model, func() (role.Brief, error) { return role.Brief{Study: study}, nil }, web.Tool())
	if err != nil {
		return skills.Skill{}, fmt.Errorf("%w: %w", errResearch, err)
	}
	said := role.Latest[role.Guidance](p.Log.Run)
	if len(said.Guidance) == 0 {
		return skills.Skill{}, errors.New("the research gave no guidance: " + said.Unavailable)
	}
	encoded, err := p.Log.Encode(made(said.Guidance))
	if err != nil {
		return skills.Skill{}, err
	}
	// Redaction could have altered it.
	skill, err := skills.Decode(encoded, stack, sources)
	if err != nil {
		return skill, err
	}
	return skill, entry.Store(encoded)
}
