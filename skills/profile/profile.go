// Package profile describes a repository from its files alone: what it is
// written in, what it depends on, and which commands install, build and check it.
package profile

import (
	"cmp"
	"errors"
	"slices"
)

// MaxManifestBytes is the largest manifest or lock file that is read.
const MaxManifestBytes = 32 << 20

// ErrTooLarge is what Source.Read returns for a file past MaxManifestBytes.
var ErrTooLarge = errors.New("it is over the limit of 32 MiB")

// Source is the tree to describe.
type Source struct {
	// Files are the regular tracked files, as slash paths from the root.
	Files []string
	// Links are the tracked symbolic links. None is followed.
	Links []string
	// Read is called at most once for a file, and only for one of Files.
	Read func(path string) ([]byte, error)
}

// Profile is the same for the same tree, whatever the order of its files.
type Profile struct {
	Technologies    []string       `json:"technologies"`
	PackageManagers []string       `json:"package_managers"`
	TestTools       []string       `json:"test_tools"`
	Tools           []Tool         `json:"tools"`
	Manifests       []string       `json:"manifests"`
	VersionFiles    []string       `json:"version_files"`
	Dependencies    []Dependency   `json:"dependencies"`
	InstallInputs   []InstallInput `json:"install_inputs"`
	// Commands are those of all the projects, in the order in which they run.
	Commands Commands  `json:"commands"`
	Projects []Project `json:"projects"`
	// DependencyFingerprint changes only when a technology, a tool or a version does.
	DependencyFingerprint string `json:"dependency_fingerprint"`
	// ManifestFingerprint follows the paths and bytes of the manifests and version files.
	ManifestFingerprint string   `json:"manifest_fingerprint"`
	Warnings            []string `json:"warnings"`
}

// Ecosystem is a kind of package, named after its public registry.
type Ecosystem string

// The ecosystems whose manifests are read. Gradle's packages are Maven's.
const (
	Cargo Ecosystem = "cargo"
	Go    Ecosystem = "go"
	Maven Ecosystem = "maven"
	NPM   Ecosystem = "npm"
	PyPI  Ecosystem = "pypi"
)

// Dependency is a direct dependency, or a rule that redirects one.
type Dependency struct {
	Ecosystem Ecosystem `json:"ecosystem"`
	Name      string    `json:"name"`
	// Package is what gets installed, where an alias or a replacement makes that another.
	Package string `json:"package,omitempty"`
	// Declared is all that the manifest says, and Range only the versions that this allows.
	Declared string `json:"declared"`
	Range    string `json:"range,omitempty"`
	// Resolved is the version that a lock file or an exact pin selects, or empty.
	Resolved string `json:"resolved"`
	Manifest string `json:"manifest"`
	// Own marks one of the repository's own packages, or one that is taken from a path.
	Own bool `json:"own,omitempty"`
	// Redirect marks a rule, such as an override, that installs nothing by itself.
	Redirect bool `json:"redirect,omitempty"`
}

// InstallInput is something other than a dependency that decides what install
// runs or where it fetches from. Only a digest is kept, since settings may hold tokens.
type InstallInput struct {
	// Name is a file, or a file and a part of it.
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Follows is set for what a package manager rewrites whenever a dependency of that ecosystem changes.
	Follows Ecosystem `json:"follows,omitempty"`
}

// Commands are bash scripts, each run from the repository's root with .venv/bin first on PATH.
type Commands struct {
	// Install changes no tracked file.
	Install []string `json:"install"`
	// Update brings lock files and installed packages in line with edited manifests.
	Update []string `json:"update"`
	Build  []string `json:"build"`
	Verify []string `json:"verify"`
}

// Scan describes a tree. A manifest that cannot be read or parsed is a warning.
func Scan(source Source) Profile {
	s := newScanner(source)
	s.scanGo()
	s.scanJavaScript()
	s.scanPython()
	s.scanRust()
	s.scanMaven()
	s.scanGradle()
	s.scanVersionFiles()
	s.scanRemainingManifests()
	s.markOwnPackages()
	s.linkProjects()

	p := s.profile
	for _, names := range []*[]string{&p.Technologies, &p.PackageManagers, &p.TestTools, &p.Manifests, &p.VersionFiles, &p.Warnings} {
		*names = sortedSet(*names)
	}
	p.Dependencies = sortedSetFunc(p.Dependencies, func(a, b Dependency) int {
		return cmp.Or(cmp.Compare(a.Manifest, b.Manifest), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Declared, b.Declared), cmp.Compare(a.Resolved, b.Resolved))
	})
	p.InstallInputs = sortedSetFunc(p.InstallInputs, func(a, b InstallInput) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest, b.Digest))
	})
	p.Tools = sortedSetFunc(p.Tools, func(a, b Tool) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Source, b.Source))
	})
	p.DependencyFingerprint = p.Normalize().Fingerprint()
	p.ManifestFingerprint = s.fingerprint(sortedSet(slices.Concat(p.Manifests, p.VersionFiles)))
	return p
}

func sortedSet(names []string) []string {
	return sortedSetFunc(names, cmp.Compare[string])
}

// sortedSetFunc never returns nil, so that JSON shows an empty list.
func sortedSetFunc[T comparable](items []T, compare func(a, b T) int) []T {
	items = append([]T{}, items...)
	slices.SortFunc(items, compare)
	return slices.Compact(items)
}
