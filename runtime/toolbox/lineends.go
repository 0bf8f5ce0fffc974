package toolbox

import (
	"slices"
	"strings"
)

// usualLineEnd is the line end that most of text has.
func usualLineEnd(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

// keepLineEnds returns replacement with the line ends of the text that it
// replaces. A line that stays keeps its own, and a new line gets lineEnd.
func keepLineEnds(old, replacement, lineEnd string) string {
	before, after := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(withLF(replacement)))
	// Matching from both ends first tells repeated lines, such as blank ones, apart.
	changed := after
	for len(before) > 0 && len(changed) > 0 && withLF(before[0]) == changed[0] {
		changed[0] = before[0]
		before, changed = before[1:], changed[1:]
	}
	for b, c := len(before)-1, len(changed)-1; b >= 0 && c >= 0 && withLF(before[b]) == changed[c]; b, c = b-1, c-1 {
		changed[c] = before[b]
		before, changed = before[:b], changed[:c]
	}
	originals := map[string][]string{}
	for _, line := range before {
		originals[withLF(line)] = append(originals[withLF(line)], line)
	}
	for i, line := range changed {
		if same := originals[line]; len(same) > 0 {
			changed[i], originals[line] = same[0], same[1:]
		} else {
			changed[i] = strings.Replace(line, "\n", lineEnd, 1)
		}
	}
	return strings.Join(after, "")
}

// rawOffset maps an offset in withLF(raw) to raw. It never falls inside a CRLF.
func rawOffset(raw string, offset int) int {
	at := 0
	for range offset {
		if strings.HasPrefix(raw[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}
