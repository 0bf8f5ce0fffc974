package profile

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// pythonProject is a folder with Python manifests, and the files below it that no deeper project owns.
type pythonProject struct {
	dir       string
	pyproject node
	// workspace is the uv project that installs this one, or nil.
	workspace *pythonProject
	members   []*pythonProject
	nested    []string

	// Requirements are as pip takes them. Extras and groups are by name.
	runtime          []string
	extras, groups   map[string][]string
	requirementFiles []string
	// declared holds the normalized name of every dependency.
	declared map[string]bool

	packaged bool
	// mustBuild means that only installing the package tells or gives all that it needs.
	mustBuild        bool
	configuresPytest bool

	hasCode, srcLayout bool
	tests              []string
}

func (s *scanner) scanPython() {
	projects := s.findPythonProjects()
	for _, file := range s.files {
		if path.Ext(file) == ".py" || isRequirements(file) {
			owner, _ := nearest(projects, path.Dir(file))
			owner.adopt(file)
		}
	}
	dirs := slices.SortedFunc(maps.Keys(projects), parentsFirst)
	for _, dir := range dirs {
		project := projects[dir]
		s.readPythonManifests(project)
		if dir == "." {
			continue
		}
		parent, _ := nearest(projects, path.Dir(dir))
		if len(project.tests) > 0 {
			parent.nested = append(parent.nested, dir)
		}
		for above := range upwards(path.Dir(dir)) {
			if root := projects[above]; root != nil && s.has(above, "uv.lock") && root.hasMember(dir) {
				project.workspace, root.members = root, append(root.members, project)
				break
			}
		}
	}
	for _, dir := range dirs {
		s.addPythonCommands(projects[dir])
	}
}

// findPythonProjects always includes the root, since scripts and their tests need no manifest.
func (s *scanner) findPythonProjects() map[string]*pythonProject {
	dirs := []string{"."}
	for _, file := range s.files {
		dir, name := path.Dir(file), path.Base(file)
		isManifest := name == "pyproject.toml" || name == "setup.cfg" || name == "Pipfile" || name == "setup.py" && !s.isPythonModule(file)
		// Requirements in these folders serve the project above.
		serves := isTestFolder(path.Base(dir)) || slices.Contains([]string{"requirements", "doc", "docs", "ci"}, strings.ToLower(path.Base(dir)))
		if (isManifest || strings.EqualFold(name, "requirements.txt") && !serves) && holdsProjects(dir) {
			dirs = append(dirs, dir)
		}
	}
	projects := map[string]*pythonProject{}
	for _, dir := range dirs {
		projects[dir] = &pythonProject{dir: dir, extras: map[string][]string{}, groups: map[string][]string{}, declared: map[string]bool{}}
	}
	return projects
}

// isPythonModule tells a setup.py that is ordinary code inside a package.
func (s *scanner) isPythonModule(file string) bool {
	return path.Dir(file) != "." && s.has(path.Dir(file), "__init__.py")
}

var pythonTestName = regexp.MustCompile(`^(test_.*|.*_test|tests?)\.py$`)

func (p *pythonProject) adopt(file string) {
	own := relative(p.dir, file)
	if isRequirements(file) {
		if holdsProjects(path.Dir(file)) {
			p.requirementFiles = append(p.requirementFiles, file)
		}
		return
	}
	p.srcLayout = p.srcLayout || strings.HasPrefix(own, "src/")
	if !isOwnCode(path.Dir(own)) {
		return
	}
	p.hasCode = true
	p.configuresPytest = p.configuresPytest || path.Base(own) == "conftest.py"
	if pythonTestName.MatchString(path.Base(own)) {
		p.tests = append(p.tests, file)
	}
}

func (p *pythonProject) hasMember(dir string) bool {
	listed := func(key string) bool {
		return slices.ContainsFunc(p.pyproject.at("tool", "uv", "workspace", key).texts(), func(pattern string) bool {
			return doublestar.MatchUnvalidated(path.Clean(pattern), relative(p.dir, dir))
		})
	}
	return listed("members") && !listed("exclude")
}

func (s *scanner) addPythonCommands(p *pythonProject) {
	if !p.hasCode && p.members == nil {
		return
	}
	commands := &s.profile.Commands
	if p.workspace == nil {
		pytest := slices.ContainsFunc(append([]*pythonProject{p}, p.members...), s.usesPytest)
		manager, install, update := s.pythonInstalls(p, pytest)
		if install == nil && p.tests == nil && !p.pyproject.exists() && !p.packaged {
			return // a stray script
		}
		s.uses("Python", manager)
		if install != nil {
			commands.Install = append(commands.Install, inFolder(p.dir, install...))
			commands.Update = append(commands.Update, inFolder(p.dir, update...))
		}
	}
	for _, check := range s.pythonChecks(p) {
		commands.Verify = append(commands.Verify, p.inEnvironment(check))
	}
}

// inEnvironment gives the same script whether or not there is a virtual
// environment yet, so that a check also holds after a first dependency is added.
func (p *pythonProject) inEnvironment(check string) string {
	if p.srcLayout {
		check = `PYTHONPATH="$PWD/src" ` + check
	}
	home := p.dir
	if p.workspace != nil {
		home = p.workspace.dir
	}
	if home != "." {
		up := ""
		if home != p.dir {
			up = strings.Repeat("../", strings.Count(relative(home, p.dir), "/")+1)
		}
		check = `PATH="$PWD/` + up + `.venv/bin:$PATH" ` + check
	}
	return inFolder(p.dir, check)
}
