package proof

import (
	"strings"
	"testing"
)

func TestEditsToChecks(t *testing.T) {
	const (
		makefile = "FLAGS := -race \\\n  -short\n\ntest: build\n\tgo test $(FLAGS)\n\ndocs:\n\tgo doc\n"
		manifest = `{"version": "1", "scripts": {"test": "jest", "start": "serve"}, "jest": {"bail": 0}}`
		project  = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n"
		conftest = "def helper():\n    return 1\n\ndef pytest_ignore_collect(path):\n    return False\n"
		pom      = "<version>1</version><plugin><artifactId>maven-surefire-plugin</artifactId><skip>false</skip></plugin>"
		ini      = "[pytest]\nmarkers =\n    slow: slow\naddopts = -q\n"
		lints    = "linters:\n  enable:\n    - govet\n  disable:\n    - dupl\n"
		workflow = "steps:\n  - run: make test\n"
		gradle   = "version = '1'\ntest {\n    useJUnitPlatform()\n}\n"
	)
	used := follow([]string{"make test $(FLAGS)", "ci/check.sh", "uv run python3 -u run_tests.py", "python -m suite", "./verify", "python app.py", "mypy check.py", "node test/run.js"}, nil)
	for _, c := range []struct{ file, content, old, now, want string }{
		{"Makefile", makefile, "go test", "true", "[test]"},
		{"Makefile", makefile, "-short", "-run None", "[FLAGS]"},
		{"Makefile", makefile, "go doc", "true", ""},
		{"Makefile", makefile, "\n", "\r\n", ""},
		{"package.json", manifest, `: "jest"`, `: "true"`, "[test]"},
		{"package.json", manifest, "0", "1", "[jest settings]"},
		{"package.json", manifest, "serve", "true", ""},
		{"package.json", manifest, `{"version"`, "\uFEFF{ \"version\"", ""},
		{"pyproject.toml", project, "-q", "-k none", "[tool.pytest]"},
		{"pyproject.toml", project, "1", "2", ""},
		{"setup.cfg", "[metadata]\nversion = 1\n[tool:pytest]\naddopts = -q\n", "-q", "-k none", "[tool:pytest]"},
		{"tests/conftest.py", conftest, "False", "True", "[pytest_ignore_collect]"},
		{"tests/conftest.py", conftest, "1", "2", ""},
		{"pom.xml", pom, "false", "true", "[test settings]"},
		{"pom.xml", pom, "1", "2", ""},
		{"build.gradle", gradle, "useJUnitPlatform()", "enabled = false", "[test settings]"},
		{"build.gradle", gradle, "1", "2", ""},
		{".golangci.yml", "linters: all", "all", "none", "[]"},
		{"ci/check.sh", "make test", "make", "echo", "[]"},
		{"ci/release.sh", "make dist", "make", "echo", ""},
		{".github/workflows/ci.yml", "runs-on: ubuntu-latest\nrun: make test\n", "make test", "make", "[test settings]"},
		{".github/workflows/ci.yml", "runs-on: ubuntu-latest\nrun: make test\n", "latest", "24.04", ""},

		{"Makefile", makefile, "docs:", ".IGNORE:\ndocs:", "[.IGNORE]"},
		{"Makefile", makefile, "docs:", "MAKEFLAGS += -i\ndocs:", "[MAKEFLAGS]"},
		{"Makefile", makefile, "docs:", "SHELL := true\n.SHELLFLAGS = -n\n.ONESHELL:\ndocs:", "[.ONESHELL][.SHELLFLAGS][SHELL]"},
		{"Makefile", makefile, "docs:", "-include local.mk\ndocs:", "[include]"},
		{"Makefile", makefile, "docs:", "export GOFLAGS = -run=None\ndocs:", "[GOFLAGS]"},
		{"Makefile", makefile, "docs:", ".DEFAULT_GOAL := docs\ndocs:", ""},
		{"Makefile", makefile, "test: build", "ifdef NEVER\ntest: build", "[test]"},
		{"Makefile", makefile, "\tgo test", "ifdef NEVER\n\tgo test", "[test]"},
		{"Makefile", makefile, "docs:", "ifdef DOCS\ndocs:", ""},
		{"Makefile", "define FLAGS\n-race\nendef", "-race", "-run None", "[FLAGS]"},
		{"Makefile", ".PHONY: test\n" + makefile, ".PHONY: test", "", "[test]"},
		{"docs/Makefile", "html:\n\tsphinx", "html:", "SHELL = bash\nhtml:", ""},

		{"run_tests.py", "main()", "main()", "pass", "[]"},
		{"suite.py", "import unittest", "import unittest", "pass", "[]"},
		{"verify", "make test", "make", "echo", "[]"},
		{"test/run.js", "main()", "main()", "", "[]"},
		{"app.py", "print(1)", "1", "2", ""},
		{"check.py", "print(1)", "1", "2", ""},

		{"Makefile", makefile, "test: build", ".PHONY: test\n# Tests.\ntest: build\n\tgo vet ./...", ""},
		{"Makefile", makefile, "test: build", "test: build\n\trm a_test.go", "[test]"},
		{"package.json", manifest, `: "jest"`, `: "jest && eslint ."`, ""},
		{"package.json", manifest, `: "jest"`, `: "jest || eslint ."`, "[test]"},
		{"package.json", manifest, `: "jest"`, `: "eslint . --fix && jest"`, "[test]"},
		{"ci/check.sh", "set -eu\nmake test", "make test", "make test\n\n# Lint.\nruff check .", ""},
		{"ci/check.sh", "make test", "make test", "make test\nruff check .", "[]"},
		{"ci/check.sh", "set -eu\nmake test", "make test", "exit 0\nmake test", "[]"},
		{"ci/check.sh", "pytest \\\n a", " a", "# b\n a", "[]"},
		{"pytest.ini", ini, "addopts", "    net: online\nxfail_strict = true\naddopts", ""},
		{"pytest.ini", ini, "addopts", "norecursedirs = tests\naddopts", "[]"},
		{"pytest.ini", ini, "-q", "-q\n    --ignore tests", "[]"},
		{"pyproject.toml", project, "addopts", "markers = ['a: b']\naddopts", ""},
		{"pyproject.toml", project, "addopts", "markers = ['a']\ntestpaths = ['b']\naddopts", "[tool.pytest]"},
		{"pyproject.toml", "[tool.ruff]\nselect = ['E']\nignore = ['F']", "'E'", "'E', 'W'", ""},
		{"pyproject.toml", "[tool.ruff]\nselect = ['E']\nignore = ['F']", "'F'", "'F', 'W'", "[tool.ruff]"},
		{"pyproject.toml", "[tool.ruff]\nignore = ['F']", "ignore", "select = ['W']\nignore", "[tool.ruff]"},
		{".golangci.yml", lints, "- govet", "- govet\n    - gosec", ""},
		{".golangci.yml", lints, "- dupl", "- dupl\n    - gosec", "[]"},
		{".github/workflows/ci.yml", workflow, "steps:", "steps:\n  - name: Lint\n    run: make lint", ""},
		{".github/workflows/ci.yml", workflow, "test", "test\n    continue-on-error: true", "[test settings]"},
		{".github/workflows/ci.yml", workflow, "test", "test\n    if: ${{ false }}", "[test settings]"},
	} {
		got := ""
		edits, _ := editsTo(c.file, tidy([]byte(c.content)), tidy([]byte(strings.ReplaceAll(c.content, c.old, c.now))), used, nil)
		for _, edit := range edits {
			got += "[" + strings.TrimPrefix(strings.TrimPrefix(edit.Subject, c.file), ": ") + "]"
		}
		if got != c.want {
			t.Errorf("%s, from %q to %q: got %q, want %q", c.file, c.old, c.now, got, c.want)
		}
	}
}

func TestDefaultGoal(t *testing.T) {
	const makefile = "test:\n\tgo test\ndocs:\n\tgo doc"
	for command, want := range map[string]int{"make": 1, "make -j 4 V=1 && echo": 1, "make test": 0} {
		for _, start := range []string{".DEFAULT_GOAL := docs\n", "nothing:\n"} {
			if got, _ := editsTo("Makefile", makefile, start+makefile, follow([]string{command}, nil), nil); len(got) != want {
				t.Errorf("%s, with %q: got %v", command, start, got)
			}
		}
	}
}
