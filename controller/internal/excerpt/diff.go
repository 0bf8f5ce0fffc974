// Package excerpt cuts diffs, source files and logs down to what a role needs. It does no I/O.
package excerpt

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gh-factory/controller/internal/proof/source"
)

const (
	// around is the context of a change that no function holds.
	around = 4
	// longestFunction is the most lines that are shown for the sake of one of them.
	longestFunction = 120
	// longestLine keeps each line well within one answer of a tool.
	longestLine = 4 << 10
)

// Hunks takes the one hunk that holds all of a file, and keeps its changes with the functions around them.
func Hunks(file, whole string) string {
	_, body, _ := strings.Cut(whole, "\n")
	lines := strings.Split(strings.TrimSuffix(body, "\n"), "\n")
	keep := wanted(file, lines)
	var out strings.Builder
	old, now := 0, 0
	for i := 0; i < len(lines); {
		start, oldStart, nowStart := i, old, now
		for ; i < len(lines) && keep[i] == keep[start]; i++ {
			old, now = old+isOf(lines[i], "-"), now+isOf(lines[i], "+")
		}
		if keep[start] {
			fmt.Fprintf(&out, "@@ -%s +%s @@\n%s\n", place(oldStart, old), place(nowStart, now), strings.Join(lines[start:i], "\n"))
		}
	}
	return out.String() + lineEndNote(lines)
}

// isOf is 1 for a line that the side with this sign has.
func isOf(line, sign string) int {
	if line == "" || line[0] == ' ' || line[:1] == sign {
		return 1
	}
	return 0
}

// place words a hunk's lines as git does.
func place(before, last int) string {
	switch last - before {
	case 0:
		return fmt.Sprintf("%d,0", before)
	case 1:
		return fmt.Sprint(last)
	}
	return fmt.Sprintf("%d,%d", before+1, last-before)
}

func wanted(file string, lines []string) []bool {
	// at gives each line of the new version its place in lines.
	var text []string
	var at, changed []int
	for i, line := range lines {
		if strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") {
			changed = append(changed, i)
		}
		if isOf(line, "+") == 1 {
			text, at = append(text, line[min(len(line), 1):]), append(at, i)
		}
	}
	keep := make([]bool, len(lines))
	mark := func(first, last int) {
		for i := max(first, 0); i <= min(last, len(lines)-1); i++ {
			keep[i] = true
		}
	}
	for _, i := range changed {
		mark(i-around, i+around)
	}
	for _, f := range functionsOf(file, strings.Join(text, "\n")) {
		first, last := at[f.Start], at[min(f.End, len(at))-1]
		if next, _ := slices.BinarySearch(changed, first); next < len(changed) && changed[next] <= last {
			mark(first, last)
		}
	}
	return keep
}

// functionsOf leaves out those that are too long to show.
func functionsOf(file, text string) []source.Function {
	const largest = 1 << 20
	if len(text) > largest {
		return nil
	}
	return slices.DeleteFunc(source.Parse(file, text).Functions(), func(f source.Function) bool { return f.End-f.Start > longestFunction })
}

func lineEndNote(lines []string) string {
	endsIn := func(sign string, crlf bool) bool {
		return slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, sign) && strings.HasSuffix(line, "\r") == crlf })
	}
	switch {
	case endsIn("+", true) && !endsIn("-", true) && (endsIn("-", false) || endsIn(" ", false) && !endsIn(" ", true)):
		return "\\ The new lines end in CRLF, where the old ones had LF\n"
	case endsIn("+", false) && endsIn("-", true) && !endsIn("-", false):
		return "\\ The new lines end in LF, where the old ones had CRLF\n"
	}
	return ""
}

// Visible spells out the bytes and characters that a reader would not see, and wraps long lines. Redact first.
func Visible(diff string) string {
	var out strings.Builder
	for i, lineStart := 0, 0; i < len(diff); {
		r, size := utf8.DecodeRuneInString(diff[i:])
		switch {
		case r == '\n':
			lineStart = out.Len() + 1
		case out.Len()-lineStart >= longestLine:
			out.WriteString("\n\\ ")
			lineStart = out.Len()
		}
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `⟦byte %02X⟧`, diff[i])
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && r != '\n' && r != '\t' && !strings.HasPrefix(diff[i:], "\r\n"):
			fmt.Fprintf(&out, `⟦%U⟧`, r)
		default:
			out.WriteRune(r)
		}
		i += size
	}
	return out.String()
}
