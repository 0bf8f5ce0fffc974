package scan

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"gh-factory/runtime/lazy"
)

// PackageID names a package, or a project by its folder.
type PackageID struct {
	Ecosystem Ecosystem
	Name      string
}

var (
	urlCredentials = lazy.Regexp(`(https?://)[^/\s"]+@`)
	// plainVersion is one release, and no range, tag, path or address.
	plainVersion = lazy.Regexp(`^v?\d[\w.!+-]*$`)
)

// Depend adds a dependency to the profile.
func (s *Scanner) Depend(d Dependency) {
	for _, text := range []*string{&d.Name, &d.Declared} {
		*text = urlCredentials().ReplaceAllString(*text, "$1")
	}
	if d.Package == d.Name {
		d.Package = ""
	}
	// A lock file has an address in the version's place for what no registry supplies.
	if !plainVersion().MatchString(d.Resolved) {
		d.Resolved = ""
	}
	d.Range = NormalRange(d.Range)
	s.Profile.Dependencies = append(s.Profile.Dependencies, d)
}

// Redirect adds a rule, such as an override, to the dependencies.
func (s *Scanner) Redirect(ecosystem Ecosystem, manifest, name, declared string) {
	s.Depend(Dependency{Ecosystem: ecosystem, Name: name, Declared: declared, Manifest: manifest, Redirect: true})
}

// Owns records one of the repository's own packages.
func (s *Scanner) Owns(ecosystem Ecosystem, name, dir string) {
	if id := (PackageID{ecosystem, name}); name != "" {
		s.Own[id] = append(s.Own[id], dir)
	}
}

func (s *Scanner) markOwnPackages() {
	for i, d := range s.Profile.Dependencies {
		s.Profile.Dependencies[i].Own = d.Own || s.Own[PackageID{d.Ecosystem, d.Name}] != nil || s.Own[PackageID{d.Ecosystem, d.Package}] != nil
		s.DependsOn(d.Ecosystem, path.Dir(d.Manifest), s.Own[PackageID{d.Ecosystem, cmp.Or(d.Package, d.Name)}]...)
	}
}

// FirstGroup is "" when the pattern does not match.
func FirstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// SortedSet is SortedSetFunc for names.
func SortedSet(names []string) []string {
	return SortedSetFunc(names, cmp.Compare[string])
}

// SortedSetFunc never returns nil, so that JSON shows an empty list.
func SortedSetFunc[T comparable](items []T, compare func(a, b T) int) []T {
	items = append([]T{}, items...)
	slices.SortFunc(items, compare)
	return slices.Compact(items)
}
