// Package skills holds the guidance for the polish pass: a skill that is researched
// once for each set of dependencies, and a team's overlay. Both are only prose.
package skills

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-factory/skills/profile"
)

// Format is the version of the skills that this build writes.
const Format = 1

// The limits of a skill. All of it goes into three prompts.
const (
	MaxBytes       = 256 << 10
	maxAdvice      = 40
	maxAdviceBytes = 1500
)

// Skill describes how to write for a set of dependencies. It knows nothing of any task.
type Skill struct {
	Format                int       `json:"format"`
	DependencyFingerprint string    `json:"dependency_fingerprint"`
	CreatedAt             time.Time `json:"created_at"`
	Model                 string    `json:"model"`
	Guidance              []Advice  `json:"guidance"`
	// Fetched is the controller's own record: each address that gave a page, and where its redirects ended.
	Fetched map[string]string `json:"fetched"`
}

// Advice is one point of a skill.
type Advice struct {
	Target  string   `json:"target" jsonschema:"A technology, tool or dependency, named as in the profile"`
	Version string   `json:"version,omitempty" jsonschema:"The profile's version of it, when the advice depends on that"`
	Advice  string   `json:"advice" jsonschema:"What to write, and what it replaces"`
	Sources []string `json:"sources" jsonschema:"Addresses that you fetched, and that say so"`
}

// Validate checks a skill against the profile and the source lists as they are now.
func (s Skill) Validate(p profile.Normalized, sources Sources) error {
	switch {
	case s.Format != Format:
		return fmt.Errorf("it has format %d, and this gh-factory reads %d", s.Format, Format)
	case s.DependencyFingerprint != p.Fingerprint():
		return errors.New("it was made for other dependencies")
	case len(s.Guidance) == 0 || len(s.Guidance) > maxAdvice:
		return fmt.Errorf("guidance needs 1 to %d entries, and has %d", maxAdvice, len(s.Guidance))
	}
	var problems []error
	for i, advice := range s.Guidance {
		if err := s.check(advice, p, sources); err != nil {
			problems = append(problems, fmt.Errorf("guidance[%d]: %w", i, err))
		}
	}
	return errors.Join(problems...)
}

func (s Skill) check(advice Advice, p profile.Normalized, sources Sources) error {
	isTarget := func(name string) bool { return strings.EqualFold(name, advice.Target) }
	components := slices.DeleteFunc(slices.Concat(p.Tools, p.Dependencies), func(c profile.Component) bool { return !isTarget(c.Name) })
	switch {
	case len(components) == 0 && !slices.ContainsFunc(slices.Concat(p.Technologies, p.PackageManagers, p.TestTools), isTarget):
		return fmt.Errorf("the target %.80q is not in the profile", advice.Target)
	case advice.Version != "" && !slices.ContainsFunc(components, func(c profile.Component) bool { return c.Version == advice.Version }):
		return fmt.Errorf("the profile does not have %.80s at the version %.40q", advice.Target, advice.Version)
	case strings.TrimSpace(advice.Advice) == "" || len(advice.Advice) > maxAdviceBytes:
		return fmt.Errorf("advice needs 1 to %d bytes", maxAdviceBytes)
	case len(advice.Sources) == 0:
		return errors.New("it cites no source")
	}
	official := false
	for _, source := range advice.Sources {
		address, _, _ := strings.Cut(source, "#")
		final, fetched := s.Fetched[address]
		switch {
		case sources.kindOf(address) == unlisted || fetched && sources.kindOf(final) == unlisted:
			return fmt.Errorf("%.200s is not among the listed sources", source)
		case !fetched:
			return fmt.Errorf("%.200s was not fetched", source)
		}
		official = official || sources.kindOf(final) == officialSource
	}
	if advice.Version != "" && !official {
		return errors.New("advice about a version needs a page of official documentation")
	}
	return nil
}

// About leaves out the advice on what a part of the repository does not use, unless that is all of it.
func (s Skill) About(p profile.Normalized) Skill {
	names := slices.Concat(p.Technologies, p.PackageManagers, p.TestTools)
	for _, component := range slices.Concat(p.Tools, p.Dependencies) {
		names = append(names, component.Name)
	}
	if kept := slices.DeleteFunc(slices.Clone(s.Guidance), func(advice Advice) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, advice.Target) })
	}); len(kept) > 0 {
		s.Guidance = kept
	}
	return s
}

// Prose is the skill as a role reads it.
func (s Skill) Prose() string {
	var text strings.Builder
	for _, advice := range s.Guidance {
		fmt.Fprintf(&text, "- %s: %s\n", strings.TrimSpace(advice.Target+" "+advice.Version), strings.TrimSpace(advice.Advice))
	}
	return text.String()
}
