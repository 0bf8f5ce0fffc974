package profile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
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

// Component is a tool or a library. Its version is the resolved one, or else as declared.
type Component struct {
	Ecosystem string `json:"ecosystem,omitempty"`
	Name      string `json:"name"`
	Version   string `json:"version"`
}

// Normalize is all that a skill is made from.
func (p Profile) Normalize() Normalized {
	n := Normalized{Technologies: p.Technologies, PackageManagers: p.PackageManagers, TestTools: p.TestTools, Tools: []Component{}}
	for _, dependency := range p.Dependencies {
		n.Dependencies = append(n.Dependencies, Component{Name: dependency.Name, Version: dependency.Declared})
	}
	n.Dependencies = sortedSetFunc(n.Dependencies, func(a, b Component) int {
		return cmp.Or(cmp.Compare(a.Ecosystem, b.Ecosystem), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	return n
}

// Fingerprint is the profile's dependency_fingerprint, in hexadecimal.
func (n Normalized) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", n)))
}
