package profile

import "slices"

// InstallChanges names the dependencies that were added, removed or changed,
// then whatever else changes what install runs or where it fetches from, such as
// ".npmrc" or "package.json (scripts.postinstall)". A lock file is named only
// when no changed dependency accounts for it. The result is nil when nothing changed.
func InstallChanges(before, after Profile) []string {
	var dependencies, others []string
	for _, dependency := range inOnlyOne(before.Dependencies, after.Dependencies) {
		dependencies = append(dependencies, dependency.Name)
	}
	for _, input := range inOnlyOne(before.InstallInputs, after.InstallInputs) {
		if !input.Derived || dependencies == nil {
			others = append(others, input.Name)
		}
	}
	return slices.Concat(sortedSet(dependencies), sortedSet(others))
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
