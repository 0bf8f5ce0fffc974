package profile

import (
	"path"
	"strings"

	"golang.org/x/mod/modfile"
)

type goModule struct {
	dir string
	// workspace is the folder of the go.work that the go command finds from here, or "".
	workspace   string
	inWorkspace bool
	downloads   bool
	hasCode     bool
}

type goWorkspace struct {
	dir  string
	uses map[string]bool
}

func (s *scanner) scanGo() {
	workspaces := map[string]goWorkspace{}
	for _, dir := range s.foldersWith("go.work") {
		if holdsProjects(dir) {
			workspaces[dir] = s.readGoWork(dir)
		}
	}
	dirs := s.foldersWith("go.mod")
	modules := map[string]*goModule{}
	for _, dir := range dirs {
		workspace, _ := nearest(workspaces, dir)
		modules[dir] = &goModule{dir: dir, workspace: workspace.dir, inWorkspace: workspace.uses[dir]}
	}
	for _, file := range s.files {
		if path.Ext(file) != ".go" {
			continue
		}
		if module, found := nearest(modules, path.Dir(file)); found && goToolSees(relative(module.dir, file)) {
			module.hasCode = true
		}
	}
	for _, dir := range dirs {
		module := modules[dir]
		counts := holdsProjects(dir) && goToolSees(dir)
		if counts || module.inWorkspace {
			s.readGoMod(module)
		}
		if counts {
			s.addGoCommands(*module)
		}
	}
	for _, dir := range s.foldersWith("go.work") {
		if holdsProjects(dir) && s.has(dir, "vendor/modules.txt") {
			s.profile.Commands.Update = append(s.profile.Commands.Update, inFolder(dir, "go work vendor"))
		}
	}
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
	workspace := goWorkspace{dir, map[string]bool{}}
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
	s.addGoRedirects(file, work.Replace, work.Toolchain)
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
	var indirect []string
	for _, require := range mod.Require {
		if require.Indirect {
			indirect = append(indirect, require.Mod.String())
		} else {
			s.depend(file, require.Mod.Path, require.Mod.Version)
		}
	}
	if indirect != nil {
		s.profile.InstallInputs = append(s.profile.InstallInputs,
			InstallInput{file + " (indirect requirements)", digest(strings.Join(sortedSet(indirect), "\n")), true})
	}
	for _, exclude := range mod.Exclude {
		s.watch(file, "exclude", exclude.Mod.String())
	}
	s.addGoRedirects(file, mod.Replace, mod.Toolchain)
}

func (s *scanner) addGoRedirects(file string, replaces []*modfile.Replace, toolchain *modfile.Toolchain) {
	for _, replace := range replaces {
		s.depend(file, replace.Old.Path, strings.TrimSpace(replace.Old.Version+" => "+replace.New.String()))
	}
	if toolchain != nil {
		s.watch(file, "toolchain", toolchain.Name)
	}
}

func (s *scanner) addGoCommands(module goModule) {
	add := func(list *[]string, arguments string) {
		program := "go "
		if module.workspace != "" && !module.inWorkspace {
			program = "GOWORK=off go "
		}
		*list = append(*list, inFolder(module.dir, program+arguments))
	}
	commands := &s.profile.Commands
	if module.inWorkspace {
		// Here go mod download would write to go.work.sum, and tidy cannot see the sibling modules.
		if module.downloads && module.hasCode && !s.has(module.workspace, "vendor/modules.txt") {
			add(&commands.Install, "list -deps -test ./... >/dev/null")
		}
		add(&commands.Update, "mod tidy -e")
	} else {
		add(&commands.Update, "mod tidy")
		if s.has(module.dir, "vendor/modules.txt") {
			add(&commands.Update, "mod vendor")
		} else if module.downloads {
			add(&commands.Install, "mod download")
		}
	}
	if module.hasCode {
		s.profile.TestTools = append(s.profile.TestTools, "go test")
		add(&commands.Build, "build -buildvcs=false -o /dev/null ./...")
		add(&commands.Verify, "vet ./...")
		add(&commands.Verify, "test ./...")
	}
}
