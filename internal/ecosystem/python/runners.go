package python

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/internal/workflow"
	"gh-factory/runtime/lazy"
)

// tox and nox make environments with the network each time. So their commands are run in the project's own, which gets their packages.

// toxConfig gives the lines of a section's key.
type toxConfig struct {
	file   string
	values map[[2]string][]string
}

const toxBase = "testenv"

var (
	iniHead        = lazy.Regexp(`^\[(.+)\]\s*$`)
	iniKey         = lazy.Regexp(`^([\w-]+)\s*[=:]\s*(.*)$`)
	toxFactors     = lazy.Regexp(`^([\w!,{}.-]+):\s+(.*)$`)
	toxReference   = lazy.Regexp(`\{([^{}]*)\}`)
	interpreterEnv = lazy.Regexp(`^(py|pypy)?\d|^py$|^py-`)
)

func readTox(s *scan.Scanner, dir string) toxConfig {
	c := toxConfig{file: path.Join(dir, "tox.ini"), values: map[[2]string][]string{}}
	text := s.Optional(dir, "tox.ini")
	if !strings.Contains(text, "["+toxBase) {
		c.file = path.Join(dir, "pyproject.toml")
		keys := []string{"tool", "tox"}
		if s.Has(dir, "tox.toml") {
			c.file, keys = path.Join(dir, "tox.toml"), nil
		}
		top := s.Peek(c.file, toml.Unmarshal).At(keys...)
		c.addTable(toxBase, top.At("env_run_base"))
		for _, name := range top.At("env").Keys() {
			c.addTable(toxBase+":"+name, top.At("env", name))
		}
		text = top.At("legacy_tox_ini").Text()
	}
	var at [2]string
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if head := iniHead().FindStringSubmatch(line); head != nil {
			at = [2]string{head[1]}
			continue
		} else if key := iniKey().FindStringSubmatch(line); key != nil {
			at[1], line = strings.ReplaceAll(key[1], "_", ""), key[2]
			c.values[at] = []string{}
		}
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' {
			c.values[at] = append(c.values[at], line)
		}
	}
	return c
}

func (c toxConfig) addTable(section string, table scan.Node) {
	for _, key := range table.Keys() {
		lines := table.At(key).Texts()
		for _, command := range table.At(key).Items() {
			if words := command.Texts(); words != nil {
				lines = append(lines, strings.ReplaceAll(strings.Join(quoted(words), " "), "{env_tmp_dir}", "'$TMPDIR/tox'"))
			}
		}
		c.values[[2]string{section, strings.ReplaceAll(key, "_", "")}] = lines
	}
}

// get leaves out the lines for other environments' factors.
func (c toxConfig) get(env, key string) (lines []string) {
	given, own := c.values[[2]string{toxBase + ":" + env, key}]
	if !own {
		given = c.values[[2]string{toxBase, key}]
	}
	for _, line := range given {
		if match := toxFactors().FindStringSubmatch(line); match != nil {
			if !slices.ContainsFunc(strings.Split(match[1], ","), func(choice string) bool { return hasFactors(env, choice) }) {
				continue
			}
			line = match[2]
		}
		for range 3 { // References nest.
			line = toxReference().ReplaceAllStringFunc(line, c.substitute)
		}
		lines = append(lines, strings.Split(line, "\n")...)
	}
	return lines
}

// hasFactors takes a choice such as "py312-!old".
func hasFactors(env, choice string) bool {
	return !slices.ContainsFunc(strings.Split(choice, "-"), func(factor string) bool {
		name, negated := strings.CutPrefix(factor, "!")
		return slices.Contains(strings.Split(env, "-"), name) == negated
	})
}

func (c toxConfig) substitute(reference string) string {
	name, fallback, _ := strings.Cut(reference[1:len(reference)-1], ":")
	if section, key, found := strings.Cut(strings.Trim(reference, "{[}"), "]"); found {
		return strings.Join(c.values[[2]string{section, strings.ReplaceAll(key, "_", "")}], "\n")
	}
	switch strings.ReplaceAll(name, "_", "") {
	case "posargs":
		return fallback
	case "env", "tty":
		_, fallback, _ = strings.Cut(fallback, ":")
		return fallback
	case "toxinidir", "toxroot":
		return "."
	case "envpython":
		return "python"
	case "envname":
		return "py"
	case "envtmpdir":
		return "$TMPDIR/tox" // pytest removes the folder that it is given.
	case "envdir", "toxworkdir", "workdir", "tempdir", "envlogdir":
		return "$TMPDIR"
	case "/":
		return "/"
	}
	return workflow.Unknown
}

var checkName = lazy.Regexp(`^(lint|style|flake8|ruff|mypy|typ(e|es|ing|echeck)|format|black)$`)

// defaultEnvs are one interpreter and the checks of the list, unless a plugin picks from that by the job's Python.
func (c toxConfig) defaultEnvs() string {
	envs := "py"
	for _, env := range strings.Fields(strings.ReplaceAll(strings.Join(c.values[[2]string{"tox", "envlist"}], " "), ",", " ")) {
		if checkName().MatchString(env) && c.values[[2]string{"gh-actions", "python"}] == nil && c.values[[2]string{"gh", "python"}] == nil {
			envs += "," + env
		}
	}
	return envs
}

func toxTask(s *scan.Scanner, dir string, words []string) *scan.Task {
	c, task := readTox(s, dir), &scan.Task{Apart: true}
	if slices.Contains(words, "--notest") {
		return task
	}
	for env := range strings.SplitSeq(cmp.Or(strings.Trim(strings.Join(valuesOf(words, "-e"), ","), `"'`), c.defaultEnvs()), ",") {
		if strings.ContainsAny(env, "$_") || interpreterEnv().MatchString(env) && !strings.Contains(env, "-") {
			env = "py"
		}
		var packages []string
		for _, line := range c.get(env, "deps") {
			line, _, _ = strings.Cut(line, " #")
			if option, file, _ := strings.Cut(strings.Replace(line, "-r", "-r ", 1), " "); strings.HasPrefix(line, "-") {
				packages = append(packages, scan.Quote(option), scan.Quote(strings.TrimSpace(file)))
			} else {
				packages = append(packages, scan.Quote(line))
			}
		}
		if skips := c.get(env, "skipinstall"); len(skips) == 0 && (s.Has(dir, "pyproject.toml") || s.Has(dir, "setup.py")) {
			packages = append(packages, "-e", scan.Quote(strings.TrimSuffix(".["+strings.Join(c.get(env, "extras"), ",")+"]", "[]")))
		}
		groups := c.get(env, "dependencygroups")
		if s.Has(dir, "uv.lock") && groups != nil {
			task.First = append(task.First, uvSync(s, dir, strings.Fields(options("--group", groups)), nil))
			packages = slices.DeleteFunc(packages, func(word string) bool { return word == "-e" || ownPackage().MatchString(word) })
		} else {
			packages = append(packages, groupPackages(s, dir, groups)...)
		}
		task.First = append(task.First, addPackages(dir, packages...))
		var variables string
		for _, line := range c.get(env, "setenv") {
			if name, text, found := strings.Cut(line, "="); found && !strings.Contains(text, workflow.Unknown) && !strings.Contains(name, "COVERAGE") {
				variables += strings.TrimSpace(name) + "=" + scan.Quote(strings.TrimSpace(text)) + " "
			}
		}
		for _, line := range c.get(env, "commands") {
			if !strings.HasPrefix(line, "-") {
				task.Scripts = append(task.Scripts, scan.Script{Source: c.file + ": " + env, Name: strings.Replace(env, "py", "test", 1), Dir: dir, Text: variables + line})
			}
		}
	}
	if task.Scripts == nil {
		return nil
	}
	return task
}

func groupPackages(s *scan.Scanner, dir string, groups []string) (packages []string) {
	for _, group := range groups {
		packages = append(packages, quoted(s.Peek(path.Join(dir, "pyproject.toml"), toml.Unmarshal).At("dependency-groups", group).Texts())...)
	}
	return packages
}

var (
	noxSession = lazy.Regexp(`(?m)^def (\w+)\(session\b.*\n((?:[ \t].*\n|\n)*)`)
	noxCall    = lazy.Regexp(`session\.(install|run)\(((?:[^()]|\([^()]*\))*)\)`)
	noxWord    = lazy.Regexp(`^\s*(?:"([^"]*)"|'([^']*)'|(\*\(?session\.posargs.*|\w+=(?s:.*)|))\s*$`)
)

// noxTask reads the calls whose arguments are plain strings.
func noxTask(s *scan.Scanner, dir string, words []string) *scan.Task {
	wanted, _, _ := strings.Cut(strings.Trim(strings.Join(valuesOf(words, "-s", "--session", "--sessions", "-e"), ""), `"'`), "-")
	task := &scan.Task{Apart: true}
	for _, session := range noxSession().FindAllStringSubmatch(s.Optional(dir, "noxfile.py")+"\n", -1) {
		if strings.TrimSuffix(session[1], "s") != strings.TrimSuffix(cmp.Or(wanted, "tests"), "s") && (wanted != "" || !checkName().MatchString(session[1])) {
			continue
		}
		for _, call := range noxCall().FindAllStringSubmatch(session[2], -1) {
			var args []string
			for _, given := range strings.Split(call[2], ",") {
				if word := noxWord().FindStringSubmatch(given); word == nil {
					args = append(args, workflow.Unknown)
				} else if text := word[1] + word[2]; text != "" {
					args = append(args, scan.Quote(text))
				} else if strings.Contains(word[3], "=") {
					break
				}
			}
			if call[1] == "install" {
				args = append([]string{"pip", "install"}, args...)
			}
			task.Scripts = append(task.Scripts, scan.Script{Source: path.Join(dir, "noxfile.py") + ": " + session[1], Name: session[1], Dir: dir, Text: strings.Join(args, " ")})
		}
	}
	if task.Scripts == nil {
		return nil
	}
	return task
}

func offerRunners(s *scan.Scanner) []string {
	switch {
	case toxTask(s, ".", nil) != nil:
		return []string{"tox"}
	case noxTask(s, ".", nil) != nil:
		return []string{"nox"}
	}
	return nil
}
