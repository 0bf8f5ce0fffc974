package profile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"gh-factory/internal/ecosystem/scan"
)

// Normalized is what a repository is made with, and nothing that tells which
// repository it is: no path, no address, and none of its own packages.
type Normalized struct {
	Technologies    []string `json:"technologies"`
	PackageManagers []string `json:"package_managers"`
	TestTools       []string `json:"test_tools"`
	// Tools are languages and package managers whose version the repository sets.
	Tools        []Component `json:"tools"`
	Dependencies []Component `json:"dependencies"`
}

// Component is a tool or a library. Its version is the resolved one, or else the declared range, or else empty.
type Component struct {
	Ecosystem string `json:"ecosystem,omitempty"`
	Name      string `json:"name"`
	Version   string `json:"version"`
}

// A manifest can hold anything in the place of a name or a version, so only known shapes get through.
var channel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(" + rules().Channels + ")$") })

// Normalize is all that a skill is made from.
func (p Profile) Normalize() Normalized {
	var tools, libraries []Component
	for _, tool := range p.Tools {
		version := scan.NormalRange(tool.Version)
		if channel().MatchString(tool.Version) {
			version = tool.Version
		}
		if version != "" {
			tools = append(tools, Component{Name: tool.Name, Version: version})
		}
	}
	// Of a library's mentions, only the most exact count: a range adds nothing to a resolved version.
	exactness := func(d Dependency) int { return 2*min(len(d.Resolved), 1) + min(len(cmp.Or(d.Resolved, d.Range)), 1) }
	id := func(d Dependency) scan.PackageID {
		return scan.PackageID{Ecosystem: d.Ecosystem, Name: cmp.Or(d.Package, d.Name)}
	}
	public := slices.DeleteFunc(slices.Clone(p.Dependencies), func(d Dependency) bool {
		registry, known := rules().Registries[d.Ecosystem]
		return d.Own || d.Redirect || !known || !registry.Name().MatchString(id(d).Name)
	})
	best := map[scan.PackageID]int{}
	for _, d := range public {
		best[id(d)] = max(best[id(d)], exactness(d))
	}
	for _, d := range public {
		if exactness(d) == best[id(d)] {
			libraries = append(libraries, Component{string(d.Ecosystem), id(d).Name, scan.NormalRange(cmp.Or(d.Resolved, d.Range))})
		}
	}
	order := func(a, b Component) int {
		return cmp.Or(cmp.Compare(a.Ecosystem, b.Ecosystem), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	}
	return Normalized{
		Technologies: scan.SortedSet(p.Technologies), PackageManagers: scan.SortedSet(p.PackageManagers), TestTools: scan.SortedSet(p.TestTools),
		Tools: scan.SortedSetFunc(tools, order), Dependencies: scan.SortedSetFunc(libraries, order),
	}
}

// Fingerprint is the profile's dependency_fingerprint, in hexadecimal.
func (n Normalized) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", n)))
}
