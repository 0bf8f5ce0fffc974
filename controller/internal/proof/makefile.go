package proof

import (
	"maps"
	"path"
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

// defaultGoal also names the first rule, which a bare make runs.
const defaultGoal = ".DEFAULT_GOAL"

var (
	bareMake = lazy.Regexp(`(?m)(?:\bmake|\$\(MAKE\))(?: +(?:-[Cfj] +\S+|-\S+|\w+=\S*))* *(?:$|[;&|)<>]|2>)`)
	// makeEntry is a condition, a directive, a definition, or a rule or variable with its lines.
	makeEntry = lazy.Regexp(`(?m)^ *(ifn?(?:eq|def)|else|endif)\b.*` +
		`|^ *(?:[-s]?(include) (?:.*\\\n)*.*|(?:un)?(export)(?: [^=\n]*)?$)` +
		`|^(?:override +)?define +([\w.-]+)(?s:.*?)^endef` +
		`|^ *(?:(?:export|override) +)*([^\s#:=][^#:=\n]*?) *(?:[:?+!]*=|:)(?:.*\\\n)*.*(?:\n(?:#.*\n|\n|(?:ifn?(?:eq|def)|else|endif)\b.*\n)*\t.*|\n+ .*)*`)
	condition = lazy.Regexp(`(?m)^ *(ifn?(?:eq|def)|else|endif)\b.*`)
	exported  = lazy.Regexp(`(?m)^ *(override +)?export `)
)

func isMakefile(file string) bool {
	return matches(strings.ToLower(file), "**/{makefile,gnumakefile,justfile,*.mk}")
}

// isMakeGlobal tells the entries that act on a rule which does not name them.
func isMakeGlobal(name, text string) bool {
	return exported().MatchString(text) || slices.Contains(strings.Fields(
		"include export set % .IGNORE .DEFAULT .ONESHELL .POSIX .SHELLFLAGS .RECIPEPREFIX .EXPORT_ALL_VARIABLES SHELL MAKE MAKEFLAGS GNUMAKEFLAGS PATH"), name)
}

// makeEntries returns each rule, variable and directive, beneath the conditions that it stands in.
func makeEntries(content string) parts {
	entries, first := parts{}, ""
	var conditions []string
	for _, entry := range makeEntry().FindAllStringSubmatch(content, -1) {
		text := strings.Join(append(slices.Clone(conditions), entry[0]), "\n")
		head, _, _ := strings.Cut(entry[0], "\n")
		for name := range strings.FieldsSeq(strings.Join(entry[2:], "")) {
			if first == "" && entry[5] != "" && name[0] != '.' && !strings.Contains(head, "=") && !strings.Contains(name, "%") {
				first = name
			}
			entries[name] = strings.TrimSpace(entries[name] + "\n" + text)
		}
		for _, line := range condition().FindAllStringSubmatch(entry[0], -1) {
			switch last := len(conditions) - 1; {
			case strings.HasPrefix(line[1], "if"):
				conditions = append(conditions, line[0])
			case last >= 0 && line[1] == "else":
				conditions[last] += "\n" + line[0]
			case last >= 0:
				conditions = conditions[:last]
			}
		}
	}
	if entries[defaultGoal] == "" && first != "" {
		entries[defaultGoal] = first
	}
	return entries
}

// makeParts are the entries that the commands reach, and the globals of a file that they read.
func (u usage) makeParts(file, content string) parts {
	entries := makeEntries(content)
	read := (u.words["make"] || u.words["just"]) && (path.Dir(file) == "." || u.words[path.Base(path.Dir(file))] || path.Ext(file) == ".mk")
	found := maps.Clone(entries)
	maps.DeleteFunc(found, func(name, text string) bool {
		if isMakeGlobal(name, text) || name == defaultGoal {
			return !read || name == defaultGoal && !u.words[name]
		}
		return !u.words[name]
	})
	// Without it, a file or folder of the rule's name keeps the rule from running.
	for _, rule := range commandWord().FindAllString(entries[".PHONY"], -1) {
		if found[rule] != "" {
			found[rule] += "\n" + phony
		}
	}
	return found
}

const phony = "(.PHONY)"
