package javascript

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

// nodeRequest is a dependency as one package of a workspace asks for it.
type nodeRequest struct {
	// dir is the asking package's folder, from the lock file's, and importer its name.
	dir, importer string
	name, wanted  string
	// resolutions are the versions that the workspace forces on Yarn.
	resolutions scan.Node
}

// nodeLock gives the version that a lock file selects, or "".
type nodeLock func(nodeRequest) string

// lockFormats are in the order in which one wins over another. Bun's binary one cannot be parsed.
var lockFormats = []struct {
	manager, file string
	parse         func(text string) (nodeLock, error)
}{
	{"pnpm", "pnpm-lock.yaml", parsePnpmLock}, {"yarn", "yarn.lock", parseYarnLock},
	{"bun", "bun.lock", parseBunLock}, {"bun", "bun.lockb", nil},
	{"npm", "npm-shrinkwrap.json", parseNpmLock}, {"npm", "package-lock.json", parseNpmLock},
}

func readNodeLock(s *scan.Scanner, dir, manager string) nodeLock {
	lock := func(nodeRequest) string { return "" }
	for _, format := range lockFormats {
		if format.manager == manager && format.parse != nil && s.ReadLock(dir, format.file, func(text string) error {
			parsed, err := format.parse(text)
			if err == nil {
				lock = parsed
			}
			return err
		}) {
			break
		}
	}
	return lock
}

func parseNpmLock(text string) (nodeLock, error) {
	type entry struct{ Version string }
	// The first format has only Dependencies, and the third only Packages.
	var lock struct{ Packages, Dependencies map[string]entry }
	err := json.Unmarshal([]byte(text), &lock)
	return func(r nodeRequest) string {
		for dir := range scan.Upwards(r.dir) {
			if found, ok := lock.Packages[path.Join(dir, "node_modules", r.name)]; ok {
				return found.Version
			}
		}
		return afterName(lock.Dependencies[r.name].Version)
	}, err
}

var aliasedVersion = lazy.Regexp(`^(?:(?:npm:|/)?(?:@[\w.-]+/)?[\w.-]+[@/])?(\d[A-Za-z\d.+-]*)(?:[(_]|$)`)

// afterName takes the version out of a lock file's reference, which may have a name before it and peers after it.
func afterName(reference string) string {
	// In pnpm's first formats, 1.0.0_peer@2.0.0 would pass for a name and a version.
	if version, _, _ := strings.Cut(reference, "_"); nodeExact().MatchString(version) {
		return version
	}
	return scan.FirstGroup(aliasedVersion(), reference)
}

// pnpmVersion is a string until format 5, and then a table.
type pnpmVersion string

func (v *pnpmVersion) UnmarshalYAML(value *yaml.Node) error {
	entry := struct{ Version string }{value.Value}
	var err error
	if value.Kind == yaml.MappingNode {
		err = value.Decode(&entry)
	}
	*v = pnpmVersion(entry.Version)
	return err
}

type pnpmImporter struct {
	Dependencies map[string]pnpmVersion `yaml:"dependencies"`
	Dev          map[string]pnpmVersion `yaml:"devDependencies"`
	Optional     map[string]pnpmVersion `yaml:"optionalDependencies"`
}

func parsePnpmLock(text string) (nodeLock, error) {
	// An earlier document locks pnpm itself. The packages are most of the file, and come after all that is needed.
	if at := strings.LastIndex(text, "\n---\n"); at >= 0 {
		text = text[at+1:]
	}
	text, _, _ = strings.Cut(text, "\npackages:\n")
	var lock struct {
		Root      pnpmImporter            `yaml:",inline"`
		Importers map[string]pnpmImporter `yaml:"importers"`
	}
	err := yaml.Unmarshal([]byte(text), &lock)
	return func(r nodeRequest) string {
		importer, found := lock.Importers[r.dir]
		if !found && r.dir == "." {
			importer = lock.Root
		}
		return afterName(string(cmp.Or(importer.Optional[r.name], importer.Dependencies[r.name], importer.Dev[r.name])))
	}, err
}

func parseBunLock(text string) (nodeLock, error) {
	var lock struct{ Packages map[string][]json.RawMessage }
	data, err := hujson.Standardize([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &lock)
	}
	return func(r nodeRequest) string {
		entry := lock.Packages[r.importer+"/"+r.name]
		if len(entry) == 0 || r.dir == "." {
			entry = lock.Packages[r.name]
		}
		if len(entry) == 0 {
			return ""
		}
		return afterName(strings.Trim(string(entry[0]), `"`))
	}, err
}

// parseYarnLock reads Yarn 1's own syntax and the YAML of later versions alike: a line of requests, then an indented version.
func parseYarnLock(text string) (nodeLock, error) {
	versions := map[string]string{}
	var requests string
	for line := range strings.Lines(text) {
		if version, found := strings.CutPrefix(line, "  version"); found {
			for request := range strings.SplitSeq(requests, ", ") {
				// Yarn appends the asking package to a patch's request.
				request, _, _ = strings.Cut(strings.Trim(request, `"`), "::")
				versions[request] = strings.Trim(version, ": \"\n")
			}
		} else if !strings.ContainsAny(line[:1], " #\n:") {
			requests = strings.TrimPrefix(strings.TrimRight(line, ": \n"), "? ")
		}
	}
	find := func(name, wanted string) string {
		return cmp.Or(versions[name+"@"+wanted], versions[name+"@npm:"+wanted])
	}
	return func(r nodeRequest) string {
		forced := cmp.Or(r.resolutions.At(r.name+"@npm:"+r.wanted).Text(), r.resolutions.At(r.name+"@"+r.wanted).Text(), r.resolutions.At(r.name).Text())
		return cmp.Or(find(r.name, r.wanted), find(r.name, forced))
	}, nil
}
