package mask

import (
	"strings"

	"gh-factory/runtime/lazy"
)

// reach is how much of a long line counts as being beside a mask, in bytes.
const reach = 120

var (
	// toolPrefix is what grep and view put before a line.
	toolPrefix = lazy.Regexp(`^(?:\S*[:-]\d+[:-]|\d+\. )`)
	lastWord   = lazy.Regexp(`[\pL_][\pL\pN_]*[^\pL_]*$`)
	firstWord  = lazy.Regexp(`^[^\pL_]*[\pL_][\pL\pN_]*`)
)

// place is where a text has the mask.
type place struct {
	start, end int
	// form is the mask as it stands here. Real asterisks beside it make it longer.
	form    string
	escaped bool
	line    string
	// before and after reach to the nearest word on the line, and are empty without one.
	before, after string
	// hides is the text that it stands for, where that is known.
	hides string
}

func (g *Guard) places(text string) []place {
	if !g.In(text) {
		return nil
	}
	var places []place
	for _, span := range g.pattern.FindAllStringIndex(text, -1) {
		start, end := span[0], span[1]
		left := text[max(start-reach, 0):start]
		left = left[strings.LastIndexByte(left, '\n')+1:]
		right, _, _ := strings.Cut(text[end:min(end+reach, len(text))], "\n")
		places = append(places, place{
			start: start, end: end, form: text[start:end],
			escaped: strings.HasSuffix(left, escapeOpen) && strings.HasPrefix(right, escapeClose),
			line:    strings.TrimSpace(strings.ToValidUTF8(left+text[start:end]+right, "")),
			before:  lastWord().FindString(toolPrefix().ReplaceAllString(left, "")),
			after:   firstWord().FindString(right),
		})
	}
	return places
}

// neighbour is one side of a mask. The zero value is a line with no word on either.
type neighbour struct{ before, after string }

func (p place) neighbours() []neighbour {
	if p.before == "" || p.after == "" {
		return []neighbour{{p.before, p.after}}
	}
	return []neighbour{{before: p.before}, {after: p.after}}
}

// likeness is zero for places that have nothing in common. What stands before a mask usually names it, so that counts for more.
func (p place) likeness(other place) (score int) {
	if p.line == other.line {
		score += 4
	}
	if p.before != "" && p.before == other.before {
		score += 2
	}
	if p.after != "" && p.after == other.after {
		score++
	}
	return score
}
