package testrun

import (
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

// Diagnostic is what a linter, a type checker or a compiler says of a file.
type Diagnostic struct {
	File string
	// Text has no numbers, so it stays the same when lines shift. Line is as it was printed.
	Text, Line string
	Warning    bool
}

var (
	pathWord = lazy.Regexp(`[\pL\pN_@+./-]*[\pL\pN_]\.?[\pL\pN_]+`)
	position = lazy.Regexp(`^(:\d+|\(\d+,|:\[\d+| line \d+)`)
	// underHeading is a line of ESLint's usual format, or ShellCheck's.
	underHeading = lazy.Regexp(`^\s+(\S\s+)?\d+:\d+\s+\S|\^-*\^? SC\d+`)
	faultWord    = lazy.Regexp(`(?i)\b(error|warn|reformat|diff)\b`)
	onlyWarns    = lazy.Regexp(`(?i)\b(warning|note|help)(\[\S+\])?:|\d\s+warning\s|^\[?warning\b|\(warning\)|⚠`)
	numbers      = lazy.Regexp(`\d+|\s+`)
)

// Diagnostics reads the lines that name one of the tree's files as a place.
func Diagnostics(output, workspace string, files []string) (found []Diagnostic) {
	places, heading, previous := newLocator(workspace, files), "", ""
	for line := range strings.SplitSeq(strings.ReplaceAll(output, workspace+"/", ""), "\n") {
		file, rest := "", ""
		for _, span := range pathWord().FindAllStringIndex(line, 3) {
			if word := line[span[0]:span[1]]; strings.ContainsAny(word, "./") || position().MatchString(line[span[1]:]) {
				if file, rest = places.find(strings.TrimLeft(word, "./")), line[span[1]:]; file != "" {
					break
				}
			}
		}
		text := strings.TrimSpace(line)
		switch {
		case underHeading().MatchString(line) && heading != "":
			file, text = heading, heading+": "+text
		case file == "":
			previous = text
			continue
		case strings.HasPrefix(text, "-->") || strings.HasPrefix(text, ",-[") || strings.HasPrefix(text, "╭─["):
			text = previous + " " + text // Its message came first.
		case position().MatchString(rest) || faultWord().MatchString(line) || rest == "" && !strings.Contains(text, " "):
			heading = file
		default:
			continue
		}
		found = append(found, Diagnostic{file, numbers().ReplaceAllString(text, ""), firstLine(text), onlyWarns().MatchString(text) && !strings.Contains(text, "error")})
	}
	// A name that only heads other lines says nothing itself.
	return slices.DeleteFunc(slices.Clone(found), func(d Diagnostic) bool {
		return !strings.ContainsAny(d.Line, " :") && slices.ContainsFunc(found, func(o Diagnostic) bool { return o.File == d.File && o != d })
	})
}

// NewDiagnostics are those of which after has more than before. renamed gives a file's new name by its old one.
// Warnings count only where nothing worse explains the failure.
func NewDiagnostics(before, after []Diagnostic, renamed map[string]string) (fresh []string) {
	if errors := slices.DeleteFunc(slices.Clone(after), func(d Diagnostic) bool { return d.Warning }); len(errors) > 0 {
		after = errors
	}
	known := map[[2]string]int{}
	for _, d := range before {
		if to := renamed[d.File]; to != "" {
			d.File, d.Text = to, strings.ReplaceAll(d.Text, numbers().ReplaceAllString(d.File, ""), numbers().ReplaceAllString(to, ""))
		}
		known[[2]string{d.File, d.Text}]++
	}
	for _, d := range after {
		key := [2]string{d.File, d.Text}
		if known[key]--; known[key] < 0 {
			fresh = append(fresh, d.Line)
		}
	}
	return fresh
}
