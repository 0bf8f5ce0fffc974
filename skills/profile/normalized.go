package profile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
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

// A manifest can hold anything in the place of a name or a version, so only these shapes get through.
var (
	registryName = lazy.Regexp(`^(npm (@[\w.-]+/)?\w[\w.-]*|(pypi|cargo) \w[\w-]*|maven \w[\w.-]*:\w[\w.-]*|go [a-z\d-]+(\.[a-z\d-]+)+(/[\w.~-]+)*)$`)
	versionRange = lazy.Regexp(`^([ |,^~<>=!()\[\]-]*(v?\d{1,14}([.!+-][\w.*+-]{0,48}|[a-z]{1,2}\d+)?|[*xX])[)\]]?)+,?[)\[]?$`)
	channel      = lazy.Regexp(`^((stable|beta|nightly)(-[\d-]+)?|lts/(\*|[a-z]+)|pypy[\d.-]+)$`)
	operatorGap  = lazy.Regexp(`\s*([,|])\s*|([<>=!~^])\s+`)
)

// normalRange spells a range without optional spaces. It is empty for anything that is no range.
func normalRange(text string) string {
	if text == "" {
		return ""
	}
	text = operatorGap().ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1$2")
	if text == "*" || !versionRange().MatchString(text) {
		return ""
	}
	return text
}

// Normalize is all that a skill is made from.
func (p Profile) Normalize() Normalized {
	var tools, libraries []Component
	for _, tool := range p.Tools {
		version := normalRange(tool.Version)
		if channel().MatchString(tool.Version) {
			version = tool.Version
		}
		if version != "" {
			tools = append(tools, Component{Name: tool.Name, Version: version})
		}
	}
	// Of a library's mentions, only the most exact count: a range adds nothing to a resolved version.
	exactness := func(d Dependency) int { return 2*min(len(d.Resolved), 1) + min(len(cmp.Or(d.Resolved, d.Range)), 1) }
	id := func(d Dependency) packageID { return packageID{d.Ecosystem, cmp.Or(d.Package, d.Name)} }
	public := slices.DeleteFunc(slices.Clone(p.Dependencies), func(d Dependency) bool {
		return d.Own || d.Redirect || !registryName().MatchString(string(d.Ecosystem)+" "+id(d).name)
	})
	best := map[packageID]int{}
	for _, d := range public {
		best[id(d)] = max(best[id(d)], exactness(d))
	}
	for _, d := range public {
		if exactness(d) == best[id(d)] {
			libraries = append(libraries, Component{string(d.Ecosystem), id(d).name, normalRange(cmp.Or(d.Resolved, d.Range))})
		}
	}
	order := func(a, b Component) int {
		return cmp.Or(cmp.Compare(a.Ecosystem, b.Ecosystem), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	}
	return Normalized{
		Technologies: sortedSet(p.Technologies), PackageManagers: sortedSet(p.PackageManagers), TestTools: sortedSet(p.TestTools),
		Tools: sortedSetFunc(tools, order), Dependencies: sortedSetFunc(libraries, order),
	}
}

// Fingerprint is the profile's dependency_fingerprint, in hexadecimal.
func (n Normalized) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", n)))
}
