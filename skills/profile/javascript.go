package profile

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"gh-factory/runtime/lazy"
)

type nodePackage struct {
	dir          string
	manifest     node
	dependencies []string
}

// nodeProject is a package and the workspace members that are installed with it.
type nodeProject struct {
	nodePackage
	patterns []string
	members  []nodePackage
	// catalogs are the places where the package managers keep ranges that members share.
	catalogs []node
}

func (s *scanner) scanJavaScript() {
	var projects []*nodeProject
	for _, dir := range s.foldersWith("package.json") {
		if owner := slices.IndexFunc(projects, func(p *nodeProject) bool { return p.includes(dir) }); owner >= 0 {
			s.members[dir] = true
			projects[owner].members = append(projects[owner].members, s.readPackage(dir))
		} else if s.startsProject(dir, "package.json") {
			projects = append(projects, s.readNodeProject(dir))
		}
	}
	for _, project := range projects {
		s.addNodeCommands(*project)
	}
}

func (s *scanner) readNodeProject(dir string) *nodeProject {
	root := s.readPackage(dir)
	workspaces := root.manifest.at("workspaces")
	project := &nodeProject{
		nodePackage: root, patterns: append(workspaces.texts(), workspaces.at("packages").texts()...), catalogs: []node{root.manifest, workspaces},
	}
	if s.has(dir, "pnpm-workspace.yaml") {
		file := path.Join(dir, "pnpm-workspace.yaml")
		workspace := s.document(file, yaml.Unmarshal)
		s.addPnpmSettings(file, workspace)
		project.patterns, project.catalogs = workspace.at("packages").texts(), []node{workspace}
	} else if s.has(dir, ".yarnrc.yml") {
		project.catalogs = append(project.catalogs, s.peek(path.Join(dir, ".yarnrc.yml"), yaml.Unmarshal))
	}
	return project
}

func (p nodeProject) includes(dir string) bool {
	if p.dir != "." && !strings.HasPrefix(dir, p.dir+"/") || strings.Contains("/"+dir+"/", "/node_modules/") {
		return false
	}
	included := false
	for _, pattern := range p.patterns {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), relative(p.dir, dir)) {
			included = !excludes
		}
	}
	return included
}

var nodeTestTool = lazy.Regexp(`\b(ava|cypress|jasmine|jest|karma|mocha|playwright|tap|tape|uvu|vitest|bun test|node --test)\b`)

func (s *scanner) readPackage(dir string) nodePackage {
	file := path.Join(dir, "package.json")
	p := nodePackage{dir: dir, manifest: s.document(file, json.Unmarshal)}
	s.owns(NPM, p.manifest.at("name").text(), dir)
	s.addNodeTools(file, p.manifest)
	for _, section := range nodeSections() {
		for _, name := range p.manifest.at(section).keys() {
			p.dependencies = append(p.dependencies, name)
			if tool := strings.TrimSuffix(strings.TrimPrefix(name, "@"), "/test"); nodeTestTool().FindString(tool) == tool && tool != "" {
				s.profile.TestTools = append(s.profile.TestTools, tool)
			}
		}
	}
	s.profile.TestTools = append(s.profile.TestTools, nodeTestTool().FindAllString(p.manifest.at("scripts", "test").text(), -1)...)
	if s.has(dir, "tsconfig.json") || slices.Contains(p.dependencies, "typescript") {
		s.profile.Technologies = append(s.profile.Technologies, "TypeScript")
	}
	s.addNodeRedirects(file, p.manifest, "overrides")
	s.addNodeRedirects(file, p.manifest, "resolutions")
	s.addPnpmSettings(file, p.manifest.at("pnpm"))
	s.watchKeys(file, p.manifest,
		"scripts.preinstall", "scripts.install", "scripts.postinstall", "scripts.prepublish", "scripts.preprepare", "scripts.prepare",
		"scripts.postprepare", "scripts.predependencies", "scripts.dependencies", "scripts.postdependencies", "scripts.pnpm:devPreinstall",
		"packageManager", "devEngines", "workspaces", "catalog", "catalogs",
		"allowScripts", "trustedDependencies", "patchedDependencies", "dependenciesMeta")
	return p
}

func (s *scanner) addNodeRedirects(file string, parent node, section string) {
	for _, name := range parent.at(section).keys() {
		s.redirect(NPM, file, name, section+": "+parent.at(section, name).String())
	}
}

// addPnpmSettings takes pnpm's settings, all of which are about installing.
func (s *scanner) addPnpmSettings(file string, settings node) {
	for _, key := range settings.keys() {
		if key == "overrides" || key == "catalog" {
			s.addNodeRedirects(file, settings, key)
		} else {
			s.watch(file, key, settings.at(key).String())
		}
	}
}

// nodeManager picks the declared package manager, else the one whose files are there.
func (s *scanner) nodeManager(p nodePackage) (name, version string, locked bool) {
	var lockers []string
	for _, lock := range []struct{ manager, file string }{
		{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock"}, {"bun", "bun.lockb"},
		{"npm", "npm-shrinkwrap.json"}, {"npm", "package-lock.json"},
	} {
		if s.has(p.dir, lock.file) && !slices.Contains(lockers, lock.manager) {
			lockers = append(lockers, lock.manager)
		}
	}
	file := path.Join(p.dir, "package.json")
	declared := cmp.Or(p.manifest.at("packageManager").text(), p.manifest.at("devEngines", "packageManager", "name").text())
	name, version, _ = strings.Cut(strings.ToLower(strings.TrimSpace(declared)), "@")
	switch {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name):
		return name, version, slices.Contains(lockers, name)
	case name != "":
		s.warn("%s names the package manager %q, which is not npm, pnpm, yarn or bun: set repository.commands", file, name)
	}
	if len(lockers) > 1 {
		s.warn("%s has lock files of %s, and %s is used: set packageManager to choose", file, strings.Join(lockers, " and "), lockers[0])
	}
	switch {
	case lockers != nil:
		return lockers[0], "", true
	case s.has(p.dir, "pnpm-workspace.yaml"):
		return "pnpm", "", false
	case s.has(p.dir, ".yarnrc.yml"):
		return "yarn", "", false
	}
	return "npm", "", false
}

// isModernYarn tells Yarn 2 and later, whose flags differ from Yarn 1's.
func (s *scanner) isModernYarn(dir, version string) bool {
	if version != "" {
		return !strings.HasPrefix(version, "1.")
	}
	if s.has(dir, "yarn.lock") {
		if lock, err := s.text(path.Join(dir, "yarn.lock")); err == nil {
			return strings.Contains("\n"+lock, "\n__metadata:")
		}
	}
	return s.has(dir, ".yarnrc.yml")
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

func (s *scanner) addNodeCommands(project nodeProject) {
	manager, version, locked := s.nodeManager(project.nodePackage)
	modernYarn := manager == "yarn" && s.isModernYarn(project.dir, version)
	s.addNodeDependencies(project, manager)
	// Members have to be linked, and modern Yarn runs no script before an install.
	installs := len(project.dependencies) > 0 || len(project.members) > 0 || modernYarn
	if !installs && !locked && project.dir != "." && !project.manifest.at("scripts").exists() {
		return // a marker, such as {"type": "module"}
	}
	s.uses("JavaScript", manager)
	install, update, lockless := nodeInstalls(manager, modernYarn)
	if !locked {
		install, update = lockless, lockless
	}
	root := s.project(NPM, project.dir)
	if installs {
		s.command(root, installing, install)
	}
	s.command(root, updating, update)
	s.addScript(project, building, manager, "build")
	s.addScript(project, verifying, manager, "lint")
	s.addScript(project, verifying, manager, "typecheck", "type-check", "check-types")
	s.addScript(project, verifying, manager, "test")
	s.linkMembers(project)
}

// addScript uses the root's script, which is taken to cover the members, or else each member's.
func (s *scanner) addScript(p nodeProject, list phase, manager string, names ...string) {
	if name := p.script(names); name != "" {
		s.command(s.project(NPM, p.dir), list, manager+" run "+name)
		return
	}
	for _, member := range dependenciesFirst(p.members) {
		if name := member.script(names); name != "" && s.startsProject(member.dir, "package.json") {
			s.command(s.project(NPM, member.dir), list, manager+" run "+name)
		}
	}
}

// linkMembers makes each member a project, which can also use the members that the root depends on.
func (s *scanner) linkMembers(p nodeProject) {
	for _, member := range p.members {
		s.project(NPM, member.dir)
		for _, name := range p.dependencies {
			s.dependsOn(NPM, member.dir, s.own[packageID{NPM, name}]...)
		}
	}
}

// placeholderScript matches one that only prints and exits, like the test script of npm init.
var placeholderScript = lazy.Regexp(`^\s*(echo\b[^&|;\n]*)?(&&|;)?\s*(exit \d+)?\s*$`)

func (p nodePackage) script(names []string) string {
	for _, name := range names {
		if !placeholderScript().MatchString(p.manifest.at("scripts", name).text()) {
			return name
		}
	}
	return ""
}

// dependenciesFirst orders members so that each is built after those that it uses.
func dependenciesFirst(members []nodePackage) []nodePackage {
	byName := map[string]nodePackage{}
	for _, member := range members {
		byName[member.manifest.at("name").text()] = member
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
