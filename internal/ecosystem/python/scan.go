package python

import (
	"maps"
	"path"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
)

// pythonProject is a folder with Python manifests, and the files below it that no deeper project owns.
type pythonProject struct {
	dir       string
	pyproject scan.Node
	// workspace is the uv project that installs this one, or nil.
	workspace *pythonProject
	members   []*pythonProject
	nested    []string

	// Requirements are as pip takes them. Extras and groups are by name.
	runtime          []string
	extras, groups   map[string][]string
	requirementFiles []string
	// dependencies wait here until the lock file that applies is known.
	dependencies []scan.Dependency
	lock         *pythonLock

	packaged bool
	// mustBuild means that only installing the package tells or gives all that it needs.
	mustBuild        bool
	configuresPytest bool

	hasCode, srcLayout bool
	tests              []string
}

func scanPython(s *scan.Scanner) {
	// A setup.py inside a package is ordinary code.
	s.Candidates = slices.DeleteFunc(s.Candidates, func(file string) bool {
		return path.Base(file) == "setup.py" && path.Dir(file) != "." && s.Has(path.Dir(file), "__init__.py")
	})
	projects := findPythonProjects(s)
	for _, file := range s.Candidates {
		if dir := path.Dir(file); isRequirements(file) && s.StartsProject(dir, path.Base(file)) {
			owner, _ := scan.Nearest(projects, dir)
			owner.requirementFiles = append(owner.requirementFiles, file)
		}
	}
	for _, folder := range s.Folders {
		if slices.ContainsFunc(folder.Files, isPython) {
			owner, _ := scan.Nearest(projects, folder.Dir)
			adopt(s, owner, folder)
		}
	}
	dirs := slices.SortedFunc(maps.Keys(projects), scan.ParentsFirst)
	for _, dir := range dirs {
		project := projects[dir]
		readPythonManifests(s, project)
		if dir == "." {
			continue
		}
		parent, _ := scan.Nearest(projects, path.Dir(dir))
		if len(project.tests) > 0 {
			parent.nested = append(parent.nested, dir)
		}
		for above := range scan.Upwards(path.Dir(dir)) {
			if root := projects[above]; root != nil && s.Has(above, "uv.lock") && root.hasMember(dir) {
				project.workspace, root.members = root, append(root.members, project)
				break
			}
		}
	}
	for _, dir := range dirs {
		addPythonDependencies(s, projects[dir])
		if !projects[dir].isToolingOf(projects["."]) {
			addPythonCommands(s, projects[dir])
		}
	}
}

// isToolingOf tells a tested package's benchmarks and scripts, whose requirements no check needs.
func (p *pythonProject) isToolingOf(root *pythonProject) bool {
	return root.packaged && len(root.tests) > 0 && len(p.tests) == 0 && !p.packaged && !p.pyproject.Exists()
}

// findPythonProjects always includes the root, since scripts and their tests need no manifest.
func findPythonProjects(s *scan.Scanner) map[string]*pythonProject {
	dirs := []string{"."}
	for _, file := range s.Candidates {
		dir, name := path.Dir(file), path.Base(file)
		isManifest := name == "pyproject.toml" || name == "setup.cfg" || name == "Pipfile" || name == "setup.py"
		// Requirements in these folders serve the project above.
		serves := scan.IsTestFolder(path.Base(dir)) || slices.Contains([]string{"requirements", "doc", "docs", "ci"}, strings.ToLower(path.Base(dir)))
		if (isManifest || strings.EqualFold(name, "requirements.txt") && !serves) && s.StartsProject(dir, name) {
			dirs = append(dirs, dir)
		}
	}
	projects := map[string]*pythonProject{}
	for _, dir := range dirs {
		projects[dir] = &pythonProject{dir: dir, extras: map[string][]string{}, groups: map[string][]string{}}
	}
	return projects
}

func isPython(file string) bool { return strings.HasSuffix(file, ".py") }

func adopt(s *scan.Scanner, p *pythonProject, folder scan.Folder) {
	own := scan.Relative(p.dir, folder.Dir)
	p.srcLayout = p.srcLayout || scan.Within("src", own) && !s.IgnoredFolder(folder.Dir)
	for _, file := range folder.Files {
		name, isCode := strings.CutSuffix(folder.Name(file), ".py")
		isTest := strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test") || name == "test" || name == "tests"
		// Only a file that would tell something new is worth asking whether it counts.
		if !isCode || p.hasCode && !isTest && name != "conftest" || !scan.IsOwnCode(own) || s.Ignored(file) {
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
	workspace := p.pyproject.At("tool", "uv", "workspace")
	return scan.MatchesAny(p.dir, workspace.At("members").Texts(), dir) && !scan.MatchesAny(p.dir, workspace.At("exclude").Texts(), dir)
}

func addPythonCommands(s *scan.Scanner, p *pythonProject) {
	if !p.hasCode && p.members == nil {
		return
	}
	if p.workspace == nil {
		pytest := slices.ContainsFunc(append([]*pythonProject{p}, p.members...), func(p *pythonProject) bool { return usesPytest(s, p) })
		manager, install, update := pythonInstalls(s, p, pytest)
		if install == nil && p.tests == nil && !p.pyproject.Exists() && !p.packaged {
			return // a stray script
		}
		if s.Uses("Python", manager); manager != "pip" {
			provideManager(s, manager)
		}
		if install != nil {
			s.Command(s.Project(registry, p.dir), scan.Installing, install...)
			s.Command(s.Project(registry, p.dir), scan.Updating, update...)
		}
	}
	project := s.Project(registry, p.dir)
	s.Environments[scan.PackageID{Ecosystem: registry, Name: p.dir}] = p.inEnvironment
	for _, check := range pythonChecks(s, p) {
		s.Command(project, scan.Verifying, p.inEnvironment(check))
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
			up = strings.Repeat("../", strings.Count(scan.Relative(home, p.dir), "/")+1)
		}
		check = `PATH="$PWD/` + up + `.venv/bin:$PATH" ` + check
	}
	return check
}
