package profile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

// Project is a folder that one ecosystem's tools install, build or check.
type Project struct {
	Folder    string    `json:"folder"`
	Ecosystem Ecosystem `json:"ecosystem"`
	// DependsOn are the folders and files outside Folder that it is known to use. "." stands for anything.
	DependsOn []string `json:"depends_on"`
	Commands  Commands `json:"commands"`
}

// phase picks one of the lists of commands.
type phase func(*Commands) *[]string

func installing(c *Commands) *[]string { return &c.Install }
func updating(c *Commands) *[]string   { return &c.Update }
func building(c *Commands) *[]string   { return &c.Build }
func verifying(c *Commands) *[]string  { return &c.Verify }

// project makes the project if it is new.
func (s *scanner) project(ecosystem Ecosystem, dir string) *Project {
	id := packageID{ecosystem, dir}
	if s.projects[id] == nil {
		s.projects[id] = &Project{Folder: dir, Ecosystem: ecosystem}
	}
	return s.projects[id]
}

// command adds one script, which takes the steps in the project's folder.
func (s *scanner) command(p *Project, list phase, steps ...string) {
	for _, commands := range []*Commands{&p.Commands, &s.profile.Commands} {
		*list(commands) = append(*list(commands), inFolder(p.Folder, steps...))
	}
}

// projectAt gives the ecosystem's innermost project that holds dir, or nil.
func (s *scanner) projectAt(ecosystem Ecosystem, dir string) *Project {
	for above := range upwards(dir) {
		if p := s.projects[packageID{ecosystem, above}]; p != nil {
			return p
		}
	}
	return nil
}

// dependsOn links the project that holds dir to the targets.
func (s *scanner) dependsOn(ecosystem Ecosystem, dir string, targets ...string) {
	if p := s.projectAt(ecosystem, dir); p != nil {
		p.DependsOn = append(p.DependsOn, targets...)
	}
}

var pathUpwards = lazy.Regexp(`(?:^|[^\w./])(?:\./)?(\.\.(?:/[\w.@+-]+)*)(?:[^\w.]|$)`)

// linkProjects adds what names do not tell: every path in a manifest that leads upwards, for whatever
// purpose. A project with a symbolic link or an unreadable manifest might use anything.
func (s *scanner) linkProjects() {
	link := func(file string, targets ...string) {
		for _, ecosystem := range []Ecosystem{Cargo, Go, Maven, NPM, PyPI} {
			s.dependsOn(ecosystem, path.Dir(file), targets...)
		}
	}
	for _, file := range slices.Concat(s.links, s.unread) {
		link(file, ".")
	}
	files := slices.DeleteFunc(slices.Clone(s.profile.Manifests), func(file string) bool { return ManifestsOf(file) != nil })
	for id := range s.projects {
		if id.ecosystem == NPM && id.name != "." && s.has(id.name, "tsconfig.json") {
			files = append(files, path.Join(id.name, "tsconfig.json"))
		}
	}
	for _, file := range files {
		if text, _ := s.text(file); path.Dir(file) != "." && strings.Contains(text, "..") {
			for _, match := range pathUpwards().FindAllStringSubmatch(text, -1) {
				link(file, s.tracked(path.Join(path.Dir(file), match[1])))
			}
		}
	}
	s.profile.Projects = []Project{}
	for _, p := range s.projects {
		p.DependsOn = sortedSet(slices.DeleteFunc(p.DependsOn, func(target string) bool { return within(p.Folder, target) }))
		s.profile.Projects = append(s.profile.Projects, *p)
	}
	slices.SortFunc(s.profile.Projects, func(a, b Project) int {
		return cmp.Or(parentsFirst(a.Folder, b.Folder), cmp.Compare(a.Ecosystem, b.Ecosystem))
	})
}

// tracked gives the path if the tree has it, or else the closest folder above that it has.
func (s *scanner) tracked(file string) string {
	for above := range upwards(file) {
		if s.has(".", above) || s.hasFolder(above) {
			return above
		}
	}
	return "."
}
