package controller

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
	"gh-factory/skills"
	"gh-factory/skills/profile"
)

// SkillRequest names a skill: the one for a commit's dependencies.
type SkillRequest struct {
	Target
	// Runtime and Script are as in Request. Only RefreshSkill takes an empty Runtime for the default one; the others take it for a real one.
	Runtime record.Runtime
	Script  string
}

// SkillState is how a repository's skill and overlay stand.
type SkillState struct {
	Dir                   string    `json:"dir"`
	DependencyFingerprint string    `json:"dependency_fingerprint"`
	Skill                 FileState `json:"skill"`
	Overlay               FileState `json:"overlay"`
	// Guidance is nil unless the skill is valid.
	Guidance []skills.Advice `json:"guidance"`
	// Usage is that of a refresh.
	Usage *agent.Usage `json:"usage,omitempty"`
}

// FileState has no Problem for a file that is valid, or absent.
type FileState struct {
	Path    string `json:"path"`
	Exists  bool   `json:"exists"`
	Problem string `json:"problem"`
}

type skillSite struct {
	site
	shelf   skills.Shelf
	slot    skills.Slot
	profile profile.Normalized
}

func (c *Controller) findSkill(ctx context.Context, request SkillRequest) (found skillSite, err error) {
	if request.Runtime != "" {
		if request.Runtime, err = c.chooseRuntime(request.Runtime); err != nil {
			return found, err
		}
	}
	if found.site, err = c.resolve(ctx, request.Target); err != nil {
		return found, err
	}
	base, err := surveyBase(ctx, found.site)
	if err == nil {
		found.shelf, err = c.shelfOf(ctx, found.site)
	}
	if err == nil {
		err = found.shelf.Create()
	}
	found.profile = base.profile.Normalize()
	found.slot = found.shelf.Slot(found.profile, request.Runtime == record.RuntimeFake)
	return found, asSetupError(err)
}

// Skill validates the skill and the overlay. It makes their folder, and nothing in it.
func (c *Controller) Skill(ctx context.Context, request SkillRequest) (SkillState, error) {
	found, err := c.findSkill(ctx, request)
	if err != nil {
		return SkillState{}, err
	}
	return found.state(), nil
}

func (s skillSite) state() SkillState {
	stateOf := func(path string, err error) FileState {
		_, absent := os.Lstat(path)
		state := FileState{Path: path, Exists: !errors.Is(absent, fs.ErrNotExist)}
		if state.Exists && err != nil {
			state.Problem = err.Error()
		}
		return state
	}
	skill, skillErr := s.slot.Load(s.sources())
	_, overlayErr := skills.ReadOverlay(s.shelf.OverlayPath())
	return SkillState{
		Dir: s.shelf.Dir, DependencyFingerprint: s.profile.Fingerprint(), Guidance: skill.Guidance,
		Skill: stateOf(s.slot.Path, skillErr), Overlay: stateOf(s.shelf.OverlayPath(), overlayErr),
	}
}

// RefreshSkill researches the skill again, within the configured budget. On a failure the old one stays.
func (c *Controller) RefreshSkill(ctx context.Context, request SkillRequest) (_ SkillState, err error) {
	defer c.useCaches()()
	if request.Runtime, err = c.chooseRuntime(request.Runtime); err != nil {
		return SkillState{}, err
	}
	found, err := c.findSkill(ctx, request)
	if err != nil {
		return SkillState{}, err
	}
	if len(found.profile.Technologies) == 0 {
		return SkillState{}, setupErrorf("the repository has no technology that gh-factory knows, so there is nothing to research: write house rules in %s", found.shelf.OverlayPath())
	}
	run := Request{Target: request.Target, Runtime: request.Runtime, Script: request.Script}.newRun(found.site)
	run.State, run.Stage = record.Polish, record.Polish
	err = c.converseAside(ctx, run, found.site, record.NewStore(filepath.Join(c.cachesDir(), "skill")), func(ctx context.Context, d *driver) error {
		unlock, err := found.slot.Lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		_, err = d.researchSkill(ctx, found.slot, found.profile)
		return err
	})
	state := found.state()
	state.Usage = &run.Usage
	return state, err
}
