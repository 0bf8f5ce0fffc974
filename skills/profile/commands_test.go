package profile

import (
	"fmt"
	"strings"
	"testing"
)

const (
	unittestCase = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        import calc\n        assert calc.two == 2\n"
	pytestCase   = "import calc\ndef test_it():\n    assert calc.two == 2\n"
)

const (
	pipInstall = ".venv/bin/python -m pip install --disable-pip-version-check"
	ignoreVenv = "echo '*' >.venv/.gitignore"
)

func lines(commands []string) string { return strings.Join(commands, "\n") }

func TestGoCommands(t *testing.T) {
	const needs = "module m\nrequire a.example/a v1.0.0\n"
	same(t, tree{"go.mod": "module m", "m.go": "", "testdata/go.mod": needs, "examples/x/go.mod": needs, "_old/go.mod": needs}.scan(t).Commands, Commands{
		Update: []string{"go mod tidy"},
		Build:  []string{"go build -buildvcs=false -o /dev/null ./..."},
		Verify: []string{"go vet ./...", "go test ./..."},
	})
	same(t, tree{"go.mod": needs, "vendor/modules.txt": "", "vendor/a/a.go": ""}.scan(t).Commands, Commands{Update: []string{"go mod tidy", "go mod vendor"}})
	same(t, tree{"go.work": "use ./a", "a/go.mod": needs, "a/a.go": "", "b/go.mod": needs}.scan(t).Commands.Install,
		[]string{"cd a && go list -deps -test ./... >/dev/null", "cd b && GOWORK=off go mod download"})
}

func TestNodeInstalls(t *testing.T) {
	base := tree{"package.json": `{"dependencies": {"ms": "2"}}`}
	for _, c := range []struct {
		files           tree
		install, update string
	}{
		{tree{"package.json": "{}"}, "", "npm install --no-package-lock --no-audit --no-fund"},
		{tree{"package-lock.json": "{}"}, "npm ci --no-audit --no-fund", "npm install --no-audit --no-fund"},
		{tree{"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"},
		{tree{"yarn.lock": "# yarn lockfile v1"}, "yarn install --frozen-lockfile", "yarn install"},
		{tree{"yarn.lock": "\n__metadata:\n"}, "yarn install --immutable", "yarn install --no-immutable"},
		{tree{"bun.lockb": "\xff"}, "bun install --frozen-lockfile", "bun install"},
		{tree{"package.json": `{"packageManager": "pnpm@9.1.0", "dependencies": {"ms": "2"}}`, "package-lock.json": ""}, "pnpm install --no-lockfile", "pnpm install --no-lockfile"},
		{tree{"package.json": "{}", "esm/package.json": `{"type": "module"}`, "test/case/package.json": base["package.json"]}, "", "npm install --no-package-lock --no-audit --no-fund"},
	} {
		commands := base.with(c.files).scan(t).Commands
		same(t, []string{lines(commands.Install), lines(commands.Update)}, []string{c.install, c.update})
	}
}

func TestNodeScripts(t *testing.T) {
	commands := tree{
		"package.json":            `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "lint": "echo go && eslint ."}}`,
		"pnpm-workspace.yaml":     "packages: [./p/*, examples/*, '!p/alone']",
		"p/app/package.json":      `{"scripts": {"build": "x", "test": "x", "lint": "x"}, "dependencies": {"lib": "workspace:*"}}`,
		"p/lib/package.json":      `{"name": "lib", "scripts": {"build": "x", "type-check": "x"}}`,
		"p/alone/package.json":    `{"scripts": {"test": "x"}}`,
		"examples/e/package.json": `{"scripts": {"test": "x"}}`,
	}.scan(t).Commands
	same(t, commands.Install, []string{"pnpm install --no-lockfile"})
	same(t, commands.Build, []string{"cd p/lib && pnpm run build", "cd p/app && pnpm run build"})
	same(t, commands.Verify, []string{"pnpm run lint", "cd p/lib && pnpm run type-check", "cd p/app && pnpm run test", "cd p/alone && npm run test"})
}

func TestPythonChecks(t *testing.T) {
	for _, c := range []struct {
		files tree
		want  string
	}{
		{tree{"tool.py": "", "test.py": "print(1)", "examples/test_e.py": pytestCase}, ""},
		{tree{"test_a.py": pytestCase}, "python3 -m pytest"},
		{tree{"test_a.py": unittestCase, "tox.ini": "[pytest]"}, "python3 -m pytest"},
		{tree{"test_a.py": unittestCase, "requirements-dev.txt": "pytest-cov"}, "python3 -m pytest"},
		{tree{"tests/__init__.py": "", "tests/test_a.py": unittestCase}, "python3 -m unittest discover"},
		{tree{"tests/a_test.py": unittestCase}, "python3 -m unittest discover -s tests -p '*_test.py'"},
		{tree{"manage.py": "", "requirements.txt": "Django", "app/tests.py": "from django.test import TestCase"}, "python3 manage.py test"},
		{tree{"test_a.py": pytestCase, "b/setup.py": "", "b/test_b.py": pytestCase},
			"python3 -m pytest --ignore=b\n" + `cd b && PATH="$PWD/.venv/bin:$PATH" python3 -m pytest`},
		{tree{"py/uv.lock": "", "py/pyproject.toml": "[tool.uv.workspace]\nmembers = ['libs/*']", "py/libs/a/pyproject.toml": "", "py/libs/a/test_a.py": pytestCase},
			`cd py/libs/a && PATH="$PWD/../../.venv/bin:$PATH" python3 -m pytest`},
	} {
		same(t, lines(c.files.scan(t).Commands.Verify), c.want)
	}
}

func TestPythonInstalls(t *testing.T) {
	const packaged = "[build-system]\nrequires = ['hatchling']\n[project]\n"
	for _, c := range []struct {
		files tree
		want  string
	}{
		{tree{"pyproject.toml": packaged, "requirements.txt": "# none", "docs/requirements.txt": "sphinx"}, ""},
		{tree{"setup.py": "setup(install_requires=[], extras_require={'test': ['pytest']})"}, ""},
		{tree{"setup.py": "setup(install_requires=NEEDS, extras_require={'test': TESTS})"}, "pip -e '.[test]'"},
		{tree{"setup.py": "setup(ext_modules=FAST)", "pyproject.toml": "[build-system]\nbuild-backend = 'setuptools.build_meta'"}, "pip -e ."},
		{tree{"setup.py": "setup(ext_modules=FAST)", "pyproject.toml": "[build-system]\nbuild-backend = 'flit_core.buildapi'"}, ""},
		{tree{"pyproject.toml": packaged, "test_a.py": unittestCase, "timing/requirements.txt": "rival", "timing/race.py": ""}, ""},
		{tree{"test_a.py": unittestCase, "server/requirements.txt": "flask", "server/app.py": ""}, "pip -r requirements.txt"},
		{tree{"pyproject.toml": packaged + "dependencies = ['rich']"}, "pip -e ."},
		{tree{"pyproject.toml": packaged + "optional-dependencies = {test = ['pytest>=7'], dev = ['ruff']}"}, "pip -- 'pytest>=7'"},
		{tree{"pyproject.toml": "[project]\ndependencies = ['rich']\n[dependency-groups]\ndev = ['a', {include-group = 'x'}]\nx = ['b', {include-group = 'dev'}]"}, "pip -- a b rich"},
		{tree{"requirements.txt": "a", "tests/requirements.txt": "b", "requirements-docs.txt": "c"}, "pip -r requirements.txt -r tests/requirements.txt"},
		{tree{"pyproject.toml": "[dependency-groups]\ntests = ['a']", "uv.lock": ""}, "uv sync --frozen --group tests"},
		{tree{"pyproject.toml": "", "poetry.lock": ""}, "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction && " + ignoreVenv},
		{tree{"Pipfile": "", "Pipfile.lock": ""}, "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev && " + ignoreVenv},
	} {
		install := lines(c.files.with(tree{"calc.py": ""}).scan(t).Commands.Install)
		if _, arguments, usesPip := strings.Cut(install, pipInstall); usesPip {
			install = "pip" + arguments
		}
		same(t, install, c.want)
	}
}

func TestACrateThatCargoRefusesGetsNoCommands(t *testing.T) {
	p := tree{
		"Cargo.toml":       "[workspace]\nexclude = ['apart']",
		"apart/Cargo.toml": "[package]", "own/Cargo.toml": "[package]\n[workspace]", "guide/stray/Cargo.toml": "[package]",
	}.scan(t)
	same(t, p.Commands.Install, []string{"cargo fetch", "cd apart && cargo fetch", "cd own && cargo fetch"})
}

func TestOnlyTheFirstEightTestFilesTellTheTool(t *testing.T) {
	for before, want := range map[int]string{7: "pytest", 8: "unittest"} {
		files := tree{"calc.py": "", "tests/test_z.py": pytestCase}
		for i := range before {
			files[fmt.Sprintf("tests/test_%d.py", i)] = unittestCase
		}
		same(t, files.scan(t).TestTools, []string{want})
	}
}
