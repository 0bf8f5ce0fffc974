package controller

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/skills"
	"gh-factory/skills/profile"
)

// A runner keeps nothing, so in Actions a skill lives at a ref. Any job's code can write Actions'
// cache, but only a token that may push can write a ref, and no job that runs code has one in its sandbox.
func (d *driver) skillRef(fingerprint string) string {
	return "refs/factory-skills/" + string(d.run.Runtime) + "/" + fingerprint
}

// sharedSkill returns the ref's commit and file, which are empty when there is none.
func (d *driver) sharedSkill(ctx context.Context, fingerprint string) (s site, commit string, encoded []byte, err error) {
	s = d.site
	if err = d.controller.connectByRemote(ctx, &s); err == nil && s.relay == nil {
		err = d.controller.openRelay(ctx, &s, d.run.ID)
	}
	if err == nil {
		commit, err = s.github.Fetch(ctx, s.relay, s.repo.Repo, d.skillRef(fingerprint))
	}
	if err == nil && commit != "" {
		encoded, err = s.clone.ReadFile(ctx, commit, skillFile, skills.MaxBytes)
	}
	return s, commit, encoded, err
}

// fetchSharedSkill reports whether it filled the slot. A job has no refresh, so a skill that is no longer valid is replaced.
func (d *driver) fetchSharedSkill(ctx context.Context, slot skills.Slot, p profile.Normalized) bool {
	if d.controller.options.Job == nil {
		return false
	}
	_, commit, encoded, err := d.sharedSkill(ctx, p.Fingerprint())
	if err == nil && commit != "" {
		if _, err = skills.Decode(encoded, p, d.site.sources()); err == nil {
			err = slot.Store(encoded)
		}
	}
	if err != nil {
		d.warn("the stored skill could not be used: " + err.Error())
	}
	return err == nil && commit != ""
}

func (d *driver) shareSkill(ctx context.Context, skill skills.Skill) {
	if d.controller.options.Job == nil {
		return
	}
	s, parent, old, err := d.sharedSkill(ctx, skill.DependencyFingerprint)
	encoded, encodeErr := d.encode(skill)
	if err = errors.Join(err, encodeErr); err == nil && string(old) != string(encoded) {
		var commit string
		if commit, err = s.relay.CommitFile(ctx, parent, skillFile, encoded, "Store a repository skill"); err == nil {
			err = s.github.Push(ctx, s.relay, s.repo.Repo, commit, d.skillRef(skill.DependencyFingerprint))
		}
	}
	if err != nil && !errors.Is(err, workspace.ErrBehind) {
		d.warn("the skill was not stored, so the next run pays for it again: " + err.Error())
	}
}

// shareBuiltSkill stores what the build job researched, once it is valid for a profile that this job works out itself.
func (d *driver) shareBuiltSkill(ctx context.Context) {
	encoded, err := os.ReadFile(filepath.Join(d.run.Dir, skillFile))
	pass := d.run.Polish
	if errors.Is(err, fs.ErrNotExist) || pass == nil || len(d.run.Finished(role.SkillResearcher)) == 0 {
		return
	}
	passed := &d.run.Attempts[pass.Green-1]
	var found survey
	if err = errors.Join(err, d.restore(ctx, passed)); err == nil {
		found, err = d.place.survey(ctx, passed.Tree)
	}
	var skill skills.Skill
	if err == nil {
		skill, err = skills.Decode(encoded, found.profile.Normalize(), d.site.sources())
	}
	if err != nil {
		d.warn("the build job's skill was not stored: " + err.Error())
		return
	}
	d.shareSkill(ctx, skill)
}
