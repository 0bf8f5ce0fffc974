package excerpt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

var (
	citation = lazy.Regexp(`([^\s:,;()'"\x60]+):L?(\d+)(?:-L?(\d+))?`)
	// codeName is a word that prose would not have, or that is quoted or called as code is.
	codeName = lazy.Regexp(`\b([A-Za-z_]\w+)[(\x60]|\b(\w*(?:[a-z\d][A-Z]|\w_)\w+)|\w\.([A-Za-z_]\w{3,})`)
)

// Cited lists the places that a text names as path:line or path:first-last.
func Cited(text string) (places []record.Lines) {
	for _, match := range citation().FindAllStringSubmatch(text, -1) {
		first, _ := strconv.Atoi(match[2]) // One that is too large is past the end.
		last, _ := strconv.Atoi(match[3])
		places = append(places, record.Lines{Path: match[1], First: first, Last: max(first, last)})
	}
	return places
}

// CodeNames lists the words of a text that may be the names of functions, in order.
func CodeNames(text string) (names []string) {
	const most = 12
	for _, match := range codeName().FindAllStringSubmatch(text, -1) {
		if name := cmp.Or(match[1:]...); !slices.Contains(names, name) && len(names) < most {
			names = append(names, name)
		}
	}
	return names
}

// Definitions lists a file's functions that have any of the names.
func Definitions(file, text string, names []string) (places []record.Lines) {
	for _, f := range functionsOf(file, text) {
		if slices.Contains(names, f.Name) {
			places = append(places, record.Lines{Path: file, First: f.Start + 1, Last: f.End})
		}
	}
	return places
}

// Around widens one line to its function, or else to its neighbours. A range stays as it is.
func Around(text string, place record.Lines) record.Lines {
	if place.First != place.Last {
		return place
	}
	for _, f := range functionsOf(place.Path, text) {
		if f.Has(place.First - 1) {
			return record.Lines{Path: place.Path, First: f.Start + 1, Last: f.End}
		}
	}
	return record.Lines{Path: place.Path, First: place.First - around, Last: place.Last + around}
}

// Part is some lines of a file, counted from 1.
type Part struct {
	First, Last int
	Text        string
}

// Picked collects lines of one file, each once.
type Picked struct {
	lines []string
	taken []bool
}

// Pick starts with none.
func Pick(text string) *Picked {
	lines := slices.Collect(strings.Lines(text))
	return &Picked{lines, make([]bool, len(lines))}
}

// Len is the number of the file's lines.
func (p *Picked) Len() int { return len(p.lines) }

// Take adds all of the lines if the new ones fit in room, and returns their bytes.
func (p *Picked) Take(first, last, room int) (used int) {
	first, last = max(first, 1), min(last, len(p.lines))
	for i := first - 1; i < last; i++ {
		if !p.taken[i] {
			used += len(p.lines[i])
		}
	}
	if used > room {
		return 0
	}
	for i := first - 1; i < last; i++ {
		p.taken[i] = true
	}
	return used
}

// Parts joins the neighbours among what was taken.
func (p *Picked) Parts() (parts []Part) {
	for i := 0; i < len(p.lines); {
		start := i
		for i < len(p.lines) && p.taken[i] == p.taken[start] {
			i++
		}
		if p.taken[start] {
			parts = append(parts, Part{start + 1, i, strings.Join(p.lines[start:i], "")})
		}
	}
	return parts
}
