package profile

import (
	"slices"

	"gh-factory/internal/ecosystem/scan"
)

// InstallChanges names the dependencies that were added, removed or changed,
// then whatever else changes what install runs or where it fetches from, such as
// ".npmrc" or "package.json (scripts.postinstall)". A lock file is named only
// when no changed dependency of its ecosystem accounts for it. The result is nil when nothing changed.
func InstallChanges(before, after Profile) []string {
	var dependencies, others []string
	changed := map[Ecosystem]bool{}
	for _, dependency := range inOnlyOne(before.declarations(), after.declarations()) {
		dependencies, changed[dependency.Ecosystem] = append(dependencies, dependency.Name), true
	}
	for _, input := range inOnlyOne(before.InstallInputs, after.InstallInputs) {
		if input.Follows == "" || !changed[input.Follows] {
			others = append(others, input.Name)
		}
	}
	return slices.Concat(scan.SortedSet(dependencies), scan.SortedSet(others))
}

// declarations leaves out what a lock file says, or an edit to one would account for itself.
// It also leaves out those of manifests that are watched whole.
func (p Profile) declarations() []Dependency {
	var declared []Dependency
	for _, d := range p.Dependencies {
		if !rules().Registries[d.Ecosystem].WatchedWhole {
			declared = append(declared, Dependency{Ecosystem: d.Ecosystem, Name: d.Name, Declared: d.Declared, Manifest: d.Manifest})
		}
	}
	return declared
}

func inOnlyOne[T comparable](a, b []T) []T {
	inA, inB := setOf(a), setOf(b)
	return slices.DeleteFunc(slices.Concat(a, b), func(item T) bool { return inA[item] && inB[item] })
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
