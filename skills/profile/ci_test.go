package profile

import (
	"strings"
	"testing"
)

// withCI adds one job for each argument, whose lines are steps.
func (files tree) withCI(jobs ...string) tree {
	text := "on: pull_request\njobs:\n"
	for i, steps := range jobs {
		text += "  job" + string(rune('a'+i)) + ":\n    runs-on: ubuntu-latest\n    steps:\n"
		for step := range strings.SplitSeq(steps, "\n") {
			if !strings.HasPrefix(step, "{") {
				step = "run: |\n          " + step
			}
			text += "      - " + step + "\n"
		}
	}
	return files.with(tree{".github/workflows/ci.yml": text})
}

func TestChecksComeFromCI(t *testing.T) {
	module := tree{"go.mod": "module example.com/a\n", "a.go": ""}
	scripts := func(scripts string) tree {
		return tree{"package.json": `{"devDependencies": {"a": "1"}, "scripts": {` + scripts + `}}`}
	}
	python := tree{"pyproject.toml": "[project]\nname = 'a'\n", "a.py": "", "tests/test_a.py": "import pytest"}
	for _, c := range []struct {
		name                         string
		files                        tree
		build, verify, notRun, tools string
	}{
		{"what CI does not run is not taken", module.withCI("go test -race ./...\n{uses: golangci/golangci-lint-action@v8}"), "", "go test -race ./... | golangci-lint run", "", ""},
		{"folders and variables are kept", module.with(tree{"api/go.mod": "module example.com/api\n", "api/a.go": ""}).withCI(
			"{run: go test ./..., env: {TZ: UTC, FORCE_COLOR: 1}}\ncd api && export TAGS=x && go test -tags $TAGS ./..."),
			"", "TZ=UTC go test ./... | cd api && export TAGS=x && go test -tags $TAGS ./...", "", ""},
		{"nothing that deploys, rewrites or needs a secret", scripts(`"lint": "oxlint --fix && tsc", "test": "vitest run", "fmt": "prettier --write .", "ship": "npm publish"`).withCI(
			"npm run lint\nnpm run fmt\nnpm test\nnpm run ship\njest --token ${{ secrets.T }}"),
			"", "tsc | npm test", "it rewrites files | it rewrites files | it deploys or publishes | it needs a secret", ""},
		{"gh-factory itself is no check", module.withCI("go test ./...", "{uses: acme/gh-factory@v1, with: {phase: verify}}"), "", "go test ./...", "", ""},
		{"a script is looked into", module.with(tree{"check.sh": "#!/bin/sh\ngo test ./...\ngit push\n"}).withCI("./check.sh"), "", "go test ./...", "it deploys or publishes", ""},
		{"the parts of a script are apart", scripts(`"pretest": "tsup", "test": "xo && ava && tsd"`).withCI("npm test"), "tsup", "xo | ava | tsd", "", ""},
		{"and so they are without CI", scripts(`"test": "xo && ava"`), "", "xo | ava", "", ""},
		{"what may prepare the rest stays with it", scripts(`"test": "node gen.js && ava"`).withCI("npm test"), "", "npm test", "", ""},
		{"patterns of scripts", scripts(`"test": "run-s test:*", "test:a": "jest", "test:b": "eslint ."`).withCI("npm test"), "", "npm run 'test:a' | npm run 'test:b'", "", ""},
		{"a site that CI passes over", module.with(tree{"docs/package.json": `{"dependencies": {"a": "1"}, "scripts": {"build": "vite build", "test": "x"}}`}).withCI("go test ./..."), "", "go test ./...", "", ""},
		{"one of a test's variants", module.withCI("go test ./...", "go test -tags=other ./..."), "", "go test ./...", "it is a variant of a command that is run", ""},
		{"other paths are no variant", python.with(tree{"tests/a/test_a.py": "", "tests/b/test_b.py": ""}).withCI("pytest -v tests/a", "pytest -v tests/b"), "", "pytest -v tests/a | pytest -v tests/b", "", ""},
		{"checks made of the shell's programs", module.withCI("go test ./...\n! grep -rn FIXME .\njq empty a.json\ngit diff --exit-code\nfind . -name '*.sh' -exec shellcheck {} +"),
			"", "go test ./... | ! grep -rn FIXME . | jq empty a.json | find . -name '*.sh' -exec shellcheck {} +", "it looks for files that another step rewrites", ""},
		{"what rewrites, however it is reached", module.with(tree{"Makefile": "include a.mk\ntest:\n\tgo test ./...\n\t-git push\n", "a.mk": "lint:\n\tcodespell -w\n", "x.sh": "shfmt -lw ."}).withCI(
			"make test\nmake lint\n{name: Verify, run: bash -e ./x.sh}\nsh -c 'ruff check --fix-only'"),
			"", "go test ./...", "CI lets it fail | it rewrites files | it rewrites files | it rewrites files", ""},
		{"concurrently", scripts(`"test": "concurrently npm:a npm:b", "a": "jest", "b": "prettier -l -w ."`).withCI("npm test"), "", "npm run a", "it rewrites files", ""},
		{"a secret's step does not come back by the manifests", scripts(`"test": "jest"`).withCI("{run: npm test, env: {KEY: '${{ secrets.KEY }}'}}"), "", "", "it needs a secret", ""},
		{"ways to change folder", tree{"a/test/a.bats": "", "b/test/a.bats": ""}.withCI("cd a || exit 1; bats test", "pushd b; bats test; popd; shellcheck x"), "", "cd a && bats test | cd b && bats test | shellcheck x", "", ""},
		{"a matrix of tasks", module.with(tree{"Makefile": "test:\n\tgo test ./...\nlint:\n\tgo vet ./...\n", ".github/workflows/ci.yml": "on: push\njobs: {a: {runs-on: x, strategy: {matrix: {task: [test, lint], go: [1, 2]}}, steps: [{run: 'make ${{ matrix.task }}'}]}}"}),
			"", "make test | make lint", "", ""},
		{"tox's list", python.with(tree{"tox.ini": "[tox]\nenvlist = py312,lint\n[testenv]\ncommands = pytest\n[testenv:lint]\ncommands = flake8\n"}).withCI("tox"), "", "pytest | flake8", "", "-e ."},
		{"manifests, where CI is out of sight", module.with(tree{".github/workflows/ci.yml": "on: pull_request\njobs: {a: {uses: octo/x/.github/workflows/go.yml@v1}}"}),
			"go build -buildvcs=false -o /dev/null ./...", "go vet ./... | go test ./...", "it is defined outside this repository", ""},
		{"make's lines, where one installs", python.with(tree{"Makefile": "PY ?= python\ncheck: deps\n\truff check .\n\t@$(PY) -m pytest\ndeps:\n\tpip install -U pip ruff .\n"}).withCI("make check"),
			"", "ruff check . | python -m pytest", "", "ruff -e ."},
		{"make whole, where it builds files", tree{"Makefile": "test: a.o\n\t./a.out\n%.o: %.c\n\tcc -c $<\n", "a.c": ""}, "", "make test", "", ""},
		{"just's recipes", module.with(tree{"justfile": "flags := '-race'\ntest *args:\n    go test {{flags}} {{args}} ./...\n"}), "", "go test -race ./...", "", ""},
		{"tox's commands", python.with(tree{"tox.ini": "[testenv]\ndeps =\n  pytest\n  old: six\ncommands = pytest --basetemp={envtmpdir} {posargs:tests}\n[testenv:lint]\nskip_install = true\ndeps = flake8\ncommands = flake8 a.py\n"}).withCI("tox -e py312,lint"),
			"", "pytest --basetemp=$TMPDIR/tox tests | flake8 a.py", "", "pytest -e ."},
		{"nox's session", python.with(tree{"noxfile.py": "@nox.session\ndef tests(session):\n    session.install('pytest', 'six')\n    session.run('pytest', '-q', *session.posargs)\n"}), "", "pytest -q", "", "pytest six"},
		{"pre-commit's hooks that can only check", python.with(tree{".pre-commit-config.yaml": "repos: [{rev: v0.9.1, hooks: [{id: ruff, args: [--fix]}, {id: trailing-whitespace}]}]"}).withCI("{uses: pre-commit/action@v3}\nuv run --with six pytest"),
			"", "ruff check --no-fix . | pytest", "it needs the network or a container", "'ruff==0.9.1'"},
		{"Copilot's own set-up", python.with(tree{".github/workflows/copilot-setup-steps.yml": "on: push\njobs: {copilot-setup-steps: {runs-on: x, steps: [{run: pip install lxml}]}}"}), "", "python3 -m pytest", "", "lxml"},
		{"a build before the tests", tree{"CMakeLists.txt": "enable_testing()"}.withCI("if [ a = b ]; then F=-DX=1; else F=-DY=1; fi; cmake -B out $F\ncmake --build out\nctest --test-dir out"),
			"F=-DY=1 && cmake -B out $F | cmake --build out", "ctest --test-dir out", "", ""},
		{"Maven, offline", tree{"pom.xml": "<project><artifactId>a</artifactId></project>"}.withCI("mvn -B install\nmvn deploy"), "", "mvn -B --offline --fail-at-end verify", "it deploys or publishes", "-DskipTests verify"},
		{"a pinned Yarn", tree{"package.json": `{"packageManager": "yarn@4.5.0+sha1.0", "scripts": {"test": "jest"}}`}, "", "yarn run test", "", "@yarnpkg/cli-dist@4.5.0"},
		{"CMake", tree{"CMakeLists.txt": "option(A_BUILD_TESTS \"\" OFF)\ninclude(CTest)"},
			"cmake -S . -B build/gh-factory -DA_BUILD_TESTS=ON && cmake --build build/gh-factory --parallel 4", "ctest --test-dir build/gh-factory --no-tests=error", "", ""},
		{"bats", tree{"test/a.bats": ""}, "", "bats test", "", ""},
		{"RSpec", tree{"Gemfile": "", ".rspec": "", "spec/a_spec.rb": "", "docs/Gemfile": ""}, "", "bundle exec rspec", "", ""},
		{"Composer's scripts", tree{"composer.json": `{"scripts": {"ci": ["@lint", "phpunit"], "lint": "phpstan"}}`}.withCI("composer ci"), "", "composer lint | phpunit", "", ""},
		{".NET", tree{"A.sln": "", "A/A.csproj": ""}, "", "dotnet test --no-restore A.sln", "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			found := c.files.scan(t)
			var reasons []string
			for _, n := range found.NotRun {
				reasons = append(reasons, n.Reason)
			}
			same(t, []string{strings.Join(found.Commands.Build, " | "), strings.Join(found.Commands.Verify, " | "), strings.Join(reasons, " | ")}, []string{c.build, c.verify, c.notRun})
			var tools string
			for _, p := range found.Provisions {
				tools += p.Script + "\n"
			}
			if !strings.Contains(tools, c.tools) || c.tools == "" && tools != "" {
				t.Errorf("want %q among the tools:\n%s", c.tools, tools)
			}
			for _, command := range found.Commands.Verify {
				if found.OriginOf(command).Source == "" {
					t.Errorf("%s has no origin", command)
				}
			}
		})
	}
}

func TestInstallFollowsCI(t *testing.T) {
	locked := tree{"package.json": `{"dependencies": {"a": "1"}, "scripts": {"test": "jest"}}`, "package-lock.json": "{}", "site/package.json": `{"dependencies": {"b": "1"}}`}
	same(t, locked.withCI("npm install\nnpm test").scan(t).Commands.Install, []string{"npm install --no-save --no-audit --no-fund"})
	same(t, locked.withCI("npm ci\nnpm test").scan(t).Commands.Install, []string{"npm ci --no-audit --no-fund"})
}

func TestOnlyChecksThatStandAloneAreSplit(t *testing.T) {
	same(t, Parts("ruff check . && pytest -x"), []string{"ruff check .", "pytest -x"})
	for _, whole := range []string{"cd api && go test ./...", "make && ./test", "pytest || true && mypy", `pytest -k "a && b"`} {
		same(t, Parts(whole), []string{whole})
	}
}

func FuzzCommandsOfCI(f *testing.F) {
	for _, seed := range []string{"make test", "npm test && (cd a; tox -e x)", "if [ a = a ]; then nox -s a; fi", "a: a\n\tmake a $(a)\na = $(a)$(a)", "uv run --with", "cargo"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, step, file string) {
		files := tree{"Makefile": file, "justfile": file, "tox.ini": file, "noxfile.py": file, "package.json": `{"scripts": {"test": "npm test; make"}}`}
		for _, command := range files.withCI(step).scan(t).Commands.Verify {
			if strings.Contains(command, "__SECRET__") || strings.Contains(command, "__UNKNOWN__") {
				t.Errorf("%q was taken", command)
			}
		}
	})
}

func TestAJustfileLineWithoutANameIsPassedOver(t *testing.T) {
	same(t, tree{"justfile": "\u00a0:\ntest:\n    go test ./...\n"}.scan(t).Commands.Verify, []string{"go test ./..."})
}

func TestAJobOnNightlyRustIsNotRun(t *testing.T) {
	for _, setup := range []string{"dtolnay/rust-toolchain@nightly", "actions-rs/toolchain@v1, with: {toolchain: beta}", "hecrj/setup-rust-action@v2, with: {rust-version: nightly}"} {
		if checks := (tree{}).withCI("{uses: " + setup + "}\ncargo test").scan(t).Commands.Verify; len(checks) > 0 {
			t.Errorf("with %s, the checks are %q", setup, checks)
		}
	}
}
