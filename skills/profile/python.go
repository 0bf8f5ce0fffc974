package profile

import (
	"maps"
	"path"
	"slices"
	"strings"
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
	// dependencies wait here until the lock file that applies is known.
	dependencies []Dependency
	lock         *pythonLock

	packaged bool
	// mustBuild means that only installing the package tells or gives all that it needs.
	mustBuild        bool
	configuresPytest bool

	hasCode, srcLayout bool
	tests              []string
}

func (s *scanner) scanPython() {
	projects := s.findPythonProjects()
	for _, file := range s.manifests {
		if dir := path.Dir(file); isRequirements(file) && s.startsProject(dir, path.Base(file)) {
			owner, _ := nearest(projects, dir)
			owner.requirementFiles = append(owner.requirementFiles, file)
		}
	}
	for _, folder := range s.folders {
		if slices.ContainsFunc(folder.files, isPython) {
			owner, _ := nearest(projects, folder.dir)
			s.adopt(owner, folder)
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
		s.addPythonDependencies(projects[dir])
		if !projects[dir].isToolingOf(projects["."]) {
			s.addPythonCommands(projects[dir])
		}
	}
}

// isToolingOf tells a tested package's benchmarks and scripts, whose requirements no check needs.
func (p *pythonProject) isToolingOf(root *pythonProject) bool {
	return root.packaged && len(root.tests) > 0 && len(p.tests) == 0 && !p.packaged && !p.pyproject.exists()
}

// findPythonProjects always includes the root, since scripts and their tests need no manifest.
func (s *scanner) findPythonProjects() map[string]*pythonProject {
	dirs := []string{"."}
	for _, file := range s.manifests {
		dir, name := path.Dir(file), path.Base(file)
		isManifest := name == "pyproject.toml" || name == "setup.cfg" || name == "Pipfile" || name == "setup.py" && !s.isPythonModule(file)
		// Requirements in these folders serve the project above.
		serves := isTestFolder(path.Base(dir)) || slices.Contains([]string{"requirements", "doc", "docs", "ci"}, strings.ToLower(path.Base(dir)))
		if (isManifest || strings.EqualFold(name, "requirements.txt") && !serves) && s.startsProject(dir, name) {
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

func isPython(file string) bool { return strings.HasSuffix(file, ".py") }

func (s *scanner) adopt(p *pythonProject, folder folder) {
	own := relative(p.dir, folder.dir)
	p.srcLayout = p.srcLayout || within("src", own) && !s.ignoredFolder(folder.dir)
	for _, file := range folder.files {
		name, isCode := strings.CutSuffix(folder.name(file), ".py")
		isTest := strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test") || name == "test" || name == "tests"
		// Only a file that would tell something new is worth asking whether it counts.
		if !isCode || p.hasCode && !isTest && name != "conftest" || !isOwnCode(own) || s.ignored(file) {
			continue
		}
		p.hasCode = true
		p.configuresPytest = p.configuresPytest || name == "conftest"
		if isTest {
			p.tests = append(p.tests, file)
		}
	}
}

func (p *pythonProject) hasMember(dir string) bool {
	workspace := p.pyproject.at("tool", "uv", "workspace")
	return matchesAny(p.dir, workspace.at("members").texts(), dir) && !matchesAny(p.dir, workspace.at("exclude").texts(), dir)
}

func (s *scanner) addPythonCommands(p *pythonProject) {
	if !p.hasCode && p.members == nil {
		return
	}
	if p.workspace == nil {
		pytest := slices.ContainsFunc(append([]*pythonProject{p}, p.members...), s.usesPytest)
		manager, install, update := s.pythonInstalls(p, pytest)
		if install == nil && p.tests == nil && !p.pyproject.exists() && !p.packaged {
			return // a stray script
		}
		s.uses("Python", manager)
		if install != nil {
			s.command(s.project(PyPI, p.dir), installing, install...)
			s.command(s.project(PyPI, p.dir), updating, update...)
		}
	}
	project := s.project(PyPI, p.dir)
	for _, check := range s.pythonChecks(p) {
		s.command(project, verifying, p.inEnvironment(check))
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
	return check
}
