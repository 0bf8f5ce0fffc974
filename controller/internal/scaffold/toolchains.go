package scaffold

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"gh-factory/internal/ecosystem"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/internal/workflow"
	"gh-factory/skills/profile"
)

// SetupSteps are those of the repository's CI that can be copied. One that is left without a version gives way to the packaged step.
func (c Choices) SetupSteps() (steps []scan.SetupStep) {
	for _, step := range c.Profile.SetupSteps {
		setup := ecosystem.All().Profile.CI.Setups[workflow.ActionOf(step.Uses)]
		versioned := slices.ContainsFunc(slices.Collect(maps.Keys(step.With)), func(name string) bool { return strings.Contains(name, "version") || name == setup.VersionInput })
		if !versioned && (setup.NeedsVersion || strings.HasSuffix(step.Uses, "@master")) || c.tooOld(step, setup) {
			continue
		}
		// Other jobs would trust what it saved.
		if setup.CacheInput != "" {
			step.With = maps.Clone(step.With)
			step.With[setup.CacheInput] = "false"
		}
		steps = append(steps, step)
	}
	return steps
}

// tooOld goes by the version that a step names, or by the manifests if it names a file. A major version alone stands for its newest release.
func (c Choices) tooOld(step scan.SetupStep, setup scan.Setup) bool {
	if setup.Oldest.Version == "" {
		return false
	}
	if step.With[setup.VersionInput+"-file"] != "" && !c.AtLeast(setup.Oldest.Name, setup.Oldest.Version) {
		return true
	}
	version, oldest := "v"+strings.Trim(step.With[setup.VersionInput], "^~>=.x"), "v"+setup.Oldest.Version
	return semver.IsValid(version) && version != semver.Major(oldest) && semver.Compare(version, oldest) < 0
}

func (c Choices) copies(tool string) bool {
	return slices.ContainsFunc(c.SetupSteps(), func(step scan.SetupStep) bool { return step.Tool == tool })
}

// Needs reports whether the repository uses a technology whose tool no step of its CI sets up.
func (c Choices) Needs(technology, tool string) bool { return c.Has(technology) && !c.copies(tool) }

// Unprovided picks the package managers that the repository uses, and that neither a copied step nor the run itself installs at a pinned version.
func (c Choices) Unprovided(managers ...string) string {
	return strings.Join(slices.DeleteFunc(managers, func(name string) bool {
		return !c.Has(name) || c.copies(name) || slices.ContainsFunc(c.Profile.Provisions, func(p profile.Provision) bool {
			return p.Early && p.Program == "" && strings.Contains(p.Script, name+" --version")
		})
	}), " ")
}

// AtLeast reports whether the manifests ask for this version of a tool, or a later one.
func (c Choices) AtLeast(tool, version string) bool {
	return slices.ContainsFunc(c.Profile.Tools, func(t profile.Tool) bool { return t.Name == tool && semver.Compare("v"+t.Version, "v"+version) >= 0 })
}

// Missing names what the checks need, and the workflow does not set up.
func (c Choices) Missing() (missing []string) {
	for technology, tool := range ecosystem.All().Workflow.MissingToolchains {
		if c.Needs(technology, tool) {
			missing = append(missing, tool)
		}
	}
	for _, command := range c.Profile.Commands.Verify {
		for _, program := range ecosystem.All().Workflow.MissingPrograms {
			if strings.Contains(command, program) && !slices.ContainsFunc(c.Profile.Provisions, func(p profile.Provision) bool { return p.Program == program }) &&
				!slices.ContainsFunc(c.SetupSteps(), func(step scan.SetupStep) bool { return strings.Contains(step.Uses+step.With["tool"], program) }) {
				missing = append(missing, program)
			}
		}
	}
	for _, step := range c.Profile.NotRun {
		if step.Reason == scan.InstallsOnMachine {
			missing = append(missing, step.Command)
		}
	}
	return scan.SortedSet(missing)
}
