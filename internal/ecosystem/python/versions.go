package python

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

// specifiers spells a range of versions the same whatever the order of its parts.
func specifiers(text string) string {
	return strings.Join(scan.SortedSet(strings.Split(cmp.Or(scan.NormalRange(text), text), ",")), ",")
}

var pythonPin = lazy.Regexp(`^(?:===?)?(\d[\w.!+-]*)$`)

// pythonLock is what a lock file says of each package, by its normalized name.
type pythonLock struct {
	// versions has several where they differ by platform or by Python's version.
	versions map[string][]string
	local    map[string]bool
}

// addPythonDependencies resolves by a requirement's own pin, then by the lock file, and then by a pin elsewhere in the project.
func addPythonDependencies(s *scan.Scanner, p *pythonProject) {
	root := cmp.Or(p.workspace, p)
	if root.lock == nil {
		root.lock = readPythonLock(s, root.dir)
	}
	pins := map[string][]string{}
	for _, d := range p.dependencies {
		if pin := scan.FirstGroup(pythonPin(), d.Range); pin != "" {
			pins[d.Name] = append(pins[d.Name], pin)
		}
	}
	for _, d := range p.dependencies {
		pin := scan.FirstGroup(pythonPin(), d.Range)
		locked := root.lock.versions[d.Name]
		if name := path.Base(d.Manifest); name != "pyproject.toml" && name != "Pipfile" {
			locked = nil // The lock file is not made from this one.
		}
		// A pin of 1.0 is locked as 1.0.0.
		if len(locked) == 1 {
			pin = ""
		}
		d.Resolved = cmp.Or(pin, scan.Newest(locked), scan.Only(pins[d.Name]))
		d.Own = d.Own || root.lock.local[d.Name] || slices.ContainsFunc([]*pythonProject{p, root}, func(p *pythonProject) bool { return p.takesFromPath(d.Name) })
		s.Depend(d)
	}
}

func (p *pythonProject) takesFromPath(name string) bool {
	sources := p.pyproject.At("tool", "uv", "sources")
	return slices.ContainsFunc(sources.Keys(), func(key string) bool {
		return normalizeName(key) == name && (sources.At(key, "path").Exists() || sources.At(key, "workspace").Exists())
	})
}

func readPythonLock(s *scan.Scanner, dir string) *pythonLock {
	lock := &pythonLock{map[string][]string{}, map[string]bool{}}
	_ = s.ReadLock(dir, "uv.lock", lock.parseTOML) || s.ReadLock(dir, "poetry.lock", lock.parseTOML) ||
		s.ReadLock(dir, "pdm.lock", lock.parseTOML) || s.ReadLock(dir, "Pipfile.lock", lock.parsePipenv)
	return lock
}

func (l *pythonLock) parseTOML(text string) error {
	var lock struct {
		Package []struct {
			Name, Version string
			// Type is Poetry's, and the others are uv's.
			Source struct{ Type, Editable, Directory, Virtual, Path string }
		}
	}
	if err := toml.Unmarshal([]byte(text), &lock); err != nil {
		return err
	}
	for _, p := range lock.Package {
		name, source := normalizeName(p.Name), p.Source
		l.versions[name] = append(l.versions[name], p.Version)
		l.local[name] = source.Type == "directory" || source.Type == "file" || source.Editable+source.Directory+source.Virtual+source.Path != ""
	}
	return nil
}

func (l *pythonLock) parsePipenv(text string) error {
	type packages map[string]struct{ Version string }
	var lock struct{ Default, Develop packages }
	if err := json.Unmarshal([]byte(text), &lock); err != nil {
		return err
	}
	// Where both have a package, Pipenv installs the default one.
	for _, section := range []packages{lock.Develop, lock.Default} {
		for name, p := range section {
			l.versions[normalizeName(name)] = []string{strings.TrimLeft(p.Version, "=")}
		}
	}
	return nil
}
