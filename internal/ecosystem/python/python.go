// Package python describes Python, with pip, uv, Poetry and Pipenv.
package python

import (
	"cmp"
	_ "embed" // for the steps
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

const registry scan.Ecosystem = "pypi"

//go:embed setup.yml.tmpl
var setupSteps string

// Describe gives the descriptor.
func Describe() descriptor.Ecosystem {
	lock := scan.Lock{Manifests: "pyproject.toml", Follows: registry}
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans:    []func(*scan.Scanner){scanPython},
			Toolsets: []scan.Toolset{toolset()}, CI: ci(),
			Registries:    map[scan.Ecosystem]scan.Registry{registry: {Name: lazy.Regexp(`^\w[\w-]*$`)}},
			Hyphen:        `[-_.]`, // Python counts these as the same in a name.
			Code:          map[string]scan.Ecosystem{".py": registry},
			Manifests:     strings.Fields("pyproject.toml setup.py setup.cfg pipfile pip.conf pip.ini uv.toml poetry.toml hatch_build.py"),
			ManifestPaths: []func(string) bool{isRequirements}, ExactNames: []string{"pyproject.toml"},
			Locks: map[string]scan.Lock{"uv.lock": lock, "poetry.lock": lock, "pdm.lock": lock, "pipfile.lock": {Manifests: "Pipfile", Follows: registry}},
			Tools: strings.Fields("python uv poetry pipenv"), VersionFiles: map[string]scan.VersionFile{".python-version": {Tool: "python"}}, Channels: `pypy[\d.-]+`,
		},
		Sandbox: descriptor.Sandbox{
			Registries: map[string]string{"pyproject.toml": pipIndexes, "setup.py": pipIndexes, "requirements.txt": pipIndexes, "uv.lock": `grep -oE '(registry|url) = "https?://[^/"]+' uv.lock | sort -u`},
			Variables:  strings.Fields("PYENV_VERSION PYTHONUSERBASE PYTHONDONTWRITEBYTECODE"), PathVariables: []string{"REQUESTS_CA_BUNDLE", "PIP_CERT"},
			NetworkVariables: strings.Fields(`PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST PIP_FIND_LINKS PIP_NO_INDEX
				UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL`),
			Managers: map[string]string{"PYENV_ROOT": ".pyenv"}, UserPackages: map[string]string{"PYTHONUSERBASE": ".local/lib"},
			Caches: map[string]string{"PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "UV_PYTHON_INSTALL_DIR": "uv-python", "POETRY_CACHE_DIR": "poetry"},
			// The cache and the workspace may be separate mounts, between which hard links fail.
			Set:               map[string]string{"UV_LINK_MODE": "copy"},
			WorkspacePrograms: []string{".venv/bin"}, CachePrograms: []string{"xdg/python-tools/bin"}, Installations: []string{".local/share/uv/python"}, SystemFiles: []string{"/etc/python*"},
			MacFolders:  []string{"/Library/Python"},
			Credentials: strings.Fields(".pypirc .config/pip .config/pypoetry .condarc"),
			EtcSettings: strings.Fields("pip.conf xdg/pip/pip.conf uv/uv.toml"), PrefixSettings: []string{"pip.conf", ".condarc"},
			ParentSettings:  strings.Fields("uv.toml ruff.toml .ruff.toml .python-version"),
			ParentManifests: strings.Fields("pyproject.toml setup.cfg tox.ini pytest.ini"),
		},
		Languages: map[string]descriptor.Language{".py": language()},
		Tests: descriptor.Tests{
			Files: []string{"**/{test_*,tests}.py", "test.py"}, Support: []string{"**/conftest.py"},
			Config:      []string{"**/{,.}{pytest.ini,pytest.toml,tox.ini,noxfile.py,mypy.ini,ruff.toml,flake8,coveragerc,pylintrc,pyrightconfig.json}"},
			ConfigParts: map[string]func(string) map[string]string{"pyproject.toml": checkTables, "setup.cfg": checkSections, "conftest.py": checkSections},
			NotSpecs:    []string{"**/*.py"}, Untested: []string{"**/*.pyi"},
			FolderSetup: []string{"conftest.py", "__init__.py"}, Autoloaded: []string{"**/conftest.py"},
			Stricter: `xfail_strict\w*|disallow_\w+|warn_\w+`, GrowsSafely: `markers|extend-select|log_\w+`,
			Classes: []string{".py"}, BracketCases: []string{".py"}, ValueCases: []string{".py"},
			Modules: []string{".py"}, Interpreter: `python[\d.]*`, Framework: `unittest|pytest`,
			Definition: `(?:async )?def (test\w*)\(`, Skip: `\b(skipTest|expectedFailure|skipIf|skipUnless)\b`,
			Harmless: `pytest|mypy|pyright|ruff check|flake8`, Launcher: `uv run|python3? -m`,
			Linter: `mypy|pyright|ruff|flake8|black`, Runner: `pytest|unittest|tox`,
			BuildError:   `\b(ImportError|ModuleNotFoundError|SyntaxError)\b|AttributeError: (<?module|type object) `,
			Refusal:      `^\S*python[\d.]*: No module named |\A\s*(\S*python[\d.]*: can't open file |ERROR: usage: )`,
			BadToolchain: `^pyenv: `,
		},
		Messages: descriptor.Messages{
			Cause:          `^(>   |E   )`,
			MissingPackage: `ModuleNotFoundError`,
			MissingImport:  `\b(ImportError|ModuleNotFoundError)\b|AttributeError: (<?module|type object) `,
		},
		Output: descriptor.Output{
			Caches: []string{"**/{__pycache__,.pytest_cache,.mypy_cache,.ruff_cache,.tox,*.egg-info}/**", "**/{*.pyc,.coverage}"},
			Files:  []string{"**/coverage.xml"}, Folders: []string{".venv", "venv", "htmlcov"},
		},
		Toolchains: map[string]string{".py": `python3 -I -c 'import os, sys; print(sys.version, [sorted(os.listdir(d)) for d in sys.path if d.endswith("-packages")])'`},
		Pins: map[string]descriptor.Pin{"python": {
			Version: "python3 --version", Fallback: "PYENV_VERSION=$(cd / && pyenv version-name) UV_PYTHON=python3",
			Choose: `for d in "$PYENV_ROOT/versions/$V"{,.*}; do [ -x "$d/bin/python3" ] && export PYENV_VERSION=${d##*/} && use "$d/bin" && break; done`,
		}},
		InstallsPrograms: []string{"Python"},
		Workflow:         descriptor.Workflow{Steps: []string{setupSteps}},
	}
}

func checkTables(pyproject string) map[string]string {
	// The tables are only compared, whatever they hold.
	var project struct{ Tool map[string]any }
	_ = toml.Unmarshal([]byte(pyproject), &project) // A broken one fails the checks.
	found := map[string]string{}
	for _, tool := range strings.Fields("pytest tox coverage ruff mypy pyright pylint") {
		if table := project.Tool[tool]; table != nil {
			var text strings.Builder
			_ = toml.NewEncoder(&text).SetArraysMultiline(true).Encode(table) // It came from TOML.
			found["tool."+tool] = cmp.Or(strings.TrimSpace(text.String()), "{}")
		}
	}
	return found
}

var (
	iniSection = lazy.Regexp(`(?m)^\[(tool:pytest|flake8|mypy.*|coverage:.*)\](?:\n(?:[^\[\n].*)?)*`)
	pytestHook = lazy.Regexp(`(?m)^(?:def (pytest_(?:collect|ignore|runtest|session|configure|pyfunc)\w*)|(collect_ignore\w*)).*(?:\n+[ \t\])].*)*`)
)

func checkSections(content string) map[string]string {
	found := map[string]string{}
	for _, match := range slices.Concat(iniSection().FindAllStringSubmatch(content, -1), pytestHook().FindAllStringSubmatch(content, -1)) {
		found[strings.Join(match[1:], "")] += strings.TrimSpace(match[0])
	}
	return found
}

// pipIndexes asks pip's help, which alone shows the index in force when none is configured.
const pipIndexes = `COLUMNS=999 python3 -m pip install --help | grep -e '--index-url <'; python3 -m pip config list | grep index-url`
