package rust

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

type crate struct {
	dir      string
	manifest scan.Node
}

func (c crate) file() string { return path.Join(c.dir, "Cargo.toml") }

func (c crate) excludes(dir string) bool {
	return slices.ContainsFunc(c.manifest.At("workspace", "exclude").Texts(), func(folder string) bool { return scan.Within(path.Join(c.dir, folder), dir) })
}

// requirements lists the tables of dependencies, for every platform.
func (c crate) requirements() []scan.Node {
	parents := []scan.Node{c.manifest}
	for _, target := range c.manifest.At("target").Keys() {
		parents = append(parents, c.manifest.At("target", target))
	}
	var tables []scan.Node
	for _, parent := range parents {
		for _, section := range []string{"dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies"} {
			tables = append(tables, parent.At(section))
		}
	}
	return tables
}

func scanRust(s *scan.Scanner) {
	dirs := s.FoldersWith("Cargo.toml")
	read := map[string]bool{}
	var workspaces []crate
	for _, dir := range dirs {
		if read[dir] || !s.StartsProject(dir, "Cargo.toml") {
			continue
		}
		crates := readCargoWorkspace(s, dir, dirs, read)
		var lock cargoLock
		locked := s.ReadLock(dir, "Cargo.lock", func(text string) error { return toml.Unmarshal([]byte(text), &lock) })
		for _, c := range crates {
			addCrate(s, c, crates[0], lock)
		}
		// Cargo refuses a crate that lies in a workspace which neither lists nor excludes it.
		stray := false
		if crates[0].manifest.At("workspace").Exists() {
			workspaces = append(workspaces, crates[0])
		} else {
			stray = slices.ContainsFunc(workspaces, func(w crate) bool { return scan.Within(w.dir, dir) && !w.excludes(dir) })
		}
		// A crate of cargo-fuzz has no tests, and needs a nightly compiler.
		if !stray && !crates[0].manifest.At("package", "metadata", "cargo-fuzz").Exists() {
			addCargoCommands(s, crates, locked)
		}
	}
}

// readCargoWorkspace gives the root, and then the members: those that it lists, and those inside it that they depend on.
func readCargoWorkspace(s *scan.Scanner, root string, dirs []string, read map[string]bool) []crate {
	var crates []crate
	take := func(dir string) {
		if !read[dir] && s.Has(dir, "Cargo.toml") {
			read[dir], s.Members[dir] = true, true
			crates = append(crates, crate{dir, s.Document(path.Join(dir, "Cargo.toml"), toml.Unmarshal)})
		}
	}
	take(root)
	workspace := crates[0].manifest.At("workspace")
	if !workspace.Exists() {
		return crates
	}
	excluded := crates[0].excludes
	members := workspace.At("members").Texts()
	for _, dir := range dirs {
		// A member that is named outright wins over an exclusion.
		if scan.MatchesAny(root, members, dir) && (!excluded(dir) || slices.Contains(members, scan.Relative(root, dir))) {
			take(dir)
		}
	}
	for i := 0; i < len(crates); i++ {
		c := crates[i]
		for _, table := range append(c.requirements(), c.manifest.At("workspace", "dependencies")) {
			for _, name := range table.Keys() {
				if dir := path.Join(c.dir, table.At(name, "path").Text()); scan.Within(root, dir) && !excluded(dir) {
					take(dir)
				}
			}
		}
	}
	return crates
}

func addCrate(s *scan.Scanner, c, root crate, lock cargoLock) {
	file, own := c.file(), c.manifest.At("package", "name").Text()
	s.Owns(registry, own, c.dir)
	for _, table := range []scan.Node{c.manifest.At("package"), c.manifest.At("workspace", "package")} {
		s.Tool("rust", table.At("rust-version").Text(), file)
		s.Tool("rust edition", table.At("edition").Text(), file)
	}
	for _, table := range c.requirements() {
		for _, key := range table.Keys() {
			entry := table.At(key)
			d := scan.Dependency{Ecosystem: registry, Declared: entry.String(), Manifest: file}
			if entry.At("workspace").Exists() {
				entry = root.manifest.At("workspace", "dependencies", key)
			}
			d.Name, d.Range, d.Own = cmp.Or(entry.At("package").Text(), key), cmp.Or(entry.Text(), entry.At("version").Text()), entry.At("path").Exists()
			d.Resolved = cmp.Or(lock.version(own, d.Name, d.Range), scan.FirstGroup(cargoPin(), d.Range))
			s.Depend(d)
		}
	}
	redirect := func(label string, table scan.Node) {
		for _, key := range table.Keys() {
			s.Redirect(registry, file, cmp.Or(table.At(key, "package").Text(), key), label+": "+table.At(key).String())
		}
	}
	redirect("workspace", c.manifest.At("workspace", "dependencies"))
	redirect("replace", c.manifest.At("replace"))
	for _, registry := range c.manifest.At("patch").Keys() {
		redirect("patch "+registry, c.manifest.At("patch", registry))
	}
	// A feature can draw in a dependency's optional ones.
	s.WatchKeys(file, c.manifest, "cargo-features", "features", "package.workspace", "package.resolver", "workspace.members", "workspace.exclude", "workspace.resolver")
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
		if scan.FirstGroup(cargoSeries(), version) == scan.FirstGroup(cargoSeries(), wanted) {
			return version
		}
	}
	return cmp.Or(scan.Newest(used), scan.Only(all))
}

// addCargoCommands takes a workspace as one, since its members would each be compiled with other features.
func addCargoCommands(s *scan.Scanner, crates []crate, locked bool) {
	s.Uses("Rust", "cargo")
	project := s.Project(registry, crates[0].dir)
	fetch, flags := "cargo fetch", " --workspace --offline"
	if locked {
		fetch, flags = "cargo fetch --locked", " --workspace --frozen"
	}
	s.Command(project, scan.Installing, fetch)
	s.Command(project, scan.Updating, "cargo fetch")
	s.Command(project, scan.Building, "cargo build"+flags)
	if !s.Has(project.Folder, ".config/nextest.toml") {
		s.Profile.TestTools = append(s.Profile.TestTools, "cargo test")
		s.Command(project, scan.Verifying, "cargo test"+flags+" --no-fail-fast")
		return
	}
	s.Profile.TestTools = append(s.Profile.TestTools, "nextest")
	s.Command(project, scan.Verifying, "cargo nextest run"+flags+" --no-fail-fast")
	// nextest leaves out the examples in a library's documentation.
	if slices.ContainsFunc(crates, func(c crate) bool { return s.Has(c.dir, "src/lib.rs") && !c.manifest.At("lib", "crate-type").Exists() }) {
		s.Command(project, scan.Verifying, "cargo test --doc"+flags)
	}
}
