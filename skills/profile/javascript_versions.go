package profile

import (
	"cmp"
	"path"
	"strings"

	"gh-factory/runtime/lazy"
)

// nodeSections are in the order in which one decides the version for the others.
func nodeSections() []string {
	return []string{"optionalDependencies", "dependencies", "devDependencies", "peerDependencies"}
}

var (
	nodeAlias = lazy.Regexp(`^npm:(@?[^@\d^~<>=*][^@]*)(?:@(.*))?$`)
	nodePath  = lazy.Regexp(`^(workspace:|file:|link:|portal:|[./]|~/)`)
	nodeExact = lazy.Regexp(`^[=v]*(\d+\.\d+\.\d+([-+][\w.+-]+)?)$`)
)

func (s *scanner) addNodeDependencies(project nodeProject, manager string) {
	lock := s.readNodeLock(project, manager)
	for _, p := range append([]nodePackage{project.nodePackage}, project.members...) {
		versions := map[string]string{}
		for _, section := range nodeSections() {
			for _, name := range p.manifest.at(section).keys() {
				d := Dependency{Ecosystem: NPM, Name: name, Declared: p.manifest.at(section, name).String(), Manifest: path.Join(p.dir, "package.json")}
				wanted := project.fromCatalog(name, d.Declared)
				d.Range, d.Own = wanted, nodePath().MatchString(wanted)
				if alias := nodeAlias().FindStringSubmatch(wanted); alias != nil {
					d.Package, d.Range = alias[1], alias[2]
				}
				if versions[name] == "" && !d.Own {
					request := nodeRequest{relative(project.dir, p.dir), p.manifest.at("name").text(), name, wanted}
					versions[name] = cmp.Or(lock(request), firstGroup(nodeExact(), d.Range))
				}
				d.Resolved = versions[name]
				s.depend(d)
			}
		}
	}
}

// fromCatalog gives the range that "catalog:" or "catalog:NAME" stands for, and any other as it is.
func (p nodeProject) fromCatalog(name, declared string) string {
	catalog, found := strings.CutPrefix(declared, "catalog:")
	if !found {
		return declared
	}
	catalog = cmp.Or(strings.TrimSpace(catalog), "default")
	for _, place := range p.catalogs {
		if entry := place.at("catalog", name); catalog == "default" && entry.exists() {
			return entry.String()
		}
		if entry := place.at("catalogs", catalog, name); entry.exists() {
			return entry.String()
		}
	}
	return declared
}
