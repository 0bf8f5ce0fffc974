package profile

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

type packageID struct {
	ecosystem Ecosystem
	name      string
}

var (
	urlCredentials = lazy.Regexp(`(https?://)[^/\s"]+@`)
	// plainVersion is one release, and no range, tag, path or address.
	plainVersion = lazy.Regexp(`^v?\d[\w.!+-]*$`)
)

func (s *scanner) depend(d Dependency) {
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
	d.Range = normalRange(d.Range)
	s.profile.Dependencies = append(s.profile.Dependencies, d)
}

func (s *scanner) redirect(ecosystem Ecosystem, manifest, name, declared string) {
	s.depend(Dependency{Ecosystem: ecosystem, Name: name, Declared: declared, Manifest: manifest, Redirect: true})
}

// owns records one of the repository's own packages.
func (s *scanner) owns(ecosystem Ecosystem, name, dir string) {
	if id := (packageID{ecosystem, name}); name != "" {
		s.own[id] = append(s.own[id], dir)
	}
}

func (s *scanner) markOwnPackages() {
	// A module's path is its repository's address, so those above and below it tell as much.
	family := map[string]bool{}
	for id := range s.own {
		for above := range upwards(id.name) {
			family[above] = family[above] || id.ecosystem == Go && strings.Contains(above, "/")
		}
	}
	isOwn := func(ecosystem Ecosystem, name string) bool {
		if ecosystem != Go {
			return s.own[packageID{ecosystem, name}] != nil
		}
		return family[name] || slices.ContainsFunc(slices.Collect(upwards(name)), func(above string) bool { return s.own[packageID{Go, above}] != nil })
	}
	for i, d := range s.profile.Dependencies {
		s.profile.Dependencies[i].Own = d.Own || isOwn(d.Ecosystem, d.Name) || isOwn(d.Ecosystem, d.Package)
		s.dependsOn(d.Ecosystem, path.Dir(d.Manifest), s.own[packageID{d.Ecosystem, cmp.Or(d.Package, d.Name)}]...)
	}
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
