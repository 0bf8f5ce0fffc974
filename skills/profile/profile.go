// Package profile describes a repository from its files alone: what it is
// written in, what it depends on, and which commands install, build and check it.
package profile

import (
	"errors"
	"slices"

	"gh-factory/internal/ecosystem"
	"gh-factory/internal/ecosystem/detect"
	"gh-factory/internal/ecosystem/scan"
)

// MaxManifestBytes is the largest manifest or lock file that is read.
const MaxManifestBytes = 32 << 20

// ErrTooLarge is what Source.Read returns for a file past MaxManifestBytes.
var ErrTooLarge = errors.New("it is over the limit of 32 MiB")

// Profile is the same for the same tree, whatever the order of its files.
type Profile scan.Profile

type (
	// Source is the tree to describe.
	Source = scan.Source
	// Ecosystem is a kind of package, named after its public registry.
	Ecosystem = scan.Ecosystem
	// Dependency is a direct dependency, or a rule that redirects one.
	Dependency = scan.Dependency
	// InstallInput is something other than a dependency that decides what install runs or where it fetches from.
	InstallInput = scan.InstallInput
	// Commands are bash scripts, each run from the repository's root.
	Commands = scan.Commands
	// Project is a folder that one ecosystem's tools install, build or check.
	Project = scan.Project
	// Origin says where a detected command comes from.
	Origin = scan.Origin
	// NotRun is what else CI does.
	NotRun = scan.NotRun
	// Provision fetches a tool that the commands need.
	Provision = scan.Provision
	// Tool is a version that the repository sets for a language or a package manager.
	Tool = scan.Tool
)

// The ecosystems whose manifests are read. Gradle's packages are Maven's.
const (
	Cargo Ecosystem = "cargo"
	Go    Ecosystem = "go"
	Maven Ecosystem = "maven"
	NPM   Ecosystem = "npm"
	PyPI  Ecosystem = "pypi"
)

func rules() *scan.Rules { return &ecosystem.All().Profile }

// Scan describes a tree. A manifest that cannot be read or parsed is a warning.
func Scan(source Source) Profile {
	p := Profile(scan.Run(source, rules()))
	p.DependencyFingerprint = p.Normalize().Fingerprint()
	return p
}

// OriginOf is the zero Origin for a command that was not detected.
func (p Profile) OriginOf(command string) Origin {
	if i := slices.IndexFunc(p.Origins, func(o Origin) bool { return o.Command == command }); i >= 0 {
		return p.Origins[i]
	}
	return Origin{}
}

// Parts splits a command such as "lint && test", if each part is a check that needs no other.
func Parts(command string) []string { return detect.Parts(command, rules()) }

// IsManifest tells whether a change to a file means that install has to run
// again: a manifest, a lock file or a package manager's settings.
func IsManifest(file string) bool { return rules().IsManifest(file) }

// ManifestsOf gives the paths of the manifests beside a lock file that it
// follows, whether or not they exist. It is nil for any other file.
func ManifestsOf(lockPath string) []string { return rules().ManifestsOf(lockPath) }
