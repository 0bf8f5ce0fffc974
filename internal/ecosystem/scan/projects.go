package scan

import (
	"cmp"
	"maps"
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

// Phase names one of the lists of commands.
type Phase int

// The phases.
const (
	Installing Phase = iota
	Updating
	Building
	Verifying
)

// Of gives the phase's list.
func (p Phase) Of(c *Commands) *[]string {
	return [...]*[]string{Installing: &c.Install, Updating: &c.Update, Building: &c.Build, Verifying: &c.Verify}[p]
}

// Project makes the project if it is new.
func (s *Scanner) Project(ecosystem Ecosystem, dir string) *Project {
	id := PackageID{ecosystem, dir}
	if s.Projects[id] == nil {
		s.Projects[id] = &Project{Folder: dir, Ecosystem: ecosystem}
	}
	return s.Projects[id]
}

// Command adds one script, which takes the steps in the project's folder.
func (s *Scanner) Command(p *Project, phase Phase, steps ...string) {
	s.AddScript(p, phase, InFolder(p.Folder, steps...))
}

// AddScript adds one that runs from the repository's root to the profile, and to the project unless that is nil.
func (s *Scanner) AddScript(p *Project, phase Phase, script string) {
	all := phase.Of(&s.Profile.Commands)
	*all = append(*all, script)
	if p != nil {
		own := phase.Of(&p.Commands)
		*own = append(*own, script)
	}
}

// ProjectOf is the ecosystem's innermost project that holds dir, or nil.
func (s *Scanner) ProjectOf(ecosystem Ecosystem, dir string) *Project {
	for above := range Upwards(dir) {
		if p := s.Projects[PackageID{ecosystem, above}]; p != nil {
			return p
		}
	}
	return nil
}

// DependsOn links the project of dir to the targets.
func (s *Scanner) DependsOn(ecosystem Ecosystem, dir string, targets ...string) {
	if p := s.ProjectOf(ecosystem, dir); p != nil {
		p.DependsOn = append(p.DependsOn, targets...)
	}
}

var pathUpwards = lazy.Regexp(`(?:^|[^\w./])(?:\./)?(\.\.(?:/[\w.@+-]+)*)(?:[^\w.]|$)`)

// linkProjects adds what names do not tell: every path in a manifest that leads upwards, for whatever
// purpose. A project with a symbolic link or an unreadable manifest might use anything.
func (s *Scanner) linkProjects() {
	link := func(file string, targets ...string) {
		for ecosystem := range s.Rules.Registries {
			s.DependsOn(ecosystem, path.Dir(file), targets...)
		}
	}
	for _, file := range slices.Concat(s.source.Links, s.unread) {
		link(file, ".")
	}
	files := slices.DeleteFunc(slices.Concat(s.Profile.Manifests, s.Linking), func(file string) bool { return s.Rules.ManifestsOf(file) != nil })
	for _, file := range files {
		if text, _ := s.Text(file); path.Dir(file) != "." && strings.Contains(text, "..") {
			for _, match := range pathUpwards().FindAllStringSubmatch(text, -1) {
				link(file, s.tracked(path.Join(path.Dir(file), match[1])))
			}
		}
	}
	s.Profile.Projects = []Project{}
	for _, p := range s.SortedProjects() {
		p.DependsOn = SortedSet(slices.DeleteFunc(p.DependsOn, func(target string) bool { return Within(p.Folder, target) }))
		s.Profile.Projects = append(s.Profile.Projects, *p)
	}
}

// SortedProjects has parents first.
func (s *Scanner) SortedProjects() []*Project {
	return slices.SortedFunc(maps.Values(s.Projects), func(a, b *Project) int {
		return cmp.Or(ParentsFirst(a.Folder, b.Folder), cmp.Compare(a.Ecosystem, b.Ecosystem))
	})
}

// tracked gives the path if the tree has it, or else the closest folder above that it has.
func (s *Scanner) tracked(file string) string {
	for above := range Upwards(file) {
		if s.Has(".", above) || s.HasFolder(above) {
			return above
		}
	}
	return "."
}
