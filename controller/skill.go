package controller

import (
	"context"
	"path/filepath"

	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/polish"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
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

type foundSkill struct {
	target  *target.Resolved
	cache   skills.Shelf
	entry   skills.Slot
	profile profile.Normalized
}

func (c *Controller) findSkill(ctx context.Context, request SkillRequest) (found foundSkill, err error) {
	if request.Runtime != "" {
		if request.Runtime, err = runtimes.Choose(c.machine, request.Runtime); err != nil {
			return found, err
		}
	}
	if found.target, err = c.machine.Resolve(ctx, request.Target); err != nil {
		return found, err
	}
	base, err := found.target.SurveyBase(ctx)
	if err == nil {
		found.cache, err = polish.SkillCache(ctx, found.target)
	}
	if err == nil {
		err = found.cache.Create()
	}
	found.profile = base.Profile.Normalize()
	found.entry = found.cache.Slot(found.profile, request.Runtime == record.RuntimeFake)
	return found, stop.Setup(err)
}

// Skill validates the skill and the overlay. It makes their folder, and nothing in it.
func (c *Controller) Skill(ctx context.Context, request SkillRequest) (SkillState, error) {
	found, err := c.findSkill(ctx, request)
	if err != nil {
		return SkillState{}, err
	}
	return found.state(), nil
}

func (f foundSkill) state() SkillState {
	stateOf := func(path string, err error) FileState {
		state := FileState{Path: path, Exists: exists(path)}
		if state.Exists && err != nil {
			state.Problem = err.Error()
		}
		return state
	}
	skill, skillErr := f.entry.Load(polish.Sources(f.target))
	_, overlayErr := skills.ReadOverlay(f.cache.OverlayPath())
	return SkillState{
		Dir: f.cache.Dir, DependencyFingerprint: f.profile.Fingerprint(), Guidance: skill.Guidance,
		Skill: stateOf(f.entry.Path, skillErr), Overlay: stateOf(f.cache.OverlayPath(), overlayErr),
	}
}

// RefreshSkill researches the skill again, within the configured budget. On a failure the old one stays.
func (c *Controller) RefreshSkill(ctx context.Context, request SkillRequest) (_ SkillState, err error) {
	defer c.machine.UseCaches()()
	if request.Runtime, err = runtimes.Choose(c.machine, request.Runtime); err != nil {
		return SkillState{}, err
	}
	found, err := c.findSkill(ctx, request)
	if err != nil {
		return SkillState{}, err
	}
	if len(found.profile.Technologies) == 0 {
		return SkillState{}, stop.Setupf("the repository has no technology that gh-factory knows, so there is nothing to research: write house rules in %s", found.cache.OverlayPath())
	}
	run := engine.NewRun(Request{Target: request.Target, Runtime: request.Runtime, Script: request.Script}, found.target)
	run.Route, run.Stage = pipeline.Standalone, record.Polish
	err = c.engine.Standalone(ctx, found.target, run, record.NewStore(filepath.Join(c.machine.CachesDir(), "skill")), "", func(s *engine.Session) engine.Stages {
		return engine.Stages{run.Stage: stage.Summarized(func(ctx context.Context) (string, error) {
			unlock, err := found.entry.Lock(ctx)
			if err == nil {
				defer unlock()
				_, err = s.Polisher.ResearchSkill(ctx, found.entry, found.profile)
			}
			return "done", err
		})}
	})
	state := found.state()
	state.Usage = &run.Usage
	return state, err
}
