package proof

import (
	"path"
	"strings"

	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/lazy"
)

// onlyBringsChecks tells a new file that has no say over the base's checks: a workflow, or the settings of a new folder.
func (p *prover) onlyBringsChecks(change workspace.Change) bool {
	return change.Added && (matches(change.Path, workflows) ||
		!p.baseFolders[path.Dir(change.Path)] && !matches(change.Path, ".*/**", "**/.config/*", "**/*.mk") && !matches(change.Path, known().Autoloaded...))
}

// plainCheck is a command that only reads, and passes or fails.
func plainCheck() string {
	return `(?:(?:` + known().Launcher + `) )?(?:` + known().Harmless + `)(?: (?:-race|-q|-v|--strict|[\w.][\w./*-]*))*`
}

var (
	checkLine    = lazy.RegexpOf(func() string { return `^@?` + plainCheck() + `$` })
	chainedCheck = lazy.RegexpOf(func() string { return `^(?: && ` + plainCheck() + `)+$|^(?:` + plainCheck() + ` && )+$` })
	newStep      = lazy.RegexpOf(func() string {
		return `^(?:- )?(?:name|uses): .*$|^[\w-]*(?:test|lint|vet):$|^(?:(?:- )?run: )?` + plainCheck() + `$`
	})
	stopsAtError = lazy.Regexp(`(?m)^set -\w*e`)
	settingName  = lazy.Regexp(`^["']?([\w-]+)["']?\s*[:=]`)
	stricter     = lazy.RegexpOf(func() string { return `^["']?(?:` + known().Stricter + `)["']?\s*[:=]\s*[tT]rue,?$` })
	growsSafely  = lazy.RegexpOf(func() string { return `^(?:` + known().GrowsSafely + `)$` })
)

// onlyTightens reports whether all that an edit does to a part of a file is to add what is known not to weaken.
// Any other addition may, as an ignore or an exit does.
func onlyTightens(file, content, before, after string) bool {
	if before == "" && !matches(file, workflows) {
		return false
	}
	if hasScripts(file) {
		head, tail, kept := strings.Cut(after, before)
		return kept && (head == "" || chainedCheck().MatchString(head) && !strings.Contains(before, "||")) && (tail == "" || chainedCheck().MatchString(tail))
	}
	old := strings.FieldsFunc(before, func(r rune) bool { return r == '\n' })
	setting, previous := "", ""
	for line := range strings.SplitSeq(after, "\n") {
		text := strings.TrimSpace(line)
		// In an INI file, what is indented goes on with the setting above, colon or not.
		if match := settingName().FindStringSubmatch(text); match != nil && (text == line || setting != "markers") {
			setting = match[1]
		} else if text == line && strings.HasPrefix(text, "[") {
			setting = ""
		}
		var harmless bool
		switch {
		case len(old) > 0 && strings.TrimSuffix(line, ",") == strings.TrimSuffix(old[0], ","):
			old, harmless = old[1:], true
		case strings.HasSuffix(previous, `\`):
		case text == "":
			harmless = true
		case matches(file, workflows):
			harmless = newStep().MatchString(text)
		case isMakefile(file):
			harmless = line == phony || strings.HasPrefix(line, "\t") && checkLine().MatchString(text) && !strings.Contains(content, ".ONESHELL")
		case path.Ext(file) == ".sh":
			// Otherwise the last command's status would hide the others'.
			harmless = checkLine().MatchString(text) && stopsAtError().MatchString(content)
		default:
			harmless = stricter().MatchString(text) || growsSafely().MatchString(setting) && !strings.Contains(text, "false") ||
				setting == "select" && !settingName().MatchString(text)
		}
		if !harmless {
			return false
		}
		previous = line
	}
	return len(old) == 0
}
