package python

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

func toolset() scan.Toolset {
	omitted := scan.Launcher{Omit: true}
	alone := scan.Launcher{Omit: true, Values: "--from --with --python -p --spec", Provides: func(_ *scan.Scanner, dir string, options, rest []string) scan.Provision {
		return addPackages(dir, append(valuesOf(options, "--with"), cmp.Or(strings.Join(valuesOf(options, "--from", "--spec"), " "), strings.Replace(strings.TrimSuffix(rest[0], "@latest"), "@", "==", 1)))...)
	}}
	return scan.Toolset{
		Ecosystem: registry,
		Programs: []scan.Program{
			{Names: "pytest py.test", Args: `--(benchmark-only|codspeed)`, Kind: scan.Measures},
			{Names: "pytest py.test unittest", Kind: scan.Test, Reports: true}, {Names: "python manage.py django-admin", Args: `^(\S*manage.py )?test\b`, Kind: scan.Test, Reports: true},
			{Names: "nose2 nosetests doctest", Kind: scan.Test},
			{Names: "pip", Args: `^(-\S+ )*install\b`, Kind: scan.Installs, Adapt: pipInstalls}, {Names: "uv", Args: `^(pip|tool) install\b`, Kind: scan.Installs, Adapt: pipInstalls},
			{Names: "pipx", Args: `^install\b`, Kind: scan.Installs, Adapt: pipInstalls},
			{Names: "uv", Args: `^sync\b`, Kind: scan.Installs, Adapt: func(s *scan.Scanner, dir string, words []string) (string, scan.Provision) {
				return "", uvSync(s, dir, words[2:], nil)
			}},
			{Names: "poetry", Args: `^(install|sync) .*(--with|--all-|-E|--extras)`, Kind: scan.Installs, Adapt: func(_ *scan.Scanner, dir string, words []string) (string, scan.Provision) {
				return "", scan.Provision{Script: scan.InFolder(dir, poetry+"install "+strings.Join(slices.DeleteFunc(words[2:], func(w string) bool { return w == "--sync" }), " "))}
			}},
			{Names: "twine uv poetry flit hatch pdm", Args: `^(upload|publish)`, Kind: scan.Publishes}, {Names: "poetry pip", Args: `^check`, Kind: scan.Lint},
			{Names: "uv poetry flit hatch pdm", Args: `^(build|lock)`, Kind: scan.Online}, {Names: "build twine pip-audit safety cibuildwheel", Kind: scan.Online},
			{Names: "pip uv poetry pipenv pdm venv virtualenv", Kind: scan.Quiet}, {Names: "python", Args: `^(-V+|-c .*(version|platform))`, Kind: scan.Quiet},
			{Names: "ruff", Args: `^format`, Unless: `--check|--diff`, Kind: scan.Rewrites},
			{Names: "black isort autopep8 yapf autoflake pyupgrade", Unless: `--check|--diff|(^| )-[cd]\b`, Kind: scan.Rewrites},
			{Names: "ruff black isort flake8 pylint pycodestyle pyflakes pydocstyle mypy mypy.stubtest stubtest pyright basedpyright ty pyrefly bandit compileall", Kind: scan.Lint},
			{Names: "coverage", Args: `^report.*--fail-under`, Kind: scan.Lint}, {Names: "coverage", Kind: scan.Quiet},
			// Both fetch what they link to or run.
			{Names: "sphinx-build sphinx mkdocs pre-commit prek tox nox hatch", Kind: scan.Online},
		},
		Launchers: map[string]scan.Launcher{
			"python -m": {}, "python -Im": {}, "coverage run": {Values: "--source --include --omit --rcfile"},
			"poetry run": omitted, "pdm run": omitted, "pipenv run": omitted, "uvx": alone, "uv tool run": alone, "pipx run": alone,
			"uv run": {Omit: true, Values: "--group --only-group --extra --with --python -p --package --resolution", Provides: uvSync},
		},
		Tasks:  map[string]scan.TaskReader{"tox": toxTask, "nox": noxTask, "pre-commit": hooksTask, "prek": hooksTask},
		Offers: offerRunners,
	}
}

func ci() scan.CI {
	return scan.CI{
		Actions: map[string]scan.Action{
			"pre-commit/action": func(map[string]string) string { return "pre-commit run" }, "j178/prek-action": func(map[string]string) string { return "pre-commit run" },
			"astral-sh/ruff-action": ruffAction, "chartboost/ruff-action": ruffAction,
			"psf/black": func(with map[string]string) string {
				return "uvx black " + cmp.Or(with["options"], "--check --diff") + " " + cmp.Or(with["src"], ".")
			},
		},
		Setups: map[string]scan.Setup{
			"actions/setup-python": {Tool: "python", VersionInput: "python-version", NeedsVersion: true},
			"astral-sh/setup-uv":   {Tool: "uv", CacheInput: "enable-cache"}, "snok/install-poetry": {Tool: "poetry"},
		},
		Incidental: `^(UV|PIP|POETRY)_`, Versioned: []string{"python", "pip"},
	}
}

func ruffAction(with map[string]string) string {
	return "uvx ruff " + cmp.Or(with["args"], "check") + " " + cmp.Or(with["src"], ".")
}

// valuesOf gives what follows each of the named options.
func valuesOf(words []string, names ...string) (values []string) {
	for i, word := range words {
		if name, text, joined := strings.Cut(word, "="); joined && slices.Contains(names, name) {
			values = append(values, text)
		} else if slices.Contains(names, word) && i+1 < len(words) {
			values = append(values, words[i+1])
		}
	}
	return values
}

// addPackages installs into the project's environment, whichever tool made that.
func addPackages(dir string, arguments ...string) scan.Provision {
	if len(arguments) == 0 {
		return scan.Provision{}
	}
	given := strings.Join(arguments, " ")
	return scan.Provision{Script: scan.InFolder(dir, "{ test -d .venv || python3 -m venv .venv; }", ignoreVenv,
		"if test -e .venv/bin/pip; then "+pipInstall+" "+given+"; else uv pip install --python .venv "+given+"; fi")}
}

var (
	// infrastructure is what CI installs to run the rest, which is done here without it.
	infrastructure = lazy.Regexp(`^['"]?(pip|setuptools|wheel|tox[\w-]*|nox|uv|poetry|pipenv|hatch|pdm|pre-commit[\w-]*|codecov|coveralls|virtualenv|build|twine)($|[^\w.-])|^(-U|--upgrade|--user|--system|-q|--quiet|--no-cache-dir)$`)
	ownPackage     = lazy.Regexp(`^['"]?\./?(\[.*)?['"]?$`)
)

// pipInstalls links the project itself, as a copy would stay the base's.
func pipInstalls(_ *scan.Scanner, dir string, words []string) (string, scan.Provision) {
	var arguments []string
	for _, word := range words[slices.Index(words, "install")+1:] {
		if strings.Contains(word, "dist/") {
			word = "."
		}
		if last := len(arguments) - 1; ownPackage().MatchString(word) && (last < 0 || arguments[last] != "-e" && arguments[last] != "--editable") {
			arguments = append(arguments, "-e")
		}
		if !infrastructure().MatchString(word) {
			arguments = append(arguments, word)
		}
	}
	if !slices.ContainsFunc(arguments, func(word string) bool { return !strings.HasPrefix(word, "-") }) {
		arguments = nil
	}
	return "", addPackages(dir, arguments...)
}

// uvSync adds the groups and extras that the options name, and removes nothing.
func uvSync(s *scan.Scanner, dir string, given, _ []string) scan.Provision {
	flags := options("--group", valuesOf(given, "--group", "--only-group")) + options("--extra", valuesOf(given, "--extra"))
	for _, all := range []string{"--all-extras", "--all-groups", "--all-packages"} {
		if slices.Contains(given, all) {
			flags += " " + all
		}
	}
	script := "uv sync --inexact --frozen" + flags
	if !s.Has(dir, "uv.lock") {
		script = "{ uv sync --inexact" + flags + "; rm -f uv.lock; }"
	} else if flags == "" {
		script = "true" // Install has done that.
	}
	if with := addPackages(".", valuesOf(given, "--with")...).Script; with != "" {
		script += " && " + with
	}
	if script == "true" {
		return scan.Provision{}
	}
	return scan.Provision{Script: scan.InFolder(dir, script)}
}

// provideManager fetches a package manager that this machine lacks.
func provideManager(s *scan.Scanner, manager string) {
	const folder = `"$XDG_CACHE_HOME/python-tools"`
	s.Profile.Provisions = append(s.Profile.Provisions, scan.Provision{Program: manager, Early: true, Script: "python3 -m venv " + folder + "/" + manager + " && " +
		folder + "/" + manager + "/bin/pip install --disable-pip-version-check " + manager + " && mkdir -p " + folder + "/bin && ln -sf ../" + manager + "/bin/" + manager + " " + folder + "/bin/"})
}

// hooksTask takes those of pre-commit's hooks that have a form which only checks, at the versions that it pins.
func hooksTask(s *scan.Scanner, dir string, words []string) *scan.Task {
	const file = ".pre-commit-config.yaml"
	if !s.Has(dir, file) || !slices.Contains(words, "run") {
		return nil
	}
	checks := map[string]string{"ruff": "ruff check --no-fix", "ruff-check": "ruff check --no-fix", "ruff-format": "ruff format --check", "black": "black --check", "isort": "isort --check-only", "flake8": "flake8"}
	task, others := &scan.Task{Apart: true}, []string{}
	for _, repo := range s.Peek(path.Join(dir, file), yaml.Unmarshal).At("repos").Items() {
		for _, hook := range repo.At("hooks").Items() {
			id := hook.At("id").Text()
			if checks[id] == "" || hook.At("files").Exists() || hook.At("exclude").Exists() {
				others = append(others, id)
				continue
			}
			name, _, _ := strings.Cut(checks[id], " ")
			if version := strings.TrimPrefix(repo.At("rev").Text(), "v"); strings.Contains(version, ".") {
				name += "==" + version
			}
			args := slices.DeleteFunc(hook.At("args").Texts(), func(arg string) bool { return strings.Contains(arg, "fix") })
			task.First = append(task.First, addPackages(dir, quoted(append(hook.At("additional_dependencies").Texts(), name))...))
			task.Scripts = append(task.Scripts, scan.Script{Source: file + ": " + id, Name: "lint", Dir: dir, Text: strings.Join(append([]string{checks[id]}, quoted(args)...), " ") + " ."})
		}
	}
	if len(others) > 0 {
		task.Scripts = append(task.Scripts, scan.Script{Source: file, Dir: dir, Text: "pre-commit " + strings.Join(quoted(others), " ")})
	}
	return task
}

func quoted(words []string) (all []string) {
	for _, word := range words {
		all = append(all, scan.Quote(word))
	}
	return all
}
