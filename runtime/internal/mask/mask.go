// Package mask keeps a model from writing back what it was shown in the place of
// real text: the Copilot CLI's asterisks, or the redactor's marker. It has no
// patterns for what gets hidden. It learns that by comparing a text with how it was shown.
package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"gh-factory/runtime/lazy"
)

// An escape, such as [literal:******], is how a model writes the mask itself.
const escapeOpen, escapeClose = "[literal:", "]"

// numberedLine is what view puts inside a hidden text that spans lines.
var numberedLine = lazy.Regexp(`\n\d+\. `)

// Guard knows what one kind of mask has hidden in one conversation. It objects
// to nothing until something was hidden. It is safe for concurrent use.
type Guard struct {
	mask string
	// pattern matches the mask, together with whatever cannot be told apart from it.
	pattern *regexp.Regexp

	mu sync.Mutex
	// hidden has the texts that each form of the mask stood for. They may be unknown.
	hidden map[string][]string
	// neighbours holds the words that stood before and after masks.
	neighbours map[neighbour]bool
	// alsoReal is set once the model has met the mask as real text.
	alsoReal bool
}

// New returns the Guard for a mask that is always written the same way.
func New(mask string) *Guard { return newGuard(mask, regexp.QuoteMeta(mask)) }

func newGuard(mask, pattern string) *Guard {
	return &Guard{mask: mask, pattern: regexp.MustCompile(pattern), hidden: map[string][]string{}, neighbours: map[neighbour]bool{}}
}

// In reports whether text has the mask.
func (g *Guard) In(text string) bool { return strings.Contains(text, g.mask) }

// Real notes a text before it is masked, in which the mask is what it seems.
func (g *Guard) Real(text string) { g.real(text) }

func (g *Guard) real(text string) []place {
	places := slices.DeleteFunc(g.places(text), func(p place) bool { return p.form != g.mask })
	g.mu.Lock()
	defer g.mu.Unlock()
	g.alsoReal = g.alsoReal || len(places) > 0
	return places
}

// Learn notes that text was shown with masks in it.
func (g *Guard) Learn(text, shown string) {
	places := g.places(shown)
	align(text, shown, places)
	g.learn(places)
}

// learn returns the places that are masks. One that was not aligned counts, though its text is unknown.
func (g *Guard) learn(places []place) []place {
	masks := slices.DeleteFunc(places, func(p place) bool { return p.hides == p.form })
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range masks {
		texts := g.hidden[p.form]
		for _, text := range []string{p.hides, numberedLine().ReplaceAllString(p.hides, "\n")} {
			if text != "" && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
		g.hidden[p.form] = texts
		for _, n := range p.neighbours() {
			g.neighbours[n] = true
		}
	}
	return masks
}

// align takes each of shown's places as a wildcard, and sets what it hides of text.
// It reports false, and sets nothing, if shown is not text with masks in it.
func align(text, shown string, places []place) bool {
	if len(places) == 0 {
		return text == shown
	}
	rest, hasStart := strings.CutPrefix(text, shown[:places[0].start])
	rest, hasEnd := strings.CutSuffix(rest, shown[places[len(places)-1].end:])
	if !hasStart || !hasEnd || rest == "" {
		return false
	}
	var hidden []string
	for i, next := range places[1:] {
		between := shown[places[i].end:next.start]
		length := 1 + strings.Index(rest[1:], between)
		if length == 0 || length+len(between) == len(rest) {
			return false
		}
		hidden, rest = append(hidden, rest[:length]), rest[length+len(between):]
	}
	for i, text := range append(hidden, rest) {
		places[i].hides = strings.Clone(text) // A part would keep the whole result in memory.
	}
	return true
}

// HasEscape reports whether text has an escape. In a file that has one, escapes are plain text.
func (g *Guard) HasEscape(text string) bool {
	return slices.ContainsFunc(g.places(text), func(p place) bool { return p.escaped })
}

// Unescape returns text with each escape replaced by the mask that it holds.
func (g *Guard) Unescape(text string) string {
	var out strings.Builder
	next := 0
	for _, p := range g.places(text) {
		if p.escaped {
			out.WriteString(text[next:p.start-len(escapeOpen)] + p.form)
			next = p.end + len(escapeClose)
		}
	}
	return out.String() + text[next:]
}
