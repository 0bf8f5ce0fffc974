package python

import (
	"path"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

// sampledTests bounds how many test files are read when nothing else tells the test tool.
const sampledTests = 8

var (
	unittestStyle = lazy.Regexp(`(?m)^\s*(import|from) (unittest|django\.test)\b|^class .*TestCase`)
	pytestStyle   = lazy.Regexp(`(?m)^\s*(import|from) pytest\b|^(async )?def test_|^class Test\w*(\(\))?:`)
)

// realTests leaves out a module such as test.py unless it holds unittest cases:
// pytest does not collect that name, and it is as often a script or a library.
func realTests(s *scan.Scanner, p *pythonProject) []string {
	return slices.DeleteFunc(slices.Clone(p.tests), func(file string) bool {
		if pytestCollects(file) {
			return false
		}
		text, _ := s.Text(file)
		return !unittestStyle().MatchString(text)
	})
}

func pytestCollects(file string) bool {
	return strings.Contains(path.Base(file), "_")
}

// usesPytest goes by configuration and dependencies, and failing those by the
// tests themselves: unittest would pass over plain test functions and report success.
func usesPytest(s *scan.Scanner, p *pythonProject) bool {
	if p.configuresPytest && p.hasCode {
		return p.tests != nil || p.pyproject.At("tool", "pytest").Exists() || s.Has(p.dir, "pytest.ini")
	}
	collected := slices.DeleteFunc(slices.Clone(p.tests), func(file string) bool { return !pytestCollects(file) })
	if len(collected) == 0 {
		return false
	}
	if p.declaresPytest() || p.workspace != nil && p.workspace.declaresPytest() {
		return true
	}
	return slices.ContainsFunc(collected[:min(len(collected), sampledTests)], func(file string) bool {
		text, err := s.Text(file)
		return err != nil || pytestStyle().MatchString(text)
	})
}

func (p *pythonProject) declaresPytest() bool {
	return slices.ContainsFunc(p.dependencies, func(d scan.Dependency) bool { return d.Name == "pytest" || strings.HasPrefix(d.Name, "pytest-") })
}

func pythonChecks(s *scan.Scanner, p *pythonProject) []string {
	if usesPytest(s, p) {
		s.Profile.TestTools = append(s.Profile.TestTools, "pytest")
		check := "python3 -m pytest"
		for _, dir := range p.nested {
			check += " --ignore=" + scan.Quote(scan.Relative(p.dir, dir))
		}
		return []string{check}
	}
	tests := realTests(s, p)
	if len(tests) == 0 {
		return nil
	}
	s.Profile.TestTools = append(s.Profile.TestTools, "unittest")
	if s.Has(p.dir, "manage.py") && slices.ContainsFunc(p.dependencies, func(d scan.Dependency) bool { return d.Name == "django" }) {
		return []string{"python3 manage.py test"}
	}
	var checks []string
	for _, file := range tests {
		checks = append(checks, unittestDiscovery(s, p, file))
	}
	return scan.SortedSet(checks)
}

// unittestDiscovery gives the command that finds a test. Discovery only
// descends into packages, so it has to start right above the outermost one.
func unittestDiscovery(s *scan.Scanner, p *pythonProject, file string) string {
	start := path.Dir(file)
	for start != p.dir && s.Has(start, "__init__.py") {
		start = path.Dir(start)
	}
	check := "python3 -m unittest discover"
	if start != p.dir {
		check += " -s " + scan.QuotePath(scan.Relative(p.dir, start))
	}
	if !strings.HasPrefix(path.Base(file), "test") {
		check += " -p '*_test.py'"
	}
	return check
}
