package scaffold

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/skills/profile"
)

// SetupSteps are those of the repository's CI that can be copied. One that is left without a version gives way to the packaged step.
func (c Choices) SetupSteps() (steps []scan.SetupStep) {
	for _, step := range c.Profile.SetupSteps {
		versioned := slices.ContainsFunc(slices.Collect(maps.Keys(step.With)), func(name string) bool { return strings.Contains(name, "version") || name == "toolchain" })
		if !versioned && (slices.Contains([]string{"go toolchain", "node", "python", "java"}, step.Tool) || strings.HasSuffix(step.Uses, "@master")) {
			continue
		}
		// The checks' flags need a Go that is not too old.
		if version := "v" + strings.Trim(step.With["go-version"], "^~>=.x"); semver.IsValid(version) && version != "v1" && semver.Compare(version, "v1.18") < 0 ||
			step.With["go-version-file"] != "" && !c.AtLeast("go", "1.18") {
			continue
		}
		// These cache unless they are told not to, and other jobs would trust what they saved.
		if step.With = maps.Clone(step.With); step.Tool == "go toolchain" || strings.HasPrefix(strings.ToLower(step.Uses), "actions-rust-lang/") {
			step.With["cache"] = "false"
		} else if step.Tool == "uv" {
			step.With["enable-cache"] = "false"
		}
		steps = append(steps, step)
	}
	return steps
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

// AtLeast reports whether the manifests ask for this version of a tool, or a later one. A Go that is too old for the checks' flags would not do.
func (c Choices) AtLeast(tool, version string) bool {
	return slices.ContainsFunc(c.Profile.Tools, func(t profile.Tool) bool { return t.Name == tool && semver.Compare("v"+t.Version, "v"+version) >= 0 })
}

// Missing names what the checks need, and the workflow does not set up.
func (c Choices) Missing() (missing []string) {
	for technology, tool := range map[string]string{"Ruby": "ruby", "PHP": "php", ".NET": "dotnet", "Shell": "bats"} {
		if c.Needs(technology, tool) {
			missing = append(missing, tool)
		}
	}
	for _, command := range c.Profile.Commands.Verify {
		for _, program := range []string{"golangci-lint", "staticcheck", "nextest", "typos", "actionlint"} {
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
