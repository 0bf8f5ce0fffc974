package polish

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/skills"
	"gh-factory/skills/profile"
)

// Sharing is for a runner, which keeps nothing, so that there a skill lives at a ref. Any job's code can write Actions'
// cache, but only a token that may push can write a ref, and no job that runs code has one in its sandbox.
type Sharing struct{ Fetches, Stores bool }

// skillRef is where a skill is shared.
func (p *Polisher) skillRef(fingerprint string) string {
	return "refs/factory-skills/" + string(p.Log.Run.Runtime) + "/" + fingerprint
}

// sharedSkill returns the ref's commit and file, which are empty when there is none.
func (p *Polisher) sharedSkill(ctx context.Context, fingerprint string) (t *target.Resolved, commit string, encoded []byte, err error) {
	t = new(*p.Target)
	if err = t.ConnectByRemote(ctx); err == nil && t.Staging == nil {
		err = t.OpenStaging(ctx, t.WorkDir(p.Log.Run.ID))
	}
	if err == nil {
		commit, err = t.GitHub.Fetch(ctx, t.Staging, t.Repo.Repo, p.skillRef(fingerprint))
	}
	if err == nil && commit != "" {
		encoded, err = t.Clone.ReadFile(ctx, commit, skillFile, skills.MaxBytes)
	}
	return t, commit, encoded, err
}

// fetchSharedSkill reports whether it filled the entry. A job has no refresh, so a skill that is no longer valid is replaced.
func (p *Polisher) fetchSharedSkill(ctx context.Context, entry skills.Slot, stack profile.Normalized) bool {
	if !p.Fetches {
		return false
	}
	_, commit, encoded, err := p.sharedSkill(ctx, stack.Fingerprint())
	if err == nil && commit != "" {
		if _, err = skills.Decode(encoded, stack, Sources(p.Target)); err == nil {
			err = entry.Store(encoded)
		}
	}
	if err != nil {
		p.Log.Warn("the stored skill could not be used: " + err.Error())
	}
	return err == nil && commit != ""
}

func (p *Polisher) shareSkill(ctx context.Context, skill skills.Skill) {
	t, parent, old, err := p.sharedSkill(ctx, skill.DependencyFingerprint)
	encoded, encodeErr := p.Log.Encode(skill)
	if err = errors.Join(err, encodeErr); err == nil && string(old) != string(encoded) {
		var commit string
		if commit, err = t.Staging.CommitFile(ctx, parent, skillFile, encoded, "Store a repository skill"); err == nil {
			err = t.GitHub.Push(ctx, t.Staging, t.Repo.Repo, commit, p.skillRef(skill.DependencyFingerprint))
		}
	}
	if err != nil && !errors.Is(err, workspace.ErrBehind) {
		p.Log.Warn("the skill was not stored, so the next run pays for it again: " + err.Error())
	}
}

// ShareBuiltSkill stores what the build job researched, once it is valid for a profile that this job works out itself.
func (p *Polisher) ShareBuiltSkill(ctx context.Context) {
	encoded, err := os.ReadFile(filepath.Join(p.Log.Run.Dir, skillFile))
	pass := p.Log.Run.Polish
	if errors.Is(err, fs.ErrNotExist) || pass == nil || len(p.Log.Run.Finished(role.SkillResearcher)) == 0 {
		return
	}
	passed := &p.Log.Run.Attempts[pass.Green-1]
	var found target.Survey
	if err = errors.Join(err, p.Workspaces.Restore(ctx, passed)); err == nil {
		found, err = p.Workspaces.Current.Survey(ctx, passed.Tree)
	}
	var touched profile.Normalized
	if err == nil {
		touched, err = target.SurveyTouched(ctx, p.Workspaces.Current.Workspace, passed.Tree, found.Profile, passed.Files)
	}
	var skill skills.Skill
	if err == nil {
		skill, err = skills.Decode(encoded, touched, Sources(p.Target))
	}
	if err != nil {
		p.Log.Warn("the build job's skill was not stored: " + err.Error())
		return
	}
	p.shareSkill(ctx, skill)
}
