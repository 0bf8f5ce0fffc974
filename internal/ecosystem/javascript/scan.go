package javascript

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

type nodePackage struct {
	dir          string
	manifest     scan.Node
	dependencies []string
}

// nodeProject is a package and the workspace members that are installed with it.
type nodeProject struct {
	nodePackage
	patterns []string
	members  []nodePackage
	// catalogs are the places where the package managers keep ranges that members share.
	catalogs []scan.Node
}

func scanJavaScript(s *scan.Scanner) {
	var projects []*nodeProject
	for _, dir := range s.FoldersWith("package.json") {
		if owner := slices.IndexFunc(projects, func(p *nodeProject) bool { return p.includes(dir) }); owner >= 0 {
			s.Members[dir] = true
			projects[owner].members = append(projects[owner].members, readPackage(s, dir))
		} else if s.StartsProject(dir, "package.json") {
			projects = append(projects, readNodeProject(s, dir))
		}
	}
	for _, project := range projects {
		addNodeCommands(s, *project)
	}
	for id := range s.Projects {
		if id.Ecosystem == registry && id.Name != "." && s.Has(id.Name, "tsconfig.json") {
			s.Linking = append(s.Linking, path.Join(id.Name, "tsconfig.json"))
		}
	}
}

func readNodeProject(s *scan.Scanner, dir string) *nodeProject {
	root := readPackage(s, dir)
	workspaces := root.manifest.At("workspaces")
	project := &nodeProject{
		nodePackage: root, patterns: append(workspaces.Texts(), workspaces.At("packages").Texts()...), catalogs: []scan.Node{root.manifest, workspaces},
	}
	if s.Has(dir, "pnpm-workspace.yaml") {
		file := path.Join(dir, "pnpm-workspace.yaml")
		workspace := s.Document(file, yaml.Unmarshal)
		addPnpmSettings(s, file, workspace)
		project.patterns, project.catalogs = workspace.At("packages").Texts(), []scan.Node{workspace}
	} else {
		project.catalogs = append(project.catalogs, s.Peek(path.Join(dir, ".yarnrc.yml"), yaml.Unmarshal))
	}
	return project
}

func (p nodeProject) includes(dir string) bool {
	if !scan.Within(p.dir, dir) || strings.Contains("/"+dir+"/", "/node_modules/") {
		return false
	}
	included := false
	for _, pattern := range p.patterns {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), scan.Relative(p.dir, dir)) {
			included = !excludes
		}
	}
	return included
}

var nodeTestTool = lazy.Regexp(`\b(ava|cypress|jasmine|jest|karma|mocha|playwright|tap|tape|uvu|vitest|bun test|node --test)\b`)

func readPackage(s *scan.Scanner, dir string) nodePackage {
	file := path.Join(dir, "package.json")
	p := nodePackage{dir: dir, manifest: s.Document(file, json.Unmarshal)}
	s.Owns(registry, p.manifest.At("name").Text(), dir)
	addNodeTools(s, file, p.manifest)
	for _, section := range nodeSections() {
		for _, name := range p.manifest.At(section).Keys() {
			p.dependencies = append(p.dependencies, name)
			if tool := strings.TrimSuffix(strings.TrimPrefix(name, "@"), "/test"); nodeTestTool().FindString(tool) == tool && tool != "" {
				s.Profile.TestTools = append(s.Profile.TestTools, tool)
			}
		}
	}
	s.Profile.TestTools = append(s.Profile.TestTools, nodeTestTool().FindAllString(p.manifest.At("scripts", "test").Text(), -1)...)
	if s.Has(dir, "tsconfig.json") || slices.Contains(p.dependencies, "typescript") {
		s.Profile.Technologies = append(s.Profile.Technologies, "TypeScript")
	}
	addNodeRedirects(s, file, p.manifest, "overrides")
	addNodeRedirects(s, file, p.manifest, "resolutions")
	addPnpmSettings(s, file, p.manifest.At("pnpm"))
	s.WatchKeys(file, p.manifest,
		"scripts.preinstall", "scripts.install", "scripts.postinstall", "scripts.prepublish", "scripts.preprepare", "scripts.prepare",
		"scripts.postprepare", "scripts.predependencies", "scripts.dependencies", "scripts.postdependencies", "scripts.pnpm:devPreinstall",
		"packageManager", "devEngines", "workspaces", "catalog", "catalogs",
		"allowScripts", "trustedDependencies", "patchedDependencies", "dependenciesMeta")
	return p
}

func addNodeRedirects(s *scan.Scanner, file string, parent scan.Node, section string) {
	for _, name := range parent.At(section).Keys() {
		s.Redirect(registry, file, name, section+": "+parent.At(section, name).String())
	}
}

// addPnpmSettings takes pnpm's settings, all of which are about installing.
func addPnpmSettings(s *scan.Scanner, file string, settings scan.Node) {
	for _, key := range settings.Keys() {
		if key == "overrides" || key == "catalog" {
			addNodeRedirects(s, file, settings, key)
		} else {
			s.Watch(file, key, settings.At(key).String())
		}
	}
}

// nodeManager picks the declared package manager, else the one whose files are there.
func nodeManager(s *scan.Scanner, p nodePackage) (name, version string, locked bool) {
	var lockers []string
	for _, lock := range lockFormats {
		if s.Has(p.dir, lock.file) && !slices.Contains(lockers, lock.manager) {
			lockers = append(lockers, lock.manager)
		}
	}
	file := path.Join(p.dir, "package.json")
	declared := cmp.Or(p.manifest.At("packageManager").Text(), p.manifest.At("devEngines", "packageManager", "name").Text())
	name, version, _ = strings.Cut(strings.ToLower(strings.TrimSpace(declared)), "@")
	switch {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name):
		return name, version, slices.Contains(lockers, name)
	case name != "":
		s.Warn("%s names the package manager %q, which is not npm, pnpm, yarn or bun: set repository.commands", file, name)
	}
	if len(lockers) > 1 {
		s.Warn("%s has lock files of %s, and %s is used: set packageManager to choose", file, strings.Join(lockers, " and "), lockers[0])
	}
	switch {
	case lockers != nil:
		return lockers[0], "", true
	case s.Has(p.dir, "pnpm-workspace.yaml"):
		return "pnpm", "", false
	case s.Has(p.dir, ".yarnrc.yml"):
		return "yarn", "", false
	}
	return "npm", "", false
}

// isModernYarn tells Yarn 2 and later, whose flags differ from Yarn 1's.
func isModernYarn(s *scan.Scanner, dir, version string) bool {
	if version != "" {
		return !strings.HasPrefix(version, "1.")
	}
	if s.Has(dir, "yarn.lock") {
		if lock, err := s.Text(path.Join(dir, "yarn.lock")); err == nil {
			return strings.Contains("\n"+lock, "\n__metadata:")
		}
	}
	return s.Has(dir, ".yarnrc.yml")
}

// nodeInstalls gives a manager's commands: one that keeps to the lock file, one
// that refreshes it, and one for a project that keeps none.
func nodeInstalls(manager string, modernYarn bool) (frozen, refresh, lockless string) {
	switch {
	case modernYarn:
		return "yarn install --immutable", "yarn install --no-immutable", "yarn install --no-immutable"
	case manager == "yarn":
		return "yarn install --frozen-lockfile", "yarn install", "yarn install --no-lockfile"
	case manager == "pnpm":
		return "pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile", "pnpm install --no-lockfile"
	case manager == "bun":
		return "bun install --frozen-lockfile", "bun install", "bun install --no-save"
	}
	return "npm ci --no-audit --no-fund", "npm install --no-audit --no-fund", "npm install --no-package-lock --no-audit --no-fund"
}

func addNodeCommands(s *scan.Scanner, project nodeProject) {
	manager, version, locked := nodeManager(s, project.nodePackage)
	modernYarn := manager == "yarn" && isModernYarn(s, project.dir, version)
	addNodeDependencies(s, project, manager)
	// Members have to be linked, and modern Yarn runs no script before an install.
	installs := len(project.dependencies) > 0 || len(project.members) > 0 || modernYarn
	if !installs && !locked && project.dir != "." && !project.manifest.At("scripts").Exists() {
		return // a marker, such as {"type": "module"}
	}
	s.Uses("JavaScript", manager)
	install, update, lockless := nodeInstalls(manager, modernYarn)
	if !locked {
		install, update = lockless, lockless
	}
	root := s.Project(registry, project.dir)
	if installs {
		s.Command(root, scan.Installing, install)
		provideManager(s, manager, version)
	}
	s.Command(root, scan.Updating, update)
	addPackageScript(s, project, scan.Building, manager, "build")
	addPackageScript(s, project, scan.Verifying, manager, "lint")
	addPackageScript(s, project, scan.Verifying, manager, "typecheck", "type-check", "check-types", "types")
	addPackageScript(s, project, scan.Verifying, manager, "format:check", "check-format", "fmt:check")
	addPackageScript(s, project, scan.Verifying, manager, "test")
	linkMembers(s, project)
}

// addPackageScript uses the root's script, which is taken to cover the members, or else each member's.
func addPackageScript(s *scan.Scanner, p nodeProject, phase scan.Phase, manager string, names ...string) {
	if name := p.script(names); name != "" {
		s.Command(s.Project(registry, p.dir), phase, manager+" run "+name)
		return
	}
	for _, member := range dependenciesFirst(p.members) {
		if name := member.script(names); name != "" && s.StartsProject(member.dir, "package.json") {
			s.Command(s.Project(registry, member.dir), phase, manager+" run "+name)
		}
	}
}

// linkMembers makes each member a project, which can also use the members that the root depends on.
func linkMembers(s *scan.Scanner, p nodeProject) {
	for _, member := range p.members {
		s.Project(registry, member.dir)
		for _, name := range p.dependencies {
			s.DependsOn(registry, member.dir, s.Own[scan.PackageID{Ecosystem: registry, Name: name}]...)
		}
	}
}

// placeholderScript matches one that only prints and exits, like the test script of npm init.
var placeholderScript = lazy.Regexp(`^\s*(echo\b[^&|;\n]*)?(&&|;)?\s*(exit \d+)?\s*$`)

func (p nodePackage) script(names []string) string {
	for _, name := range names {
		if !placeholderScript().MatchString(p.manifest.At("scripts", name).Text()) {
			return name
		}
	}
	return ""
}

// dependenciesFirst orders members so that each is built after those that it uses.
func dependenciesFirst(members []nodePackage) []nodePackage {
	byName := map[string]nodePackage{}
	for _, member := range members {
		byName[member.manifest.At("name").Text()] = member
	}
	var ordered []nodePackage
	seen := map[string]bool{}
	var visit func(nodePackage)
	visit = func(member nodePackage) {
		if seen[member.dir] {
			return
		}
		seen[member.dir] = true
		for _, name := range member.dependencies {
			if used, found := byName[name]; found {
				visit(used)
			}
		}
		ordered = append(ordered, member)
	}
	for _, member := range members {
		visit(member)
	}
	return ordered
}
