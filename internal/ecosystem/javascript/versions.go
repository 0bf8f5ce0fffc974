package javascript

import (
	"cmp"
	"path"
	"strings"

	"gh-factory/internal/ecosystem/scan"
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

func addNodeDependencies(s *scan.Scanner, project nodeProject, manager string) {
	lock := readNodeLock(s, project.dir, manager)
	for _, p := range append([]nodePackage{project.nodePackage}, project.members...) {
		versions := map[string]string{}
		for _, section := range nodeSections() {
			for _, name := range p.manifest.At(section).Keys() {
				d := scan.Dependency{Ecosystem: registry, Name: name, Declared: p.manifest.At(section, name).String(), Manifest: path.Join(p.dir, "package.json")}
				wanted := project.fromCatalog(name, d.Declared)
				d.Range, d.Own = wanted, nodePath().MatchString(wanted)
				if alias := nodeAlias().FindStringSubmatch(wanted); alias != nil {
					d.Package, d.Range = alias[1], alias[2]
				}
				if versions[name] == "" && !d.Own {
					request := nodeRequest{scan.Relative(project.dir, p.dir), p.manifest.At("name").Text(), name, wanted, project.manifest.At("resolutions")}
					versions[name] = cmp.Or(lock(request), scan.FirstGroup(nodeExact(), d.Range))
				}
				d.Resolved = versions[name]
				s.Depend(d)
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
		if entry := place.At("catalog", name); catalog == "default" && entry.Exists() {
			return entry.String()
		}
		if entry := place.At("catalogs", catalog, name); entry.Exists() {
			return entry.String()
		}
	}
	return declared
}

func addNodeTools(s *scan.Scanner, file string, manifest scan.Node) {
	add := func(name, version string) {
		if name = s.Rules.KnownTool(strings.ToLower(strings.TrimSpace(name))); name != "" {
			version, _, _ = strings.Cut(version, "+sha")
			s.Tool(name, cmp.Or(scan.NormalRange(version), version), file)
		}
	}
	for _, section := range []scan.Node{manifest.At("engines"), manifest.At("volta")} {
		for _, name := range section.Keys() {
			add(name, section.At(name).Text())
		}
	}
	for _, key := range []string{"runtime", "packageManager"} {
		engines := manifest.At("devEngines", key)
		for _, engine := range append(engines.Items(), engines) {
			add(engine.At("name").Text(), engine.At("version").Text())
		}
	}
	name, version, _ := strings.Cut(manifest.At("packageManager").Text(), "@")
	add(name, version)
}
