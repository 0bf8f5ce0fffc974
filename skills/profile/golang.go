package profile

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

type goModule struct {
	dir string
	// workspace is the folder of the go.work that the go command finds from here, or "".
	workspace   string
	inWorkspace bool
	downloads   bool
	hasCode     bool
	// file is nil when go.mod was not read.
	file *modfile.File
}

type goWorkspace struct {
	dir      string
	uses     map[string]bool
	replaces []*modfile.Replace
}

func (s *scanner) scanGo() {
	workspaces := map[string]goWorkspace{}
	for _, dir := range s.foldersWith("go.work") {
		if s.startsProject(dir, "go.work") {
			workspaces[dir] = s.readGoWork(dir)
		}
	}
	dirs := s.foldersWith("go.mod")
	modules := map[string]*goModule{}
	for _, dir := range dirs {
		workspace, _ := nearest(workspaces, dir)
		modules[dir] = &goModule{dir: dir, workspace: workspace.dir, inWorkspace: workspace.uses[dir]}
	}
	for _, folder := range s.folders {
		if module, found := nearest(modules, folder.dir); found && !module.hasCode {
			module.hasCode = slices.ContainsFunc(folder.files, func(file string) bool {
				return path.Ext(file) == ".go" && goToolSees(relative(module.dir, file)) && !s.ignored(file)
			})
		}
	}
	for _, dir := range dirs {
		module := modules[dir]
		counts := s.startsProject(dir, "go.mod") && goToolSees(dir)
		if counts || module.inWorkspace {
			s.readGoMod(module)
		}
		if counts {
			s.addGoCommands(*module)
		}
	}
	for _, dir := range dirs {
		if module := modules[dir]; module.inWorkspace {
			s.addGoDependencies(*module, workspaces[module.workspace], modules)
		} else {
			s.addGoDependencies(*module, goWorkspace{uses: map[string]bool{dir: true}}, modules)
		}
	}
	for _, dir := range s.foldersWith("go.work") {
		if _, counts := workspaces[dir]; counts && s.has(dir, "vendor/modules.txt") {
			s.command(s.project(Go, dir), updating, "go work vendor")
		}
	}
}

// addGoDependencies selects as the go command does among modules that are built together: the highest
// version that one of them requires, and then its replacement.
func (s *scanner) addGoDependencies(module goModule, together goWorkspace, modules map[string]*goModule) {
	if module.file == nil {
		return
	}
	selected := map[string]string{}
	var replaces []*modfile.Replace
	for _, dir := range slices.Sorted(maps.Keys(together.uses)) {
		// A module can import another of its workspace without requiring it.
		s.dependsOn(Go, module.dir, dir)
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
		d := Dependency{Ecosystem: Go, Name: name, Declared: require.Mod.Version, Resolved: selected[name], Manifest: path.Join(module.dir, "go.mod")}
		if replace := cmp.Or(replacement(together.replaces, name, d.Resolved), replacement(replaces, name, d.Resolved)); replace != nil {
			d.Resolved, d.Own = replace.New.Version, replace.New.Version == ""
			if !d.Own {
				d.Package = replace.New.Path
			}
		}
		s.depend(d)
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

func (s *scanner) readGoWork(dir string) goWorkspace {
	workspace := goWorkspace{dir: dir, uses: map[string]bool{}}
	file := path.Join(dir, "go.work")
	text, ok := s.manifest(file)
	if !ok {
		return workspace
	}
	work, err := modfile.ParseWork(file, []byte(text), nil)
	if err != nil {
		s.skip(file, err)
		return workspace
	}
	for _, use := range work.Use {
		member := path.Join(dir, use.Path)
		workspace.uses[member], s.members[member] = true, true
		s.watch(file, "use", use.Path)
	}
	workspace.replaces = work.Replace
	s.addGoSettings(file, work.Replace, work.Go, work.Toolchain)
	return workspace
}

func (s *scanner) readGoMod(module *goModule) {
	s.uses("Go", "go")
	file := path.Join(module.dir, "go.mod")
	// A newer go command may well accept a file that this parser does not.
	module.downloads = true
	text, ok := s.manifest(file)
	if !ok {
		return
	}
	mod, err := modfile.Parse(file, []byte(text), nil)
	if err != nil {
		s.skip(file, err)
		return
	}
	module.downloads = len(mod.Require) > 0 || mod.Toolchain != nil
	module.file = mod
	if mod.Module != nil {
		s.owns(Go, mod.Module.Mod.Path, module.dir)
	}
	var indirect []string
	for _, require := range mod.Require {
		if require.Indirect {
			indirect = append(indirect, require.Mod.String())
		}
	}
	if indirect != nil {
		s.profile.InstallInputs = append(s.profile.InstallInputs,
			InstallInput{file + " (indirect requirements)", digest(strings.Join(sortedSet(indirect), "\n")), Go})
	}
	for _, exclude := range mod.Exclude {
		s.watch(file, "exclude", exclude.Mod.String())
	}
	s.addGoSettings(file, mod.Replace, mod.Go, mod.Toolchain)
}

func (s *scanner) addGoSettings(file string, replaces []*modfile.Replace, language *modfile.Go, toolchain *modfile.Toolchain) {
	for _, replace := range replaces {
		s.redirect(Go, file, replace.Old.Path, strings.TrimSpace(replace.Old.Version+" => "+replace.New.String()))
	}
	if language != nil {
		s.tool("go", language.Version, file)
	}
	if toolchain != nil {
		s.tool("go toolchain", strings.TrimPrefix(toolchain.Name, "go"), file)
		s.watch(file, "toolchain", toolchain.Name)
	}
}

func (s *scanner) addGoCommands(module goModule) {
	project := s.project(Go, module.dir)
	add := func(list phase, arguments string) {
		program := "go "
		if module.workspace != "" && !module.inWorkspace {
			program = "GOWORK=off go "
		}
		s.command(project, list, program+arguments)
	}
	if module.inWorkspace {
		// Here go mod download would write to go.work.sum, and tidy cannot see the sibling modules.
		if module.downloads && module.hasCode && !s.has(module.workspace, "vendor/modules.txt") {
			add(installing, "list -deps -test ./... >/dev/null")
		}
		add(updating, "mod tidy -e")
	} else {
		add(updating, "mod tidy")
		if s.has(module.dir, "vendor/modules.txt") {
			add(updating, "mod vendor")
		} else if module.downloads {
			add(installing, "mod download")
		}
	}
	if module.hasCode {
		s.profile.TestTools = append(s.profile.TestTools, "go test")
		add(building, "build -buildvcs=false -o /dev/null ./...")
		add(verifying, "vet ./...")
		add(verifying, "test ./...")
	}
}
