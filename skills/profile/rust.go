package profile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/runtime/lazy"
)

type crate struct {
	dir      string
	manifest node
}

func (c crate) file() string { return path.Join(c.dir, "Cargo.toml") }

func (c crate) excludes(dir string) bool {
	return slices.ContainsFunc(c.manifest.at("workspace", "exclude").texts(), func(folder string) bool { return within(path.Join(c.dir, folder), dir) })
}

// requirements lists the tables of dependencies, for every platform.
func (c crate) requirements() []node {
	parents := []node{c.manifest}
	for _, target := range c.manifest.at("target").keys() {
		parents = append(parents, c.manifest.at("target", target))
	}
	var tables []node
	for _, parent := range parents {
		for _, section := range []string{"dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies"} {
			tables = append(tables, parent.at(section))
		}
	}
	return tables
}

func (s *scanner) scanRust() {
	dirs := s.foldersWith("Cargo.toml")
	read := map[string]bool{}
	var workspaces []crate
	for _, dir := range dirs {
		if read[dir] || !s.startsProject(dir, "Cargo.toml") {
			continue
		}
		crates := s.readCargoWorkspace(dir, dirs, read)
		var lock cargoLock
		locked := s.readLock(dir, "Cargo.lock", func(text string) error { return toml.Unmarshal([]byte(text), &lock) })
		for _, c := range crates {
			s.addCrate(c, crates[0], lock)
		}
		// Cargo refuses a crate that lies in a workspace which neither lists nor excludes it.
		stray := false
		if crates[0].manifest.at("workspace").exists() {
			workspaces = append(workspaces, crates[0])
		} else {
			stray = slices.ContainsFunc(workspaces, func(w crate) bool { return within(w.dir, dir) && !w.excludes(dir) })
		}
		// A crate of cargo-fuzz has no tests, and needs a nightly compiler.
		if !stray && !crates[0].manifest.at("package", "metadata", "cargo-fuzz").exists() {
			s.addCargoCommands(crates, locked)
		}
	}
}

// readCargoWorkspace gives the root, and then the members: those that it lists, and those inside it that they depend on.
func (s *scanner) readCargoWorkspace(root string, dirs []string, read map[string]bool) []crate {
	var crates []crate
	take := func(dir string) {
		if !read[dir] && s.has(dir, "Cargo.toml") {
			read[dir], s.members[dir] = true, true
			crates = append(crates, crate{dir, s.document(path.Join(dir, "Cargo.toml"), toml.Unmarshal)})
		}
	}
	take(root)
	workspace := crates[0].manifest.at("workspace")
	if !workspace.exists() {
		return crates
	}
	excluded := crates[0].excludes
	members := workspace.at("members").texts()
	for _, dir := range dirs {
		// A member that is named outright wins over an exclusion.
		if matchesAny(root, members, dir) && (!excluded(dir) || slices.Contains(members, relative(root, dir))) {
			take(dir)
		}
	}
	for i := 0; i < len(crates); i++ {
		c := crates[i]
		for _, table := range append(c.requirements(), c.manifest.at("workspace", "dependencies")) {
			for _, name := range table.keys() {
				if dir := path.Join(c.dir, table.at(name, "path").text()); within(root, dir) && !excluded(dir) {
					take(dir)
				}
			}
		}
	}
	return crates
}

func (s *scanner) addCrate(c, root crate, lock cargoLock) {
	file, own := c.file(), c.manifest.at("package", "name").text()
	s.owns(Cargo, own, c.dir)
	for _, table := range []node{c.manifest.at("package"), c.manifest.at("workspace", "package")} {
		s.tool("rust", table.at("rust-version").text(), file)
		s.tool("rust edition", table.at("edition").text(), file)
	}
	for _, table := range c.requirements() {
		for _, key := range table.keys() {
			entry := table.at(key)
			d := Dependency{Ecosystem: Cargo, Declared: entry.String(), Manifest: file}
			if entry.at("workspace").exists() {
				entry = root.manifest.at("workspace", "dependencies", key)
			}
			d.Name, d.Range, d.Own = cmp.Or(entry.at("package").text(), key), cmp.Or(entry.text(), entry.at("version").text()), entry.at("path").exists()
			d.Resolved = cmp.Or(lock.version(own, d.Name, d.Range), firstGroup(cargoPin(), d.Range))
			s.depend(d)
		}
	}
	redirect := func(label string, table node) {
		for _, key := range table.keys() {
			s.redirect(Cargo, file, cmp.Or(table.at(key, "package").text(), key), label+": "+table.at(key).String())
		}
	}
	redirect("workspace", c.manifest.at("workspace", "dependencies"))
	redirect("replace", c.manifest.at("replace"))
	for _, registry := range c.manifest.at("patch").keys() {
		redirect("patch "+registry, c.manifest.at("patch", registry))
	}
	// A feature can draw in a dependency's optional ones.
	s.watchKeys(file, c.manifest, "cargo-features", "features", "package.workspace", "package.resolver", "workspace.members", "workspace.exclude", "workspace.resolver")
}

type cargoLock struct {
	Package []struct {
		Name, Version, Source string
		// Dependencies are names, each with its version if the file has several.
		Dependencies []string
	}
}

var (
	cargoPin = lazy.Regexp(`^\s*=\s*(\d+\.\d+\.\d+\S*)\s*$`)
	// cargoSeries is the part of a version within which Cargo keeps only one.
	cargoSeries = lazy.Regexp(`^[\s^~=]*(0\.0\.\d+|0\.\d+|\d+)`)
)

func (l cargoLock) version(importer, name, wanted string) string {
	var all, used []string
	for _, p := range l.Package {
		if p.Name == name {
			all = append(all, p.Version)
		}
		if p.Name != importer || p.Source != "" {
			continue
		}
		for _, dependency := range p.Dependencies {
			if words := strings.Fields(dependency); len(words) > 1 && words[0] == name {
				used = append(used, words[1])
			}
		}
	}
	// A crate can use two versions under different names.
	for _, version := range used {
		if firstGroup(cargoSeries(), version) == firstGroup(cargoSeries(), wanted) {
			return version
		}
	}
	return cmp.Or(newest(used), only(all))
}

// addCargoCommands takes a workspace as one, since its members would each be compiled with other features.
func (s *scanner) addCargoCommands(crates []crate, locked bool) {
	s.uses("Rust", "cargo")
	project := s.project(Cargo, crates[0].dir)
	fetch, flags := "cargo fetch", " --workspace --offline"
	if locked {
		fetch, flags = "cargo fetch --locked", " --workspace --frozen"
	}
	s.command(project, installing, fetch)
	s.command(project, updating, "cargo fetch")
	s.command(project, building, "cargo build"+flags)
	if !s.has(project.Folder, ".config/nextest.toml") {
		s.profile.TestTools = append(s.profile.TestTools, "cargo test")
		s.command(project, verifying, "cargo test"+flags+" --no-fail-fast")
		return
	}
	s.profile.TestTools = append(s.profile.TestTools, "nextest")
	s.command(project, verifying, "cargo nextest run"+flags+" --no-fail-fast")
	// nextest leaves out the examples in a library's documentation.
	if slices.ContainsFunc(crates, func(c crate) bool { return s.has(c.dir, "src/lib.rs") && !c.manifest.at("lib", "crate-type").exists() }) {
		s.command(project, verifying, "cargo test --doc"+flags)
	}
}
