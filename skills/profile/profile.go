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
	// Read is called at most once for a file, and only for one of Files.
	Read func(path string) ([]byte, error)
}

// Profile is the same for the same tree, whatever the order of its files.
type Profile struct {
	Technologies    []string       `json:"technologies"`
	PackageManagers []string       `json:"package_managers"`
	TestTools       []string       `json:"test_tools"`
	Manifests       []string       `json:"manifests"`
	Dependencies    []Dependency   `json:"dependencies"`
	InstallInputs   []InstallInput `json:"install_inputs"`
	Commands        Commands       `json:"commands"`
	Warnings        []string       `json:"warnings"`
}

// Dependency is a direct dependency, or a rule that redirects one.
type Dependency struct {
	Name     string `json:"name"`
	Declared string `json:"declared"`
	Manifest string `json:"manifest"`
}

// InstallInput is something other than a dependency that decides what install
// runs or where it fetches from. Only a digest is kept, since settings may hold tokens.
type InstallInput struct {
	// Name is a file, or a file and a part of it.
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Derived marks what a package manager rewrites whenever a dependency changes.
	Derived bool `json:"derived,omitempty"`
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
	s.scanRemainingManifests()

	p := s.profile
	for _, names := range []*[]string{&p.Technologies, &p.PackageManagers, &p.TestTools, &p.Manifests, &p.Warnings} {
		*names = sortedSet(*names)
	}
	p.Dependencies = sortedSetFunc(p.Dependencies, func(a, b Dependency) int {
		return cmp.Or(cmp.Compare(a.Manifest, b.Manifest), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Declared, b.Declared))
	})
	p.InstallInputs = sortedSetFunc(p.InstallInputs, func(a, b InstallInput) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest, b.Digest))
	})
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
