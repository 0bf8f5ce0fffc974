package python

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

const (
	pipInstall = ".venv/bin/python -m pip install --disable-pip-version-check"
	poetry     = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry "
	pipenv     = "PIPENV_VENV_IN_PROJECT=1 pipenv "
	// Before Python 3.13 a virtual environment does not hide itself from git.
	ignoreVenv = "echo '*' >.venv/.gitignore"
)

// pythonInstalls gives the steps that fill the project's .venv, or nil if it needs none.
func pythonInstalls(s *scan.Scanner, p *pythonProject, pytest bool) (manager string, install, update []string) {
	// A declared pytest may sit in a group that is not installed, so this asks the environment.
	finish := func(installer string, steps ...string) []string {
		if pytest {
			steps = append(steps, "{ .venv/bin/python -c 'import pytest' 2>/dev/null || "+installer+" pytest; }")
		}
		return steps
	}
	extras := forTests(slices.Collect(maps.Keys(p.extras)))
	poetryInstall := poetry + "install --no-interaction" + options("--extras", extras)
	switch {
	case s.Has(p.dir, "uv.lock"):
		flags := options("--extra", extras) + options("--group", forTests(p.pyproject.At("dependency-groups").Keys()))
		if p.members != nil {
			flags += " --all-packages"
		}
		const installer = "uv pip install --python .venv"
		return "uv", finish(installer, "uv sync --frozen"+flags), finish(installer, "uv sync"+flags)
	case s.Has(p.dir, "poetry.lock"):
		return "poetry", finish(pipInstall, poetryInstall, ignoreVenv), finish(pipInstall, poetry+"lock --no-interaction", poetryInstall, ignoreVenv)
	case p.hasPoetryDependencies():
		// Poetry cannot install without writing a lock file, and this project keeps none.
		install = finish(pipInstall, poetryInstall, "rm -f poetry.lock", ignoreVenv)
		return "poetry", install, install
	case s.Has(p.dir, "Pipfile.lock"):
		return "pipenv", finish(pipInstall, pipenv+"sync --dev", ignoreVenv), finish(pipInstall, pipenv+"install --dev", ignoreVenv)
	case s.Has(p.dir, "Pipfile"):
		install = finish(pipInstall, pipenv+"install --dev --skip-lock", ignoreVenv)
		return "pipenv", install, install
	}
	steps := finish(pipInstall, pipSteps(s, p, extras)...)
	if steps != nil {
		steps = append([]string{createVenv(s, p, pytest), ignoreVenv}, steps...)
	}
	return "pip", steps, steps
}

func (p *pythonProject) hasPoetryDependencies() bool {
	return slices.ContainsFunc(poetryTables(p.pyproject), func(table scan.Node) bool {
		return slices.ContainsFunc(table.Keys(), func(name string) bool { return name != "python" && name != "pytest" })
	})
}

func options(flag string, values []string) string {
	var text string
	for _, value := range values {
		text += " " + flag + " " + scan.QuotePath(value)
	}
	return text
}

var (
	testsName       = lazy.Regexp(`(?i)(^|[-_./])test(s|ing)?($|[./]|[-_]requirements)`)
	developmentName = lazy.Regexp(`(?i)(^|[-_./])dev(el|elop|elopment)?($|[./]|[-_]requirements)`)
	runtimeFile     = lazy.Regexp(`(?i)^(requirements|requirements/(base|common|main))\.txt$`)
	minimumPython   = lazy.Regexp(`(?:>=|~=|\^)\s*3\.(\d+)`)
)

// forTests picks the extras, groups or files that are named for tests, or failing that for development.
func forTests(names []string) []string {
	for _, purpose := range []*regexp.Regexp{testsName(), developmentName()} {
		if picked := slices.DeleteFunc(scan.SortedSet(names), func(name string) bool { return !purpose.MatchString(name) }); len(picked) > 0 {
			return picked
		}
	}
	return nil
}

func pipSteps(s *scan.Scanner, p *pythonProject, extras []string) []string {
	var steps, files, optional []string
	for _, file := range p.requirementFiles {
		own := scan.Relative(p.dir, file)
		switch text, _ := s.Text(file); {
		case len(requirementLines(text)) == 0 || !strings.EqualFold(path.Ext(own), ".txt"):
		case runtimeFile().MatchString(own):
			files = append(files, own)
		default:
			optional = append(optional, own)
		}
	}
	if files = append(files, forTests(optional)...); len(files) > 0 {
		steps = append(steps, pipInstall+options("-r", files))
	}

	own := slices.Clone(p.runtime)
	for _, extra := range extras {
		own = append(own, p.extras[extra]...)
	}
	var arguments string
	// Building the package needs its backend from the network, so it is left out where PYTHONPATH does as well.
	if p.packaged && (p.mustBuild || slices.ContainsFunc(own, func(r string) bool { return parseRequirement("", r).Name != "pytest" })) {
		target := "."
		if extras != nil {
			target += "[" + strings.Join(extras, ",") + "]"
		}
		arguments, own = " -e "+scan.Quote(target), nil
	}
	for _, group := range forTests(slices.Collect(maps.Keys(p.groups))) {
		own = append(own, p.groups[group]...)
	}
	if len(own) > 0 {
		arguments += " -- " + strings.Join(quoted(scan.SortedSet(own)), " ")
	}
	if arguments != "" {
		steps = append(steps, pipInstall+arguments)
	}
	return steps
}

// createVenv lets the environment see the machine's packages, and prefers an
// interpreter that has pytest, so that what is already there needs no network.
func createVenv(s *scan.Scanner, p *pythonProject, pytest bool) string {
	python := "python3"
	if pytest && !s.Has(p.dir, ".python-version") && !s.Has(".", ".python-version") {
		probe := "import pytest"
		if minor := scan.FirstGroup(minimumPython(), p.pyproject.At("project", "requires-python").Text()); minor != "" {
			probe += ", sys; assert sys.version_info >= (3, " + minor + ")"
		}
		python = `"$(type -ap python3 | while read -r p; do "$p" -c '` + probe + `' &>/dev/null && echo "$p"; done | grep -m1 . || echo python3)"`
	}
	return "{ test -e .venv/bin/pip || " + python + " -m venv --system-site-packages .venv; }"
}
