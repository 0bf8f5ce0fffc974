package golang

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"gh-factory/internal/ecosystem/scan"
)

type goModule struct {
	dir string
	// workspace is the folder of the go.work that the go command finds from here, or "".
	workspace   string
	inWorkspace bool
	hasCode     bool
	// file is nil when go.mod was not read.
	file *modfile.File
}

type goWorkspace struct {
	dir      string
	uses     map[string]bool
	replaces []*modfile.Replace
}

func scanGo(s *scan.Scanner) {
	workspaces := map[string]goWorkspace{}
	for _, dir := range s.FoldersWith("go.work") {
		if s.StartsProject(dir, "go.work") {
			workspaces[dir] = readGoWork(s, dir)
		}
	}
	dirs := s.FoldersWith("go.mod")
	modules := map[string]*goModule{}
	for _, dir := range dirs {
		workspace, _ := scan.Nearest(workspaces, dir)
		modules[dir] = &goModule{dir: dir, workspace: workspace.dir, inWorkspace: workspace.uses[dir]}
	}
	for _, folder := range s.Folders {
		if module, found := scan.Nearest(modules, folder.Dir); found && !module.hasCode {
			module.hasCode = slices.ContainsFunc(folder.Files, func(file string) bool {
				return path.Ext(file) == ".go" && goToolSees(scan.Relative(module.dir, file)) && !s.Ignored(file)
			})
		}
	}
	for _, dir := range dirs {
		module := modules[dir]
		counts := s.StartsProject(dir, "go.mod") && goToolSees(dir)
		if counts || module.inWorkspace {
			readGoMod(s, module)
		}
		if counts {
			addGoCommands(s, *module)
		}
	}
	for _, dir := range dirs {
		if module := modules[dir]; module.inWorkspace {
			addGoDependencies(s, *module, workspaces[module.workspace], modules)
		} else {
			addGoDependencies(s, *module, goWorkspace{uses: map[string]bool{dir: true}}, modules)
		}
	}
	for _, dir := range s.FoldersWith("go.work") {
		if _, counts := workspaces[dir]; counts && s.Has(dir, "vendor/modules.txt") {
			s.Command(s.Project(registry, dir), scan.Updating, "go work vendor")
		}
	}
	markRelatedModules(s)
}

// markRelatedModules takes those above and below the repository's for its own, as a module's path is its repository's address.
func markRelatedModules(s *scan.Scanner) {
	family := map[string]bool{}
	for id := range s.Own {
		for above := range scan.Upwards(id.Name) {
			family[above] = family[above] || id.Ecosystem == registry && strings.Contains(above, "/")
		}
	}
	owned := func(name string) bool { return s.Own[scan.PackageID{Ecosystem: registry, Name: name}] != nil }
	related := func(name string) bool {
		return family[name] || slices.ContainsFunc(slices.Collect(scan.Upwards(name)), owned)
	}
	for i, d := range s.Profile.Dependencies {
		s.Profile.Dependencies[i].Own = d.Own || d.Ecosystem == registry && (related(d.Name) || related(d.Package))
	}
}

// addGoDependencies selects as the go command does among modules that are built together: the highest
// version that one of them requires, and then its replacement.
func addGoDependencies(s *scan.Scanner, module goModule, together goWorkspace, modules map[string]*goModule) {
	if module.file == nil {
		return
	}
	selected := map[string]string{}
	var replaces []*modfile.Replace
	for _, dir := range slices.Sorted(maps.Keys(together.uses)) {
		// A module can import another of its workspace without requiring it.
		s.DependsOn(registry, module.dir, dir)
		if other := modules[dir]; other != nil && other.file != nil {
			replaces = append(replaces, other.file.Replace...)
			for _, require := range other.file.Require {
				if semver.Compare(require.Mod.Version, selected[require.Mod.Path]) > 0 {
					selected[require.Mod.Path] = require.Mod.Version
				}
			}
		}
	}
	for _, require := range module.file.Require {
		if require.Indirect {
			continue
		}
		name := require.Mod.Path
		d := scan.Dependency{Ecosystem: registry, Name: name, Declared: require.Mod.Version, Resolved: selected[name], Manifest: path.Join(module.dir, "go.mod")}
		if replace := cmp.Or(replacement(together.replaces, name, d.Resolved), replacement(replaces, name, d.Resolved)); replace != nil {
			d.Resolved, d.Own = replace.New.Version, replace.New.Version == ""
			if !d.Own {
				d.Package = replace.New.Path
			}
		}
		s.Depend(d)
	}
}

// replacement prefers the rule for one version to that for all.
func replacement(replaces []*modfile.Replace, name, version string) (found *modfile.Replace) {
	for _, replace := range replaces {
		if replace.Old.Path == name && (replace.Old.Version == version || replace.Old.Version == "" && found == nil) {
			found = replace
		}
	}
	return found
}

// goToolSees tells whether the pattern ./... reaches a path.
func goToolSees(file string) bool {
	for name := range strings.SplitSeq(file, "/") {
		if name == "testdata" || name == "vendor" || strings.HasPrefix(name, "_") || name != "." && strings.HasPrefix(name, ".") {
			return false
		}
	}
	return true
}

func readGoWork(s *scan.Scanner, dir string) goWorkspace {
	workspace := goWorkspace{dir: dir, uses: map[string]bool{}}
	file := path.Join(dir, "go.work")
	work := scan.Parse(s, file, func(data []byte) (*modfile.WorkFile, error) { return modfile.ParseWork(file, data, nil) })
	if work == nil {
		return workspace
	}
	for _, use := range work.Use {
		member := path.Join(dir, use.Path)
		workspace.uses[member], s.Members[member] = true, true
		s.Watch(file, "use", use.Path)
	}
	workspace.replaces = work.Replace
	addGoSettings(s, file, work.Replace, work.Go, work.Toolchain)
	return workspace
}

func readGoMod(s *scan.Scanner, module *goModule) {
	s.Uses("Go", "go")
	file := path.Join(module.dir, "go.mod")
	mod := scan.Parse(s, file, func(data []byte) (*modfile.File, error) { return modfile.Parse(file, data, nil) })
	if mod == nil {
		return
	}
	module.file = mod
	if mod.Module != nil {
		s.Owns(registry, mod.Module.Mod.Path, module.dir)
	}
	var indirect []string
	for _, require := range mod.Require {
		if require.Indirect {
			indirect = append(indirect, require.Mod.String())
		}
	}
	if indirect != nil {
		s.Profile.InstallInputs = append(s.Profile.InstallInputs,
			scan.InstallInput{Name: file + " (indirect requirements)", Digest: scan.Digest(strings.Join(scan.SortedSet(indirect), "\n")), Follows: registry})
	}
	for _, exclude := range mod.Exclude {
		s.Watch(file, "exclude", exclude.Mod.String())
	}
	addGoSettings(s, file, mod.Replace, mod.Go, mod.Toolchain)
}

func addGoSettings(s *scan.Scanner, file string, replaces []*modfile.Replace, language *modfile.Go, toolchain *modfile.Toolchain) {
	for _, replace := range replaces {
		s.Redirect(registry, file, replace.Old.Path, strings.TrimSpace(replace.Old.Version+" => "+replace.New.String()))
	}
	if language != nil {
		s.Tool("go", language.Version, file)
	}
	if toolchain != nil {
		s.Tool("go toolchain", strings.TrimPrefix(toolchain.Name, "go"), file)
		s.Watch(file, "toolchain", toolchain.Name)
	}
}

func addGoCommands(s *scan.Scanner, module goModule) {
	project := s.Project(registry, module.dir)
	// A newer go command may well accept a file that this parser does not.
	downloads := module.file == nil || len(module.file.Require) > 0 || module.file.Toolchain != nil
	program := "go "
	if module.workspace != "" && !module.inWorkspace {
		program = "GOWORK=off go "
	}
	add := func(phase scan.Phase, arguments string) { s.Command(project, phase, program+arguments) }
	if module.inWorkspace {
		// Here go mod download would write to go.work.sum, and tidy cannot see the sibling modules.
		if downloads && module.hasCode && !s.Has(module.workspace, "vendor/modules.txt") {
			add(scan.Installing, "list -deps -test ./... >/dev/null")
		}
		add(scan.Updating, "mod tidy -e")
	} else {
		add(scan.Updating, "mod tidy")
		if s.Has(module.dir, "vendor/modules.txt") {
			add(scan.Updating, "mod vendor")
		} else if downloads {
			add(scan.Installing, "mod download")
		}
	}
	if module.hasCode {
		s.Profile.TestTools = append(s.Profile.TestTools, "go test")
		add(scan.Building, "build -buildvcs=false -o /dev/null ./...")
		add(scan.Verifying, "vet ./...")
		add(scan.Verifying, "test ./...")
	}
}
