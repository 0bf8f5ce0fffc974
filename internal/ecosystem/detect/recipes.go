package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/internal/workflow"
	"gh-factory/runtime/lazy"
)

// recipes is as much of a Makefile or a justfile as can be known without running it.
type recipes struct {
	file, first string
	isJust      bool
	variables   map[string]string
	needs       map[string][]string
	lines       map[string][]string
	// conditional is set when the file chooses among its own parts, so that no line can be taken out of it.
	conditional bool
	// includes is set when a variable may come from another file.
	includes bool
}

var (
	recipeVariable = lazy.Regexp(`^(export\s+)?([\w.-]+)\s*(::?=|\?=|\+=|=)\s*(.*)$`)
	recipeHead     = lazy.Regexp(`^@?([^\s:#=][^:#]*?)\s*::?\s*([^=#;]*?)\s*(?:;\s*(.*)|#.*)?$`)
	recipeChoice   = lazy.Regexp(`^\s*(ifn?eq|ifn?def|-?include|define|\.ONESHELL|import|mod|set (shell|working-directory|dotenv))\b`)
	recipeInclude  = lazy.Regexp(`(?m)^(?:-?include|import) +(.+)`)
	makeReference  = lazy.Regexp(`\$\$|\$[({]([\w.-]+)[)}]|\$[({]shell ([^()$]*)[)}]|\$[({][^)}]*[)}]+|\$[@<^?*]`)
	justReference  = lazy.Regexp(`\{\{\s*(.*?)\s*\}\}`)
)

// readRecipes takes the runner, make or just. It gives nil when dir has no file for that.
func readRecipes(s *scan.Scanner, dir, runner string) *recipes {
	names := map[string][]string{"make": {"GNUmakefile", "makefile", "Makefile"}, "just": {"justfile", "Justfile", ".justfile"}}[runner]
	i := slices.IndexFunc(names, func(name string) bool { return s.Has(dir, name) })
	if i < 0 {
		return nil
	}
	r := &recipes{
		file: path.Join(dir, names[i]), isJust: runner == "just", needs: map[string][]string{}, lines: map[string][]string{},
		variables: map[string]string{"MAKE": "make", "CURDIR": "$$PWD", "PWD": "$$PWD"},
	}
	var current []string
	text := s.Optional(dir, names[i])
	for _, included := range recipeInclude().FindAllStringSubmatch(text, 20) {
		for _, name := range strings.Fields(included[1]) {
			text += "\n" + s.Optional(dir, unquoted(name))
		}
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		indented := strings.HasPrefix(line, "\t") || r.isJust && strings.HasPrefix(line, " ")
		if indented && current != nil {
			for _, name := range current {
				r.lines[name] = append(r.lines[name], strings.TrimSpace(line))
			}
		} else if recipeChoice().MatchString(line) {
			r.conditional, r.includes = true, r.includes || strings.Contains(line, "include")
		} else if match := recipeVariable().FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			r.conditional, current = r.conditional || match[1] != "", nil
			r.assign(match[2], match[3], match[4])
		} else if match := recipeHead().FindStringSubmatch(line); match != nil {
			current = r.begin(strings.Fields(match[1]), strings.Fields(match[2]), match[3])
		}
	}
	return r
}

func (r *recipes) assign(name, operator, text string) {
	if text, _, _ = strings.Cut(text, " #"); r.isJust {
		text = unquoted(text)
	}
	if operator == "+=" {
		text = r.variables[name] + " " + text
	}
	if _, set := r.variables[name]; !set || operator != "?=" {
		r.variables[name] = strings.TrimSpace(text)
	}
}

// begin takes the words after a just recipe's name as its parameters.
func (r *recipes) begin(names, needs []string, line string) []string {
	if r.isJust && len(names) > 0 {
		for _, parameter := range names[1:] {
			name, text, _ := strings.Cut(strings.TrimLeft(parameter, "*+$"), "=")
			r.variables[name] = unquoted(text)
		}
		names = names[:1]
	}
	for _, name := range names {
		if r.needs[name] = append(slices.Clip(r.needs[name]), needs...); line != "" {
			r.lines[name] = append(r.lines[name], line)
		}
		if !strings.HasPrefix(name, ".") {
			r.first = cmp.Or(r.first, name)
		}
	}
	return names
}

func (r *recipes) has(name string) bool {
	_, found := r.needs[name]
	return found
}

// fill takes a variable that is not set for an empty one, as make does, unless the file may get it from elsewhere.
func (r *recipes) fill(text string, depth int) string {
	const deepest, longest = 8, 16 << 10
	if depth > deepest || len(text) > longest {
		return workflow.Unknown
	}
	if r.isJust {
		return justReference().ReplaceAllStringFunc(text, func(reference string) string {
			if text, set := r.variables[justReference().FindStringSubmatch(reference)[1]]; set && !strings.ContainsAny(text, "(`") {
				return text
			}
			return workflow.Unknown
		})
	}
	return makeReference().ReplaceAllStringFunc(text, func(reference string) string {
		match := makeReference().FindStringSubmatch(reference)
		switch text, set := r.variables[match[1]]; {
		case reference == "$$":
			return "$"
		case match[2] != "":
			return "$(" + match[2] + ")"
		case set || match[1] != "" && !r.includes && !slices.Contains([]string{"CC", "CXX", "RM", "AR"}, match[1]):
			return r.fill(text, depth+1)
		}
		return workflow.Unknown
	})
}

// add puts what a target needs before it. One that is a file is built by rules that only make can follow.
func (r *recipes) add(task *scan.Task, name string, seen map[string]bool) {
	if seen[name] {
		return
	}
	seen[name] = true
	if task.Whole = task.Whole || !r.has(name) || strings.ContainsAny(name, "./%"); !r.has(name) {
		return
	}
	for _, needed := range strings.Fields(r.fill(strings.Join(r.needs[name], " "), 0)) {
		r.add(task, needed, seen)
	}
	for _, line := range r.lines[name] {
		// Each line has a shell of its own, and a hyphen lets it fail.
		if line = strings.TrimLeft(line, "@+ "); strings.HasPrefix(line, "-") {
			line = strings.TrimLeft(line, "-@+ ") + " || true"
		}
		if line != "" {
			task.Scripts = append(task.Scripts, scan.Script{Source: r.file + ": " + name, Name: name, Dir: path.Dir(r.file), Text: r.fill(line, 0)})
			task.Whole = task.Whole || strings.HasPrefix(line, "#!")
		}
	}
}

// recipeTask reads a call of make or just.
func recipeTask(runner string) scan.TaskReader {
	return func(s *scan.Scanner, dir string, words []string) *scan.Task {
		var targets, assignments []string
		for i := 1; i < len(words); i++ {
			switch word := unquoted(words[i]); {
			case word == "-C" && i+1 < len(words):
				dir, i = path.Join(dir, unquoted(words[i+1])), i+1
			case word == "-f" || word == "--justfile":
				return nil
			case assignment().MatchString(word):
				assignments = append(assignments, word)
			case word != "" && !strings.HasPrefix(word, "-") && strings.Trim(word, "0123456789") != "":
				targets = append(targets, word)
			}
		}
		r := readRecipes(s, dir, runner)
		if r == nil || slices.ContainsFunc(targets, func(name string) bool { return !r.has(name) }) {
			return nil
		}
		for _, given := range assignments {
			name, text, _ := strings.Cut(given, "=")
			r.variables[name] = unquoted(text)
		}
		if targets == nil {
			targets = []string{cmp.Or(r.variables[".DEFAULT_GOAL"], r.first)}
		}
		// just may well be missing, and its recipes do without it.
		task, seen := &scan.Task{Whole: r.conditional}, map[string]bool{}
		for _, name := range targets {
			r.add(task, name, seen)
		}
		task.Apart = r.isJust && !task.Whole && !slices.ContainsFunc(task.Scripts, func(s scan.Script) bool { return strings.Contains(s.Text, workflow.Unknown) })
		return task
	}
}

// offerRecipes gives the root's targets for linting and testing, if it has one for tests.
func offerRecipes(s *scan.Scanner) (commands []string) {
	targets := []string{"test", "tests", "check"}
	for _, runner := range []string{"make", "just"} {
		r := readRecipes(s, ".", runner)
		if r == nil {
			continue
		}
		if i := slices.IndexFunc(targets, r.has); i >= 0 {
			if r.has("lint") {
				commands = append(commands, runner+" lint")
			}
			return append(commands, runner+" "+targets[i])
		}
	}
	return nil
}
