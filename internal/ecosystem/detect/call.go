package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

var assignment = lazy.Regexp(`^\w+=`)

// programOf is the name under which the tables know a word.
func (r *reader) programOf(word string) string {
	name, _, _ := strings.Cut(path.Base(unquoted(word)), "@")
	if plain := strings.TrimRight(name, "0123456789."); slices.Contains(r.Rules.CI.Versioned, plain) {
		return plain
	}
	return name
}

// call judges a simple command by the program that it comes down to.
func (r *reader) call(text string, call *syntax.CallExpr, at place) []command {
	var kept, words []string
	for _, assign := range call.Assigns {
		kept = append(kept, sourceOf(text, assign))
	}
	for _, word := range call.Args {
		words = append(words, sourceOf(text, word))
	}
	c := command{place: at, plain: true}
	assigned := len(kept)
	for launcher, size := r.launcher(words); size > 0; launcher, size = r.launcher(words) {
		end := size
		for end < len(words) && (strings.HasPrefix(words[end], "-") || slices.Contains(strings.Fields(launcher.Values), words[end-1]) || assignment().MatchString(words[end])) {
			end++
		}
		if end == len(words) {
			break
		}
		if launcher.Provides != nil {
			c.first = append(c.first, launcher.Provides(r.Scanner, at.dir, words[size:end], words[end:]))
		}
		if !launcher.Omit {
			kept, c.programs = append(kept, words[:end]...), append(c.programs, r.programOf(words[0]))
		}
		words = words[end:]
	}
	name, args := r.programOf(words[0]), strings.Join(words[1:], " ")
	if len(kept) == assigned && len(c.first) > 0 {
		words[0], _, _ = strings.Cut(words[0], "@") // As in uvx ruff@1, which has just been provided.
	}
	c.text, c.programs, c.identity = strings.Join(append(slices.Clip(kept), words...), " "), append(c.programs, name), r.identityOf(name, at.dir, words[1:])
	if task, ecosystem := r.task(name, at.dir, words); task != nil {
		c.ecosystem = cmp.Or(ecosystem, c.ecosystem)
		return r.expand(task, c, kept[:assigned])
	}
	row, ecosystem := r.row(name, args)
	c.kind, c.reports, c.ecosystem = row.Kind, row.Reports, cmp.Or(ecosystem, c.ecosystem)
	if c.kind == "" {
		c.kind = kindByName(path.Base(path.Dir(words[0])) + " " + name + " " + path.Base(cmp.Or(append(words, "")[1], "-")))
	}
	if row.Adapt != nil {
		run, first := row.Adapt(r.Scanner, at.dir, words)
		if c.first = append(c.first, first); run != "" {
			c.text = strings.Join(append(kept, run), " ")
		}
	}
	return []command{c}
}

var settingsOption = lazy.Regexp(`cov|config|source|rcfile|^-c$`)

// identityOf leaves out options and their likely values, in which the variants of a check differ. A path says what is checked.
func (r *reader) identityOf(name, dir string, args []string) string {
	for i, arg := range args {
		isValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=")
		if isValue && !settingsOption().MatchString(args[i-1]) {
			isValue = !strings.HasSuffix(arg, "/...") && !r.Has(dir, arg) && len(r.FilesIn(path.Join(dir, arg))) == 0
		}
		if !strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "=$") && !isValue || slices.Contains(r.Rules.CI.Subjects, arg) {
			name += " " + arg
		}
	}
	return name
}

func (r *reader) launcher(words []string) (scan.Launcher, int) {
	for size := min(3, len(words)); size > 0; size-- {
		key := strings.Join(append([]string{r.programOf(words[0])}, words[1:size]...), " ")
		for _, tools := range r.Rules.Toolsets {
			if launcher, found := tools.Launchers[key]; found {
				return launcher, size
			}
		}
	}
	return scan.Launcher{}, 0
}

func (r *reader) task(name, dir string, words []string) (*scan.Task, scan.Ecosystem) {
	for _, tools := range r.Rules.Toolsets {
		if look := tools.Tasks[name]; look != nil {
			if task := look(r.Scanner, dir, words); task != nil {
				return task, tools.Ecosystem
			}
		}
	}
	return r.ownScript(dir, words), ""
}

var shellFile = lazy.Regexp(`\A#!.*\b(ba|da)?sh\b`)

// ownScript looks into a shell script of the repository, as that may deploy or rewrite too.
func (r *reader) ownScript(dir string, words []string) *scan.Task {
	operand := slices.IndexFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") && word != "pipefail" })
	name, byShell := unquoted(words[0]), slices.Contains([]string{"sh", "bash"}, words[0]) && operand >= 0 && words[1] != "-n"
	if byShell {
		name = unquoted(words[1+operand])
	}
	if row, _ := r.row(r.programOf(name), strings.Join(words[1:], " ")); !byShell && !strings.Contains(name, "/") || row.Kind != "" {
		return nil
	}
	file, text := path.Join(dir, name), r.Optional(dir, name)
	if text == "" || !byShell && !shellFile().MatchString(text) {
		return nil
	}
	r.Linking = append(r.Linking, file)
	return &scan.Task{Whole: true, Scripts: []scan.Script{{Source: file, Name: name + " " + strings.Join(words[1:], " "), Dir: dir, Text: text}}}
}

// rewriting are the options with which linters, formatters and snapshot tests change files.
var rewriting = lazy.Regexp(`(^| )(--fix(-only)?|--write(-changes)?|--apply(-unsafe)?|--auto-?correct(-all)?|--update-?[sS]napshots?|--in-place)(=true)?($| )`)

func (r *reader) row(name, args string) (scan.Program, scan.Ecosystem) {
	if strings.Contains(args, "--") && rewriting().MatchString(args) {
		return scan.Program{Kind: scan.Rewrites}, ""
	} else if args == "--version" || args == "version" || args == "-version" {
		return scan.Program{Kind: scan.Quiet}, ""
	}
	for _, tools := range r.Rules.Toolsets {
		for _, row := range tools.Programs {
			if strings.Contains(" "+row.Names+" ", " "+name+" ") && (row.Args == "" || r.matches(row.Args, args)) && (row.Unless == "" || !r.matches(row.Unless, args)) {
				return row, tools.Ecosystem
			}
		}
	}
	return scan.Program{}, ""
}

var purpose = lazy.Regexp(`(?i)(?:^|[^a-z]|pre|post)(?:(deploy|publish|release|upload)|(fix)|(bench(?:mark)?s?|fuzz(?:ing)?)|(install|setup|download)|` +
	`((?:run)?tests?|specs?|unit|coverage)|(lint(?:ing|ers?)?|check|types?|typecheck|vet|verify|validate)|(build|compile))(?:$|[^a-z])`)

// kindByName is for a program that no table knows. Of several telling words, the most wary counts.
func kindByName(name string) scan.Kind {
	kinds := []scan.Kind{scan.Publishes, scan.Rewrites, scan.Measures, scan.Installs, scan.Test, scan.Lint, scan.Build, ""}
	best := len(kinds) - 1
	for _, match := range purpose().FindAllStringSubmatch(strings.NewReplacer(" ", "  ", ":", "  ", "-", "  ", "_", "  ").Replace(name), -1) {
		best = min(best, slices.IndexFunc(match[1:], func(group string) bool { return group != "" }))
	}
	return kinds[best]
}

// expand gives the parts of a task, so that each is judged apart. It keeps the task whole where that is the same, or the only way.
func (r *reader) expand(task *scan.Task, call command, assigned []string) []command {
	var parts []command
	for _, script := range task.Scripts {
		at := call.place
		at.dir, at.source, at.hint, at.via, at.depth = script.Dir, call.source+" → "+script.Source, script.Name, cmp.Or(call.via, call.script()), at.depth+1
		at.variables, at.enter = slices.Concat(at.variables, exported(assigned...)), script.Enter
		parts = append(parts, r.readPart(script.Text, at)...)
	}
	if task.First != nil {
		call.first = task.First // What the launcher provides was for the runner itself.
	}
	matter := slices.DeleteFunc(slices.Clone(parts), func(c command) bool { return !c.matters() })
	checks := slices.DeleteFunc(slices.Clone(parts), func(c command) bool { return !c.isCheck() })
	if task.Apart || slices.ContainsFunc(parts, command.unfit) || len(checks) > 0 && len(matter) > 1 && !task.Whole && !slices.ContainsFunc(parts, command.unresolved) {
		for i := range parts {
			parts[i].first = append(slices.Clone(call.first), parts[i].first...)
		}
		return parts
	}
	whole := merge(parts, call.place, call.text)
	whole.plain, whole.programs, whole.first = true, append(call.programs, whole.programs...), append(call.first, whole.first...)
	if named := kindByName(strings.ReplaceAll(call.text, "/", " ")); !whole.matters() || whole.kind == "" || named == scan.Build && whole.kind == scan.Lint || named == scan.Test && whole.kind == scan.Build {
		whole.kind, whole.identity = named, call.identity
	}
	return []command{whole}
}

// readPart keeps a script whole if it starts with something that may prepare for the rest.
func (r *reader) readPart(text string, at place) []command {
	parts, named := r.read(text, new(at)), kindByName(at.hint)
	prepares := slices.IndexFunc(parts, func(c command) bool { return c.kind == "" || c.kind == scan.Arranges })
	if prepares >= 0 && prepares < len(parts)-1 && !slices.ContainsFunc(parts, command.unfit) {
		if text = strings.TrimSpace(text); strings.Contains(text, "\n") {
			text = "set -e\n" + text
		}
		parts = []command{merge(parts, at, text)}
	}
	for i, part := range parts {
		// A compiler that is run as "build" makes something.
		if part.kind == "" && part.obstacle == "" && named != scan.Installs || named == scan.Build && part.kind == scan.Lint && slices.Contains(r.Rules.CI.Emitting, part.ecosystem) {
			parts[i].kind = named
		}
	}
	return parts
}
